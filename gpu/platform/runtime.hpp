// The GPU runtime in plain C++. Every failure is a Failure: Fault::memory when memory runs out, otherwise
// Fault::device. The functions have one definition for the vendors, one for builds without a GPU compiler and
// one in the tests, so code that includes only this header is compiled once for all three.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "core/failure.hpp"

namespace undula::gpu {

using Queue = void*;  // a hipStream_t or cudaStream_t; null is the default stream

enum class Platform { none, hip, cuda, emulated };

struct DeviceInfo {
  std::string name;
  std::string architecture;  // "gfx942", "sm_90"
  int compute_units = 0;
  size_t lds_bytes = 0;  // the most that one workgroup can have
  int wave_width = 0;
  size_t memory_bytes = 0;
};

Platform platform();
// Why the current device cannot run this build's kernels; empty if it can.
std::string unavailable_reason();
inline bool available() { return unavailable_reason().empty(); }

inline void require_device() {
  const std::string reason = unavailable_reason();
  if (!reason.empty()) throw Failure(Fault::device, reason);
}

DeviceInfo device_info();
int current_device();
void set_device(int device);
// The device that owns device or managed memory; -1 for any other address, also where there is no GPU.
int device_of(const void* pointer);
inline bool is_device_pointer(const void* pointer) { return device_of(pointer) >= 0; }

// Makes a GPU the current one while it lives. With -1 it does nothing.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    if (device < 0 || device == current_device()) return;
    before_ = current_device();
    set_device(device);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    try {
      if (before_ >= 0) set_device(before_);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the call has reported the broken runtime
    }
  }

 private:
  int before_ = -1;
};

// Both only enqueue. Either side of a copy may be host or device memory.
void copy(void* to, const void* from, size_t bytes, Queue queue);
void fill(void* to, uint8_t byte, size_t bytes, Queue queue);
void synchronize(Queue queue);
// Whether the queue's work is being recorded into a graph instead of run.
bool capturing(Queue queue);

// The handles behind the classes below.
namespace driver {

enum class Resource { device_memory, pinned_memory, queue, timed_event, untimed_event, graph };

void* create(Resource kind, size_t bytes);
void destroy(Resource kind, void* handle) noexcept;
void record(void* event, Queue queue);
void make_wait(void* event, Queue queue);
void wait_for(void* event);
bool has_run(void* event);
double seconds_between(void* start, void* end);
void begin_capture(Queue queue);
void* end_capture(Queue queue);
void abandon_capture(Queue queue) noexcept;
void replay(void* graph, Queue queue);

struct Destroy {
  Resource kind;
  void operator()(void* handle) const noexcept { destroy(kind, handle); }
};
using Handle = std::unique_ptr<void, Destroy>;

inline Handle own(Resource kind, size_t bytes = 0) { return {create(kind, bytes), {kind}}; }

}  // namespace driver

// Uninitialised and aligned to 256 bytes. An empty one holds a null pointer and needs no GPU.
template <driver::Resource Kind>
class Memory {
 public:
  Memory() = default;
  explicit Memory(size_t bytes)
      : handle_(bytes == 0 ? nullptr : driver::create(Kind, bytes), {Kind}), bytes_(bytes) {}

  void* data() const { return handle_.get(); }
  template <class T>
  T* as() const {
    return static_cast<T*>(data());
  }
  size_t size() const { return handle_ ? bytes_ : 0; }

 private:
  driver::Handle handle_;
  size_t bytes_ = 0;
};

using Buffer = Memory<driver::Resource::device_memory>;
using PinnedBuffer = Memory<driver::Resource::pinned_memory>;

// A queue that does not synchronize with the default stream.
class OwnedQueue {
 public:
  Queue get() const { return handle_.get(); }
  operator Queue() const { return get(); }

 private:
  driver::Handle handle_ = driver::own(driver::Resource::queue);
};

class Event {
 public:
  // An untimed event is cheaper to record and cannot be given to `seconds_since`.
  explicit Event(bool timed = true)
      : handle_(driver::own(timed ? driver::Resource::timed_event : driver::Resource::untimed_event)) {}

  void record(Queue queue) { driver::record(handle_.get(), queue); }
  // Later work on `queue` starts after the work recorded here. The host does not wait.
  void make_wait(Queue queue) const { driver::make_wait(handle_.get(), queue); }
  void synchronize() const { driver::wait_for(handle_.get()); }
  // Whether the work recorded here is done. The host does not wait.
  bool has_run() const { return driver::has_run(handle_.get()); }
  // Waits for this event.
  double seconds_since(const Event& start) const {
    synchronize();
    return driver::seconds_between(start.handle_.get(), handle_.get());
  }

 private:
  driver::Handle handle_;
};

// What `enqueue` puts on a queue, recorded instead of run. Allocating or waiting in it is a Failure.
class Graph {
 public:
  Graph(Queue queue, const std::function<void()>& enqueue) {
    driver::begin_capture(queue);
    try {
      enqueue();
    } catch (...) {
      driver::abandon_capture(queue);
      throw;
    }
    handle_ = {driver::end_capture(queue), {driver::Resource::graph}};
  }

  void replay(Queue queue) const { driver::replay(handle_.get(), queue); }

 private:
  driver::Handle handle_;
};

}  // namespace undula::gpu
