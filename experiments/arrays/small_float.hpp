// Floating-point formats of 8 and 16 bits, in arithmetic that is exact on any processor, and the functors for
// parallel.hpp that cast arrays.
#pragma once

#include "core/portable.hpp"

namespace undula::experiments {

struct SmallFloat {
  int exponent_bits, fraction_bits;
  bool has_infinity;  // without it, the top exponent holds numbers too, and only its last code is NaN

  UNDULA_SHARED int bytes() const { return (1 + exponent_bits + fraction_bits) / 8; }
  UNDULA_SHARED uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  UNDULA_SHARED uint32_t nan_code() const { return sign_bit() - 1; }
  UNDULA_SHARED uint32_t largest_code() const {
    return nan_code() - (has_infinity ? 1U << fraction_bits : 1);
  }
  UNDULA_SHARED int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  UNDULA_SHARED int top_exponent() const {
    return least_exponent() + int(largest_code() >> fraction_bits) - 1;
  }
  UNDULA_SHARED static int exponent_of(double size) { return int(bits_as<uint64_t>(size) >> 52) - 1023; }

  // Rounds once, to nearest even. Finite values saturate, as do infinities where the format has none.
  UNDULA_SHARED uint32_t encode(double value) const {
    if (__builtin_isnan(value)) return nan_code();
    const uint32_t sign = bits_as<int64_t>(value) < 0 ? sign_bit() : 0;
    const int exponent = max(exponent_of(abs(value)), least_exponent());
    if (exponent > top_exponent())
      return sign | (largest_code() + (has_infinity && !is_finite(value) ? 1 : 0));
    // Adding 2^52 leaves the rounded integer in the low bits. A carry out of the fraction raises the
    // exponent.
    const auto units =
        uint32_t(bits_as<uint64_t>(abs(value) * power_of_two(fraction_bits - exponent) + 0x1p52));
    return sign | min((uint32_t(exponent - least_exponent()) << fraction_bits) + units, largest_code());
  }

  UNDULA_SHARED double decode(uint32_t code) const {
    const uint32_t size = code & nan_code();
    const double sign = code == size ? 1 : -1;
    if (size > largest_code())
      return has_infinity && size == largest_code() + 1 ? sign * __builtin_inf() : __builtin_nan("");
    const uint32_t binades = max(size >> fraction_bits, 1U) - 1;
    return sign * (size - (binades << fraction_bits)) *
           power_of_two(least_exponent() + int(binades) - fraction_bits);
  }

  // Returns the power of two that takes an array's largest magnitude just under the top exponent, so none
  // saturates.
  UNDULA_SHARED int shift_for(double largest) const {
    return largest == 0 ? 0 : top_exponent() - 1 - exponent_of(largest);
  }
};

constexpr SmallFloat binary16 = {5, 10, true};
constexpr SmallFloat bfloat16 = {8, 7, true};
constexpr SmallFloat fp8_e4m3 = {4, 3, false};

// This tracks the largest finite magnitude.
struct Largest {
  double value = 0;

  UNDULA_SHARED void take(float sample) {
    value = is_finite(sample) ? max<double>(value, abs(sample)) : value;
  }
  UNDULA_SHARED void add(Largest other) { value = max(value, other.value); }
};

struct FindLargest {
  using Sum = Largest;
  const float* samples;

  UNDULA_SHARED Largest operator()(uint64_t first, uint64_t last) const {
    Largest largest;
    for (uint64_t i = first; i < last; ++i) largest.take(samples[i]);
    return largest;
  }
};

// A cast holds an array in a small format.
struct Cast {
  SmallFloat format;
  Largest* largest;
  void* codes;
};

struct Narrow {
  Cast cast;
  const float* samples;

  UNDULA_SHARED void operator()(uint64_t first, uint64_t last) const {
    const SmallFloat format = cast.format;
    const double factor = power_of_two(format.shift_for(cast.largest->value));
    for (uint64_t i = first; i < last; ++i) {
      const uint32_t code = format.encode(samples[i] * factor);
      if (format.bytes() == 1) static_cast<uint8_t*>(cast.codes)[i] = uint8_t(code);
      if (format.bytes() == 2) static_cast<uint16_t*>(cast.codes)[i] = uint16_t(code);
    }
  }
};

struct Widen {
  Cast cast;
  float* samples;

  UNDULA_SHARED void operator()(uint64_t first, uint64_t last) const {
    const SmallFloat format = cast.format;
    const double factor = power_of_two(-format.shift_for(cast.largest->value));
    for (uint64_t i = first; i < last; ++i) {
      const uint32_t code = format.bytes() == 1 ? static_cast<const uint8_t*>(cast.codes)[i]
                                                : static_cast<const uint16_t*>(cast.codes)[i];
      const double value = format.decode(code) * factor;
      // Processors disagree on the bits of a converted NaN.
      samples[i] = is_finite(value) ? float(clamp<double>(value, -__FLT_MAX__, __FLT_MAX__))
                                    : (__builtin_isnan(value) ? __builtin_nanf("") : float(value));
    }
  }
};

}  // namespace undula::experiments
