// The line transforms are templates over a lane type's arithmetic. Each is one fixed sequence of these
// binary32 operations, so every backend gets the same bits.
#pragma once

#include "core/portable.hpp"

namespace undula {

struct ScalarLanes {
  using Lane = float;
  UNDULA_SHARED static float add(float a, float b) { return a + b; }
  UNDULA_SHARED static float subtract(float a, float b) { return a - b; }
  UNDULA_SHARED static float scale(float a, float factor) { return a * factor; }
  // a * factor + b, rounded once.
  UNDULA_SHARED static float scale_add(float a, float factor, float b) { return fma(a, factor, b); }
};

}  // namespace undula
