// Stage: rANS. It codes an interleaved stream, one vector of lanes at a time. Twin: reference_cpu/rans.cpp.
//
// core/packed/rans.hpp explains the arithmetic. If a stream has fewer lanes than a vector, the spare lanes
// rest at the floor and only ever code the idle symbol.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Joins two vectors of four lanes. Where `width` is 4, the result is the first of them.
template <class T, class Four>
HWY_INLINE Vector<T> joined(Four first, [[maybe_unused]] Four second) {
  if constexpr (lanes_in<T> == 4) {
    return first;
  } else {
    return Combine(Tag<T>(), second, first);
  }
}

// These four vectors hold one `RansSymbol` for each lane.
struct Symbols {
  Words multiplier, limit, start, complement;

  // The constructors are spelled out, because GCC compiles an implicit one without the instruction set.
  HWY_INLINE Symbols() : Symbols(Zero(words), Zero(words), Zero(words), Zero(words)) {}
  HWY_INLINE Symbols(Words a, Words b, Words c, Words d) : multiplier(a), limit(b), start(c), complement(d) {}

  // A symbol is four words, so whole loads and a transposition do the work of four gathers.
  static HWY_INLINE Symbols gather(const RansSymbol* table, const int32_t* index) {
    const hn::FixedTag<uint32_t, 4> four;
    const auto load = [&](int lane) HWY_ATTR { return Load(four, &table[index[lane]].multiplier); };
    Words rows[4];
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) rows[i] = joined<uint32_t>(load(i), load(i + width - 4));
    transpose_quads(rows);
    return {rows[0], rows[1], rows[2], rows[3]};
  }

  static HWY_INLINE Symbols bypass(Words value, Words count) {
    const Words mask = (Set(words, 1) << count) - Set(words, 1);
    return {Zero(words), Set(words, 1U << 31) >> count, value & mask, mask};
  }

  // Replaces the symbols outside the mask `lanes` by the idle symbol.
  HWY_INLINE Symbols idle_except(uint32_t lanes) const {
    if (lanes == all_lanes) return *this;
    const WordMask kept = lanes_of(lanes);
    return {multiplier, IfThenElse(kept, limit, Set(words, idle_symbol().limit)), IfThenElseZero(kept, start),
            IfThenElseZero(kept, complement)};
  }
};

// Returns the upper 32 bits of each product. The instruction takes only the even lanes, so it runs twice.
HWY_INLINE Words multiply_high(Words a, Words b) {
  const Tag<uint64_t> pairs;
  const Words odd_a = BitCast(words, ShiftRight<32>(BitCast(pairs, a)));
  const Words odd_b = BitCast(words, ShiftRight<32>(BitCast(pairs, b)));
  return OddEven(BitCast(words, MulEven(odd_a, odd_b)), BitCast(words, ShiftRight<32>(MulEven(a, b))));
}

// The floor is a power of two, so a state is below it if it has none of the higher bits.
HWY_INLINE WordMask below_floor(Words states) {
  return (states & Set(words, 0U - state_floor)) == Zero(words);
}

struct LaneStates {
  int lanes;
  alignas(64) uint32_t at[max_lanes];

  explicit LaneStates(int count) : lanes(count) { Store(Set(words, state_floor), words, at); }

  // Returns the mask of those lanes of a vector that belong to the stream.
  uint32_t used() const { return (1U << min(lanes, width)) - 1; }

  HWY_INLINE bool all_at_floor() const {
    for (int lane = 0; lane < lanes; lane += width) {
      if (!AllFalse(words, below_floor(Load(words, at + lane)))) return false;
    }
    return true;
  }
};

// The encoder takes the rounds in the reverse of their decoding order. It writes up to a vector past the end
// of the stream.
class RansEncoder {
 public:
  RansEncoder(uint32_t* out, int lanes, uint32_t start)
      : out_(reinterpret_cast<uint8_t*>(out)), states_(lanes) {
    for (int lane = 0; lane < lanes; ++lane) states_.at[lane] = start;
  }

