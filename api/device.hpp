// The GPU backend for calls that finish before they return. What is on the host passes through device
// buffers, which stay for the next call; what is on the device is used where it lies. Each call checks the
// current GPU first, so that no buffer is allocated on another one.
#pragma once

#include "api/plan.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::api {

class Device {
 public:
  // Fills in the request's tuning from the solution files.
  explicit Device(const gpu::Request& request);

  gpu::Plan& plan() { return *plan_; }

  // Returns the stream, which is in device memory. It lies in `buffer` if that is on the device, and
  // otherwise in a buffer of `worst_case` bytes.
  Bytes encode(const Input& input, std::span<std::byte> buffer, uint64_t worst_case);
  void decode(Bytes stream, bool lapped, const Output& output);
  double rms(const Input& input);

 private:
  Field upload(const Input& input);
  Field field(const void* data, const int64_t* strides, const Window& window) const;

  gpu::Request request_;
  std::unique_ptr<gpu::Plan> plan_;
  gpu::Buffer samples_, stream_, extras_;
  std::vector<std::byte> packed_;  // a strided host array
};

// Copies bytes, and waits for the copy. Either side may be on the device.
void transfer(void* to, const void* from, size_t bytes, gpu::Queue queue);

}  // namespace undula::api
