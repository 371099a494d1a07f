// Stage: quantizer. It takes the coefficients in a workgroup's registers to contexts and levels, and back.
// Twin: reference_cpu/ans/quantizer.cpp.
//
// Thread 32 a + b holds line (a, b). That line crosses eight groups with four cells in each, and 16 threads
// in four different teams share those groups. So the tokens are summed in LDS, between two barriers.
#pragma once

#include "core/ans/choices.hpp"
#include "core/packed/ans_contexts.hpp"
#include "gpu/ans/stages.hpp"
#include "gpu/block_iterator.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

struct QuantizerShared {
  uint32_t token_sums[ans::group_count];  // these are zero between blocks
  alignas(8) uint8_t contexts[ans::group_count];
  uint8_t cells[side][side];  // the length of each line of a partial block
  ReduceShared reduce;

  // The first barrier of the first transform orders this before any use.
  UNDULA_DEVICE void start() {
    if (thread_index() < ans::group_count) token_sums[thread_index()] = 0;
  }
};

UNDULA_DEVICE int first_group() { return ans::group_of(major_index(), minor_index(), 0); }

// The contexts of the eight groups that a line crosses.
struct LineContexts {
  uint64_t bytes;
  UNDULA_DEVICE int at(int i) const { return int(bytes >> 8 * i & 0xFF); }
  UNDULA_DEVICE bool is_significant(int i) const { return at(i) != 0; }
};

UNDULA_DEVICE LineContexts line_contexts(const uint8_t* contexts) {
  return {*reinterpret_cast<const uint64_t*>(contexts + first_group())};
}

// The line's four levels in its i-th group are at element 16 i of the result.
UNDULA_DEVICE Quad<int32_t>* line_levels(const GroupedLevels& groups, uint32_t local) {
  const int cell = first_group() * ans::group_size + ans::position_of(major_index(), minor_index(), 0);
  return reinterpret_cast<Quad<int32_t>*>(groups.levels + size_t(local) * block_samples + cell);
}

UNDULA_DEVICE uint32_t sum_of_four_tokens(const ans::Quantizer& quantizer, const float* coefficients) {
  uint32_t sum = 0;
  UNDULA_UNROLL
  for (int r = 0; r < 4; ++r) sum += ans::token_of_whole_part(quantizer.steps(coefficients[r]));
  return sum;
}

UNDULA_DEVICE Quad<int32_t> four_levels(const ans::Quantizer& quantizer, int context,
                                        const float* coefficients) {
  Quad<int32_t> levels;
  UNDULA_UNROLL
  for (int r = 0; r < 4; ++r) levels.at[r] = quantizer.in_context(context).level(coefficients[r]);
  return levels;
}

// Adds the line's tokens to the sums of its groups. The coefficients must be finite. Returns false if one is
// not representable.
UNDULA_DEVICE bool add_tokens(QuantizerShared& shared, const ans::Quantizer& quantizer, const Line& line) {
  bool fits = true;
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const float largest = quantizer.steps(largest_of_four(&line[4 * i]));
    fits = fits && representable(largest);
    if (largest < 1 || !fits) continue;
    atomic_add(&shared.token_sums[first_group() + i], sum_of_four_tokens(quantizer, &line[4 * i]));
  }
  return fits;
}

UNDULA_DEVICE uint32_t cells_in_group(const QuantizerShared& shared, int group) {
  uint32_t cells = 0;
  UNDULA_KEEP_LOOP
  for (int position = 0; position < ans::group_size; position += 4) {
    const ans::Cell cell = ans::cell_of(group, position);
    cells += clamp(shared.cells[cell.a][cell.b] - cell.r, 0, 4);
  }
  return cells;
}

// One thread chooses the context of each group. A barrier must stand between `add_tokens` and this call, and
// another before the contexts are read.
UNDULA_DEVICE void choose_contexts(QuantizerShared& shared, const ans::Quantizer& quantizer, bool partial,
                                   uint8_t* contexts) {
  const int group = thread_index();
  if (group >= ans::group_count) return;
  const uint32_t sum = shared.token_sums[group];
  shared.token_sums[group] = 0;
  const uint32_t cells = partial && sum > 0 ? max(cells_in_group(shared, group), 1U) : ans::group_size;
  contexts[group] = shared.contexts[group] = uint8_t(quantizer.context_of(sum, cells));
}

// Writes the line's levels in the significant groups. It calls seen(r, level) for every cell, with r a
// constant.
template <class Seen>
UNDULA_DEVICE void write_levels(LineContexts contexts, const ans::Quantizer& quantizer, const Line& line,
                                Quad<int32_t>* levels, Seen seen) {
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    if (contexts.is_significant(i)) {
      const Quad<int32_t> quad = four_levels(quantizer, contexts.at(i), &line[4 * i]);
      levels[16 * i] = quad;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) seen(4 * i + r, quad.at[r]);
    } else {
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) seen(4 * i + r, 0);
    }
  }
}

// Writes the levels, and returns the line's squared error.
UNDULA_DEVICE float write_and_measure(LineContexts contexts, const ans::Quantizer& quantizer,
                                      const ans::Dequantizer& dequantize, const Line& line,
                                      Quad<int32_t>* levels) {
  float error = 0;
  write_levels(contexts, quantizer, line, levels, [&](int r, int32_t level) {
    error = ans::add_error(error, line[r], level == 0 ? 0 : dequantize(level));
  });
  return error;
}

// Reads the line's levels from levels[Stride * i], and turns them into coefficients. All loads are issued
// before the first is waited for.
template <int Stride = 16>
UNDULA_DEVICE void dequantize_line(const Quad<int32_t>* levels, LineContexts contexts,
                                   const ans::Dequantizer& dequantize, Line& line) {
  Quad<int32_t> quads[side / 4] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    if (contexts.is_significant(i)) quads[i] = levels[Stride * i];
  }
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const bool any_significant = wave_any(contexts.is_significant(i));
    // A level of 0 has the bits of a coefficient of 0, so a wave without others converts nothing.
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) line[4 * i + r] = bits_as<float>(quads[i].at[r]);
    if (!any_significant) continue;
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) line[4 * i + r] = dequantize(quads[i].at[r]);
  }
}

}  // namespace undula::gpu