  int lanes() const { return states_.lanes; }
  uint32_t used() const { return states_.used(); }
  uint32_t half_words() const { return half_words_; }
  // Returns true if a half word was written while a lane was still below the floor; see `start_state`.
  bool started_too_low() const { return half_words_ > 0 && !reached_floor_; }

  // Encodes one round. symbols(lane) returns the symbols of the vector that starts at `lane`.
  template <class Source>
  HWY_INLINE void encode_round(Source symbols) {
    if (half_words_ == 0) reached_floor_ = states_.all_at_floor();
    for (int lane = 0; lane < states_.lanes; lane += width) encode(states_.at + lane, symbols(lane));
  }

  // Pads the half words, and appends the states.
  void finish() const {
    std::memset(out_ + size_t(2) * half_words_, 0, 2);
    std::memcpy(out_ + size_t(4) * rans_stream_words(half_words_, 0), states_.at, size_t(4) * lanes());
  }

 private:
  HWY_INLINE void encode(uint32_t* at, Symbols symbols) {
    Words states = Load(words, at);
    // A state that does not fit under its symbol's limit is renormalized: its low half goes to the stream.
    const auto fits = BitCast(ints, ShiftRight<16>(states)) < BitCast(ints, ShiftRight<16>(symbols.limit));
    const uint32_t renormalizing = bits_of(ints, fits) ^ all_lanes;
    const hn::FixedTag<uint8_t, size_t(2) * width> half_bytes;
    StoreU(BitCast(half_bytes, TruncateTo(halves, compress_lanes(states, renormalizing))), half_bytes,
           out_ + size_t(2) * half_words_);
    half_words_ += count_ones(renormalizing);
    states = IfThenElse(RebindMask(words, fits), states, ShiftRight<16>(states));
    // This is `RansSymbol::encode`.
    const Words quotient =
        (multiply_high(states, symbols.multiplier) + states) >> (symbols.limit & Set(words, 31));
    Store(states + symbols.start + quotient * symbols.complement, words, at);
  }

  uint8_t* out_;
  uint32_t half_words_ = 0;
  bool reached_floor_ = true;
  LaneStates states_;
};

// The next three functions advance `states`, and leave it to the caller to renormalize them. A lane outside
// the mask `lanes` returns 0 and keeps its state. This one is `RansSlot::decode` on a vector.
HWY_INLINE Ints decode_symbols(Words& states, const RansSlot* slots, Ints table_starts, uint32_t lanes) {
  const Ints index = BitCast(ints, states & Set(words, slot_count - 1)) + table_starts;
  Words slot = GatherIndex(words, reinterpret_cast<const uint32_t*>(slots), index);
  const Words field = Set(words, 0xFFF);
  Words advanced = (slot & field) * ShiftRight<probability_bits>(states) + (ShiftRight<12>(slot) & field);
  if (lanes != all_lanes) {
    slot = IfThenElseZero(lanes_of(lanes), slot);
    advanced = IfThenElse(lanes_of(lanes), advanced, states);
  }
  states = advanced;
  return ShiftRight<24>(BitCast(ints, slot));
}

HWY_INLINE Words decode_bypass(Words& states, Words count) {
  const Words value = states & ((Set(words, 1) << count) - Set(words, 1));
  states = states >> count;
  return value;
}

