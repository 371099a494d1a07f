// The values that the forward transforms put in place of missing samples, which are NaN.
#pragma once

#include "core/portable.hpp"

namespace undula {

// Takes the values of a line in turn, and replaces a missing one by continuing those before it. A line goes
// through one of these forward, with the places past its end counted as missing. It then goes through another
// one backward, which fills what is missing at its start.
struct Extrapolator {
  // A kink costs the polynomials dearly, so they continue the parabola through the last three values. The
  // other transforms repeat the last value.
  bool parabolic;
  float last = __builtin_nanf(""), second = last, third = last;

  UNDULA_SHARED float operator()(float value) {
    const float parabola = fma(3.0F, last - second, third);
    const float continued = parabolic && !__builtin_isnan(parabola) ? parabola : last;
    third = second;
    second = last;
    return last = __builtin_isnan(value) ? continued : value;
  }
};

}  // namespace undula
