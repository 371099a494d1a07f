// Decides which kernels a call launches, in what order and on which queue. Twin: cpu_pipeline/.
//
//   encode: [energy] -> step -> [choice of transform] -> [trial -> search] x 9
//           -> for each batch: the codec's kernels -> scan -> pack
//   decode: for each batch: index -> the codec's kernels
//
// Nothing is read back to the host, so the launches never depend on the data. Where a stream may be lapped or
// not, the kernels of both are enqueued, and `Gate` tells each whether it is needed.
#pragma once

#include "gpu/lapped/codec.hpp"

namespace undula::gpu {

class Pipeline {
 public:
  explicit Pipeline(const Request& request);

  // Returns the queue on which the work ends.
  Queue encode(const Launcher& launcher, const EncodeCall& call);
  void decode(const Launcher& launcher, const DecodeCall& call);
  void measure_rms(const Launcher& launcher, const Field& field, double* rms);

  const Scratch& scratch() const { return scratch_; }
  size_t scratch_bytes() const;
  bool decodes_lapped() const { return lapped_decoder_.has_value(); }
  const Tuning& tuning() const { return machine_.tuning; }

 private:
  using EachBatch = std::function<void(const Source&)>;

  void for_each_batch(uint32_t blocks, const std::function<void(lapped::Span)>& each) const;
  void begin_call(const Launcher& launcher, const Field& field);

  // encode.cpp
  void run_pass(const Launcher& launcher, Source source, bool lapped, const EachBatch& done);
  void run_both_passes(const Launcher& launcher, const Source& source, const EachBatch& done);
  void weigh_transforms(const Launcher& launcher, Source source);
  void search_step(const Launcher& launcher, Source source);
  Source choose_coding(const Launcher& launcher, const EncodeCall& call);
  Packing packing_for(const EncodeCall& call) const;
  StreamSizes sizes_for(const EncodeCall& call) const {
    return stream_sizes(request_.shape, grid_, request_.type, call.metadata_bytes);
  }

  // decode.cpp
  Target list_blocks(const Launcher& launcher, const DecodeCall& call, const Field& window,
                     lapped::Span blocks, IndexPass pass) const;
  void decode_one_batch(const Launcher& launcher, const DecodeCall& call) const;

  const AnsKernels& ans_kernels() const { return static_cast<const AnsKernels&>(*kernels_); }
  Outcome* outcome_or_own(Outcome* given) const {
    return given != nullptr ? given : &scratch_.control->outcome;
  }

  Request request_;
  Grid grid_;
  Machine machine_;
  Scratch scratch_;
  std::unique_ptr<BatchKernels> kernels_;
  std::optional<LappedEncoder> lapped_encoder_;
  std::optional<LappedDecoder> lapped_decoder_;
  HeaderWords header_;
  Event forked_{false}, joined_{false}, joined_in_graph_{false};
  bool tail_pending_ = false;  // whether `joined_` marks the end of packing on a caller's second queue
};

void require_aligned(const void* pointer, size_t bytes, const char* what);

// Describes the present GPU for a request. Throws if there is none, or if the tuning is not valid for it.
Machine machine_for(const Request& request);

// The header of a request's streams, but for the words that depend on the data.
HeaderWords header_words_for(const Request& request);

}  // namespace undula::gpu
