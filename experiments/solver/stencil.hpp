// The update of one cell, as one sequence of binary32 operations that the CPU and the GPU share:
//
//   next / g - 2 current + g previous = (v dt / h)^2 (laplacian(current) + source)
//
// g is 1 but in the sponge. The operator is symmetric in space, so its adjoint is the same update run
// backwards in time.
#pragma once

#include "core/portable.hpp"

namespace undula::solver {

constexpr int radius = 4;

// The eighth-order second difference, by distance from the centre.
UNDULA_SHARED constexpr float tap(int distance) {
  if (distance == 0) return float(-205.0 / 72);
  if (distance == 1) return float(8.0 / 5);
  if (distance == 2) return float(-1.0 / 5);
  return distance == 3 ? float(8.0 / 315) : float(-1.0 / 560);
}

// Ahead of a wavefront the field decays into subnormal numbers, which are a hundred times slower on a CPU.
// Cutting it off here, and not by the processor's mode, gives every device the same bits.
UNDULA_SHARED float without_dust(float value) { return abs(value) < 0x1p-70F ? 0.0F : value; }

// at(dz, dy, dx) is the current field at that offset. Value is a float, or several side by side.
template <int Rank, class Value, class Neighbours>
UNDULA_SHARED Value next_value(const Neighbours at, Value previous, Value courant_squared, Value damping) {
  const Value centre = at(0, 0, 0);
  Value laplacian = centre * (Rank * tap(0));
  UNDULA_UNROLL
  for (int k = 1; k <= radius; ++k) {
    Value ring = at(0, 0, -k) + at(0, 0, k);
    if constexpr (Rank == 3) ring = ring + (at(0, -k, 0) + at(0, k, 0));
    laplacian = laplacian + (ring + (at(-k, 0, 0) + at(k, 0, 0))) * tap(k);
  }
  return without_dust(damping * (centre + centre - damping * previous + courant_squared * laplacian));
}

}  // namespace undula::solver
