// The memory in which streams lie, and the copies between the host and a GPU.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "core/header.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::store {

using Memory = std::shared_ptr<std::byte[]>;

// Uninitialized, so only the pages that are written take memory.
inline Memory host_memory(uint64_t bytes) { return Memory(new std::byte[bytes]); }

struct Stream {
  Memory data;
  uint64_t size = 0;
  bool on_device = false;
  bool fusable = false;  // whether the decoder can correlate it without a buffer

  Bytes bytes() const { return {data.get(), size}; }
};

// Packs streams into large allocations of device or pinned memory, since those are slow to make and wait for
// the GPU when they are freed. Its pieces may be dropped on any thread, and may outlive it.
class Pool {
 public:
  explicit Pool(gpu::driver::Resource kind) : kind_(kind) {}
  Memory allocate(uint64_t bytes);

 private:
  struct Chunk;

  gpu::driver::Resource kind_;
  std::vector<std::shared_ptr<Chunk>> chunks_;
};

// Keeps memory from being reused until the work of one queue is done with it.
class InFlight {
 public:
  // Holds the stream until the work that is on the queue now has run. If too much is held, it first waits for
  // earlier work.
  std::shared_ptr<gpu::Event> hold(const Stream& stream, gpu::Queue queue);
  void wait();

 private:
  struct Held {
    std::shared_ptr<gpu::Event> done;
    Stream stream;
  };

  std::deque<Held> held_;
  uint64_t bytes_ = 0;
};

// Copies streams on a queue of its own, beside the caller's kernels. It belongs to the GPU that was current
// when it was made.
class Transfers {
 public:
  int device() const { return device_; }

  struct Copy {
    Stream stream;
    std::shared_ptr<gpu::Event> done;
  };
  // The copy is in device memory or in pinned host memory. The source must be complete already.
  Copy copy(const Stream& source, bool to_device);
  Memory pinned_memory(uint64_t bytes) { return pinned_.allocate(bytes); }

  // Later work on the queue starts after all copies so far.
  void precede(gpu::Queue queue) const;
  void wait() { in_flight_.wait(); }

 private:
  int device_ = gpu::current_device();
  Pool on_device_{gpu::driver::Resource::device_memory}, pinned_{gpu::driver::Resource::pinned_memory};
  gpu::OwnedQueue queue_;
  InFlight in_flight_;
  std::shared_ptr<gpu::Event> last_;
};

}  // namespace undula::store
