#include "core/transforms/matrices.hpp"

#include "core/transforms/dct.hpp"
#include "core/transforms/polynomials.hpp"

namespace undula {
namespace {

// All entries are rounded by the compiler, so the caller's floating-point mode cannot change them.
struct Cosines {
  float mean[33];      // s(0), by n
  float wave[33][33];  // s(k) cos(pi m / 2n), by n and by m = 0 .. n
};

constexpr Cosines cosines = [] {
  Cosines table = {};
  for (int n = 1; n <= 32; ++n) {
    table.mean[n] = float(square_root(1.0 / n));
    const double scale = square_root(2.0 / n);
    for (int m = 0; m <= n; ++m) table.wave[n][m] = float(scale * cosine_of(m, 2 * n));
  }
  return table;
}();

float dct_entry(int n, int k, int j) {
  if (k == 0) return cosines.mean[n];
  const int turn = (2 * j + 1) * k % (4 * n);
  const int m = min(turn, 4 * n - turn);
  return m <= n ? cosines.wave[n][m] : -cosines.wave[n][2 * n - m];
}

struct HalfPolynomials {
  HalfPolynomial at[LineMatrices::row_count];  // by first_row(n) + k
};

constexpr HalfPolynomials polynomials = [] {
  HalfPolynomials table = {};
  for (int n = 1; n <= 32; ++n) {
    for (int k = 0; k < n; ++k) table.at[LineMatrices::first_row(n) + k] = half_polynomial(n, k);
  }
  return table;
}();

float polynomial_entry(int n, int k, int j) {
  const float* half = polynomials.at[LineMatrices::first_row(n) + k].at;
  return 2 * j < n ? half[j] : k % 2 == 0 ? half[n - 1 - j] : -half[n - 1 - j];
}

void fill(LineMatrices& matrices, float (*entry)(int n, int k, int j)) {
  for (int n = 1; n <= 32; ++n) {
    const int first = LineMatrices::first_row(n);
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j)
        matrices.by_sample[first + j][k] = matrices.by_coefficient[first + k][j] = entry(n, k, j);
    }
  }
}

struct Filled : Matrices {
  Filled() : Matrices() {
    fill(dct, dct_entry);
    fill(polynomial, polynomial_entry);
  }
};

}  // namespace

const Matrices& matrices() {
  static const Filled filled;
  return filled;
}

}  // namespace undula
