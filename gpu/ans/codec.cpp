#include "gpu/ans/codec.hpp"

#include "gpu/arena.hpp"

namespace undula::gpu {

AnsKernels::AnsKernels(const Machine& machine, const Grid& grid, const Scratch& scratch) : machine_(machine) {
  const size_t blocks = machine.tuning.batch_blocks;
  groups_.levels = scratch.levels;
  memory_ = Arena::allocate([&](Arena& arena) {
    arena.place(matrices_, 1);
    arena.place(tables_, 1);
    arena.place(groups_.blocks, blocks);
    arena.place(groups_.contexts, blocks * ans::Grouping::of(ans::lapped_kind, grid.rank).count());
  });
  const OwnedQueue queue;
  copy(matrices_, &undula::matrices(), sizeof(Matrices), queue);
  copy(tables_, &ans::tables(), sizeof(ans::Tables), queue);
  synchronize(queue);
}

// The general kernel can take any request. The DCT kernel is up to three times as fast, and takes binary32
// samples under the DCT as long as the encoder need not decode them. It defers the blocks that need more.
// A stream that was to be lapped hardly ever comes here, so it takes the way with fewer launches.
void AnsKernels::quantize(const Launcher& launcher, const Source& source, uint32_t* bodies) const {
  const Settings& settings = source.coding.settings;
  const SampleType type = source.field.type;
  const bool decodes =
      settings.quality == Quality::max_error ||
      (source.measure == Measure::error && !ans::error_from_coefficients(source.coding, type));
  if (type != SampleType::f32 || settings.transform != Transform::dct || decodes ||
      ans::may_need_last_digits(settings) || settings.lapping == Lapping::always)
    return quantize_general(launcher, machine_, source, groups_, matrices_, bodies, Share::all_blocks);
  quantize_dct(launcher, machine_, source, groups_, matrices_);
  quantize_general(launcher, machine_, source, groups_, matrices_, bodies, Share::deferred_blocks);
}

void AnsKernels::encode(const Launcher& launcher, const Source& source, const EncodeBatch& batch) {
  quantize(launcher, source, batch.bodies);
  if (source.writes_bodies()) entropy_encode(launcher, machine_, source, batch, groups_, tables_);
}

void AnsKernels::decode(const Launcher& launcher, const Target& target) {
  entropy_decode(launcher, machine_, target, {.flat = false}, groups_, tables_);
  reconstruct_groups(launcher, machine_, target, groups_, matrices_);
  apply_outliers(launcher, machine_, target);
}

}  // namespace undula::gpu
