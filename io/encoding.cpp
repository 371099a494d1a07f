#include "io/encoding.hpp"

#include <algorithm>
#include <cmath>

namespace undula::io {
namespace {

// Binary64 holds every integer up to here.
constexpr int64_t exact_integers = int64_t(1) << 53;

// An IBM float is a sign, a power of 16 in excess 64, and a 24-bit fraction that need not be normalized.
constexpr uint32_t ibm_sign = 0x80000000U;
constexpr uint32_t ibm_fraction = 0x00FFFFFFU;

double from_ibm(uint32_t bits) {
  const double size = (bits & ibm_fraction) * power_of_two(4 * (int(bits >> 24 & 127) - 64) - 24);
  return (bits & ibm_sign) != 0 ? -size : size;
}

uint32_t to_ibm(double value) {
  const uint32_t sign = std::signbit(value) ? ibm_sign : 0;
  const double size = std::fmin(abs(value), from_ibm(~ibm_sign));
  const int bits_before_point = int(bits_as<uint64_t>(size) >> 52) - 1022;
  int exponent = max((bits_before_point + 3) >> 2, -64);
  auto fraction = uint32_t(std::rint(size * power_of_two(24 - 4 * exponent)));
  if (fraction > ibm_fraction) {
    fraction >>= 4;
    ++exponent;
  }
  return sign | uint32_t(exponent + 64) << 24 | fraction;
}

double nearest_integer(double value, Encoding encoding) {
  const bool is_signed = encoding.kind == Encoding::signed_integer;
  const double limit = power_of_two(8 * encoding.bytes - (is_signed ? 1 : 0));
  const double highest = min(limit - 1, double(exact_integers));
  return std::rint(std::fmin(std::fmax(value, is_signed ? -limit : 0), highest));
}

// NaN for an integer that binary64 may not hold.
double value_at(const std::byte* from, Encoding encoding) {
  if (encoding.kind == Encoding::signed_integer) {
    const int64_t value = load_signed(from, encoding.bytes, encoding.big_endian);
    return value >= -exact_integers && value <= exact_integers ? double(value) : NAN;
  }
  if (encoding.kind == Encoding::ibm) return from_ibm(uint32_t(load_unsigned(from, 4, encoding.big_endian)));
  const uint64_t value = load_unsigned(from, encoding.bytes, encoding.big_endian);
  return value <= uint64_t(exact_integers) ? double(value) : NAN;
}

template <class Sample>
bool decode_values(const std::byte* from, Encoding encoding, size_t count, Sample* to) {
  bool exact = true;
  for (size_t i = 0; i < count; ++i) {
    const double value = value_at(from + i * encoding.bytes, encoding);
    to[i] = Sample(value);
    exact = exact && to[i] == value;
  }
  return exact;
}

void copy_ieee(const void* from, Encoding encoding, size_t count, void* to) {
  const size_t size = count * encoding.bytes;
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
  if (!encoding.big_endian) {
    std::copy_n(source, size, target);
    return;
  }
  const size_t mirror = encoding.bytes - 1;
  for (size_t i = 0; i < size; ++i) target[i] = source[i ^ mirror];
}

}  // namespace

SampleType usual_type(Encoding encoding) {
  const bool is_float = encoding.kind == Encoding::ieee || encoding.kind == Encoding::ibm;
  return encoding.bytes <= (is_float ? 4 : 3) ? SampleType::f32 : SampleType::f64;
}

bool decode_samples(const std::byte* from, Encoding encoding, size_t count, SampleType type, void* to) {
  if (encoding.kind == Encoding::ieee) {
    copy_ieee(from, encoding, count, to);
    return true;
  }
  return type == SampleType::f32 ? decode_values(from, encoding, count, static_cast<float*>(to))
                                 : decode_values(from, encoding, count, static_cast<double*>(to));
}

void encode_samples(const void* from, SampleType type, size_t count, Encoding encoding, std::byte* to) {
  if (encoding.kind == Encoding::ieee) {
    copy_ieee(from, encoding, count, to);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    const double value = std::isnan(sample_at(from, type, i)) ? 0 : sample_at(from, type, i);
    const uint64_t bits =
        encoding.kind == Encoding::ibm ? to_ibm(value) : uint64_t(int64_t(nearest_integer(value, encoding)));
    store_unsigned(to + i * encoding.bytes, bits, encoding.bytes, encoding.big_endian);
  }
}

uint32_t marked_ibm(double value, std::byte mark) {
  const int exponent = int(mark) & 127;
  const double fraction = std::fmin(abs(value) * power_of_two(24 - 4 * (exponent - 64)), ibm_fraction);
  return (std::signbit(value) ? ibm_sign : 0) | uint32_t(exponent) << 24 | uint32_t(fraction);
}

double rounded(double value, Encoding encoding) {
  if (encoding.kind == Encoding::ieee) return value;
  return encoding.kind == Encoding::ibm ? from_ibm(to_ibm(value)) : nearest_integer(value, encoding);
}

double spacing_at(double marker, Encoding encoding) {
  if (encoding.kind == Encoding::ieee) return 0;
  return encoding.kind == Encoding::ibm ? abs(marker) * 0x1p-19 : 1;
}

double rounded(double value, Encoding encoding, std::span<const double> markers) {
  const double nearest = rounded(value, encoding);
  if (nearest == value || std::ranges::count(markers, nearest) == 0) return nearest;
  const double toward_value = std::copysign(spacing_at(nearest, encoding), value - nearest);
  const double neighbour = rounded(nearest + toward_value, encoding);
  // At the end of the encoding's range there is only the other neighbour.
  return neighbour != nearest ? neighbour : rounded(nearest - toward_value, encoding);
}

double bound_before_rounding(double bound, Encoding encoding, double largest) {
  if (encoding.kind == Encoding::ieee) return bound;
  // An error under n + 1/2 rounds to one of at most n.
  if (encoding.kind != Encoding::ibm) return min(bound, std::floor(bound) + 0.499);
  // Rounding moves a value by at most 2^-21 of itself, and never further than the original, which is an IBM
  // float too. The smallest IBM floats are 2^-280 apart.
  return max(bound / 2, bound - (largest + bound) * 0x1.01p-21 - 0x1p-280);
}

}  // namespace undula::io
