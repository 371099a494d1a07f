// Transposes the 32 lines that a team of 32 lanes holds in registers, through LDS for only 8 of them.
//
// The square is cut into 4 by 4 quarters of lanes and of elements. In round r, the lanes of quarter q send
// their elements of quarter q ^ r, and get those that take their place. Registers take no variable index, so
// each lane first brings its quarters into the order of the rounds, and puts them back at the end.
#pragma once

#include "gpu/line.hpp"

namespace undula::gpu {

constexpr int quarters = 4;
constexpr int quarter_size = side / quarters;

// Moves quarter r of the line to quarter q ^ r, where q is the lane's own.
UNDULA_DEVICE void order_quarters(Line& line) {
  UNDULA_UNROLL
  for (int bit = quarter_size; bit < side; bit *= 2) {
    const bool swaps = (minor_index() & bit) != 0;
    UNDULA_UNROLL
    for (int i = 0; i < side; ++i) {
      if ((i & bit) != 0) continue;
      const float lower = line[i];
      const float upper = line[i + bit];
      line[i] = swaps ? upper : lower;
      line[i + bit] = swaps ? lower : upper;
    }
  }
}

// `rows` are 8 rows of LDS that belong to the team. The whole wave makes the call.
template <int Pitch>
UNDULA_DEVICE void transpose_by_quarters(float (*rows)[Pitch], Line& line) {
  const int lane = minor_index();
  order_quarters(line);
  UNDULA_UNROLL
  for (int first = 0; first < side; first += quarter_size) {
    UNDULA_UNROLL
    for (int i = 0; i < quarter_size; ++i) rows[i][lane] = line[first + i];
    wave_sync();
    const float* received = &rows[lane % quarter_size][(lane & -quarter_size) ^ first];
    UNDULA_UNROLL
    for (int i = 0; i < quarter_size; ++i) line[first + i] = received[i];
    wave_sync();
  }
  order_quarters(line);
}

}  // namespace undula::gpu
