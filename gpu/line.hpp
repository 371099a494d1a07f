// The transform of one line, which a thread holds in registers. Registers take no index, so a line that is
// shorter than 32 goes through LDS.
#pragma once

#include "core/dct.hpp"
#include "core/gaps.hpp"
#include "core/matrices.hpp"
#include "core/polynomials.hpp"
#include "core/wavelet.hpp"
#include "gpu/block_io.hpp"

namespace undula::gpu {

using Line = float[side];

template <class Read>
UNDULA_DEVICE void gather(Line& line, Read&& read) {
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = read(i);
}

UNDULA_DEVICE void clear(Line& line) {
  gather(line, [](int) { return 0.0F; });
}

UNDULA_DEVICE float largest_of_four(const float* values) {
  return __builtin_fmaxf(__builtin_fmaxf(magnitude(values[0]), magnitude(values[1])),
                         __builtin_fmaxf(magnitude(values[2]), magnitude(values[3])));
}

// A line in LDS.
template <int Stride>
struct Strip {
  float* start;

  UNDULA_DEVICE float operator()(int i) const { return start[i * Stride]; }
  UNDULA_DEVICE void write(const Line& line) const {
    UNDULA_UNROLL
    for (int i = 0; i < side; ++i) start[i * Stride] = line[i];
  }
};

// How a block's lines are transformed.
struct Method {
  int rank;
  Basis basis;
  const Matrices* matrices;  // null: every line counts as full
  bool has_gaps = false;     // forward: a NaN is a missing sample

  UNDULA_DEVICE bool is_short(int length) const { return matrices != nullptr && length < side; }

  UNDULA_DEVICE void forward(Line& line) const {
    if (basis == Basis::dct) return Dct<ScalarLanes>::forward(line);
    if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::forward(line);
    Wavelet<ScalarLanes>::forward<side>(line);
  }

  UNDULA_DEVICE void inverse(Line& line) const {
    if (basis == Basis::dct) return Dct<ScalarLanes>::inverse(line);
    if (basis == Basis::polynomial) return Polynomials<ScalarLanes>::inverse(line);
    Wavelet<ScalarLanes>::inverse<side>(line);
  }
};

// Brings `count` rows into the compute unit's cache with one round trip, where they would take one each.
// Gives 0, as no weight reaches 2; but the compiler cannot know that and drop the loads.
template <int Most>
UNDULA_DEVICE int warm(const float (*rows)[side], int count) {
  constexpr int per_sector = 8;
  uint32_t bits = 0;
  UNDULA_UNROLL
  for (int i = 0; i < Most / per_sector; ++i) {
    const int at = lesser((side * i + minor_index()) * per_sector, side * greater(count, 1) - 1);
    bits |= bits_as<uint32_t>(load_constant(rows[0] + at));
  }
  return int(bits >> 30 & 1);
}

// The products of a line with two neighbouring rows, each as `Parts` sums that take the terms in turn. From
// `reach` on, the line or the rows hold zeros. The loads of the weights set the speed.
template <int Parts>
UNDULA_DEVICE void multiply(const Line& line, int reach, const float (*rows)[side], float (&sums)[2][Parts]) {
  UNDULA_UNROLL
  for (int quad = 0; quad < side / 4; ++quad) {
    if (quad >= 2 && quad != 3 && 4 * quad >= reach) break;
    UNDULA_UNROLL
    for (int row = 0; row < 2; ++row) {
      const Quad<float> weights = load_constant(reinterpret_cast<const Quad<float>*>(rows[row]) + quad);
      UNDULA_UNROLL
      for (int i = 0; i < 4; ++i)
        sums[row][i % Parts] = fused(line[4 * quad + i], weights.at[i], sums[row][i % Parts]);
    }
  }
}

// The two matrix transforms, from registers to LDS. Lanes with a length of 0 do nothing. No lane changes its
// line, so short and full ones need no second set of registers.
template <int Stride>
UNDULA_DEVICE void forward_by_matrix(Strip<Stride> strip, const LineMatrices& matrix, int length,
                                     const Line& line) {
  const auto* rows = matrix.by_coefficient + LineMatrices::first_row(length);
  UNDULA_KEEP_LOOP
  for (int k = warm<side>(rows, length); k < length; k += 2) {
    float sums[2][1] = {};
    multiply(line, length, rows + k, sums);
    strip.start[k * Stride] = sums[0][0];
    if (k + 1 < length) strip.start[(k + 1) * Stride] = sums[1][0];
  }
}

// The high coefficients of a band-limited field are zero in the whole wave.
UNDULA_DEVICE int reach_of(const Line& line) {
  uint32_t reach = 0;
  UNDULA_UNROLL
  for (int first = 8; first < side; first += 4) reach = largest_of_four(&line[first]) > 0 ? first + 4 : reach;
  return int(wave_max(reach));
}

template <int Stride>
UNDULA_DEVICE void inverse_by_matrix(Strip<Stride> strip, const LineMatrices& matrix, int length,
                                     const Line& line) {
  const auto* rows = matrix.by_sample + LineMatrices::first_row(length);
  const int half = (length + 1) / 2;
  const int reach = lesser(reach_of(line), length);
  UNDULA_KEEP_LOOP
  for (int j = warm<side / 2>(rows, half); j < half; j += 2) {
    float sums[2][2] = {};
    multiply(line, reach, rows + j, sums);
    UNDULA_UNROLL
    for (int row = 0; row < 2; ++row) {
      if (j + row == half) break;
      strip.start[(j + row) * Stride] = sums[row][0] + sums[row][1];
      strip.start[(length - 1 - j - row) * Stride] = sums[row][0] - sums[row][1];
    }
  }
}

// Past `length` the line holds zeros, before and after.
UNDULA_DEVICE void fill_gaps(Line& line, int length, Basis basis) {
  GapFiller forward = {basis == Basis::polynomial};
  GapFiller backward = forward;
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = forward(i < length ? line[i] : __builtin_nanf(""));
  UNDULA_UNROLL
  for (int i = side - 1; i >= 0; --i) {
    const float value = backward(line[i]);
    line[i] = i < length ? value : 0.0F;
  }
}

enum class Into { strip, registers };

// A short line must also be in `strip`, for its zeros past the length. If no line of the wave is short, a
// result that goes into registers leaves the strip alone.
template <Direction Way, int Stride>
UNDULA_DEVICE void transform_line(Strip<Stride> strip, const Method& method, int length, Into result,
                                  Line& line) {
  constexpr bool forward = Way == Direction::forward;
  if (forward && method.has_gaps) fill_gaps(line, length, method.basis);
  const bool is_short = method.is_short(length);
  const bool any_short = method.matrices != nullptr && wave_any(is_short);
  if (any_short && forward)
    forward_by_matrix(strip, method.matrices->of(method.basis), is_short ? length : 0, line);
  if (any_short && !forward)
    inverse_by_matrix(strip, method.matrices->of(method.basis), is_short ? length : 0, line);
  if (!any_short || wave_any(!is_short)) forward ? method.forward(line) : method.inverse(line);
  if (result == Into::strip && !is_short) strip.write(line);
  if (result == Into::registers && is_short) gather(line, strip);
}

}  // namespace undula::gpu
