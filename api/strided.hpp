// The strides of a packed array, and copies between strided host arrays. Only two paths need a packed copy
// because they cannot read a view: `cvx`, and the way to a GPU.
#pragma once

#include <array>

#include "core/geometry.hpp"

namespace undula::api {

// In samples.
using Strides = std::array<int64_t, max_axes>;

Strides packed_strides(const Shape& shape);
// Null strides are packed ones.
bool is_packed(const Shape& shape, const int64_t* strides);

void copy_array(const Shape& shape, SampleType type, void* to, const int64_t* to_strides, const void* from,
                const int64_t* from_strides);

}  // namespace undula::api
