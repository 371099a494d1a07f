// The ways in which files store a sample.
#pragma once

#include <span>

#include "core/geometry.hpp"

namespace undula::io {

struct Encoding {
  enum Kind : uint8_t { ieee, ibm, signed_integer, unsigned_integer };
  Kind kind = ieee;
  int bytes = 4;
  bool big_endian = false;
};

inline uint64_t load_unsigned(const std::byte* from, int bytes, bool big_endian) {
  uint64_t value = 0;
  for (int i = 0; i < bytes; ++i) value |= uint64_t(from[big_endian ? bytes - 1 - i : i]) << 8 * i;
  return value;
}

inline int64_t load_signed(const std::byte* from, int bytes, bool big_endian) {
  const int spare = 64 - 8 * bytes;
  return int64_t(load_unsigned(from, bytes, big_endian) << spare) >> spare;
}

inline void store_unsigned(std::byte* to, uint64_t value, int bytes, bool big_endian) {
  for (int i = 0; i < bytes; ++i) to[big_endian ? bytes - 1 - i : i] = std::byte(value >> 8 * i);
}

inline double sample_at(const void* samples, SampleType type, size_t index) {
  return type == SampleType::f32 ? static_cast<const float*>(samples)[index]
                                 : static_cast<const double*>(samples)[index];
}

// The narrowest type for the encoding. IBM floats reach past binary32's range, though few files do.
SampleType usual_type(Encoding encoding);

// Returns whether `type` holds every sample exactly. IEEE samples keep their bits, and need their own type.
bool decode_samples(const std::byte* from, Encoding encoding, size_t count, SampleType type, void* to);
// Rounds to the nearest value of the encoding, and saturates. Where the encoding has no NaN, that becomes 0.
void encode_samples(const void* from, SampleType type, size_t count, Encoding encoding, std::byte* to);

// An IBM float with leading zeros in its fraction has the same value as a normalized one, which is what
// `encode_samples` writes. Its mark is 128 plus its exponent, which restores its bits. The mark of a
// normalized float is 0.
inline std::byte ibm_mark(uint32_t bits) {
  const bool is_normalized = (bits & 0x00F00000U) != 0 || (bits & 0x7FFFFFFFU) == 0;
  return is_normalized ? std::byte(0) : std::byte(bits >> 24 | 128);
}
uint32_t marked_ibm(double value, std::byte mark);

// The value that a sample has once it is encoded.
double rounded(double value, Encoding encoding);
// The same, but only a marker of missing samples becomes one. Another value takes the marker's neighbour.
double rounded(double value, Encoding encoding, std::span<const double> markers);
// How far that neighbour is from the marker at most.
double spacing_at(double marker, Encoding encoding);
// A bound to compress with, so that `bound` holds both before and after rounding to the encoding, for
// samples that came from that encoding with magnitudes up to `largest`.
double bound_before_rounding(double bound, Encoding encoding, double largest);

}  // namespace undula::io
