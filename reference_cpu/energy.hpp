// Stage: energy. It sums the squares of a block's samples, in the order that core/sums.hpp fixes.
#pragma once

#include "core/sums.hpp"

namespace undula::reference {

// The sum of term(z, y, x)^2 over a block.
template <class Term>
double sum_of_squares(Term term) {
  double lines[block_lines] = {};
  for (int z = 0; z < side; ++z) {
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) lines[side * z + x] = add_square(lines[side * z + x], term(z, y, x));
    }
  }
  return tree_sum(lines);
}

Energy block_energy(const Field& field, uint32_t block);

}  // namespace undula::reference
