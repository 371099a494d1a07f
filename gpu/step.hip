// The step and the transform of a stream, where they depend on the data. Twin: cpu_pipeline/statistics.cpp.
//
// Reads    the blocks' energies, the caller's RMS, a few samples, or the blocks' measures in one pass
// Writes   the coding and the state of the search, in `Control`
// Threads  one workgroup, which adds up the blocks; its first thread then decides
// LDS      the partial sums of a reduction
#include "core/ans/bound_probe.hpp"
#include "core/lapped/choices.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/energy.hpp"

namespace undula::gpu {
namespace {

// AMD's compiler keeps the padding of a copied `StepSearch` in memory, for every thread. That memory is LDS,
// and not scratch, only if the workgroup is small and has its compute unit to itself.
constexpr int summing_threads = builds_for_amd ? 256 : block_lines;

UNDULA_DEVICE void start_call(const Coding& coding, Control& control) {
  control.coding = coding;
  control.search_done = control.already_quantized = control.lapped_flags = 0;
}

// If the array is one batch and the search ends on its last trial, that trial's levels need not be made
// again.
UNDULA_DEVICE void publish(const StepSearch& search, bool one_batch, Control& control) {
  control.search = search;
  control.search_done = search.done ? 1 : 0;
  control.coding = search.done ? search.result() : search.trial;
  control.already_quantized = one_batch && search.done && search.trial.quantization.step == search.best_step;
}

UNDULA_DEVICE double sum_of_measures(ReduceShared& shared, const double* measures, uint32_t count) {
  return sum_over_blocks<double, summing_threads>(shared, count, [&](uint32_t i) { return measures[i]; });
}

UNDULA_DEVICE bool has_given_up(const Control& control) {
  return (control.lapped_flags & (lapped::met_too_large | not_representable)) != 0;
}

struct StepFromHost {
  static constexpr int threads = 64;
  using Shared = NoShared;

  Coding coding;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    if (thread_index() == 0) start_call(coding, *control);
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
    if (thread_index() == 0) start_call(direct_coding(settings, type, max(*rms, 0.0)), *control);
  }
};

// One thread takes each probe.
struct StepFromProbes {
  static constexpr int threads = ans::bound_probes;
  using Shared = ReduceShared;

  Field field;
  Settings settings;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    write_parts(shared, 0, ans::bound_at_probe(field, thread_index(), settings.value),
                [](double a, double b) { return min(a, b); });
    barrier();
    if (thread_index() != 0) return;
    Settings fitted = settings;
    for (int part = 0; part < threads / side; ++part)
      fitted.value = min(fitted.value, bits_as<double>(shared.parts[part]));
    start_call(direct_coding(fitted, field.type, 0), *control);
  }
};

struct StepFromEnergies {
  static constexpr int threads = summing_threads;
  static constexpr int max_workgroups = 1;
  using Shared = ReduceShared;

  const Energy* energies;
  StreamSizes sizes;
  SampleType type;
  Settings settings;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const Energy total = total_energy<threads>(shared, energies, sizes.blocks);
    if (thread_index() != 0) return;
    start_call(direct_coding(settings, type, root_mean_square(total)), *control);
    if (is_searched(settings.quality))
      publish(StepSearch::start(settings, type, sizes, total), false, *control);
  }
};

struct ChooseTransform {
  static constexpr int threads = summing_threads;
  static constexpr int max_workgroups = 1;
  using Shared = ReduceShared;

  const double* block_costs;
  const double* lapped_costs;
  uint32_t count;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (control->search_done != 0) return;
    const double block_cost = sum_of_measures(shared, block_costs, count);
    const double lapped_cost = sum_of_measures(shared, lapped_costs, count);
    if (thread_index() != 0) return;
    const bool wins = !has_given_up(*control) && lapped::wins(lapped_cost, block_cost);
    control->coding.lapped = wins;
    if (is_searched(control->coding.settings.quality)) control->search.choose_transform(wins);
  }
};

// One thread takes each block.
struct MeasureRecords {
  static constexpr int threads = 256;
  using Shared = NoShared;

  Source source;
  EncodeBatch batch;

  UNDULA_DEVICE void operator()(Shared& /*shared*/) const {
    const uint32_t local = workgroup_index() * threads + thread_index();
    if (local >= batch.count || source.gate().is_closed()) return;
    const auto entry = uint16_t(batch.sizes[local].entry);
    const uint32_t block = batch.first + local;
    source.measures[block] = source.coding.lapped && entry == raw_entry
                                 ? lapped::measure_if_given_up(Measure::bytes)
                                 : 4.0 * record_words(batch.grid, source.field.type, block, entry);
  }
};

struct RecordTrial {
  static constexpr int threads = summing_threads;
  static constexpr int max_workgroups = 1;
  using Shared = ReduceShared;

  const double* measures;
  bool one_batch;
  Control* control;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    if (control->search_done != 0) return;
    const double sum = sum_of_measures(shared, measures, control->search.sample.count);
    if (thread_index() != 0) return;
    StepSearch search = control->search;
    const bool given_up = search.trial.lapped && has_given_up(*control);
    control->lapped_flags &= ~not_representable;  // unlike the other flags, it holds for this step alone
    search.record(given_up ? lapped::measure_if_given_up(search.measure()) : sum);
    publish(search, one_batch, *control);
  }
};

}  // namespace

void step_from_host(const Launcher& launcher, const Coding& coding, Control* control) {
  run(launcher, "step", "", StepFromHost{coding, control}, 1);
}

void step_from_rms(const Launcher& launcher, SampleType type, const Settings& settings, const double* rms,
                   Control* control) {
  run(launcher, "rms", "the caller's", StepFromRms{type, settings, rms, control}, 1);
}

void step_from_probes(const Launcher& launcher, const Field& field, const Settings& settings,
                      Control* control) {
  run(launcher, "step", "", StepFromProbes{field, settings, control}, 1);
}

void step_from_energies(const Launcher& launcher, SampleType type, StreamSizes sizes, const Energy* energies,
                        const Settings& settings, Control* control) {
  run(launcher, "rms", "", StepFromEnergies{energies, sizes, type, settings, control}, 1);
}

void choose_transform(const Launcher& launcher, const double* block_costs, const double* lapped_costs,
                      uint32_t count, Control* control) {
  run(launcher, "search", "", ChooseTransform{block_costs, lapped_costs, count, control}, 1);
}

void measure_records(const Launcher& launcher, const Source& source, const EncodeBatch& batch) {
  run(launcher, "search", "", MeasureRecords{source, batch},
      divide_up<uint32_t>(batch.count, MeasureRecords::threads));
}

void record_trial(const Launcher& launcher, const double* measures, bool one_batch, Control* control) {
  run(launcher, "search", "", RecordTrial{measures, one_batch, control}, 1);
}

}  // namespace undula::gpu
