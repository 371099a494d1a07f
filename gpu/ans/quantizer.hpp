// From the coefficients in a group's registers to classes and levels, for the `ans` quantizer kernels.
#pragma once

#include "core/ans/choices.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/reduce.hpp"
#include "gpu/tour.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

struct GroupsShared {
  uint32_t token_sums[ans::group_count];  // zero between blocks
  alignas(8) uint8_t classes[ans::group_count];
  uint8_t cells[side][side];  // of each line of a ragged block
  FoldShared fold;

  // The first barrier of the first transform orders this before any use.
  UNDULA_DEVICE void start() {
    if (thread_index() < ans::group_count) token_sums[thread_index()] = 0;
  }
};

// What the two kernels for binary32 under the DCT make of the step.
struct PlainStep {
  Scaling<float> scaling;
  ans::Quantizer quantizer;
  float silence;

  UNDULA_DEVICE static PlainStep of(const Coding& coding) {
    const auto scaling = Scaling<float>::of(coding.quantization.step);
    const auto quantizer = ans::Quantizer::of(coding.settings, scaling.to_steps, 0);
    return {scaling, quantizer, silence_under(1 - quantizer.rounding, scaling.to_steps, false)};
  }
};

// False if they have nothing to do. They leave a lossless batch to the general kernel.
UNDULA_DEVICE bool takes_batch(const Source& source, const GroupedLevels& groups) {
  if (is_skipped(source)) return false;
  if (!coding_of(source).lossless) return true;
  for (uint32_t slot = group_index() * block_lines + thread_index(); slot < source.count;
       slot += group_count() * block_lines) {
    groups.blocks[slot] = {0, deferred_block};
  }
  return false;
}

// A thread's line crosses eight groups, this one first, with four cells in each.
UNDULA_DEVICE int first_group() { return ans::group_of(major_index(), minor_index(), 0); }

struct LineClasses {
  uint64_t bytes;
  UNDULA_DEVICE int at(int i) const { return int(bytes >> 8 * i & 0xFF); }
  UNDULA_DEVICE bool is_live(int i) const { return at(i) != 0; }
};

UNDULA_DEVICE LineClasses line_classes(const uint8_t* classes) {
  return {*reinterpret_cast<const uint64_t*>(classes + first_group())};
}

// The line's four cells in its i-th group are at [16 * i].
UNDULA_DEVICE Quad<int32_t>* line_levels(const GroupedLevels& groups, uint32_t slot) {
  const int cell = first_group() * ans::group_size + ans::position_of(major_index(), minor_index(), 0);
  return reinterpret_cast<Quad<int32_t>*>(groups.levels + size_t(slot) * block_samples + cell);
}

// False if a coefficient, all of which must be finite, is not representable.
UNDULA_DEVICE bool add_tokens(GroupsShared& shared, const ans::Quantizer& quantizer, const Line& line) {
  bool fits = true;
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const float* cells = &line[4 * i];
    const float largest = quantizer.steps(largest_of_four(cells));
    fits = fits && representable(largest);
    if (largest < 1 || !fits) continue;
    uint32_t sum = 0;
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) sum += ans::token_of_whole_part(quantizer.steps(cells[r]));
    atomic_add(&shared.token_sums[first_group() + i], sum);
  }
  return fits;
}

UNDULA_DEVICE uint32_t cells_in_group(const GroupsShared& shared, int group) {
  uint32_t cells = 0;
  UNDULA_KEEP_LOOP
  for (int position = 0; position < ans::group_size; position += 4) {
    const ans::Cell cell = ans::cell_of(group, position);
    cells += clamped(shared.cells[cell.a][cell.b] - cell.r, 0, 4);
  }
  return cells;
}

// After a barrier behind add_tokens; the classes are ready after the next.
UNDULA_DEVICE void choose_classes(GroupsShared& shared, const ans::Quantizer& quantizer, bool ragged,
                                  uint8_t* classes) {
  const int group = thread_index();
  if (group >= ans::group_count) return;
  const uint32_t sum = shared.token_sums[group];
  shared.token_sums[group] = 0;
  const uint32_t cells = ragged && sum > 0 ? greater(cells_in_group(shared, group), 1U) : ans::group_size;
  classes[group] = shared.classes[group] = uint8_t(quantizer.class_of(sum, cells));
}

// Writes the levels of the live groups. Calls seen(r, level) for every cell, with constants.
template <class Seen>
UNDULA_DEVICE void write_levels(LineClasses classes, const ans::Quantizer& quantizer, const Line& line,
                                Quad<int32_t>* levels, Seen seen) {
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    if (classes.is_live(i)) {
      Quad<int32_t> quad;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) quad.at[r] = quantizer.in_class(classes.at(i)).level(line[4 * i + r]);
      levels[16 * i] = quad;
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) seen(4 * i + r, quad.at[r]);
    } else {
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) seen(4 * i + r, 0);
    }
  }
}

// Also gives the line's squared error.
UNDULA_DEVICE float write_and_measure(LineClasses classes, const ans::Quantizer& quantizer,
                                      const ans::Dequantizer& dequantize, const Line& line,
                                      Quad<int32_t>* levels) {
  float error = 0;
  write_levels(classes, quantizer, line, levels, [&](int r, int32_t level) {
    error = ans::add_error(error, line[r], level == 0 ? 0 : dequantize(level));
  });
  return error;
}

// The way back, from levels[Stride * i]. All loads are issued before the first is waited for.
template <int Stride = 16>
UNDULA_DEVICE void fetch_line(const Quad<int32_t>* levels, LineClasses classes,
                              const ans::Dequantizer& dequantize, Line& line) {
  Quad<int32_t> quads[side / 4] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    if (classes.is_live(i)) quads[i] = levels[Stride * i];
  }
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const bool any_live = wave_any(classes.is_live(i));
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) line[4 * i + r] = bits_as<float>(quads[i].at[r]);  // 0 in either type
    if (!any_live) continue;
    UNDULA_UNROLL
    for (int r = 0; r < 4; ++r) line[4 * i + r] = dequantize(quads[i].at[r]);
  }
}

}  // namespace undula::gpu
