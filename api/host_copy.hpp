// Markers are hidden and restored on the host, so for such streams the backend `gpu` passes device memory
// through it.
#pragma once

#include "api/device.hpp"
#include "api/strided.hpp"
#include "core/failure.hpp"

namespace undula::api {

// Stands in for memory that may be on the device. Host memory stands in for itself.
class HostCopy {
 public:
  HostCopy(const void* data, uint64_t bytes, Backend backend, void* queue)
      : data_(const_cast<void*>(data)),
        queue_(queue),
        copy_(backend == Backend::gpu && bytes > 0 && gpu::is_device_pointer(data) ? bytes : 0) {}

  HostCopy(const void* data, const Shape& shape, const int64_t* strides, SampleType type, Backend backend,
           void* queue)
      : HostCopy(data, sample_count(shape) * sample_bytes(type), backend, queue) {
    if (copy_.empty() || is_packed(shape, strides)) return;
    throw Failure(Fault::unsupported,
                  "with markers of missing samples, an array in device memory must be packed");
  }

  void* data() { return copy_.empty() ? data_ : copy_.data(); }
  void* downloaded() {
    transfer(copy_.data(), data_, copy_.size(), queue_);
    return data();
  }
  void upload(uint64_t most_bytes = UINT64_MAX) {
    transfer(data_, copy_.data(), min<uint64_t>(copy_.size(), most_bytes), queue_);
  }

 private:
  void* data_;
  void* queue_;
  std::vector<std::byte> copy_;
};

}  // namespace undula::api
