// Stage: rANS. One wave codes one interleaved stream. Twin: reference_cpu/rans.cpp.
//
// Hardware lane l holds the states of the stream's lanes l + k * wave_width(), for k under `Depth`. So a wave
// of 32 needs a depth of 2 for a stream of 64 lanes. In an encoder, the states past the stream's lanes rest
// at the floor and code `idle_symbol`. A decoder never renormalizes them, so there they may hold anything.
#pragma once

#include "core/packed/rans.hpp"
#include "gpu/platform/device.hpp"

namespace undula::gpu {

UNDULA_DEVICE int stream_lane(int k) { return lane_index() + k * wave_width(); }

// With `Turns`, a stream of few lanes gets the symbols of several rounds at once, one in each hardware lane.
// Each run of as many hardware lanes as the stream has then takes its turn, and hands the states on to all
// the others. That spends the work of finding a symbol once for the whole wave, and not once in each round.
template <int Depth, bool Turns = false>
class WaveEncoder {
 public:
  static_assert(Depth == 1 || !Turns);

  UNDULA_DEVICE WaveEncoder(uint32_t* words, int lanes, int attempt) : words_(opaque(words)), lanes_(lanes) {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k)
      states_[k] = Turns || stream_lane(k) < lanes ? start_state(attempt) : state_floor;
  }

  // A turn is named by its first hardware lane.
  UNDULA_DEVICE bool has_turn(int turn) const { return !Turns || (lane_index() & -lanes_) == turn; }

  // Calls round(turn) for the rounds whose symbols the first `symbols` hardware lanes hold.
  template <class Round>
  UNDULA_DEVICE void for_each_turn(int symbols, Round round) const {
    if (!Turns) return round(0);
    int turn = 0;
    UNDULA_KEEP_LOOP
    do {
      round(turn);
    } while ((turn += lanes_) < symbols);
  }

  // Encodes one round. Rounds go in the reverse of their decoding order, and each writes at most one half
  // word for each lane. Once the stream has any half word, `Starting` may be false, which saves the test
  // behind `failed`.
  template <bool Starting = true>
  UNDULA_DEVICE void encode(const RansSymbol (&symbols)[Depth], int turn = 0) {
    bool below_floor = false;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      below_floor = below_floor || states_[k] < state_floor;
      const bool renormalizes = has_turn(turn) && symbols[k].needs_renormalizing(states_[k]);
      const WaveMask writers = ballot(renormalizes);
      const uint32_t state = states_[k];
      states_[k] = symbols[k].encode(renormalizes ? state >> 16 : state);
      if (Turns) states_[k] = shuffle(states_[k], turn | (lane_index() & (lanes_ - 1)));
      if (renormalizes)
        reinterpret_cast<uint16_t*>(words_)[half_words_ + count_below(writers)] = uint16_t(state);
      half_words_ += count_ones(writers);
    }
    if (Starting) written_too_early_ |= below_floor ? half_words_ : 0;
  }

  // Whether a half word was written before all lanes had reached the floor. The caller then makes the next
  // attempt.
  UNDULA_DEVICE bool failed() const { return wave_any(written_too_early_ != 0); }
  UNDULA_DEVICE uint32_t half_words() const { return half_words_; }

  // Pads the half words, and appends the states.
  UNDULA_DEVICE void finish() const {
    if (lane_index() == 0 && half_words_ % 2 == 1) reinterpret_cast<uint16_t*>(words_)[half_words_] = 0;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      if (stream_lane(k) < lanes_) words_[rans_stream_words(half_words_, stream_lane(k))] = states_[k];
    }
  }

 private:
  uint32_t* words_;
  int lanes_;
  uint32_t states_[Depth];
  uint32_t half_words_ = 0;
  uint32_t written_too_early_ = 0;
};

// The next words of a stream, in LDS. A load from global memory would triple the time of a round.
struct RansBuffer {
  static constexpr int words = 384;
  // The buffer is reloaded when it has no more half words than this, which one group of `ans` may take with
  // all its bypass bits.
  static constexpr int reserve = 4 * max_lanes;
  // The last round of a malformed stream may read this many words before the start.
  static constexpr int guard = max_lanes / 2;
  uint32_t at[guard + words + 1];  // a lane that needs no half word may look one past the last
};

