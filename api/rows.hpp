// A pass over a strided host array, one piece of a row at a time.
#pragma once

#include <cstring>
#include <functional>

#include "api/strided.hpp"
#include "core/shapes.hpp"

namespace undula::api {

// Samples along the last axis. The caller's may lie at any alignment, so they are copied as bytes.
template <class Sample>
struct Row {
  std::byte* data;
  int64_t stride;  // in bytes
  uint64_t length;
  const uint64_t* position;  // of the first sample, along each axis

  Sample operator[](uint64_t i) const {
    Sample sample;
    std::memcpy(&sample, data + int64_t(i) * stride, sizeof sample);
    return sample;
  }
  void set(uint64_t i, Sample sample) const {
    std::memcpy(data + int64_t(i) * stride, &sample, sizeof sample);
  }
};

// A window of a host array.
struct View {
  int axes;
  Window window;
  const void* data;        // the window's first sample
  const int64_t* strides;  // null: the window is packed
  // Is told the fraction that is done from time to time, so that a mapped file can be released.
  std::function<void(double)> pause = {};
};

// Calls visit(row) in the order of a packed array.
template <class Sample, class Visit>
void for_each_row(const View& view, const Visit& visit) {
  constexpr uint64_t piece = uint64_t(1) << 22;
  const Window& window = view.window;
  const Shape shape = shape_of(window, view.axes);
  const Strides packed = packed_strides(shape);
  const int64_t* strides = view.strides != nullptr ? view.strides : packed.data();
  const int last = max(view.axes - 1, 0);
  Window rest = window;
  uint64_t* position = rest.begin;
  for (uint64_t done = 0, samples = sample_count(shape); done < samples;) {
    int64_t offset = 0;
    for (int axis = 0; axis < view.axes; ++axis)
      offset += int64_t(position[axis] - window.begin[axis]) * strides[axis];
    const uint64_t length = view.axes == 0 ? 1 : min(window.end[last] - position[last], piece);
    auto* const first =
        static_cast<std::byte*>(const_cast<void*>(view.data)) + offset * int64_t(sizeof(Sample));
    visit(Row<Sample>{first, view.axes == 0 ? 0 : strides[last] * int64_t(sizeof(Sample)), length, position});
    position[last] += length;
    for (int axis = last; axis > 0 && position[axis] == window.end[axis]; --axis) {
      position[axis] = window.begin[axis];
      ++position[axis - 1];
    }
    done += length;
    if (view.pause && done % piece < length) view.pause(double(done) / double(samples));
  }
}

}  // namespace undula::api
