// The transforms of a line that ends at an edge, as products with a matrix. core/transforms/matrices.hpp
// fixes the order of their sums. The length is a variable and registers take no variable index, so the result
// goes to LDS. Twin: reference_cpu/transform.cpp.
#pragma once

#include "core/transforms/matrices.hpp"
#include "gpu/line.hpp"

namespace undula::gpu {

// Brings `count` rows into the compute unit's cache with one round trip, where they would take one each.
// It returns bit 30 of the weights, which is set only from 2.0 up and so is always 0. The compiler cannot
// know that, so a caller that uses the result keeps it from dropping the loads.
template <int Most>
UNDULA_DEVICE int preload_rows(const float (*rows)[side], int count) {
  constexpr int per_sector = 8;
  uint32_t bits = 0;
  UNDULA_UNROLL
  for (int i = 0; i < Most / per_sector; ++i) {
    const int at = min((side * i + minor_index()) * per_sector, side * max(count, 1) - 1);
    bits |= bits_as<uint32_t>(load_constant(rows[0] + at));
  }
  return int(bits >> 30 & 1);
}

// Multiplies a line with two neighbouring rows. Each product is kept as `Parts` sums that take the terms in
// turn. The first 8 terms are always taken. Any later term from `reach` on must be zero.
template <int Parts>
UNDULA_DEVICE void multiply(const Line& line, int reach, const float (*rows)[side], float (&sums)[2][Parts]) {
  UNDULA_UNROLL
  for (int quad = 0; quad < side / 4; ++quad) {
    // The loads of the weights set the speed, and a test makes those after it wait. So the first 16 terms go
    // in two runs of 8, and only the later ones are tested four at a time.
    const bool may_stop = quad == 2 || quad >= 4;
    if (may_stop && 4 * quad >= reach) break;
    UNDULA_UNROLL
    for (int row = 0; row < 2; ++row) {
      const Quad<float> weights = load_constant(reinterpret_cast<const Quad<float>*>(rows[row]) + quad);
      UNDULA_UNROLL
      for (int i = 0; i < 4; ++i)
        sums[row][i % Parts] = fma(line[4 * quad + i], weights.at[i], sums[row][i % Parts]);
    }
  }
}

// In both directions, a lane with a length of 0 does nothing. No lane changes its registers, so a wave with
// both short and full lines needs no second set of them.
template <int Stride>
UNDULA_DEVICE void multiply_by_rows(LdsLine<Stride> in_lds, const float (*rows)[side], int length,
                                    const Line& line) {
  UNDULA_KEEP_LOOP
  for (int k = preload_rows<side>(rows, length); k < length; k += 2) {
    float sums[2][1] = {};
    multiply(line, length, rows + k, sums);
    in_lds.start[k * Stride] = sums[0][0];
    if (k + 1 < length) in_lds.start[(k + 1) * Stride] = sums[1][0];
  }
}

template <int Stride>
UNDULA_DEVICE void forward_by_matrix(LdsLine<Stride> in_lds, const LineMatrices& matrix, int length,
                                     const Line& line) {
  multiply_by_rows(in_lds, matrix.by_coefficient + LineMatrices::first_row(length), length, line);
}

// Counts the coefficients up to the wave's last nonzero one, rounded up to a multiple of 4. It returns 0 if
// none past the first 8 is nonzero, since `multiply` always takes those. A band-limited field has few.
UNDULA_DEVICE int reach_of(const Line& line) {
  uint32_t reach = 0;
  UNDULA_UNROLL
  for (int first = 8; first < side; first += 4) reach = largest_of_four(&line[first]) > 0 ? first + 4 : reach;
  return int(wave_max(reach));
}

template <int Stride>
UNDULA_DEVICE void inverse_by_matrix(LdsLine<Stride> in_lds, const LineMatrices& matrix, int length,
                                     const Line& line) {
  const auto* rows = matrix.by_sample + LineMatrices::first_row(length);
  const int half = (length + 1) / 2;
  const int reach = min(reach_of(line), length);
  UNDULA_KEEP_LOOP
  for (int j = preload_rows<side / 2>(rows, half); j < half; j += 2) {
    float sums[2][2] = {};
    multiply(line, reach, rows + j, sums);
    UNDULA_UNROLL
    for (int row = 0; row < 2; ++row) {
      if (j + row == half) break;
      in_lds.start[(j + row) * Stride] = sums[row][0] + sums[row][1];
      in_lds.start[(length - 1 - j - row) * Stride] = sums[row][0] - sums[row][1];
    }
  }
}

}  // namespace undula::gpu
