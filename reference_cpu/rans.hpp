// Stage: rANS. This is the interleaved coder in its textbook form, as the section "rANS streams" of
// docs/format.md gives it. core/rans.hpp has its constants.
#pragma once

#include <span>
#include <vector>

#include "core/rans.hpp"

namespace undula::reference {

// What one lane codes in one round: the slots from `start` to `start + frequency`, out of `total`. The
// default interval has a probability of 1, and leaves a state as it is.
struct Interval {
  uint32_t start = 0, frequency = 1, total = 1;
};

// Bypass bits are coded without a model: each of their values has the same probability.
Interval bypass_interval(uint32_t value, int bits);

// The probabilities of the symbols 0, 1, 2 and so on, as frequencies that add up to 1,024 slots.
class Distribution {
 public:
  explicit Distribution(std::span<const uint32_t> pdf);

  uint32_t frequency(int symbol) const { return cdf_[symbol + 1] - cdf_[symbol]; }
  int symbol_at(uint32_t slot) const;
  // The interval of a symbol, followed in the same round by `bits` bypass bits of `value`.
  Interval interval(int symbol, uint32_t value = 0, int bits = 0) const;

 private:
  std::vector<uint32_t> cdf_;  // the first slot of each symbol, and then 1,024
};

struct RansStream {
  std::vector<uint32_t> words;  // as they are stored: the half words, padded, and then the states
  uint32_t half_words;
};

// `rounds` holds one interval per lane for each round, in the order in which a decoder meets them.
RansStream encode_rans(std::span<const Interval> rounds, int lanes);

// In a round, the caller decodes one interval for any of the lanes, and then calls `renormalize`.
class RansDecoder {
 public:
  // `words` must hold rans_stream_words(half_words, lanes).
  RansDecoder(const uint32_t* words, uint32_t half_words, int lanes);

  // The lane's next symbol. It stays there until `advance` is given its interval.
  int peek(int lane, const Distribution& distribution) const;
  // The bypass bits that share the round of the lane's next symbol.
  uint32_t peek_bypass(int lane, int bits) const;
  void advance(int lane, Interval interval);

  int decode(int lane, const Distribution& distribution);
  uint32_t decode_bypass(int lane, int bits);

  void renormalize();
  // Throws unless every half word was used.
  void finish() const;

 private:
  const uint32_t* words_;
  uint32_t half_words_left_;
  std::vector<uint32_t> states_;
};

}  // namespace undula::reference
