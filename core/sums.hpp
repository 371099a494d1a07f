// The one order of every floating-point sum that reaches a stream.
//
// Within a block, line (z, x) adds its 32 terms along y in turn, starting from 0, and `tree_sum` joins the
// 1,024 lines, which are numbered 32 z + x. Across blocks, partial sum i adds blocks i, i + 1024 and so on in
// turn, and `tree_sum` joins the partial sums.
#pragma once

#include "core/settings.hpp"

namespace undula {

// Adds one term of the energy. Samples that are not finite, or lie past the edges, add nothing.
UNDULA_SHARED double add_square(double sum, double sample) { return fma(sample, sample, sum); }

// Adds neighbours in a balanced tree: (0 + 1) + (2 + 3), and so on. It overwrites its input.
template <class T>
T tree_sum(T (&terms)[block_lines]) {
  for (int count = block_lines / 2; count >= 1; count /= 2) {
    for (int i = 0; i < count; ++i) terms[i] = terms[2 * i] + terms[2 * i + 1];
  }
  return terms[0];
}

// The sum across blocks, for terms that arrive in the order of their numbers.
class BlockSum {
 public:
  void add(uint32_t number, double term) { partial_[number % block_lines] += term; }

  double total() const {
    BlockSum copy = *this;
    return tree_sum(copy.partial_);
  }

 private:
  double partial_[block_lines] = {};
};

}  // namespace undula
