// One way to compress an array: a codec of ours, a peer's, or a plain cast.
#pragma once

#include <optional>

#include "api/options.hpp"
#include "experiments/arrays/array.hpp"
#include "experiments/support/result.hpp"

namespace undula::experiments {

// A coder is made for one shape and quality, and holds one stream. On the GPU, `encode` and `decode` only
// enqueue.
class Coder {
 public:
  virtual ~Coder() = default;

  virtual void encode(const Array& input) = 0;
  virtual void decode(const Array& output) = 0;
  virtual uint64_t stream_bytes() = 0;  // waits for the last call

  // Returns the time of the last call, from a coder that works in another process.
  virtual std::optional<double> own_seconds() const { return {}; }
  // These add what else the coder knows about its last stream, and about the stages of coding these arrays.
  virtual void describe_stream(Row& /*row*/) {}
  virtual void describe_stages(const Array& /*input*/, const Array& /*output*/, Row& /*row*/) {}
};

struct Method {
  std::string codec;          // a normalized name: one of ours, "auto", a peer or a cast
  api::Options options = {};  // others' coders read the backend, the threads and the quality
  void* queue = nullptr;

  bool on_device() const { return options.backend == api::Backend::gpu; }
};

}  // namespace undula::experiments
