// Little-endian fields, written in order and read with every length checked.
#pragma once

#include <cstring>
#include <string>

#include "core/failure.hpp"
#include "reference_cpu/published/coders.hpp"

namespace undula::reference {

inline void require_valid(bool valid, const char* defect) {
  if (!valid) throw Failure(Fault::corrupt, std::string("a block of the stream is damaged: ") + defect);
}

inline uint32_t load_bytes(const uint8_t* at, uint32_t bytes) {
  uint32_t value = 0;
  for (uint32_t i = 0; i < bytes; ++i) value |= uint32_t(at[i]) << 8 * i;
  return value;
}

inline void store_bytes(uint8_t* at, uint32_t value, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; ++i) at[i] = uint8_t(value >> 8 * i);
}

class ByteWriter {
 public:
  explicit ByteWriter(uint8_t* start) : start_(start) {}

  uint32_t size() const { return size_; }

  void put(uint32_t value, uint32_t bytes) {
    store_bytes(start_ + size_, value, bytes);
    size_ += bytes;
  }

  // Appends zeros, for the caller to fill in.
  uint8_t* reserve(uint32_t bytes) {
    uint8_t* const at = start_ + size_;
    std::memset(at, 0, bytes);
    size_ += bytes;
    return at;
  }

  void pad_to(uint32_t unit) { reserve(published::round_up(size_, unit) - size_); }

 private:
  uint8_t* start_;
  uint32_t size_ = 0;
};

// The part of a ByteBreakdown that a field counts towards; null for the container's own bytes.
using Part = uint32_t ByteBreakdown::*;
constexpr Part fixed_part = &ByteBreakdown::fixed;
constexpr Part significance_part = &ByteBreakdown::significance;
constexpr Part value_part = &ByteBreakdown::values;

class ByteReader {
 public:
  ByteReader(std::span<const uint8_t> bytes, ByteBreakdown& tally) : bytes_(bytes), tally_(&tally) {}

  uint32_t left() const { return uint32_t(bytes_.size()) - position_; }

  uint8_t peek() const {
    require_valid(left() > 0, "it ends too soon");
    return bytes_[position_];
  }

  std::span<const uint8_t> take(uint32_t bytes, Part part) {
    require_valid(bytes <= left(), "it ends too soon");
    if (part != nullptr) tally_->*part += bytes;
    position_ += bytes;
    return bytes_.subspan(position_ - bytes, bytes);
  }

  uint32_t get(uint32_t bytes, Part part) { return load_bytes(take(bytes, part).data(), bytes); }

  // The next `bytes`, as a reader of their own.
  ByteReader split(uint32_t bytes) { return {take(bytes, nullptr), *tally_}; }

  void skip_to(uint32_t unit, Part part) { take(published::round_up(position_, unit) - position_, part); }

  void finish() const { require_valid(left() == 0, "it is longer than what it holds"); }

 private:
  std::span<const uint8_t> bytes_;
  ByteBreakdown* tally_;
  uint32_t position_ = 0;
};

}  // namespace undula::reference
