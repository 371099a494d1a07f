// Reductions over a workgroup of 1,024 threads, in the order of `tree_sum` in core/sums.hpp at any wave
// width.
#pragma once

#include "gpu/block_io.hpp"

namespace undula::gpu {

struct ReduceShared {
  uint64_t parts[side];
};

// Joins the values of each 32 neighbouring lanes, all of which get the result.
template <class T, class Join>
UNDULA_DEVICE T reduce_32(T value, Join join) {
  UNDULA_UNROLL
  for (int mask = 1; mask < side; mask *= 2) value = join(value, shuffle_xor(value, mask));
  return value;
}

// Leaves the join of each 32 neighbouring lanes in `parts`, from `first_part` on.
template <class T, class Join>
UNDULA_DEVICE void write_parts(ReduceShared& shared, int first_part, T value, Join join) {
  value = reduce_32(value, join);
  if (minor_index() == 0) shared.parts[first_part + major_index()] = bits_as<BitsOf<T>>(value);
}

// Every thread gets the result. The call ends in a barrier, so `shared` is free on return.
template <class T, class Join>
UNDULA_DEVICE T join_parts(ReduceShared& shared, Join join) {
  barrier();
  const T value = bits_as<T>(BitsOf<T>(shared.parts[minor_index()]));
  barrier();
  return reduce_32(value, join);
}

// `join` must commute.
template <class T, class Join>
UNDULA_DEVICE T workgroup_reduce(ReduceShared& shared, T value, Join join) {
  write_parts(shared, 0, value, join);
  return join_parts<T>(shared, join);
}

template <class T>
UNDULA_DEVICE T workgroup_sum(ReduceShared& shared, T value) {
  return workgroup_reduce(shared, value, [](T a, T b) { return a + b; });
}

template <class T>
UNDULA_DEVICE T workgroup_min(ReduceShared& shared, T value) {
  return workgroup_reduce(shared, value, [](T a, T b) { return min(a, b); });
}

template <class T>
UNDULA_DEVICE T workgroup_max(ReduceShared& shared, T value) {
  return workgroup_reduce(shared, value, [](T a, T b) { return max(a, b); });
}

}  // namespace undula::gpu
