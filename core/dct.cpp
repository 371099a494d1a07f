#include "core/dct.hpp"

namespace undula {
namespace {

constexpr double square_root(double value) {
  double root = 1;
  for (int i = 0; i < 12; ++i) root = (root + value / root) / 2;
  return root;
}

// Rounded by the compiler, so the caller's floating-point mode cannot change them.
struct Entries {
  float mean[32];      // s(0), by n
  float wave[32][32];  // s(k) cos(pi m / 2n), by n and by m = 0 .. n
};

constexpr Entries entries = [] {
  Entries table = {};
  for (int n = 1; n < 32; ++n) {
    table.mean[n] = float(square_root(1.0 / n));
    const double scale = square_root(2.0 / n);
    for (int m = 0; m <= n; ++m) table.wave[n][m] = float(scale * cosine_of(m, 2 * n));
  }
  return table;
}();

float entry(int n, int k, int j) {
  if (k == 0) return entries.mean[n];
  const int turn = (2 * j + 1) * k % (4 * n);
  const int m = lesser(turn, 4 * n - turn);
  return m <= n ? entries.wave[n][m] : -entries.wave[n][2 * n - m];
}

struct Matrices : ShortDct {
  Matrices() : ShortDct() {
    for (int n = 1; n < 32; ++n) {
      for (int k = 0; k < n; ++k) {
        for (int j = 0; j < n; ++j)
          forward[first_row(n) + j][k] = inverse[first_row(n) + k][j] = entry(n, k, j);
      }
    }
  }
};

}  // namespace

const ShortDct& short_dct() {
  static const Matrices matrices;
  return matrices;
}

}  // namespace undula
