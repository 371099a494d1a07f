// Strided arrays in host or device memory. Copies of an Array share its samples. All calls finish on return.
#pragma once

#include <array>
#include <memory>

#include "core/geometry.hpp"

namespace undula::experiments {

struct Array {
  Shape shape;
  SampleType type = SampleType::f32;
  bool on_device = false;
  void* data = nullptr;
  std::array<int64_t, max_axes> strides = {};  // in samples, and positive
  std::shared_ptr<void> storage;               // null if someone else owns the samples

  uint64_t count() const { return sample_count(shape); }
  uint64_t bytes() const { return count() * sample_bytes(type); }
  uint64_t span_bytes() const;  // from the first sample to the end of the last
  bool is_packed() const { return span_bytes() == bytes(); }
};

// The memory is uninitialized, and aligned to 256 bytes.
std::shared_ptr<void> allocate(uint64_t bytes, bool on_device);
// Either side may be in host or in device memory.
void copy_bytes(void* to, bool to_device, const void* from, bool from_device, uint64_t bytes);

// Wraps packed samples that someone else owns.
Array view_of(const void* data, const Shape& shape, SampleType type, bool on_device);
Array new_array(const Shape& shape, SampleType type, bool on_device);
// The new array has the same strides and alignment.
Array new_array_like(const Array& array, bool on_device);
// Returns the array itself if it is in that memory, and otherwise a copy with the same strides and alignment.
Array moved(const Array& array, bool on_device);
void fill_bytes(const Array& array, uint8_t byte);  // also fills the gaps between its rows
Array window_of(const Array& array, const Window& window);

// Returns a packed array of `shape` and `type` on the same device. It holds the samples times `factor`,
// repeated as needed.
Array gathered(const Array& array, const Shape& shape, SampleType type, double factor = 1);
// Returns a copy that lies inside a larger array, as a solver's field does, with `halo` more samples at both
// ends of each of its last three axes. Those repeat the field, so a coder that reads them is found out.
Array with_halo(const Array& array, int halo);
// Returns the array itself if it is packed and in that memory, and otherwise a copy that is.
Array packed(const Array& array, bool on_device);

// Gives out arrays for results that are needed one after another. The system takes about as long to clear
// fresh pages as a codec does to fill them, so on the host an array gets the memory of the one before it,
// unless that is still in use.
class SpareArray {
 public:
  // The array is uninitialized, and has the strides, the alignment and the device of `array`.
  Array like(const Array& array);

 private:
  std::shared_ptr<void> storage_;
  uint64_t bytes_ = 0;
};

}  // namespace undula::experiments
