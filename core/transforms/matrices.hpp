// A line that ends at an edge is transformed at its true length n, by a matrix of the DCT or of the
// polynomials. Every sum starts from zero and takes its terms in rising order, by fused multiply-adds:
//
//   forward:  X[k] = sum over j of x[j] M(k, j)
//   inverse:  x[j] = (sum over even k of X[k] M(k, j)) + (the same over odd k)
//
// Under the lapped transform, the inverse is one sum over all k.
//
// M(k, n - 1 - j) is exactly (-1)^k M(k, j), so the difference of the same two sums is x[n - 1 - j].
#pragma once

#include "core/portable.hpp"
#include "core/transforms/basis.hpp"

namespace undula {

// Columns from n on are zero.
struct LineMatrices {
  static constexpr int row_count = 32 * 33 / 2;
  UNDULA_SHARED static constexpr int first_row(int n) { return n * (n - 1) / 2; }

  alignas(64) float by_sample[row_count][32];       // [first_row(n) + j][k]
  alignas(64) float by_coefficient[row_count][32];  // [first_row(n) + k][j]
};

struct Matrices {
  LineMatrices dct, polynomial;

  UNDULA_SHARED const LineMatrices& of(Basis basis) const {
    return basis == Basis::polynomial ? polynomial : dct;
  }
};

const Matrices& matrices();

}  // namespace undula
