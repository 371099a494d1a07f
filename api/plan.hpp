// The library as the project's own programs see it. Every error is an undula::Failure.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "api/options.hpp"
#include "core/correlation.hpp"
#include "core/header.hpp"
#include "core/progress.hpp"

namespace undula::api {

// A whole array. With the backend `gpu`, arrays and streams may each be in host or device memory.
struct Input {
  const void* data = nullptr;
  const int64_t* strides = nullptr;  // in samples, one per axis; null: packed, last axis fastest
  Bytes metadata = {};               // stored as it is; under 4 GB
  double rms = -1;                   // `scale`: the caller's RMS, if not negative
  Progress progress = {};
  void* queue = nullptr;  // `gpu`: the work follows that of this queue
  // On the CPU backends, receives the RMS of a lapped stream's coefficients, which costs no pass of its own.
  double* measured_rms = nullptr;
  void* room = nullptr;  // of the array's size, for the copy that markers need; null: the heap
};

// Where a window of the array goes.
struct Output {
  void* data = nullptr;               // the window's first sample
  const int64_t* strides = nullptr;   // null: the window is packed
  std::optional<Window> window = {};  // empty: the whole array
  Progress progress = {};
  void* queue = nullptr;  // `gpu`: the work follows that of this queue
};

// Verifies all that precedes the records, of any codec. Bytes after the stream are ignored.
Header inspect(Bytes stream);

// Does the same for a stream in device memory, after waiting for `queue`. The result points into `preamble`.
Header inspect_on_device(const void* stream, uint64_t bytes, void* queue, std::vector<std::byte>& preamble);

// Owns the working memory for one shape. A plan takes one call at a time, and is independent of all others.
class Plan {
 public:
  // Makes a plan that encodes, and that decodes any stream of this shape and sample type. Through `device()`,
  // a stream must also have the plan's codec and blocking.
  Plan(const Shape& shape, SampleType type, const Options& options);
  // Makes a plan that only decodes streams like this one.
  Plan(const Header& header, const Options& options);
  Plan(Plan&& other) noexcept;
  Plan& operator=(Plan&& other) noexcept;
  ~Plan();

  const Shape& shape() const;
  SampleType type() const;
  const Settings& settings() const;
  const Grid& grid() const;
  Backend backend() const;  // of host arrays; never `automatic`
  int threads() const;
  uint64_t max_stream_bytes(uint64_t metadata_bytes = 0) const;

  // These finish before they return, and give the stream's length. `gpu` stages host data through the device.
  uint64_t encode(const Input& input, std::span<std::byte> stream);
  uint64_t encode(const Input& input, const Sink& sink);  // what it wrote past that length is to be dropped
  std::vector<std::byte> encode(const Input& input);
  // Reads and verifies the preamble, and the blocks of the window alone.
  void decode(Bytes stream, const Output& output);
  // Adds a plane or a volume to a whole image as it is decoded, on the CPU. The stream must pass
  // `cpu::is_fusable`.
  void correlate(Bytes stream, const Field& image, const Correlation& correlation);
  // Returns the RMS of the finite samples, as `scale` counts it.
  double rms(const Input& input);

  // Device arrays: give `field(...)` to the calls of `device()`, then `wait()`. With the backend `gpu` the
  // device's plan is made at once, with `automatic` on first use; other backends throw.
  gpu::Plan& device();
  gpu::Plan& encoding_device();  // the same, but throws if this plan only decodes
  Field field(const void* data, const int64_t* strides = nullptr,
              const std::optional<Window>& window = {}) const;
  // Calls `device().wait()`, and reports to UNDULA_DEBUG.
  uint64_t wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace undula::api
