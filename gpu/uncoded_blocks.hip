// Empty and raw blocks, beside a published coder. Twin: cpu_pipeline/uncoded_blocks.cpp.
//
// Reads    the list of uncoded blocks, and the records of the raw ones
// Writes   their samples, in the caller's window
// Threads  32 per slice; every 32 take the same number of slices, whichever blocks those belong to
// LDS      none
#include "gpu/uncoded_blocks.hpp"

namespace undula::gpu {
namespace {

template <int Threads>
struct FillBlocks {
  static constexpr int threads = Threads;
  using Shared = NoShared;

  Target target;
  bool per_wave;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t slices = target.control->uncoded_count * side;
    constexpr uint32_t per_workgroup = Threads / side;
    for (uint32_t slice = workgroup_index() * per_workgroup + major_index(); slice < slices;
         slice += workgroup_count() * per_workgroup) {
      // Both halves of a wave of 64 are in one block, so the look-up can be scalar.
      const uint32_t local = target.sorted.uncoded[per_wave ? wave_uniform(slice / side) : slice / side];
      fill_slice(target, local, int(slice % side));
    }
  }
};

}  // namespace

void fill_uncoded_blocks(const Launcher& launcher, const Machine& machine, const Target& target) {
  const uint32_t threads =
      min(machine.config.fill_threads_per_unit * machine.compute_units, block_lines * target.batch.count);
  run_copy<FillBlocks>(launcher, "fill", machine.tuning, threads, target, machine.tuning.copy_lookup == 1);
}

}  // namespace undula::gpu
