#include "reference_cpu/quantizer.hpp"

#include <memory>

#include "core/quantizer.hpp"
#include "reference_cpu/transform.hpp"

namespace undula::reference {
namespace {

// The coefficient behind level i of a line of `Levels`.
float& coefficient(Cube<float>& block, int rank, int line, int i) {
  return rank == 3 ? block.at[i][line / side][line % side] : block.at[line / side][line % side][i];
}

template <class Sample>
bool quantize(const Field& field, const Scaling<Sample>& scaling, uint32_t block, Levels& levels) {
  const auto samples = std::make_unique_for_overwrite<Cube<Sample>>();
  const auto values = std::make_unique_for_overwrite<Cube<float>>();
  load_block(field, block, *samples);
  for (int i = 0; i < block_samples; ++i) values->all()[i] = scaling.load(samples->all()[i]);
  forward_transform(BlockShape(field.grid, block), Basis::padded_wavelet, *values);
  for (int line = 0; line < block_lines; ++line) {
    for (int i = 0; i < side; ++i) {
      const float steps = coefficient(*values, field.grid.rank, line, i) * scaling.to_steps;
      if (!representable(steps)) return false;
      levels.line[line][i] = truncate(steps);
    }
  }
  return true;
}

template <class Sample>
void reconstruct(const Field& window, const Scaling<Sample>& scaling, uint32_t block, const Levels& levels) {
  const auto samples = std::make_unique_for_overwrite<Cube<Sample>>();
  const auto values = std::make_unique_for_overwrite<Cube<float>>();
  for (int line = 0; line < block_lines; ++line) {
    for (int i = 0; i < side; ++i) {
      coefficient(*values, window.grid.rank, line, i) = bin_edge(levels.line[line][i], scaling.step);
    }
  }
  inverse_transform(BlockShape(window.grid, block), Basis::padded_wavelet, *values);
  for (int i = 0; i < block_samples; ++i) samples->all()[i] = scaling.store(values->all()[i]);
  store_block(window, block, *samples);
}

}  // namespace

bool quantize_block(const Field& field, double step, uint32_t block, Levels& levels) {
  return field.type == SampleType::f32 ? quantize(field, Scaling<float>::of(step), block, levels)
                                       : quantize(field, Scaling<double>::of(step), block, levels);
}

void reconstruct_block(const Field& window, double step, uint32_t block, const Levels& levels) {
  if (window.type == SampleType::f32) return reconstruct(window, Scaling<float>::of(step), block, levels);
  reconstruct(window, Scaling<double>::of(step), block, levels);
}

}  // namespace undula::reference
