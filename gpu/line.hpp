// A line of 32 values, in a thread's registers or in LDS.
//
// A line stays in registers only if every index into it is a constant. On AMD, no branch that splits a wave
// may produce two versions of it, either. cmake/kernel_resources.py fails if a kernel uses scratch memory.
#pragma once

#include "gpu/block_io.hpp"

namespace undula::gpu {

using Line = float[side];

template <class Read>
UNDULA_DEVICE void gather(Line& line, Read&& read) {
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = read(i);
}

UNDULA_DEVICE void clear(Line& line) {
  gather(line, [](int) { return 0.0F; });
}

// On AMD, a branch would keep both versions of the line in registers.
UNDULA_DEVICE void clear_unless(bool keep, Line& line) {
  if constexpr (builds_for_amd) {
    const uint32_t mask = opaque(keep ? ~0U : 0U);
    gather(line, [&](int i) { return bits_as<float>(bits_as<uint32_t>(line[i]) & mask); });
  } else if (!keep) {
    clear(line);
  }
}

UNDULA_DEVICE float largest_of_four(const float* values) {
  return __builtin_fmaxf(__builtin_fmaxf(abs(values[0]), abs(values[1])),
                         __builtin_fmaxf(abs(values[2]), abs(values[3])));
}

// Elements 4 i to 4 i + 3 of a line.
UNDULA_DEVICE Quad<float> quad_of(const Line& line, int i) {
  return {{line[4 * i], line[4 * i + 1], line[4 * i + 2], line[4 * i + 3]}};
}

UNDULA_DEVICE void set_quad(Line& line, int i, const Quad<float>& quad) {
  UNDULA_UNROLL
  for (int k = 0; k < 4; ++k) line[4 * i + k] = quad.at[k];
}

template <int Stride>
struct LdsLine {
  float* start;

  UNDULA_DEVICE float operator()(int i) const { return start[i * Stride]; }
  UNDULA_DEVICE void write(const Line& line) const {
    UNDULA_UNROLL
    for (int i = 0; i < side; ++i) start[i * Stride] = line[i];
  }
};

}  // namespace undula::gpu
