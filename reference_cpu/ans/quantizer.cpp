#include "reference_cpu/ans/quantizer.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "core/ans/choices.hpp"
#include "core/sums.hpp"
#include "reference_cpu/transform.hpp"

namespace undula::reference {
namespace {

using namespace ans;

template <class Sample>
Range<Sample> finite_range(const BlockShape& shape, const Cube<Sample>& samples) {
  Range<Sample> range = {std::numeric_limits<Sample>::max(), std::numeric_limits<Sample>::lowest()};
  shape.for_each_sample([&](int z, int y, int x) {
    const Sample sample = samples.at[z][y][x];
    if (is_finite(sample)) range = {lesser(range.low, sample), greater(range.high, sample)};
  });
  return range;
}

// Samples that are not finite become NaN, for the transform to fill. True if there are any.
template <class Sample>
bool load_values(const BlockShape& shape, const Scaling<Sample>& scaling, Sample offset,
                 const Cube<Sample>& samples, Cube<float>& values) {
  bool has_gaps = false;
  values = {};
  shape.for_each_sample([&](int z, int y, int x) {
    const Sample sample = samples.at[z][y][x];
    values.at[z][y][x] = is_finite(sample) ? scaling.load(sample - offset) : __builtin_nanf("");
    has_gaps = has_gaps || !is_finite(sample);
  });
  return has_gaps;
}

uint32_t sample_count(const BlockShape& shape) {
  uint32_t samples = 0;
  for (const Slice& slice : shape.slice) samples += slice.samples();
  return samples;
}

uint32_t block_cost(const Cube<float>& coefficients, float to_steps) {
  uint32_t cost = 0;
  for (const float coefficient : coefficients.all()) cost += coefficient_cost(coefficient, to_steps);
  return cost;
}

Kind apply_transform(const BlockShape& shape, Transform transform, bool has_gaps, float to_steps,
                     Cube<float>& block) {
  if (transform != Transform::best) {
    forward_transform(shape, basis_of(kind_for(transform)), block, has_gaps);
    return kind_for(transform);
  }
  const auto values = std::make_unique<Cube<float>>(block);
  const auto trial = std::make_unique<Cube<float>>();
  Contest contest = {sample_count(shape)};
  while (!contest.is_over()) {
    *trial = *values;
    forward_transform(shape, basis_of(contest.next), *trial, has_gaps);
    if (contest.record(block_cost(*trial, to_steps))) block = *trial;
  }
  return contest.best;
}

uint32_t choose_stretch(const BlockShape& shape, const Cube<float>& coefficients, float to_steps) {
  const auto all = coefficients.all();
  const auto reaching =
      std::count_if(all.begin(), all.end(), [&](float value) { return reaches_step(value, to_steps); });
  return stretch_for(reaching, sample_count(shape));
}

bool quantize_group(const BlockShape& shape, const Quantizer& quantizer, const Cube<float>& coefficients,
                    int group, Groups& groups) {
  uint32_t token_sum = 0;
  uint32_t cells = 0;
  for (int position = 0; position < group_size; ++position) {
    const Cell cell = cell_of(group, position);
    const float coefficient = at_cell(coefficients, shape.rank, cell);
    if (!representable(quantizer.steps(coefficient))) return false;
    token_sum += token_of(magnitude(quantizer.level(coefficient)));
    cells += holds_cell(shape, cell) ? 1 : 0;
  }
  const int group_class = groups.classes[group] = quantizer.class_of(token_sum, cells);
  for (int position = 0; position < group_size; ++position) {
    const float coefficient = at_cell(coefficients, shape.rank, cell_of(group, position));
    groups.levels[group][position] =
        group_class == 0 ? 0 : quantizer.in_class(group_class).level(coefficient);
  }
  return true;
}

int32_t level_at(const Groups& groups, int a, int b, int r) {
  return groups.levels[group_of(a, b, r)][position_of(a, b, r)];
}

}  // namespace

template <class Sample>
bool quantize_groups(const BlockShape& shape, const Coding& coding, const Cube<Sample>& samples,
                     AnsBlock<Sample>& block) {
  const auto scaling = Scaling<Sample>::of(coding.quantization.step);
  const Range<Sample> range = finite_range(shape, samples);
  block.head = {};
  block.offset = range.offset(coding);
  block.head.has_offset = block.offset != 0;
  if (!range.fits(scaling, block.offset)) return false;
  const bool has_gaps = load_values(shape, scaling, block.offset, samples, block.coefficients);
  block.head.kind =
      apply_transform(shape, coding.settings.transform, has_gaps, scaling.to_steps, block.coefficients);
  if (coding.quantization.bound > 0)
    block.head.stretch = choose_stretch(shape, block.coefficients, scaling.to_steps);
  const auto quantizer = Quantizer::of(coding.settings, scaling.to_steps, block.head.stretch);
  for (int group = 0; group < group_count; ++group) {
    if (!quantize_group(shape, quantizer, block.coefficients, group, block.groups)) return false;
  }
  return true;
}

template <class Sample>
double coefficient_error(int rank, const Quantization& quantization, const AnsBlock<Sample>& block) {
  const auto scaling = Scaling<Sample>::of(quantization.step);
  const auto dequantize = Dequantizer::of(quantization, scaling.step, block.head);
  float lines[block_lines] = {};
  for (int line = 0; line < block_lines; ++line) {
    for (int r = 0; r < side; ++r) {
      const Cell cell = {line / side, line % side, r};
      lines[line] = add_error(lines[line], at_cell(block.coefficients, rank, cell),
                              dequantize(level_at(block.groups, cell.a, cell.b, r)));
    }
  }
  return in_samples(fold(lines), scaling.up);
}

template <class Sample>
void reconstruct_groups(const BlockShape& shape, const Quantization& quantization, AnsBlock<Sample>& block,
                        Cube<Sample>& decoded) {
  const auto scaling = Scaling<Sample>::of(quantization.step);
  const auto dequantize = Dequantizer::of(quantization, scaling.step, block.head);
  for (int group = 0; group < group_count; ++group) {
    for (int position = 0; position < group_size; ++position) {
      at_cell(block.coefficients, shape.rank, cell_of(group, position)) =
          dequantize(block.groups.levels[group][position]);
    }
  }
  inverse_transform(shape, basis_of(block.head.kind), block.coefficients);
  for (int i = 0; i < block_samples; ++i)
    decoded.all()[i] = scaling.store(block.coefficients.all()[i], block.offset);
}

template bool quantize_groups(const BlockShape&, const Coding&, const Cube<float>&, AnsBlock<float>&);
template bool quantize_groups(const BlockShape&, const Coding&, const Cube<double>&, AnsBlock<double>&);
template double coefficient_error(int, const Quantization&, const AnsBlock<float>&);
template double coefficient_error(int, const Quantization&, const AnsBlock<double>&);
template void reconstruct_groups(const BlockShape&, const Quantization&, AnsBlock<float>&, Cube<float>&);
template void reconstruct_groups(const BlockShape&, const Quantization&, AnsBlock<double>&, Cube<double>&);

}  // namespace undula::reference
