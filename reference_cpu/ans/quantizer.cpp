#include "reference_cpu/ans/quantizer.hpp"

#include <algorithm>

#include "core/sums.hpp"

namespace undula::reference {
namespace {

// A group is quantized twice. Its first levels give its context, and the context then sets the rounding of
// the levels that are stored.
void quantize_group(const BlockShape& shape, const ans::Quantizer& quantizer, const Cube<float>& coefficients,
                    int group, Groups& groups) {
  uint32_t token_sum = 0;
  uint32_t cells = 0;
  for (int position = 0; position < groups.grouping.size(); ++position) {
    const ans::Cell cell = groups.grouping.cell(group, position);
    token_sum += ans::token_of(abs(quantizer.level(at_cell(coefficients, shape.rank(), cell))));
    cells += is_absent(shape, cell) ? 0 : 1;
  }
  const int context = quantizer.context_of(token_sum, cells);
  groups.contexts[group] = context;
  for (int position = 0; position < groups.grouping.size(); ++position) {
    const float coefficient = at_cell(coefficients, shape.rank(), groups.grouping.cell(group, position));
    groups.level(group, position) = context == 0 ? 0 : quantizer.in_context(context).level(coefficient);
  }
}

}  // namespace

uint32_t choose_multiplier_code(const BlockShape& shape, const Cube<float>& coefficients, float to_steps) {
  const auto reaches = [&](float coefficient) { return ans::reaches_step(coefficient, to_steps); };
  return ans::multiplier_code_for(std::ranges::count_if(coefficients.all(), reaches), shape.sample_count());
}

bool quantize(const BlockShape& shape, const ans::Quantizer& quantizer, const Cube<float>& coefficients,
              Groups& groups) {
  const auto fits = [&](float coefficient) { return representable(quantizer.steps(coefficient)); };
  if (!std::ranges::all_of(coefficients.all(), fits)) return false;
  for (int group = 0; group < groups.grouping.count(); ++group)
    quantize_group(shape, quantizer, coefficients, group, groups);
  return true;
}

void dequantize(const BlockShape& shape, const ans::Dequantizer& dequantizer, const Groups& groups,
                Cube<float>& coefficients) {
  for (int group = 0; group < groups.grouping.count(); ++group) {
    for (int position = 0; position < groups.grouping.size(); ++position) {
      at_cell(coefficients, shape.rank(), groups.grouping.cell(group, position)) =
          dequantizer(groups.level(group, position));
    }
  }
}

float coefficient_error(const BlockShape& shape, const Cube<float>& exact, const Cube<float>& dequantized) {
  float lines[block_lines] = {};
  for (int line = 0; line < block_lines; ++line) {
    for (int r = 0; r < side; ++r) {
      const ans::Cell cell = {line / side, line % side, r};
      lines[line] = ans::add_error(lines[line], at_cell(exact, shape.rank(), cell),
                                   at_cell(dequantized, shape.rank(), cell));
    }
  }
  return tree_sum(lines);
}

}  // namespace undula::reference
