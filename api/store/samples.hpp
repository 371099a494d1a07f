// A strided array, as the store passes it around. Its first axis is time.
#pragma once

#include "api/strided.hpp"
#include "core/snapshots.hpp"

namespace undula::store {

struct Samples {
  Shape shape;
  SampleType type;
  void* data;
  api::Strides strides;

  static Samples packed(const Shape& shape, SampleType type, void* data) {
    return {shape, type, data, api::packed_strides(shape)};
  }

  Samples part(const Window& window) const;
  // The part with these indices along one axis.
  Samples slab(int axis, uint64_t begin, uint64_t end) const;
  // Every eighth index along the first two axes that are not the last, which is cheap to read.
  Samples probe() const;
};

// The arrays have one shape, with at least one sample, and the first is the one that is written.
Rows rows_of(const Samples& written, const Samples& second, const Samples& third);

}  // namespace undula::store
