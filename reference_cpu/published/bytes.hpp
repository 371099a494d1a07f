// Writes and reads the fields of a published body, which are little-endian numbers of one to four bytes.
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

// The writer checks no length, because a body has room for `published::max_body_words`.
class ByteWriter {
 public:
  explicit ByteWriter(uint8_t* start) : start_(start) {}

  uint32_t size() const { return size_; }

  void write(uint32_t value, uint32_t bytes) {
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

// Every read names the share of a `ByteBreakdown` that its bytes count towards.
using Share = uint32_t ByteBreakdown::*;
constexpr Share fixed_share = &ByteBreakdown::fixed;
constexpr Share significance_share = &ByteBreakdown::significance;
constexpr Share value_share = &ByteBreakdown::values;
constexpr Share no_share = nullptr;  // for bytes outside the payloads, or that another read counts

// Reading past the end throws, because it means that the body is malformed.
class ByteReader {
 public:
  ByteReader(std::span<const uint8_t> bytes, ByteBreakdown& breakdown)
      : bytes_(bytes), breakdown_(&breakdown) {}

  uint32_t left() const { return uint32_t(bytes_.size()) - position_; }

  // Returns the next bytes, and does not move past them.
  std::span<const uint8_t> peek(uint32_t bytes) const {
    require_valid(bytes <= left(), "it ends too soon");
    return bytes_.subspan(position_, bytes);
  }

  std::span<const uint8_t> read_bytes(uint32_t bytes, Share share) {
    const std::span<const uint8_t> field = peek(bytes);
    if (share != no_share) breakdown_->*share += bytes;
    position_ += bytes;
    return field;
  }

  uint32_t read(uint32_t bytes, Share share) { return load_bytes(read_bytes(bytes, share).data(), bytes); }

  // Moves past the next bytes, and returns a reader of those alone.
  ByteReader split(uint32_t bytes) { return {read_bytes(bytes, no_share), *breakdown_}; }

  void skip_to(uint32_t unit, Share share) {
    read_bytes(published::round_up(position_, unit) - position_, share);
  }

  // Throws unless every byte was read.
  void finish() const { require_valid(left() == 0, "it is longer than what it holds"); }

 private:
  std::span<const uint8_t> bytes_;
  ByteBreakdown* breakdown_;
  uint32_t position_ = 0;
};

}  // namespace undula::reference
