#include "api/store/samples.hpp"

#include <algorithm>
#include <vector>

#include "core/failure.hpp"
#include "core/shapes.hpp"

namespace undula::store {

Samples Samples::part(const Window& window) const {
  int64_t offset = 0;
  for (int axis = 0; axis < shape.axes; ++axis) offset += int64_t(window.begin[axis]) * strides[axis];
  return {shape_of(window, shape.axes), type, static_cast<std::byte*>(data) + offset * sample_bytes(type),
          strides};
}

Samples Samples::slab(int axis, uint64_t begin, uint64_t end) const {
  Window window = whole(shape);
  window.begin[axis] = begin;
  window.end[axis] = end;
  return part(window);
}

Samples Samples::probe() const {
  constexpr uint64_t pitch = 8;
  Samples probed = *this;
  int left = min(without_unit_axes(shape).axes - 1, 2);
  for (int axis = 0; left > 0; ++axis) {
    if (shape.extent[axis] == 1) continue;
    probed.shape.extent[axis] = divide_up(shape.extent[axis], pitch);
    probed.strides[axis] *= pitch;
    --left;
  }
  return probed;
}

Rows rows_of(const Samples& written, const Samples& second, const Samples& third) {
  struct Axis {
    int64_t extent;
    Rows::PerArray stride;
  };
  std::vector<Axis> axes;
  for (int axis = 0; axis < written.shape.axes; ++axis) {
    if (written.shape.extent[axis] > 1)
      axes.push_back({int64_t(written.shape.extent[axis]),
                      {{written.strides[axis], second.strides[axis], third.strides[axis]}}});
  }
  std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride.of[0]); });

  // Axes that continue the row in all arrays join it, so that a short last axis does not make short rows.
  Rows rows = {.length = 1,
               .step = axes.empty() ? Rows::PerArray() : axes[0].stride,
               .count = 1,
               .axes = 0,
               .extent = {},
               .stride = {}};
  for (const Axis& axis : axes) {
    const auto continues = [&](int64_t step, int64_t stride) { return stride == step * rows.length; };
    if (rows.axes == 0 && std::ranges::equal(rows.step.of, axis.stride.of, continues)) {
      rows.length *= axis.extent;
      continue;
    }
    require(axis.extent <= INT32_MAX / rows.count, "the array has too many rows");
    rows.count *= uint32_t(axis.extent);
    rows.extent[rows.axes] = uint32_t(axis.extent);
    rows.stride[rows.axes++] = axis.stride;
  }
  return rows;
}

}  // namespace undula::store
