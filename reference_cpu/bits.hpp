// Writes and reads the fields of a body, one bit at a time. Bits are numbered from the least significant, and
// a field continues from word to word.
#pragma once

#include <span>
#include <vector>

#include "core/failure.hpp"
#include "core/portable.hpp"

namespace undula::reference {

class BitWriter {
 public:
  void write(uint64_t value, int bits) {
    for (int i = 0; i < bits; ++i, ++written_) {
      if (written_ % 32 == 0) words_.push_back(0);
      words_.back() |= uint32_t(value >> i & 1) << written_ % 32;
    }
  }

  void pad_to_word() { written_ = 32 * words_.size(); }
  const std::vector<uint32_t>& words() const { return words_; }

 private:
  std::vector<uint32_t> words_;
  size_t written_ = 0;
};

// Reading past the end means that the body is malformed.
class BitReader {
 public:
  explicit BitReader(std::span<const uint32_t> words) : words_(words) {}

  uint64_t read(int bits) {
    if (next_ + bits > 32 * words_.size()) damaged("a block's parts do not fit its length");
    uint64_t value = 0;
    for (int i = 0; i < bits; ++i, ++next_) value |= uint64_t(words_[next_ / 32] >> next_ % 32 & 1) << i;
    return value;
  }

  void skip_to_word() { next_ = divide_up<size_t>(next_, 32) * 32; }
  // The words that have not been read.
  std::span<const uint32_t> rest() const { return words_.subspan(divide_up<size_t>(next_, 32)); }

 private:
  std::span<const uint32_t> words_;
  size_t next_ = 0;
};

template <class Sample>
Sample sample_from_bits(uint64_t bits) {
  return bits_as<Sample>(std::conditional_t<sizeof(Sample) == 4, uint32_t, uint64_t>(bits));
}

}  // namespace undula::reference
