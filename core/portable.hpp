// The few primitives that code shared by the host and the GPU is written in.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define UNDULA_SHARED __attribute__((host)) __attribute__((device)) inline __attribute__((always_inline))
#define UNDULA_UNROLL _Pragma("unroll")
#define UNDULA_KEEP_LOOP _Pragma("unroll 1")
#else
#define UNDULA_SHARED inline
#define UNDULA_UNROLL _Pragma("GCC unroll 32")
#define UNDULA_KEEP_LOOP
#endif

namespace undula {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::size_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class To, class From>
UNDULA_SHARED To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// The standard library's functions take references, which device code cannot form to a host constant.
template <class T>
UNDULA_SHARED constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
UNDULA_SHARED constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
UNDULA_SHARED constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

template <class T>
UNDULA_SHARED constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

UNDULA_SHARED float abs(float value) { return __builtin_fabsf(value); }
UNDULA_SHARED double abs(double value) { return __builtin_fabs(value); }
UNDULA_SHARED uint32_t abs(int32_t value) { return value < 0 ? 0U - uint32_t(value) : uint32_t(value); }

// Unlike `min` and `max`, these pass over a NaN.
UNDULA_SHARED float fmin(float a, float b) { return __builtin_fminf(a, b); }
UNDULA_SHARED double fmin(double a, double b) { return __builtin_fmin(a, b); }
UNDULA_SHARED float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
UNDULA_SHARED double fmax(double a, double b) { return __builtin_fmax(a, b); }

// Returns a * b + c, rounded once.
UNDULA_SHARED float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
UNDULA_SHARED double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

UNDULA_SHARED bool is_finite(float value) { return abs(value) <= __FLT_MAX__; }
UNDULA_SHARED bool is_finite(double value) { return abs(value) <= __DBL_MAX__; }

// The number of bits up to the highest set one; 0 for 0.
UNDULA_SHARED int bit_length(uint32_t value) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(int(value));
#else
  return value == 0 ? 0 : 32 - __builtin_clz(value);
#endif
}

UNDULA_SHARED int count_ones(uint32_t value) {
#ifdef __CUDA_ARCH__
  return __popc(value);
#else
  return __builtin_popcount(value);
#endif
}

UNDULA_SHARED int count_ones(uint64_t value) {
  return count_ones(uint32_t(value)) + count_ones(uint32_t(value >> 32));
}

// The position of the lowest set bit of a value that is not 0.
UNDULA_SHARED int lowest_one(uint32_t value) { return bit_length(value & (0U - value)) - 1; }

// 2^exponent, for exponents of normal numbers.
UNDULA_SHARED double power_of_two(int exponent) { return bits_as<double>(uint64_t(exponent + 1023) << 52); }

// Division of numbers below 2^31 by a multiply-high, an add and a shift.
struct Divider {
  uint32_t multiplier = 0;
  uint32_t shift = 0;

  UNDULA_SHARED static constexpr Divider by(uint32_t divisor) {
    uint32_t shift = 0;
    while ((uint64_t(1) << shift) < divisor) ++shift;
    return {uint32_t((((uint64_t(1) << shift) - divisor) << 32) / divisor + 1), shift};
  }

  UNDULA_SHARED constexpr uint32_t quotient(uint32_t value) const {
    return (uint32_t((uint64_t(value) * multiplier) >> 32) + value) >> shift;
  }
};

}  // namespace undula
