// Reductions over a group of 1,024 threads, in the order of `fold` in core/sums.hpp at any wave width.
#pragma once

#include "gpu/block_io.hpp"

namespace undula::gpu {

struct FoldShared {
  uint64_t parts[side];
};

template <class T, class Join>
UNDULA_DEVICE T fold_32(T value, Join join) {
  UNDULA_UNROLL
  for (int mask = 1; mask < side; mask *= 2) value = join(value, shuffle_xor(value, mask));
  return value;
}

// Every thread gets the result. `join` must commute. Ends in a barrier, so `shared` is free on return.
template <class T, class Join>
UNDULA_DEVICE T group_fold(FoldShared& shared, T value, Join join) {
  value = fold_32(value, join);
  if (minor_index() == 0) shared.parts[major_index()] = bits_as<BitsOf<T>>(value);
  barrier();
  value = bits_as<T>(BitsOf<T>(shared.parts[minor_index()]));
  barrier();
  return fold_32(value, join);
}

template <class T>
UNDULA_DEVICE T group_sum(FoldShared& shared, T value) {
  return group_fold(shared, value, [](T a, T b) { return a + b; });
}

template <class T>
UNDULA_DEVICE T group_min(FoldShared& shared, T value) {
  return group_fold(shared, value, [](T a, T b) { return lesser(a, b); });
}

template <class T>
UNDULA_DEVICE T group_max(FoldShared& shared, T value) {
  return group_fold(shared, value, [](T a, T b) { return greater(a, b); });
}

}  // namespace undula::gpu
