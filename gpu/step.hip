// The step of a stream whose quality depends on the data. Twin: cpu_pipeline/statistics.cpp.
//
// Reads    the blocks' energies, the caller's RMS, or the blocks' errors in one trial of the search
// Writes   the step and the state of the search, in `Control`
// Threads  one workgroup, which adds up the blocks; its first thread then decides
// LDS      the partial sums of a reduction
#include "gpu/dispatch.hpp"
#include "gpu/energy.hpp"

namespace undula::gpu {
namespace {

// If the array is one batch and the search ends on its last trial, that trial's levels need not be made
// again.
UNDULA_DEVICE void publish(const StepSearch& search, bool one_batch, Control& control) {
  control.search = search;
  control.search_done = search.done ? 1 : 0;
  control.coding = search.done ? search.result() : search.trial;
  control.already_quantized = one_batch && search.done && search.trial.quantization.step == search.best_step;
}

struct StepFromEnergies {
  static constexpr int threads = block_lines;
  using Shared = ReduceShared;

  const Energy* energies;
  uint32_t blocks;
  SampleType type;
  Settings settings;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Energy total = total_energy(shared, energies, blocks);
    if (thread_index() != 0) return;
    if (settings.quality == Quality::snr) {
      publish(StepSearch::start(settings, type, {blocks, 0, 0}, total), false, *control);
    } else {
      control->coding = direct_coding(settings, type, root_mean_square(total));
    }
  }
};

struct StepFromRms {
  static constexpr int threads = 64;
  using Shared = NoShared;

  SampleType type;
  Settings settings;
  const double* rms;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (thread_index() == 0) control->coding = direct_coding(settings, type, max(*rms, 0.0));
  }
};

struct RecordTrial {
  static constexpr int threads = block_lines;
  using Shared = ReduceShared;

  const double* errors;
  bool one_batch;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (control->search_done != 0) return;
    const auto error =
        sum_over_blocks<double>(shared, control->search.sample.count, [&](uint32_t i) { return errors[i]; });
    if (thread_index() != 0) return;
    StepSearch search = control->search;
    search.record(error);
    publish(search, one_batch, *control);
  }
};

}  // namespace

void step_from_energies(const Launcher& launcher, const Field& field, const Energy* energies,
                        const Settings& settings, Control* control) {
  run(launcher, "rms", "", StepFromEnergies{energies, field.grid.blocks, field.type, settings, control}, 1);
}

void step_from_rms(const Launcher& launcher, SampleType type, const Settings& settings, const double* rms,
                   Control* control) {
  run(launcher, "rms", "the caller's", StepFromRms{type, settings, rms, control}, 1);
}

void record_trial(const Launcher& launcher, const double* errors, bool one_batch, Control* control) {
  run(launcher, "search", "", RecordTrial{errors, one_batch, control}, 1);
}

}  // namespace undula::gpu
