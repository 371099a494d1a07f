// The launches of a decoder. Twin: cpu_pipeline/decode.cpp.
#include "gpu/pipeline.hpp"

namespace undula::gpu {

Target Pipeline::list_blocks(const Launcher& launcher, const DecodeCall& call, const Field& window,
                             lapped::Span blocks, IndexPass pass) const {
  Outcome* outcome = outcome_or_own(call.outcome);
  const DecodeBatch batch = {.grid = grid_,
                             .first = blocks.first,
                             .count = blocks.size(),
                             .stream = static_cast<const uint32_t*>(call.stream),
                             .bodies = scratch_.stored,
                             .fault = &outcome->fault,
                             .payloads = scratch_.bodies};
  const Target target = {
      .window = window, .batch = batch, .sorted = scratch_.sorted, .control = scratch_.control};
  read_index(launcher, target,
             {.pass = pass,
              .expected = header_,
              .takes_lapped = decodes_lapped() && call.lapped != false,
              .is_second_try = call.is_second_try,
              .stream_bytes = call.bytes,
              .record_starts = scratch_.record_starts,
              .bodies = scratch_.stored,
              .outcome = outcome});
  return target;
}

// For an `ans` array of one batch, the two transforms share the index, the outliers and, in a volume, the
// entropy decoder.
void Pipeline::decode_one_batch(const Launcher& launcher, const DecodeCall& call) const {
  const AnsKernels& ans = ans_kernels();
  const Target target = list_blocks(launcher, call, call.window, {0, grid_.blocks}, IndexPass::walk);
  const bool may_be_unlapped = call.lapped != true;
  const bool flat = grid_.rank < 3;
  if (may_be_unlapped || !flat)
    entropy_decode(launcher, machine_, target, {.flat = false}, ans.groups(), ans.tables());
  if (flat)
    entropy_decode(launcher, machine_, target, {.flat = true}, ans.groups(), ans.tables(), may_be_unlapped);
  // These kernels go first because, if they are idle, they can leave while the entropy decoder finishes.
  lapped_decoder_->reconstruct(launcher, target, call.correlation);
  if (may_be_unlapped) reconstruct_groups(launcher, machine_, target, ans.groups(), ans.matrices());
  if (!call.correlation) apply_outliers(launcher, machine_, target);
}

void Pipeline::decode(const Launcher& launcher, const DecodeCall& call) {
  begin_call(launcher, call.window);
  require_aligned(call.stream, 4, "a stream");
  if (call.correlation && (call.lapped != true || grid_.rank == 1))
    throw Failure(Fault::argument, "only a lapped plane or volume can be correlated as it is decoded");
  const bool may_be_lapped = decodes_lapped() && call.lapped != false && grid_.blocks > 0;
  if (may_be_lapped && lapped_decoder_->is_one_batch()) return decode_one_batch(launcher, call);
  for_each_batch(grid_.blocks, [&](lapped::Span blocks) {
    const Target target = list_blocks(launcher, call, call.window, blocks, IndexPass::walk_unlapped);
    if (blocks.size() > 0 && call.lapped != true) kernels_->decode(launcher, target);
  });
  if (!may_be_lapped) return;
  lapped_decoder_->decode(launcher, call.window, call.correlation,
                          [&](const Field& part, lapped::Span blocks) {
                            return list_blocks(launcher, call, part, blocks, IndexPass::revisit_lapped);
                          });
}

}  // namespace undula::gpu
