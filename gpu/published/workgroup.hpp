// These are the loops and shuffles that the coders' workgroups share. They know nothing of the format.
#pragma once

#include "gpu/prefix_sum.hpp"

namespace undula::gpu::coders {

// The coders compute in unsigned numbers.
UNDULA_DEVICE uint32_t thread() { return uint32_t(thread_index()); }
UNDULA_DEVICE uint32_t lane() { return uint32_t(lane_index()); }
UNDULA_DEVICE uint32_t lanes() { return uint32_t(wave_width()); }

// Returns the wave's index. After a shuffle the compiler knows that all lanes agree on it, so whatever
// follows from it stays in scalar registers, and its branches need no check for divergence.
UNDULA_DEVICE uint32_t own_wave() { return uint32_t(wave_uniform(shuffle(wave_index(), 0))); }

// Casts a pointer, and keeps it const if it was.
template <class To, class From>
UNDULA_DEVICE auto* view_as(From* pointer) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<From>, const To, To>*>(pointer);
}

template <int Threads, class T>
UNDULA_DEVICE void prefetch_all(const T* start, uint32_t count) {
  constexpr uint32_t per_cache_line = 128 / sizeof(T);
  UNDULA_KEEP_LOOP
  for (uint32_t i = thread() * per_cache_line; i < count; i += Threads * per_cache_line) prefetch(start + i);
}

// Calls use(i, load(i)) for every i below `count`, across the workgroup. Each thread has several loads in
// flight, which the compiler could not arrange past the stores in `use`.
template <int Threads, class Load, class Use>
UNDULA_DEVICE void for_each_index(uint32_t count, Load load, Use use) {
  constexpr uint32_t loads = 4;
  UNDULA_KEEP_LOOP
  for (uint32_t first = thread(); first < count; first += loads * Threads) {
    int32_t loaded[loads];
    UNDULA_UNROLL
    for (uint32_t k = 0; k < loads; ++k)
      loaded[k] = first + k * Threads < count ? load(first + k * Threads) : 0;
    UNDULA_UNROLL
    for (uint32_t k = 0; k < loads; ++k) {
      if (first + k * Threads < count) use(first + k * Threads, loaded[k]);
    }
  }
}

UNDULA_DEVICE uint32_t select_bits(uint32_t mask, uint32_t where_set, uint32_t where_clear) {
  return where_clear ^ ((where_set ^ where_clear) & mask);
}

// Every `Size` neighbouring lanes hold the rows of squares of bits, `Size` bits wide. This transposes each
// square, by exchanging ever smaller blocks across its diagonal.
template <uint32_t Size>
UNDULA_DEVICE uint32_t transpose_bits(uint32_t row) {
  UNDULA_UNROLL
  for (uint32_t span = Size / 2; span > 0; span /= 2) {
    const uint32_t lower = 0xFFFFFFFF / ((1U << span) + 1);  // `span` ones, `span` zeros, and so on
    const uint32_t other = shuffle_xor(row, int(span));
    const bool upper = (lane() & span) != 0;
    row = upper ? select_bits(lower, other >> span, row) : select_bits(lower, row, other << span);
  }
  return row;
}

}  // namespace undula::gpu::coders