// This is `TokenSlot::decode` on a vector. It sets each lane of `pending` to `TokenSlot::pending` or to 0.
HWY_INLINE Ints decode_token_slots(Words& states, const ans::TokenSlot* slots, Ints table_starts,
                                   uint32_t lanes, Words& pending) {
  const Words field = Set(words, slot_count - 1);
  Words slot = GatherIndex(words, reinterpret_cast<const uint32_t*>(slots),
                           BitCast(ints, states & field) + table_starts);
  if (lanes != all_lanes) slot = IfThenElseZero(lanes_of(lanes), slot);
  Words rest = ShiftRight<probability_bits>(states);
  const Words extra = decode_bypass(rest, slot & Set(words, 7));
  const Words advanced = (ShiftRight<4>(slot) & field) * rest + (ShiftRight<14>(slot) & field);
  states = lanes == all_lanes ? advanced : IfThenElse(lanes_of(lanes), advanced, states);
  pending = slot & Set(words, ans::TokenSlot::pending);
  return ShiftRight<24>(BitCast(ints, slot)) + BitCast(ints, extra);
}

// The decoder reads up to a vector past the end of the stream.
class RansDecoder {
 public:
  RansDecoder(const uint32_t* in, uint32_t half_words, int lanes)
      : in_(reinterpret_cast<const uint8_t*>(in)), left_(int(half_words)), states_(lanes) {
    std::memcpy(states_.at, in + rans_stream_words(half_words, 0), size_t(4) * lanes);
  }

  int lanes() const { return states_.lanes; }
  uint32_t used() const { return states_.used(); }
  // This is true of every stream that an encoder wrote. Every round then ends with all lanes at the floor or
  // above it, so the caller may leave out a round in which all lanes are idle.
  bool starts_validly() const { return left_ == 0 || states_.all_at_floor(); }
  bool used_every_word() const { return left_ == 0; }

  // Decodes one round and renormalizes. decode(lane, states) advances the vector that starts at `lane`. The
  // last vector goes first, because it takes the last half words.
  template <class Decode>
  HWY_INLINE void decode_round(Decode decode) {
    const bool has_half_words = left_ > 0;
    for (int lane = max(states_.lanes - width, 0); lane >= 0; lane -= width) {
      Words states = Load(words, states_.at + lane);
      decode(lane, states);
      Store(has_half_words ? renormalized(states) : states, words, states_.at + lane);
    }
  }

  // Decodes a round in which every lane has a token, one lane at a time. With few lanes, that is faster than
  // a vector's gather and shuffles. It needs `allows_scalar_round`, and returns the mask of the pending
  // lanes.
  HWY_INLINE uint32_t decode_scalar_round(const ans::TokenSlot* slots, const int32_t* table_starts,
                                          int32_t* values) {
    uint32_t pending = 0;
    int64_t left = left_;
    for (int64_t lane = states_.lanes - 1; lane >= 0; --lane) {
      uint32_t state = states_.at[lane];
      const ans::TokenSlot slot = slots[table_starts[lane] + state % slot_count];
      values[lane] = slot.decode(state);
      uint16_t half_word = 0;
      std::memcpy(&half_word, in_ + 2 * (left - 1), sizeof half_word);
      // The state is renormalized without a branch, since the processor could not predict one.
      const uint32_t low = state < state_floor ? 1 : 0;
      states_.at[lane] = state << 16 * low | (half_word & (0 - low));
      left -= low;
      pending = 2 * pending + (slot.packed & ans::TokenSlot::pending);
    }
    left_ = int(left);
    return pending / ans::TokenSlot::pending;
  }

  bool allows_scalar_round() const { return states_.lanes <= width && left_ >= states_.lanes; }

 private:
  HWY_INLINE Words renormalized(Words states) {
    const WordMask low = below_floor(states);
    const uint32_t readers = bits_of(words, low);
    left_ -= count_ones(readers);
    const hn::FixedTag<uint8_t, size_t(2) * width> half_bytes;
    const auto next = BitCast(halves, LoadU(half_bytes, in_ + int64_t(2) * max(left_, 0)));
    return IfThenElse(low, ShiftLeft<16>(states) | expand_lanes(PromoteTo(words, next), readers), states);
  }

  const uint8_t* in_;
  int left_;  // This counts half words, and stays negative once they have run out.
  LaneStates states_;
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
