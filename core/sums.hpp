// The one order of every floating-point sum that reaches a stream.
//
// Within a block, line (z, x) adds its 32 terms along y in turn, from 0, and `fold` joins the 1,024 lines,
// numbered 32 z + x. Across blocks, slot i adds blocks i, i + 1024, ... in turn, and `fold` joins the slots.
#pragma once

#include "core/settings.hpp"

namespace undula {

// A term of the energy. Samples that are not finite, or not there, add nothing.
UNDULA_SHARED double add_square(double sum, double sample) { return fused(sample, sample, sum); }

// A balanced tree over neighbours: (0 + 1) + (2 + 3), and so on. Overwrites its input.
template <class T>
T fold(T (&terms)[block_lines]) {
  for (int count = block_lines / 2; count >= 1; count /= 2) {
    for (int i = 0; i < count; ++i) terms[i] = terms[2 * i] + terms[2 * i + 1];
  }
  return terms[0];
}

// The sum across blocks, for terms that arrive in the order of their numbers.
class BlockSum {
 public:
  void add(uint32_t number, double term) { slots_[number % block_lines] += term; }

  double total() const {
    BlockSum copy = *this;
    return fold(copy.slots_);
  }

 private:
  double slots_[block_lines] = {};
};

}  // namespace undula
