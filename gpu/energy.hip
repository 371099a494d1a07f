// The statistics stage: the RMS, and the steps that follow from it.
#include "core/sums.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {
namespace {

template <class Sample>
struct BlockEnergy {
  static constexpr int threads = block_lines;
  static constexpr int min_groups = 2;
  using Shared = FoldShared;

  Field field;
  Energy* energies;

  UNDULA_DEVICE static double whole_column(const ColumnView<Sample>& column) {
    constexpr int at_once = 64 / sizeof(Sample);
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
        view_column<Sample>(field, place_of(field.grid, group_index()), major_index(), minor_index());
    double sum = column.is_whole() ? whole_column(column) : 0;
    uint32_t missing = side - column.last;
    if (!column.is_whole() || !is_finite(sum)) {
      sum = 0;
      for (int y = 0; y < column.last; ++y) {
        const Sample sample = column[y];
        sum = is_finite(sample) ? add_square(sum, sample) : sum;
        missing += is_finite(sample) ? 0 : 1;
      }
    }
    sum = group_sum(shared, sum);
    if (barrier_any(missing > 0)) missing = group_sum(shared, missing);
    if (thread_index() == 0) energies[group_index()] = {sum, block_samples - missing};
  }
};

// BlockSum, with a thread per slot.
template <class T, class Term>
UNDULA_DEVICE T sum_over_blocks(FoldShared& shared, uint32_t count, Term term) {
  T sum = 0;
  for (uint32_t number = thread_index(); number < count; number += block_lines) sum += term(number);
  return group_sum(shared, sum);
}

UNDULA_DEVICE void publish(const SnrSearch& search, bool one_batch, Control& control) {
  control.search = search;
  control.search_done = search.done ? 1 : 0;
  control.coding = search.done ? search.result() : search.trial;
  control.already_quantized = one_batch && search.done && search.trial.quantization.step == search.best_step;
}

struct TotalEnergy {
  static constexpr int threads = block_lines;
  using Shared = FoldShared;

  const Energy* energies;
  uint32_t blocks;
  SampleType type;
  Settings settings;
  Control* control;
  double* rms;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Energy total = {
        sum_over_blocks<double>(shared, blocks, [&](uint32_t i) { return energies[i].sum; }),
        sum_over_blocks<uint64_t>(shared, blocks, [&](uint32_t i) { return energies[i].count; })};
    if (thread_index() != 0) return;
    if (rms != nullptr) {
      *rms = root_mean_square(total);
    } else if (settings.quality == Quality::snr) {
      publish(SnrSearch::start(settings, type, blocks, total), false, *control);
    } else {
      control->coding = direct_coding(settings, type, root_mean_square(total));
    }
  }
};

struct AdoptRms {
  static constexpr int threads = 64;
  using Shared = NoShared;

  SampleType type;
  Settings settings;
  const double* rms;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (thread_index() == 0) control->coding = direct_coding(settings, type, greater(*rms, 0.0));
  }
};

struct RecordErrors {
  static constexpr int threads = block_lines;
  using Shared = FoldShared;

  const double* errors;
  bool one_batch;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (control->search_done != 0) return;
    const auto error =
        sum_over_blocks<double>(shared, control->search.count, [&](uint32_t i) { return errors[i]; });
    if (thread_index() != 0) return;
    SnrSearch search = control->search;
    search.record(error);
    publish(search, one_batch, *control);
  }
};

}  // namespace

void measure_energies(const Launcher& launcher, const Field& field, Energy* energies) {
  run_for_type<BlockEnergy>(launcher, "energy", field.type, field.grid.blocks, field, energies);
}

void sum_energies(const Launcher& launcher, const Field& field, const Energy* energies,
                  const Settings& settings, Control* control, double* rms) {
  run(launcher, "rms", "", TotalEnergy{energies, field.grid.blocks, field.type, settings, control, rms}, 1);
}

void adopt_rms(const Launcher& launcher, SampleType type, const Settings& settings, const double* rms,
               Control* control) {
  run(launcher, "rms", "the caller's", AdoptRms{type, settings, rms, control}, 1);
}

void record_errors(const Launcher& launcher, const double* errors, bool one_batch, Control* control) {
  run(launcher, "search", "", RecordErrors{errors, one_batch, control}, 1);
}

}  // namespace undula::gpu
