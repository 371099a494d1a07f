// Shapes on the host: comparing them, and writing them out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/geometry.hpp"

namespace undula {

Shape shape_of(const Window& window, int axes);
Shape without_unit_axes(Shape shape);
bool same_shape(const Shape& a, const Shape& b);
// Empty if the windows share no sample.
std::optional<Window> common_part(Window a, const Window& b, int axes);

// Empty for a shape without axes.
std::string joined_extents(const Shape& shape, std::string_view separator);
// "64x128x128", or "scalar".
std::string shape_text(const Shape& shape);
// "0:32, 64:70".
std::string window_text(const Window& window, int axes);

}  // namespace undula