// In a round, the caller decodes a symbol or bypass bits for any of the states, and then the whole wave calls
// `renormalize`.
template <int Depth>
class WaveDecoder {
 public:
  // `words` must hold rans_stream_words(half_words, lanes).
  UNDULA_DEVICE WaveDecoder(RansBuffer& buffer, const uint32_t* words, uint32_t half_words, int lanes)
      : buffer_(buffer),
        words_(words),
        left_(int(half_words)),
        floor_(lane_index() < lanes ? state_floor : 0) {
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) {
      states_[k] =
          stream_lane(k) < lanes ? words[rans_stream_words(half_words, stream_lane(k))] : state_floor;
    }
    starts_low_ = wave_any(half_words > 0 && min(states_[0], states_[Depth - 1]) < state_floor);
    reload();
  }

  UNDULA_DEVICE uint32_t slot(int k) const { return states_[k] % slot_count; }

  // `entry` is that of the decoding table at `slot(k)`.
  UNDULA_DEVICE int decode(int k, RansSlot entry) {
    states_[k] = entry.decode(states_[k]);
    return entry.symbol();
  }

  UNDULA_DEVICE uint32_t decode_bypass(int k, int count) { return undula::decode_bypass(states_[k], count); }

  // A model with its own kind of table entry advances the state itself.
  UNDULA_DEVICE uint32_t& state(int k) { return states_[k]; }

  UNDULA_DEVICE void renormalize() {
    renormalize_from_buffer();
    reload_if_low();
  }

  // These are the two halves of `renormalize`. After the second, the buffer lasts for `RansBuffer::reserve`
  // symbols.
  UNDULA_DEVICE void renormalize_from_buffer() { renormalize_under(floor_); }

  // Other hardware lanes may take over the states for a round, as in `WaveEncoder`. Only those in turn
  // renormalize.
  UNDULA_DEVICE void take_state_from(int lane) { states_[0] = shuffle(states_[0], lane); }
  UNDULA_DEVICE void renormalize_in_turn(bool has_turn) { renormalize_under(has_turn ? state_floor : 0); }

  UNDULA_DEVICE void reload_if_low() {
    if (buffer_is_low()) reload();
  }

  UNDULA_DEVICE bool buffer_is_low() const { return left_ < reload_below_; }

  // A checkpoint is good until the buffer is next reloaded.
  struct Checkpoint {
    int left;
    uint32_t states[Depth];
  };

  UNDULA_DEVICE Checkpoint checkpoint() const {
    Checkpoint saved = {left_, {}};
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) saved.states[k] = states_[k];
    return saved;
  }

  UNDULA_DEVICE void roll_back(const Checkpoint& saved) {
    left_ = saved.left;
    UNDULA_UNROLL
    for (int k = 0; k < Depth; ++k) states_[k] = saved.states[k];
  }

  // Whether the stream began with valid states, and the rounds took exactly the half words that it has.
  UNDULA_DEVICE bool finished() const { return left_ == 0 && first_ == 0 && !starts_low_; }

 private:
  UNDULA_DEVICE void renormalize_under(uint32_t own_floor) {
    const uint32_t floor = left_ > 0 ? own_floor : 0;
    UNDULA_UNROLL
    for (int k = Depth - 1; k >= 0; --k) {
      const bool reads = states_[k] < floor;
      const WaveMask readers = ballot(reads);
      left_ -= count_ones(readers);
      const auto* halves = reinterpret_cast<const uint16_t*>(buffer_.at + RansBuffer::guard);
      const uint32_t renormalized = states_[k] << 16 | halves[left_ + count_below(readers)];
      states_[k] = reads ? renormalized : states_[k];
    }
  }

  // The decoder reads from the end, so the buffer moves toward the start of the stream.
  UNDULA_DEVICE void reload() {
    const int end = first_ + (left_ + 1) / 2;
    const int first = max(end - RansBuffer::words, 0);
    left_ += 2 * (first_ - first);
    first_ = first;
    // At the start of the stream there is nothing more to load, and `left_` never falls as low as this.
    reload_below_ = first > 0 ? RansBuffer::reserve + 1 : -2 * max_lanes;
    wave_sync();
    for (int i = lane_index(); i < end - first; i += wave_width()) {
      buffer_.at[RansBuffer::guard + i] = load_constant(words_ + first + i);
    }
    wave_sync();
  }

  RansBuffer& buffer_;
  const uint32_t* words_;
  int left_;  // half words in the buffer
  uint32_t floor_;
  int first_ = 0;  // the word of the stream at which the buffer starts
  int reload_below_ = 0;
  bool starts_low_ = false;
  uint32_t states_[Depth];
};

}  // namespace undula::gpu
