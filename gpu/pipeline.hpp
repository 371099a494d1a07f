// Decides which kernels a call launches, in what order and on which queue. Twin: cpu_pipeline/.
//
//   encode: [energy -> step] -> [trial -> search] x 9 -> for each batch: the codec's kernels -> scan -> pack
//   decode: for each batch: index -> the codec's kernels
//
// Nothing is read back to the host, so the launches never depend on the data.
#pragma once

#include "gpu/kernels.hpp"

namespace undula::gpu {

class Pipeline {
 public:
  explicit Pipeline(const Request& request);

  // Returns the queue on which the work ends.
  Queue encode(const Launcher& launcher, const EncodeCall& call);
  void decode(const Launcher& launcher, const DecodeCall& call);
  void measure_rms(const Launcher& launcher, const Field& field, double* rms);

  const Scratch& scratch() const { return scratch_; }
  size_t scratch_bytes() const { return scratch_.memory.size() + kernels_->scratch_bytes(); }
  const Tuning& tuning() const { return machine_.tuning; }

 private:
  template <class Each>
  void for_each_batch(uint32_t blocks, Each each) const;
  void begin_call(const Launcher& launcher, const Field& field);
  Source choose_step(const Launcher& launcher, const EncodeCall& call);
  void search_step(const Launcher& launcher, Source source);
  EncodeBatch batch_of(const Source& source) const;
  Outcome* outcome_or_own(Outcome* given) const {
    return given != nullptr ? given : &scratch_.control->outcome;
  }

  Request request_;
  Grid grid_;
  Machine machine_;
  Scratch scratch_;
  std::unique_ptr<BatchKernels> kernels_;
  HeaderWords header_;
  Event forked_{false}, joined_{false};
  bool tail_pending_ = false;  // whether `joined_` marks the end of packing on a caller's second queue
};

// Describes the present GPU for a request. Throws if there is none, or if the tuning is not valid for it.
Machine machine_for(const Request& request);

// The header of a request's streams, but for the words that depend on the data.
HeaderWords header_words_for(const Request& request);

}  // namespace undula::gpu
