// All that a store does with samples, in the place where they are: cpu_coder.cpp on the host, and
// gpu_coder.cpp on a GPU. Both give the same bytes and the same images.
#pragma once

#include "api/plan.hpp"
#include "api/store/description.hpp"
#include "api/store/memory.hpp"
#include "api/store/samples.hpp"

namespace undula::store {

// How the RMS of a stream is found, under a scale.
enum class Measuring : uint8_t {
  never,        // the caller has given it, or the stream is only being coarsened
  beforehand,   // in a pass of its own
  in_one_pass,  // by the encoder, with a probe beforehand; see `PeakRule`
};

struct EncodeRequest {
  Measuring measuring;
  double peak, floor;  // as in `PeakRule`

  PeakRule rule(const Samples& samples) const;
  bool needs_exact_rms() const {
    return measuring == Measuring::beforehand || (measuring == Measuring::in_one_pass && peak == 0);
  }
};

struct Encoded {
  Stream stream;  // its memory serves a later call again
  double peak;
  double rms;  // that has set the step
};

// The plans of the shapes that were used last: a whole group, a shorter one, and the probe.
class Plans {
 public:
  explicit Plans(const api::Options& options) : options_(options) {}
  api::Plan& of(const Shape& shape, SampleType type);
  api::Plan& for_probe(const Samples& probe);

 private:
  api::Options options_;
  std::vector<api::Plan> plans_;
  std::optional<api::Plan> probe_;
};

class Coder {
 public:
  virtual ~Coder() = default;

  virtual bool on_device() const = 0;
  // The other calls come between these two. They then follow the work of the queue, and all earlier calls.
  // Without a queue they follow only the earlier calls.
  virtual void begin(std::optional<gpu::Queue> /*queue*/) {}
  virtual void end() noexcept {}
  // Returns once all work is done, or throws what went wrong with it.
  virtual void wait() {}

  virtual Memory allocate(uint64_t bytes) = 0;
  virtual void copy(const Samples& to, const Samples& from) = 0;
  virtual void correlate(const Samples& image, const Samples& snapshot, const Samples& other,
                         double weight) = 0;

  // Streams are finished in the order in which they were started. `must_finish` says that no more can be
  // started, or that finishing one would not wait.
  virtual void start_encoding(const Samples& samples, const EncodeRequest& request) = 0;
  virtual bool must_finish() const = 0;
  virtual Encoded finish_encoding() = 0;

  // `shape` is the stream's.
  virtual void decode(const Stream& stream, const Shape& shape, const Window& window, const Samples& out) = 0;
  // Correlates a whole stream as it is decoded. Returns false, and does nothing, if that stream needs a
  // buffer.
  virtual bool correlate_fused(const Stream& stream, const Samples& image, const Samples& other,
                               double weight) = 0;
};

std::unique_ptr<Coder> make_cpu_coder(const api::Options& options);
// Works on the current GPU.
std::unique_ptr<Coder> make_gpu_coder(api::Options options, Transfers& transfers);

}  // namespace undula::store
