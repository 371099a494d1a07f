#include "gpu/published/codec.hpp"

#include "gpu/arena.hpp"
#include "gpu/published/coders.hpp"

namespace undula::gpu {

PublishedKernels::PublishedKernels(Codec codec, const Machine& machine, const Scratch& scratch)
    : codec_(codec), machine_(machine) {
  const size_t blocks = machine.tuning.batch_blocks;
  levels_.values = scratch.levels;
  memory_ = Arena::allocate([&](Arena& arena) {
    arena.place(levels_.counts, blocks);
    arena.place(levels_.masks, blocks * block_lines);
  });
}

void PublishedKernels::encode(const Launcher& launcher, const Source& source, const EncodeBatch& batch) {
  quantize_levels(launcher, machine_, source, levels_);
  launcher.stage([&] { return encode_stage(codec_, batch.grid.rank, batch.count, machine_.tuning); },
                 [&] { encode_levels(codec_, batch, levels_, machine_.tuning, launcher.queue()); });
}

void PublishedKernels::decode(const Launcher& launcher, const Target& target) {
  // A coder leaves the memory idle, so the checksums and the fill run beside it, on a second queue. They do
  // not while the stages are being timed or listed.
  const bool forks = launcher.mode() == Launcher::Mode::run;
  const Launcher beside = forks ? launcher.on(side_queue_) : launcher;
  const DecodeBatch& batch = target.batch;
  if (forks) forked_.record(launcher.queue());
  launcher.stage([&] { return decode_stage(codec_, batch.grid.rank, batch.count, machine_.tuning); },
                 [&] { decode_levels(codec_, batch, levels_, machine_.tuning, launcher.queue()); });
  if (forks) forked_.make_wait(side_queue_);
  verify_records(beside, machine_, target);
  fill_uncoded_blocks(beside, machine_, target);
  if (forks) joined_.record(side_queue_);
  reconstruct_levels(launcher, machine_, target, levels_);
  if (forks) joined_.make_wait(launcher.queue());
}

}  // namespace undula::gpu
