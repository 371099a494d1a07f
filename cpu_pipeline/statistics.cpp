// The passes that come before coding: the energy, and the search for an SNR.
#include "core/sums.hpp"
#include "cpu_pipeline/pipeline.hpp"

namespace undula::cpu {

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

double Pipeline::measure_error(const Field& field, const SnrSearch& search, const Progress& progress) {
  BlockSum sum;
  double errors[batch_blocks];
  for (uint32_t first = 0; first < search.count; first += batch_blocks) {
    const uint32_t count = min(batch_blocks, search.count - first);
    pool_.for_each(count, max_blocks_in_a_row, [&](Worker& worker, uint32_t i) {
      void* const workspace = worker.workspace;
      errors[i] = kernels_for(search.trial.settings.codec)
                      .call(&BlockKernels::error, field, search.trial, search.block(first + i), workspace)
                      .value();
    });
    for (uint32_t i = 0; i < count; ++i) sum.add(first + i, errors[i]);
    const uint32_t done = first + count < search.count ? search.block(first + count) : field.grid.blocks;
    if (progress) progress(Pass::search, done, field.grid.blocks);
  }
  return sum.total();
}

Coding Pipeline::choose_coding(const Field& field, const Settings& settings, double rms,
                               const Progress& progress) {
  if (settings.quality == Quality::snr) {
    auto search = SnrSearch::start(settings, field.type, field.grid.blocks, measure_energy(field, progress));
    while (!search.done) search.record(measure_error(field, search, progress));
    return search.result();
  }
  if (settings.quality == Quality::scale && rms < 0) rms = root_mean_square(measure_energy(field, progress));
  return direct_coding(settings, field.type, rms);
}

}  // namespace undula::cpu
