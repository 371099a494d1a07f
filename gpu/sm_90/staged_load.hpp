// On sm_90, the forward transform copies the first slices of its next block into LDS while it works on the
// present one. They are the slices of the waves that have the most work.
//
// That gains a few percent over a prefetch into the cache, but only with copies of 16 bytes. The tensor copy
// engine does no better.
#pragma once

#include "gpu/block_iterator.hpp"

namespace undula::gpu {

template <int Slices>
struct StagedSlices {
  Quad<float> at[Slices][block_lines / 4];
};

// The copies need the alignment that `prefetches` has checked.
inline bool stages_slices(const Machine& machine, const Source& source, bool prefetches) {
  return machine.config.staged_slices > 0 && machine.has_large_lds() && prefetches &&
         source.field.grid.rank == 3 &&
         source.count > machine.config.min_blocks_to_stage * machine.compute_units;
}

template <int Slices>
class SliceStager {
 public:
  using Shared = StagedSlices<Slices>;

  // Whether this thread's slice is one of those that are staged.
  UNDULA_DEVICE static bool takes_part() { return major_index() < Slices; }
  UNDULA_DEVICE bool holds_slice() const { return holds_slice_; }

  // Starts to copy this thread's slice of the next block, four rows with each instruction.
  UNDULA_DEVICE void stage_next(Shared& shared, const BlockIterator<SourceBlocks>& blocks) {
    holds_slice_ = !wave_any(!blocks.next_is_inside());
    if (!holds_slice_) return;
    wave_sync();
    constexpr int quads = side / 4;
    const float* first = blocks.next_row(minor_index() / quads) + 4 * (minor_index() % quads);
    const int64_t stride = blocks.next_row(side / quads) - blocks.next_row(0);
    UNDULA_UNROLL
    for (int i = 0; i < quads; ++i) {
      start_copy(&shared.at[major_index()][side * i + minor_index()],
                 reinterpret_cast<const Quad<float>*>(first + i * stride));
    }
  }

  // Calls take(y, sample) for this thread's column.
  template <class Take>
  UNDULA_DEVICE static void read(const Shared& shared, Take take) {
    finish_copies();
    wave_sync();
    const auto* samples = reinterpret_cast<const float*>(shared.at[major_index()]) + minor_index();
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) take(y, samples[side * y]);
  }

 private:
  bool holds_slice_ = false;
};

// The other architectures stage nothing.
template <>
class SliceStager<0> {
 public:
  using Shared = NoShared;

  UNDULA_DEVICE static bool takes_part() { return false; }
  UNDULA_DEVICE static bool holds_slice() { return false; }
  UNDULA_DEVICE static void stage_next(Shared& /*shared*/, const BlockIterator<SourceBlocks>& /*blocks*/) {}
  template <class Take>
  UNDULA_DEVICE static void read(const Shared& /*shared*/, Take /*take*/) {}
};

}  // namespace undula::gpu
