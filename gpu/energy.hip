// Energy of each block, and the RMS of the array. Twin: reference_cpu/energy.cpp.
//
// Reads    every sample of the array
// Writes   each block's sum of squares and number of finite samples, in scratch; then the RMS
// Threads  one workgroup per block and one thread per column; one workgroup for the RMS
// LDS      the partial sums of a reduction
#include "gpu/energy.hpp"

#include "gpu/dispatch.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct BlockEnergy {
  static constexpr int threads = block_lines;
  static constexpr int min_workgroups = 2;
  using Shared = ReduceShared;

  Field field;
  Energy* energies;

  UNDULA_DEVICE static double whole_column(const ColumnView<Sample>& column) {
    // On AMD, the addresses of 16 loads would not leave registers for two workgroups.
    constexpr int at_once = builds_for_amd ? 8 : 64 / sizeof(Sample);
    const auto row = column.whole_rows();
    double sum = 0;
    UNDULA_KEEP_LOOP
    for (int first = 0; first < side; first += at_once) {
      UNDULA_UNROLL
      for (int y = 0; y < at_once; ++y) sum = add_square(sum, load_streaming(row(first + y)));
    }
    return sum;
  }

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const ColumnView<Sample> column =
        view_column<Sample>(field, place_of(field.grid, workgroup_index()), major_index(), minor_index());
    double sum = column.is_whole() ? whole_column(column) : 0;
    uint32_t missing = side - column.last;
    // A sum that is not finite may hold a missing sample, so the column is read again with a test for each.
    if (!column.is_whole() || !is_finite(sum)) {
      sum = 0;
      for (int y = 0; y < column.last; ++y) {
        const Sample sample = column[y];
        sum = is_finite(sample) ? add_square(sum, sample) : sum;
        missing += is_finite(sample) ? 0 : 1;
      }
    }
    sum = workgroup_sum(shared, sum);
    if (barrier_any(missing > 0)) missing = workgroup_sum(shared, missing);
    if (thread_index() == 0) energies[workgroup_index()] = {sum, block_samples - missing};
  }
};

struct WriteRms {
  static constexpr int threads = block_lines;
  using Shared = ReduceShared;

  const Energy* energies;
  uint32_t blocks;
  double* rms;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Energy total = total_energy(shared, energies, blocks);
    if (thread_index() == 0) *rms = root_mean_square(total);
  }
};

struct WriteLappedRms {
  static constexpr int threads = block_lines;
  using Shared = ReduceShared;

  Gate gate;
  const double* energies;
  uint32_t blocks;
  uint64_t samples;
  double* rms;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (gate.is_closed()) return;
    const auto sum = sum_over_blocks<double>(shared, blocks, [&](uint32_t i) { return energies[i]; });
    if (thread_index() == 0) *rms = root_mean_square({sum, samples});
  }
};

}  // namespace

void measure_energies(const Launcher& launcher, const Field& field, Energy* energies) {
  run_for_type<BlockEnergy>(launcher, "energy", field.type, field.grid.blocks, field, energies);
}

void write_rms(const Launcher& launcher, const Energy* energies, uint32_t blocks, double* rms) {
  run(launcher, "rms", "", WriteRms{energies, blocks, rms}, 1);
}

void write_lapped_rms(const Launcher& launcher, const Source& source, uint64_t samples, double* rms) {
  run(launcher, "rms", "",
      WriteLappedRms{source.gate(), source.measures, source.field.grid.blocks, samples, rms}, 1);
}

}  // namespace undula::gpu
