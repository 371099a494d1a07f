// Stage: quantizer, for the cubes of a volume under the DCT, with the whole block in LDS.
// Twin: reference_cpu/ans/quantizer.cpp.
//
// For the last transform, 32 threads take a patch of 4 by 8 lines instead of a plane. Fewer patches than
// planes are significant, and a patch holds whole groups, so its contexts need no barrier. Meanwhile the
// other waves load and transform the next block's columns, which hides the slowest part of each phase behind
// the other.
#pragma once

#include "gpu/ans/quantizer.hpp"

namespace undula::gpu {

// The cell at which this thread's line starts. Sixteen neighbouring threads share their groups. Waves that
// are 4 apart share a scheduler, so the patches rotate from layer to layer, and the significant ones go to
// different schedulers.
UNDULA_DEVICE ans::Cell patch_cell() {
  const int layer = major_index() / 4;
  const int quarter = (major_index() + layer) % 4;
  return {4 * layer + minor_index() / 4 % 4, 8 * quarter + 4 * (minor_index() / 16) + minor_index() % 4, 0};
}

// Sums values under 4,096 over each 16 lanes. A wave of 32 keeps its two sums in the halves of one word.
UNDULA_DEVICE uint32_t sum_of_sixteen(uint32_t value) {
  if (wave_width() == 32) return wave_sum(value << (lane_index() & 16)) >> (lane_index() & 16) & 0xFFFF;
  UNDULA_UNROLL
  for (int mask = 1; mask < 16; mask *= 2) value += shuffle_xor(value, mask);
  return value;
}

// Writes the levels of the line's significant groups, and returns the contexts of all eight, one to a byte.
// Group i has cells_in(i) cells.
template <class Cells>
UNDULA_DEVICE uint64_t quantize_patch(const ans::Quantizer& quantizer, const Line& line, Cells cells_in,
                                      Quad<int32_t>* levels) {
  uint32_t contexts[2] = {};
  UNDULA_UNROLL
  for (int i = 0; i < side / 4; ++i) {
    const float* coefficients = &line[4 * i];
    if (!wave_any(quantizer.steps(largest_of_four(coefficients)) >= 1)) continue;
    const int context =
        quantizer.context_of(sum_of_sixteen(sum_of_four_tokens(quantizer, coefficients)), cells_in(i));
    contexts[i / 4] |= uint32_t(context) << 8 * (i % 4);
    const Quad<int32_t> quad = four_levels(quantizer, context, coefficients);
    if (context != 0) levels[16 * i] = quad;
  }
  return contexts[0] | uint64_t(contexts[1]) << 32;
}

struct PatchShared {
  alignas(4) uint8_t significant_planes[side];

  UNDULA_DEVICE void start() {}
};

struct PatchQuantizer {
  Slab<side>& slab;
  PatchShared& shared;
  LineTransform transform;
  LineLengths lengths;
  const ans::Quantizer& quantizer;
  float skip_energy;

  // Transforms the plane of these 32 threads along x. Returns false if a coefficient may not be
  // representable.
  UNDULA_DEVICE bool transform_rows() const {
    const LdsLine<1> row = {slab.planes[major_index()].at[minor_index()]};
    Line line;
    gather(line, row);
    const float energy = plane_energy(line);
    const bool significant = wave_any(energy >= skip_energy);
    if (minor_index() == 0) shared.significant_planes[major_index()] = significant ? 1 : 0;
    if (significant) transform_line<Direction::forward>(row, transform, lengths.x, Into::lds, line);
    return energy * quantizer.to_steps * quantizer.to_steps < 0x1p61F;
  }

  // Transforms along z and quantizes. A plane that was skipped has kept its rows as they were, but their
  // energy is so low that no transform makes a level of them. The slab is free on return.
  UNDULA_DEVICE void finish(const GroupedLevels& groups, uint32_t local) const {
    const ans::Cell cell = patch_cell();
    const LdsLine<pitch> in_lds = {&slab.planes[cell.a].at[0][cell.b]};
    const bool significant =
        wave_any(reinterpret_cast<const uint32_t*>(shared.significant_planes)[cell.a / 4] != 0);
    const bool is_short = transform.is_short(lengths.z);
    Line line = {};
    if (significant) gather(line, in_lds);
    if (is_short && significant && wave_any(energy_of(line) >= skip_energy)) {
      forward_by_matrix(in_lds, transform.matrices->dct, lengths.z, line);
      gather(line, in_lds);
    }
    barrier();
    const uint32_t group = local * ans::group_count + ans::group_of(cell.a, cell.b, 0);
    const auto cells_in = [&](int i) {
      if (!lengths.partial) return uint32_t(ans::group_size);
      const auto held = [](int length, int at) { return uint32_t(clamp(length - at / 4 * 4, 1, 4)); };
      return held(lengths.y, cell.a) * held(lengths.x, cell.b) * held(lengths.z, 4 * i);
    };
    uint64_t contexts = 0;
    if (significant && wave_any(energy_of(line) >= skip_energy)) {
      if (!is_short) transform.forward(line);
      auto* levels = reinterpret_cast<Quad<int32_t>*>(groups.levels) + (16 * group + minor_index() % 16);
      contexts = quantize_patch(quantizer, line, cells_in, levels);
    }
    if (minor_index() % 16 == 0) *reinterpret_cast<uint64_t*>(groups.contexts + group) = contexts;
  }
};

}  // namespace undula::gpu
