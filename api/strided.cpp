#include "api/strided.hpp"

#include <cstring>

namespace undula::api {
namespace {

struct Copy {
  const Shape& shape;
  int64_t bytes;
  const int64_t* to_strides;
  const int64_t* from_strides;

  // Copies what the axes from `axis` on span.
  void run(int axis, std::byte* to, const std::byte* from) const {
    if (axis == shape.axes) {
      bytes == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, 8);
    } else if (axis + 1 == shape.axes && to_strides[axis] == 1 && from_strides[axis] == 1) {
      std::memcpy(to, from, shape.extent[axis] * bytes);
    } else {
      for (int64_t i = 0; i < int64_t(shape.extent[axis]); ++i) {
        run(axis + 1, to + i * to_strides[axis] * bytes, from + i * from_strides[axis] * bytes);
      }
    }
  }
};

}  // namespace

Strides packed_strides(const Shape& shape) {
  Strides strides = {};
  int64_t stride = 1;
  for (int axis = shape.axes - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= int64_t(shape.extent[axis]);
  }
  return strides;
}

bool is_packed(const Shape& shape, const int64_t* strides) {
  const Strides packed = packed_strides(shape);
  for (int axis = 0; strides != nullptr && axis < shape.axes; ++axis) {
    if (shape.extent[axis] > 1 && strides[axis] != packed[axis]) return false;
  }
  return true;
}

void copy_array(const Shape& shape, SampleType type, void* to, const int64_t* to_strides, const void* from,
                const int64_t* from_strides) {
  if (sample_count(shape) == 0) return;
  const Strides packed = packed_strides(shape);
  const Copy copy = {shape, sample_bytes(type), to_strides != nullptr ? to_strides : packed.data(),
                     from_strides != nullptr ? from_strides : packed.data()};
  copy.run(0, static_cast<std::byte*>(to), static_cast<const std::byte*>(from));
}

}  // namespace undula::api
