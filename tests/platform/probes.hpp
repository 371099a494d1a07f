// Small kernels that apply each primitive, for the tests to compare with plain loops.
#pragma once

#include "gpu/platform/kernel.hpp"

namespace undula::gpu::probes {

// What one thread got from each wave operation on its value.
struct WaveResults {
  uint64_t ballot, shuffled_wide, uniform_wide;
  uint32_t lane, wave, width, group, groups;
  uint32_t below, any, shuffled, shuffled_xor, shuffled_up, inclusive_sum, sum, max, bit_or, neighbour;
};

struct ScanResults {
  uint32_t before, total, second_before, second_total, any, none;
};

struct Counters {
  uint64_t wide_sum;
  uint32_t sum, bits, max, tickets, lds_sum;
};

// `threads` is 32, 96, 256 or 1024. There is one value and one result for each thread of each group.
void wave_operations(int threads, uint32_t groups, const uint32_t* values, WaveResults* results);
void scan_twice(int threads, uint32_t groups, const uint32_t* values, ScanResults* results);
// Groups of 256 threads.
void atomics(uint32_t groups, const uint32_t* values, Counters* counters);
// Reverses 1,024 quads through 16 KB of LDS, adding a table's entries, or 8,192 quads through 128 KB.
void reverse_quads(bool large, const Quad<float>* from, Quad<float>* to, Queue queue);
// From a, b and c: a * b + c, the same fused, a / b and the square root of a.
void arithmetic(const float* operands, float* results);

enum class Mistake { no_barrier, no_wave_sync, stale_lds, divergent_ballot, two_barriers, not_uniform, spin };
// Groups of 128 threads. Without the mistake, every word of `results` would be 1.
void make_mistake(Mistake mistake, uint32_t groups, uint32_t* results);

}  // namespace undula::gpu::probes
