#include "experiments/arrays/array.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "experiments/arrays/gather.hpp"
#include "experiments/arrays/parallel.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

constexpr uint64_t alignment = 256;

std::byte* bytes_at(void* data, uint64_t offset) { return static_cast<std::byte*>(data) + offset; }

// Faults in fresh pages with all threads, where a copy from the device would do it with one.
void fill_on_host(void* data, uint8_t byte, uint64_t bytes) {
  each_on_host([&](uint64_t first, uint64_t last) { std::memset(bytes_at(data, first), byte, last - first); },
               bytes, thread_count(0));
}

// A twin of a strided array starts this far into its storage, so that its rows are aligned as the array's
// are.
uint64_t lead_bytes(const Array& array) {
  return array.is_packed() ? 0 : reinterpret_cast<uintptr_t>(array.data) % alignment;
}

uint64_t storage_bytes(const Array& array) { return lead_bytes(array) + array.span_bytes(); }

Array laid_out_like(const Array& array, std::shared_ptr<void> storage, bool on_device) {
  Array twin = array;
  twin.on_device = on_device;
  twin.data = bytes_at(storage.get(), lead_bytes(array));
  twin.storage = std::move(storage);
  return twin;
}

// Fills a new array of `shape` with repeats of `array`, one of which starts where `place` does.
Array repeated_around(const Array& array, const Shape& shape, const Window& place, SampleType type,
                      double factor) {
  Array target = new_array(shape, type, array.on_device);
  Gather gather = {{}, array.data, target.data, array.type, type, factor};
  for (int axis = 0; axis < shape.axes; ++axis) {
    const uint64_t extent = array.shape.extent[axis];
    const uint64_t start = place.begin[axis] == 0 ? 0 : extent - place.begin[axis] % extent;
    gather.axes[shape.axes - 1 - axis] = {extent, shape.extent[axis], array.strides[axis], start};
  }
  if (array.on_device) {
    each_on_device(gather, target.count(), nullptr);
    gpu::synchronize(nullptr);
  } else {
    each_on_host(gather, target.count(), thread_count(0));
  }
  return target;
}

}  // namespace

uint64_t Array::span_bytes() const {
  uint64_t last = 0;
  for (int axis = 0; axis < shape.axes; ++axis) last += (shape.extent[axis] - 1) * uint64_t(strides[axis]);
  return count() == 0 ? 0 : (last + 1) * sample_bytes(type);
}

std::shared_ptr<void> allocate(uint64_t bytes, bool on_device) {
  if (on_device) {
    const auto buffer = std::make_shared<gpu::Buffer>(max<uint64_t>(bytes, 1));
    return {buffer, buffer->data()};
  }
  // Large arrays ask for large pages, as NumPy's do.
  constexpr uint64_t large_page = uint64_t(2) << 20;
  const uint64_t unit = bytes >= 2 * large_page ? large_page : alignment, rounded = (bytes / unit + 1) * unit;
  void* data = std::aligned_alloc(unit, rounded);
  if (data == nullptr) throw Failure(Fault::memory, "no memory for " + std::to_string(bytes) + " bytes");
  if (unit == large_page) madvise(data, rounded, MADV_HUGEPAGE);
  return {data, [](void* owned) { std::free(owned); }};
}

void copy_bytes(void* to, bool to_device, const void* from, bool from_device, uint64_t bytes) {
  if (bytes == 0) return;
  if (!to_device && !from_device) {
    std::memcpy(to, from, bytes);
    return;
  }
  if (!to_device) fill_on_host(to, 0, bytes);
  gpu::copy(to, from, bytes, nullptr);
  gpu::synchronize(nullptr);
}

Array view_of(const void* data, const Shape& shape, SampleType type, bool on_device) {
  Array array = {shape, type, on_device, const_cast<void*>(data), {}, nullptr};
  uint64_t stride = 1;
  for (int axis = shape.axes - 1; axis >= 0; --axis) {
    array.strides[axis] = int64_t(stride);
    stride *= shape.extent[axis];
  }
  return array;
}

Array new_array(const Shape& shape, SampleType type, bool on_device) {
  return new_array_like(view_of(nullptr, shape, type, on_device), on_device);
}

Array new_array_like(const Array& array, bool on_device) {
  return laid_out_like(array, allocate(storage_bytes(array), on_device), on_device);
}

Array SpareArray::like(const Array& array) {
  if (array.on_device) return new_array_like(array, true);
  if (storage_.use_count() != 1 || bytes_ != storage_bytes(array)) {
    storage_.reset();  // the old memory and the new need not both fit
    bytes_ = storage_bytes(array);
    storage_ = allocate(bytes_, false);
  }
  return laid_out_like(array, storage_, false);
}

Array moved(const Array& array, bool on_device) {
  if (array.on_device == on_device) return array;
  Array twin = new_array_like(array, on_device);
  copy_bytes(twin.data, on_device, array.data, array.on_device, array.span_bytes());
  return twin;
}

void fill_bytes(const Array& array, uint8_t byte) {
  if (array.on_device) {
    gpu::fill(array.data, byte, array.span_bytes(), nullptr);
    gpu::synchronize(nullptr);
  } else {
    fill_on_host(array.data, byte, array.span_bytes());
  }
}

Array window_of(const Array& array, const Window& window) {
  Array part = array;
  for (int axis = 0; axis < array.shape.axes; ++axis) {
    part.shape.extent[axis] = window.end[axis] - window.begin[axis];
    part.data =
        bytes_at(part.data, window.begin[axis] * uint64_t(array.strides[axis]) * sample_bytes(array.type));
  }
  return part;
}

Array gathered(const Array& array, const Shape& shape, SampleType type, double factor) {
  return repeated_around(array, shape, whole(shape), type, factor);
}

Array with_halo(const Array& array, int halo) {
  if (halo == 0) return array;
  Shape outer = array.shape;
  Window inner = whole(outer);
  for (int axis = max(outer.axes - 3, 0); axis < outer.axes; ++axis) {
    inner.begin[axis] += halo;
    inner.end[axis] += halo;
    outer.extent[axis] += 2 * uint64_t(halo);
  }
  return window_of(repeated_around(array, outer, inner, array.type, 1), inner);
}

Array packed(const Array& array, bool on_device) {
  return moved(array.is_packed() ? array : gathered(array, array.shape, array.type), on_device);
}

}  // namespace undula::experiments
