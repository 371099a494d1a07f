// log2 and exp2 from series, to 1e-12. Unlike libm's, they give the same bits everywhere.
#pragma once

#include "core/portable.hpp"

namespace undula {

constexpr double natural_log_of_two = 0.6931471805599453;

// For positive normal numbers.
UNDULA_SHARED double binary_log(double value) {
  const int exponent = int(bits_as<uint64_t>(value) >> 52) - 1023;
  const double mantissa = bits_as<double>((bits_as<uint64_t>(value) << 12 >> 12) | uint64_t(1023) << 52);
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  UNDULA_UNROLL
  for (int k = 23; k >= 1; k -= 2) sum = sum * ratio * ratio + 1.0 / k;
  return exponent + 2 / natural_log_of_two * ratio * sum;
}

// Exponents past +-1000 are taken as +-1000.
UNDULA_SHARED double binary_power(double exponent) {
  exponent = clamp(exponent, -1000.0, 1000.0);
  const int whole = int(exponent);
  const double rest = (exponent - whole) * natural_log_of_two;
  double sum = 1;
  UNDULA_UNROLL
  for (int k = 14; k >= 1; --k) sum = 1 + sum * rest * (1.0 / k);
  return sum * power_of_two(whole);
}

}  // namespace undula
