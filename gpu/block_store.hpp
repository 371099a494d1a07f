// Stage: store. It writes a thread's column of working values to the caller's window.
// Twin: reference_cpu/block_io.cpp.
#pragma once

#include "gpu/sm_90/sector_store.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

// Chooses among the variants of an inverse transform. Kernel<Sample, Lds> takes the target and the arguments.
template <template <class, class> class Kernel, class... Arguments>
void run_inverse(const Launcher& launcher, const Machine& machine, const Target& target,
                 const Arguments&... arguments) {
  if constexpr (builds_sm_90_kernels) {
    if (carries_sectors(machine, target.window)) {
      return run(launcher, "transform", "whole block in LDS, whole sectors",
                 Kernel<float, Sm90Lds>{target, arguments...},
                 min(target.batch.count, machine.compute_units));
    }
  }
  run_transform<Kernel>(launcher, "transform", machine, target.window.type, target.batch.count, target,
                        arguments...);
}

template <class Lds>
struct StoreShared {
  Slab<Lds::planes> slab;
  BlockSchedule schedule;
  ZeroPlanes zero_planes;
  std::conditional_t<Lds::stores_whole_sectors, CarriedTails, NoShared> tails;
};

template <class Sample, class Lds>
class ColumnWriter {
 public:
  UNDULA_DEVICE ColumnWriter(StoreShared<Lds>& shared, const Scaling<Sample>& scaling)
      : shared_(shared), scaling_(scaling) {
    if constexpr (Lds::stores_whole_sectors) shared.tails.clear();
  }

  // The runs that the iterator should deal out for a list of `count` blocks.
  UNDULA_DEVICE static uint32_t run_length(const Grid& grid, uint32_t count) {
    return Lds::stores_whole_sectors ? best_run_length(count, grid.tiles_x) : 1;
  }

  // This comes before the transform of a block that will be written.
  template <class Blocks>
  UNDULA_DEVICE void prepare(const BlockIterator<Blocks>& blocks) const {
    if constexpr (Lds::stores_whole_sectors) shared_.tails.prefetch_ends(blocks);
  }

  // `next_follows` promises that the iterator's next block, if any, is written too. `values` is overwritten.
  template <class Blocks>
  UNDULA_DEVICE void write(const BlockIterator<Blocks>& blocks, bool next_follows, Sample offset,
                           Line& values) {
    const Scaling<Sample> scaling = scaling_;
    // A level is under 2^31. A block's step is under 28, since the working step is under 2 and its multiplier
    // at most 14. The inverse transform gains less than 2^16, so a working value is under 2^52.
    const bool cannot_overflow = scaling.up < Sample(0x1p70) && abs(offset) < Sample(0x1p120);
    const auto unsaturated = [&](int y) { return fma(Sample(values[y]), scaling.up, offset); };
    if constexpr (Lds::stores_whole_sectors) {
      gather(values, unsaturated);
      if (!cannot_overflow) gather(values, [&](int y) { return scaling.saturated(values[y]); });
      shared_.tails.write(blocks, next_follows && blocks.next_adjoins(), values);
    } else if (cannot_overflow && blocks.is_inside()) {
      store_whole_column(blocks.template inside_column<Sample>(), unsaturated);
    } else {
      store_any_column(blocks.template view<Sample>().column,
                       [&](int y) { return scaling.store(values[y], offset); });
    }
  }

 private:
  StoreShared<Lds>& shared_;
  const Scaling<Sample>& scaling_;
};

}  // namespace undula::gpu
