// Sums across blocks in the order of `BlockSum`, by one workgroup whose threads share the 1,024 partial sums.
#pragma once

#include "core/sums.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {

template <class T, int Threads = block_lines, class Term>
UNDULA_DEVICE T sum_over_blocks(ReduceShared& shared, uint32_t count, Term term) {
  const auto add = [](T a, T b) { return a + b; };
  UNDULA_UNROLL
  for (int first = 0; first < block_lines; first += Threads) {
    T sum = 0;
    for (uint32_t number = first + thread_index(); number < count; number += block_lines) sum += term(number);
    write_parts(shared, first / side, sum, add);
  }
  return join_parts<T>(shared, add);
}

template <int Threads = block_lines>
UNDULA_DEVICE Energy total_energy(ReduceShared& shared, const Energy* energies, uint32_t blocks) {
  return {sum_over_blocks<double, Threads>(shared, blocks, [&](uint32_t i) { return energies[i].sum; }),
          sum_over_blocks<uint64_t, Threads>(shared, blocks, [&](uint32_t i) { return energies[i].count; })};
}

}  // namespace undula::gpu
