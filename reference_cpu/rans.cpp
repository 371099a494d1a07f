#include "reference_cpu/rans.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/failure.hpp"

namespace undula::reference {
namespace {

constexpr uint32_t half_word_values = 1U << 16;
constexpr uint32_t state_ceiling = state_floor * half_word_values;

bool below_floor(uint32_t state) { return state < state_floor; }

RansStream stored(const std::vector<uint16_t>& half_words, const std::vector<uint32_t>& states) {
  RansStream stream = {std::vector<uint32_t>((half_words.size() + 1) / 2), uint32_t(half_words.size())};
  for (size_t i = 0; i < half_words.size(); ++i)
    stream.words[i / 2] |= uint32_t(half_words[i]) << 16 * (i % 2);
  stream.words.insert(stream.words.end(), states.begin(), states.end());
  return stream;
}

// Encodes the rounds from the last to the first. It gives up if the first half word is due while a lane is
// still below the floor; see `start_state`.
std::optional<RansStream> encode_from(uint32_t first_state, std::span<const Interval> rounds, size_t lanes) {
  std::vector<uint32_t> states(lanes, first_state);
  std::vector<uint16_t> half_words;
  for (size_t round = rounds.size() / lanes; round-- > 0;) {
    const bool may_write = !half_words.empty() || std::ranges::none_of(states, below_floor);
    for (size_t lane = 0; lane < lanes; ++lane) {
      const auto [start, frequency, total] = rounds[round * lanes + lane];
      uint32_t& state = states[lane];
      // The lane renormalizes first if the symbol would take its state to the ceiling.
      if (state >= state_ceiling / total * frequency) {
        if (!may_write) return {};
        half_words.push_back(state % half_word_values);
        state /= half_word_values;
      }
      state = state / frequency * total + state % frequency + start;
    }
  }
  return stored(half_words, states);
}

}  // namespace

Interval bypass_interval(uint32_t value, int bits) {
  const uint32_t total = 1U << bits;
  return {.start = value % total, .frequency = 1, .total = total};
}

Distribution::Distribution(std::span<const uint32_t> pdf) : cdf_(pdf.size() + 1) {
  std::partial_sum(pdf.begin(), pdf.end(), cdf_.begin() + 1);
}

int Distribution::symbol_at(uint32_t slot) const {
  int symbol = 0;
  while (cdf_[symbol + 1] <= slot) ++symbol;
  return symbol;
}

Interval Distribution::interval(int symbol, uint32_t value, int bits) const {
  return {.start = value * slot_count + cdf_[symbol],
          .frequency = frequency(symbol),
          .total = slot_count << bits};
}

RansStream encode_rans(std::span<const Interval> rounds, int lanes) {
  for (int attempt = 0;; ++attempt) {
    if (auto stream = encode_from(start_state(attempt), rounds, lanes)) return *stream;
  }
}

RansDecoder::RansDecoder(const uint32_t* words, uint32_t half_words, int lanes)
    : words_(words),
      half_words_left_(half_words),
      states_(words + rans_stream_words(half_words, 0), words + rans_stream_words(half_words, lanes)) {
  if (half_words > 0 && std::ranges::any_of(states_, below_floor))
    damaged("a block's rANS state is too small");
}

int RansDecoder::peek(int lane, const Distribution& distribution) const {
  return distribution.symbol_at(states_[lane] % slot_count);
}

uint32_t RansDecoder::peek_bypass(int lane, int bits) const {
  return states_[lane] / slot_count % (1U << bits);
}

void RansDecoder::advance(int lane, Interval interval) {
  uint32_t& state = states_[lane];
  state = interval.frequency * (state / interval.total) + state % interval.total - interval.start;
}

int RansDecoder::decode(int lane, const Distribution& distribution) {
  const int symbol = peek(lane, distribution);
  advance(lane, distribution.interval(symbol));
  return symbol;
}

uint32_t RansDecoder::decode_bypass(int lane, int bits) {
  const Interval interval = bypass_interval(states_[lane], bits);
  advance(lane, interval);
  return interval.start;
}

void RansDecoder::renormalize() {
  if (half_words_left_ == 0) return;
  const auto wanted = uint32_t(std::ranges::count_if(states_, below_floor));
  if (wanted > half_words_left_) damaged("a block's rANS words run out");
  half_words_left_ -= wanted;
  uint32_t next = half_words_left_;
  for (uint32_t& state : states_) {
    if (!below_floor(state)) continue;
    const uint32_t word = words_[next / 2];
    state = state * half_word_values + (next % 2 == 0 ? word % half_word_values : word / half_word_values);
    ++next;
  }
}

void RansDecoder::finish() const {
  if (half_words_left_ != 0) damaged("a block has rANS words left over");
}

}  // namespace undula::reference
