// The GPU backend, as the API sees it. This header is standard C++, and needs no vendor's header.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/correlation.hpp"
#include "core/settings.hpp"

namespace undula::gpu {

// Choices that change the speed and never the bytes. A 0 takes the default for the device.
struct Tuning {
  int slab_planes = 0;        // planes of a block in LDS at once: 32, or 8 for 64 KB
  int prefetch = 0;           // 1: fetch the next block into the cache; 2: do not
  int copy_threads = 0;       // workgroup size of the fill and copy kernels: 32, 64, 128 or 256
  int copy_lookup = 0;        // 1: find the block once per wave; 2: once per thread
  int plain_coder = 0;        // 1: the unoptimized `twolevel` kernel, which was published too
  uint32_t batch_blocks = 0;  // blocks that pass through the scratch at once
};

struct Request {
  Shape shape;
  Blocking blocking;
  SampleType type = SampleType::f32;
  Settings settings;  // a decoder needs only the codec, and whether streams may be lapped
  Tuning tuning;
  bool encodes = true;  // false leaves out the scratch that only an encoder needs
};

struct Stage {
  std::string name, variant;
  uint32_t workgroups, threads;
  size_t lds_bytes, scratch_bytes;
};

struct StageTime {
  std::string name;
  double seconds;
};

// A call's result. It stays on the device until someone asks.
struct Outcome {
  uint64_t stream_bytes;  // also when they did not fit
  uint32_t fault;         // a DeviceFault
  uint32_t reserved;
};

struct EncodeCall {
  Field field = {};
  void* stream = nullptr;  // device memory, 4-byte aligned
  uint64_t capacity = 0;
  const void* metadata = nullptr;  // device memory
  uint32_t metadata_bytes = 0;
  double rms = -1;                     // `scale`: the caller's RMS, if not negative
  const double* device_rms = nullptr;  // the same, read when the work runs
  // Device memory that receives the RMS of a lapped stream's coefficients, which costs no pass of its own.
  double* measured_rms = nullptr;
  Outcome* outcome = nullptr;  // device memory; null for the plan's own
  void* queue = nullptr;       // the caller's hipStream_t or cudaStream_t
  // If this is set, the call ends there. The last batch of an unlapped stream is packed there, which frees
  // `queue` sooner. A lapped stream is packed on `queue`, before the kernels that could take over from it.
  void* tail_queue = nullptr;
};

struct DecodeCall {
  Field window = {};
  const void* stream = nullptr;     // device memory, 4-byte aligned
  uint64_t bytes = 0;               // may exceed the stream's length
  std::optional<bool> lapped = {};  // if the caller knows that of the stream, which saves launches
  // Only for a plane or a volume whose stream the caller knows to be lapped, and to have no outlier lists.
  std::optional<Correlation> correlation = {};
  // The call does nothing unless `outcome` says that another plan has just found the stream not to be one of
  // its own.
  bool is_second_try = false;
  Outcome* outcome = nullptr;
  void* queue = nullptr;
};

// Owns all the scratch for one shape and codec. Calls only enqueue work, so they can be captured into a
// graph. Calls on one plan share its scratch and must be ordered, as they are on one queue.
class Plan {
 public:
  explicit Plan(const Request& request);
  ~Plan();
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Throws unless the GPU on which the plan was made is the current one. The next three calls begin with it.
  void require_own_device() const;
  void encode(const EncodeCall& call);
  void decode(const DecodeCall& call);
  // Leaves the RMS of the finite samples at `rms`, in device memory.
  void measure_rms(const Field& field, double* rms, void* queue);
  // Waits for the last call and returns its stream's size, or throws its Failure.
  uint64_t wait();
  Outcome* outcome() const;

  // For benchmarks, these make the same calls, wait for them, and return the time of each stage.
  std::vector<StageTime> time_encode(const EncodeCall& call);
  std::vector<StageTime> time_decode(const DecodeCall& call);

  std::span<const Stage> encode_stages() const;
  std::span<const Stage> decode_stages() const;
  // Every plan of `ans` does, unless it writes no lapped streams and would need more scratch to read them.
  bool decodes_lapped() const;
  size_t scratch_bytes() const;
  const Tuning& tuning() const;  // with the defaults filled in

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Throws the Failure that an outcome reports, if any.
void check(const Outcome& outcome);

}  // namespace undula::gpu
