// The discrete orthonormal polynomials (Gram's). Those of even degree are symmetric about the middle of the
// line and the others antisymmetric, so a full line takes two products of 16 by 16. For shorter lines, see
// matrices.hpp.
#pragma once

#include "core/transforms/halves.hpp"

namespace undula {

// Newton's iteration, which the compiler can run. It converges for values from 1/32 to 32.
UNDULA_SHARED constexpr double square_root(double value) {
  double root = 1;
  for (int i = 0; i < 12; ++i) root = (root + value / root) / 2;
  return root;
}

struct HalfPolynomial {
  float at[16];
};

// The first half of polynomial k on n points, by its difference equation: unlike the recurrence in k, that is
// stable from the edge to the middle.
UNDULA_SHARED constexpr HalfPolynomial half_polynomial(int n, int k) {
  double values[17] = {0, 1};  // from point -1 on
  double largest = 1;
  for (int j = 0; j + 1 < (n + 1) / 2; ++j) {
    const int up = (j + 1) * (j + 1 - n);
    const int down = j * (j - n);
    values[j + 2] = ((k * (k + 1) + up + down) * values[j + 1] - down * values[j]) / up;
    largest = max(largest, max(values[j + 2], -values[j + 2]));
  }
  if (n % 2 == 1 && k % 2 == 1) values[n / 2 + 1] = 0;
  double energy = 0;
  for (int j = 0; j < (n + 1) / 2; ++j) energy += (2 * j + 1 < n ? 2 : 1) * values[j + 1] * values[j + 1];
  const double norm = largest * square_root(energy / (largest * largest));
  HalfPolynomial half = {};
  for (int j = 0; j < (n + 1) / 2; ++j) half.at[j] = float(values[j + 1] / norm);
  return half;
}

// The weights are indexed by input, and then by output.
struct HalfMatrix {
  float at[16][16];
};

UNDULA_SHARED constexpr HalfMatrix half_matrix(int parity, bool inverse) {
  HalfMatrix matrix = {};
  for (int m = 0; m < 16; ++m) {
    const HalfPolynomial half = half_polynomial(32, 2 * m + parity);
    for (int j = 0; j < 16; ++j) (inverse ? matrix.at[m][j] : matrix.at[j][m]) = half.at[j];
  }
  return matrix;
}

template <class Lanes>
struct Polynomials {
  using Lane = typename Lanes::Lane;

  UNDULA_SHARED static void forward(Lane (&line)[32]) {
    Lane even[16];
    Lane odd[16];
    split_even_odd<Lanes>(line, even, odd);
    multiply<0, false>(even);
    multiply<1, false>(odd);
    interleave(even, odd, line);
  }

  UNDULA_SHARED static void inverse(Lane (&line)[32]) {
    Lane even[16];
    Lane odd[16];
    deinterleave(line, even, odd);
    multiply<0, true>(even);
    multiply<1, true>(odd);
    join_even_odd<Lanes>(even, odd, line);
  }

 private:
  // Eight sums at a time fit the registers of every target.
  template <int Parity, bool Inverse>
  UNDULA_SHARED static void multiply(Lane (&half)[16]) {
    constexpr HalfMatrix weights = half_matrix(Parity, Inverse);
    Lane sums[16];
    UNDULA_UNROLL
    for (int first = 0; first < 16; first += 8) {
      UNDULA_UNROLL
      for (int i = 0; i < 16; ++i) {
        UNDULA_UNROLL
        for (int o = first; o < first + 8; ++o) {
          sums[o] = i == 0 ? Lanes::scale(half[0], weights.at[0][o])
                           : Lanes::scale_add(half[i], weights.at[i][o], sums[o]);
        }
      }
    }
    UNDULA_UNROLL
    for (int o = 0; o < 16; ++o) half[o] = sums[o];
  }
};

}  // namespace undula
