#include "core/shapes.hpp"

#include <algorithm>

namespace undula {

Shape shape_of(const Window& window, int axes) {
  Shape shape = {.axes = axes};
  for (int axis = 0; axis < axes; ++axis) shape.extent[axis] = window.end[axis] - window.begin[axis];
  return shape;
}

Shape without_unit_axes(Shape shape) {
  shape.axes = int(std::remove(shape.extent, shape.extent + shape.axes, 1) - shape.extent);
  return shape;
}

bool same_shape(const Shape& a, const Shape& b) {
  return std::equal(a.extent, a.extent + a.axes, b.extent, b.extent + b.axes);
}

std::string joined_extents(const Shape& shape, std::string_view separator) {
  std::string text;
  for (int axis = 0; axis < shape.axes; ++axis) {
    if (axis > 0) text += separator;
    text += std::to_string(shape.extent[axis]);
  }
  return text;
}

std::string shape_text(const Shape& shape) { return shape.axes == 0 ? "scalar" : joined_extents(shape, "x"); }

std::optional<Window> common_part(Window a, const Window& b, int axes) {
  for (int axis = 0; axis < axes; ++axis) {
    a.begin[axis] = max(a.begin[axis], b.begin[axis]);
    a.end[axis] = min(a.end[axis], b.end[axis]);
    if (a.begin[axis] >= a.end[axis]) return {};
  }
  return a;
}

std::string window_text(const Window& window, int axes) {
  std::string text;
  for (int axis = 0; axis < axes; ++axis)
    text +=
        (axis == 0 ? "" : ", ") + std::to_string(window.begin[axis]) + ":" + std::to_string(window.end[axis]);
  return text;
}

}  // namespace undula
