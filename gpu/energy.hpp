// Sums across blocks in the order of `BlockSum`, by one workgroup with a thread for each partial sum.
#pragma once

#include "core/sums.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {

template <class T, class Term>
UNDULA_DEVICE T sum_over_blocks(ReduceShared& shared, uint32_t count, Term term) {
  T sum = 0;
  for (uint32_t number = thread_index(); number < count; number += block_lines) sum += term(number);
  return workgroup_sum(shared, sum);
}

UNDULA_DEVICE Energy total_energy(ReduceShared& shared, const Energy* energies, uint32_t blocks) {
  return {sum_over_blocks<double>(shared, blocks, [&](uint32_t i) { return energies[i].sum; }),
          sum_over_blocks<uint64_t>(shared, blocks, [&](uint32_t i) { return energies[i].count; })};
}

}  // namespace undula::gpu
