#include "reference_cpu/published/quantizer.hpp"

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
bool quantize(const Field& field, Basis basis, const Scaling<Sample>& scaling, uint32_t block,
              Levels& levels) {
  const auto samples = std::make_unique_for_overwrite<Cube<Sample>>();
  const auto values = std::make_unique_for_overwrite<Cube<float>>();
  const BlockShape shape(field.grid, block);
  load_block(field, shape, *samples);
  for (int i = 0; i < block_samples; ++i) values->all()[i] = scaling.load(samples->all()[i]);
  forward_transform(shape, basis, *values);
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
void reconstruct(const Field& window, Basis basis, const Scaling<Sample>& scaling, uint32_t block,
                 const Levels& levels) {
  const auto samples = std::make_unique_for_overwrite<Cube<Sample>>();
  const auto values = std::make_unique_for_overwrite<Cube<float>>();
  for (int line = 0; line < block_lines; ++line) {
    for (int i = 0; i < side; ++i) {
      coefficient(*values, window.grid.rank, line, i) = bin_edge(levels.line[line][i], scaling.step);
    }
  }
  const BlockShape shape(window.grid, block);
  inverse_transform(shape, basis, *values);
  for (int i = 0; i < block_samples; ++i) samples->all()[i] = scaling.store(values->all()[i]);
  store_block(window, shape, *samples);
}

}  // namespace

bool quantize_block(const Field& field, Basis basis, double step, uint32_t block, Levels& levels) {
  return field.type == SampleType::f32 ? quantize(field, basis, Scaling<float>::of(step), block, levels)
                                       : quantize(field, basis, Scaling<double>::of(step), block, levels);
}

void reconstruct_block(const Field& window, Basis basis, double step, uint32_t block, const Levels& levels) {
  if (window.type == SampleType::f32)
    return reconstruct(window, basis, Scaling<float>::of(step), block, levels);
  reconstruct(window, basis, Scaling<double>::of(step), block, levels);
}

}  // namespace undula::reference
