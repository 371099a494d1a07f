// The passes that come before coding: the energy, the choice of transform, and the search for a step.
#include "core/ans/bound_probe.hpp"
#include "core/sums.hpp"
#include "cpu_pipeline/pipeline.hpp"

namespace undula::cpu {
namespace {

Settings with_fitted_bound(Settings settings, const Field& field) {
  if (settings.quality != Quality::max_error) return settings;
  const double bound = settings.value;
  for (uint32_t probe = 0; probe < ans::bound_probes; ++probe)
    settings.value = min(settings.value, ans::bound_at_probe(field, probe, bound));
  return settings;
}

}  // namespace

Energy Pipeline::measure_energy(const Field& field, const Progress& progress) {
  constexpr uint32_t longest_run = 16;
  const uint32_t blocks = field.grid.blocks;
  pool_.size_for(blocks);
  const Kernels kernels = kernels_for(Codec::ans);  // all codecs measure the same energy
  BlockSum sum;
  uint64_t samples = 0;
  Energy energies[batch_blocks];
  for (uint32_t first = 0; first < blocks; first += batch_blocks) {
    const uint32_t count = min(batch_blocks, blocks - first);
    pool_.share(count, longest_run, [&](Worker& worker, uint32_t begin, uint32_t end) {
      void* const workspace = worker.workspace;
      kernels.call(&BlockKernels::energy, field, first + begin, std::span(energies + begin, end - begin),
                   workspace);
      return true;
    });
    for (uint32_t i = 0; i < count; ++i) {
      sum.add(first + i, energies[i].sum);
      samples += energies[i].count;
    }
    if (progress) progress(Pass::energy, first + count, blocks);
  }
  return {sum.total(), samples};
}

double Pipeline::measure_block(const Field& field, const Coding& coding, Measure measure, uint32_t block,
                               Worker& worker) {
  void* const workspace = worker.workspace;
  if (measure == Measure::bytes) {
    const uint16_t entry = code_body(field, coding, false, block, worker.records, workspace).coded.entry;
    if (coding.lapped && entry == raw_entry) return lapped::measure_if_given_up(measure);
    return 4.0 * record_words(field.grid, field.type, block, entry);
  }
  if (!coding.lapped) {
    const auto kernel = measure == Measure::cost ? &BlockKernels::cost : &BlockKernels::error;
    return kernels_for(Codec::ans).call(kernel, field, coding, block, workspace).value();
  }
  if (lapped::compares_samples(coding, field.type, measure))
    return lapped_.kernels().sample_error(field, lapped_.comparison(field).decoded, block);
  return lapped_.kernels().measure(field, coding, measure, block, lapped_.spectra(), workspace);
}

// Returns the sum of the measures of the sample's blocks.
double Pipeline::measure_blocks(const Source& source, const Coding& coding, Measure measure,
                                BlockSample sample) {
  BlockSum sum;
  double measures[batch_blocks];
  const bool complete = for_each_run(source, coding, Pass::search, measure, [&](lapped::Span blocks) {
    const uint32_t end = sample.first_from(blocks.end);
    for (uint32_t first = sample.first_from(blocks.first); first < end; first += batch_blocks) {
      const uint32_t count = min(batch_blocks, end - first);
      pool_.for_each(count, max_blocks_in_a_row, [&](Worker& worker, uint32_t i) {
        measures[i] = measure_block(source.field, coding, measure, sample.block(first + i), worker);
      });
      for (uint32_t i = 0; i < count; ++i) sum.add(first + i, measures[i]);
      const uint32_t done = first + count < end ? sample.block(first + count) : blocks.end;
      if (source.progress) source.progress(Pass::search, done, source.field.grid.blocks);
    }
    return true;
  });
  return complete ? sum.total() : lapped::measure_if_given_up(measure);
}

bool Pipeline::lapped_wins(const Source& source, Coding coding) {
  const BlockSample sample = lapped::sample_for_choice(source.field.grid.blocks);
  coding.lapped = false;
  const double block_cost = measure_blocks(source, coding, Measure::cost, sample);
  coding.lapped = true;
  return lapped::wins(measure_blocks(source, coding, Measure::cost, sample), block_cost);
}

Coding Pipeline::choose_coding(const Source& source, const Settings& settings) {
  const Field& field = source.field;
  const bool chooses = settings.lapping == Lapping::if_smaller;
  const auto signal = [&] { return source.signal ? *source.signal : measure_energy(field, source.progress); };
  if (is_searched(settings.quality)) {
    auto search = StepSearch::start(settings, field.type, source.sizes(), signal());
    if (chooses && !search.done) search.choose_transform(lapped_wins(source, search.trial));
    while (!search.done) search.record(measure_blocks(source, search.trial, search.measure(), search.sample));
    return search.result();
  }
  const bool measures_rms = settings.quality == Quality::scale && source.rms < 0;
  Coding coding = direct_coding(with_fitted_bound(settings, field), field.type,
                                measures_rms ? root_mean_square(signal()) : source.rms);
  if (chooses && !coding.lossless) coding.lapped = lapped_wins(source, coding);
  return coding;
}

}  // namespace undula::cpu
