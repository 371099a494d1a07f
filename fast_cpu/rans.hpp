// An interleaved rANS stream, a vector of lanes at a time. core/rans.hpp has its rules. Lanes that fill up
// the last vector rest at the floor and only ever code the idle symbol.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// A vector of two runs of four lanes, or the first if it has no more.
template <class T, class Four>
HWY_INLINE Vector<T> joined(Four first, [[maybe_unused]] Four second) {
  if constexpr (lanes_in<T> == 4) {
    return first;
  } else {
    return Combine(Tag<T>(), second, first);
  }
}

// A RansSymbol for each lane.
struct Symbols {
  Words multiplier, limit, start, complement;

  // Spelled out, because GCC gives an implicit constructor no instruction set.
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

  HWY_INLINE Symbols idle_but(uint32_t lanes) const {
    if (lanes == all_lanes) return *this;
    const WordMask kept = lanes_of(lanes);
    return {multiplier, IfThenElse(kept, limit, Set(words, idle_symbol().limit)), IfThenElseZero(kept, start),
            IfThenElseZero(kept, complement)};
  }
};

HWY_INLINE Words multiply_high(Words a, Words b) {
  const Tag<uint64_t> pairs;
  const Words odd_a = BitCast(words, ShiftRight<32>(BitCast(pairs, a)));
  const Words odd_b = BitCast(words, ShiftRight<32>(BitCast(pairs, b)));
  return OddEven(BitCast(words, MulEven(odd_a, odd_b)), BitCast(words, ShiftRight<32>(MulEven(a, b))));
}

HWY_INLINE WordMask below_floor(Words states) {
  return (states & Set(words, 0U - state_floor)) == Zero(words);
}

struct LaneStates {
  int lanes;
  alignas(64) uint32_t at[max_lanes];

  explicit LaneStates(int count) : lanes(count) { Store(Set(words, state_floor), words, at); }

  // The lanes in use within a vector.
  uint32_t used() const { return (1U << min(lanes, width)) - 1; }

  HWY_INLINE bool all_filled() const {
    for (int lane = 0; lane < lanes; lane += width) {
      if (!AllFalse(words, below_floor(Load(words, at + lane)))) return false;
    }
    return true;
  }
};

// Takes the steps in the reverse of their decoding order. Writes up to a vector past its words.
class RansEncoder {
 public:
  RansEncoder(uint32_t* out, int lanes, uint32_t start)
      : out_(reinterpret_cast<uint8_t*>(out)), states_(lanes) {
    for (int lane = 0; lane < lanes; ++lane) states_.at[lane] = start;
  }

  int lanes() const { return states_.lanes; }
  uint32_t used() const { return states_.used(); }
  uint32_t half_words() const { return half_words_; }
  // A word was due while a lane was still below the floor.
  bool started_too_low() const { return half_words_ > 0 && !ready_; }

  // symbols(lane) gives those of the vector that starts at `lane`.
  template <class Source>
  HWY_INLINE void step(Source symbols) {
    if (half_words_ == 0) ready_ = states_.all_filled();
    for (int lane = 0; lane < states_.lanes; lane += width) push(states_.at + lane, symbols(lane));
  }

  void finish() const {
    std::memset(out_ + size_t(2) * half_words_, 0, 2);
    std::memcpy(out_ + size_t(4) * rans_stream_words(half_words_, 0), states_.at, size_t(4) * lanes());
  }

 private:
  HWY_INLINE void push(uint32_t* at, Symbols symbols) {
    Words states = Load(words, at);
    const auto fits = BitCast(ints, ShiftRight<16>(states)) < BitCast(ints, ShiftRight<16>(symbols.limit));
    const uint32_t shedding = bits_of(ints, fits) ^ all_lanes;
    const hn::FixedTag<uint8_t, size_t(2) * width> half_bytes;
    StoreU(BitCast(half_bytes, TruncateTo(halves, packed(states, shedding))), half_bytes,
           out_ + size_t(2) * half_words_);
    half_words_ += count_ones(shedding);
    states = IfThenElse(RebindMask(words, fits), states, ShiftRight<16>(states));
    const Words quotient =
        (multiply_high(states, symbols.multiplier) + states) >> (symbols.limit & Set(words, 31));
    Store(states + symbols.start + quotient * symbols.complement, words, at);
  }

  uint8_t* out_;
  uint32_t half_words_ = 0;
  bool ready_ = true;
  LaneStates states_;
};

// All three change `states` to what is left, before the refill. Lanes outside `lanes` give 0 and stay as they
// are.
HWY_INLINE Ints pop_symbols(Words& states, const RansSlot* slots, Ints table_starts, uint32_t lanes) {
  const Ints index = BitCast(ints, states & Set(words, slot_count - 1)) + table_starts;
  Words slot = GatherIndex(words, reinterpret_cast<const uint32_t*>(slots), index);
  const Words field = Set(words, 0xFFF);
  Words popped = (slot & field) * ShiftRight<probability_bits>(states) + (ShiftRight<12>(slot) & field);
  if (lanes != all_lanes) {
    slot = IfThenElseZero(lanes_of(lanes), slot);
    popped = IfThenElse(lanes_of(lanes), popped, states);
  }
  states = popped;
  return ShiftRight<24>(BitCast(ints, slot));
}

HWY_INLINE Words decode_bypass(Words& states, Words count) {
  const Words value = states & ((Set(words, 1) << count) - Set(words, 1));
  states = states >> count;
  return value;
}

// Sets `pending` to TokenSlot::pending or 0 in each lane.
HWY_INLINE Ints pop_tokens(Words& states, const ans::TokenSlot* slots, Ints table_starts, uint32_t lanes,
                           Words& pending) {
  const Words field = Set(words, slot_count - 1);
  Words slot = GatherIndex(words, reinterpret_cast<const uint32_t*>(slots),
                           BitCast(ints, states & field) + table_starts);
  if (lanes != all_lanes) slot = IfThenElseZero(lanes_of(lanes), slot);
  Words rest = ShiftRight<probability_bits>(states);
  const Words extra = decode_bypass(rest, slot & Set(words, 7));
  const Words popped = (ShiftRight<4>(slot) & field) * rest + (ShiftRight<14>(slot) & field);
  states = lanes == all_lanes ? popped : IfThenElse(lanes_of(lanes), popped, states);
  pending = slot & Set(words, ans::TokenSlot::pending);
  return ShiftRight<24>(BitCast(ints, slot)) + BitCast(ints, extra);
}

// Reads up to a vector past the words.
class RansDecoder {
 public:
  RansDecoder(const uint32_t* in, uint32_t half_words, int lanes)
      : in_(reinterpret_cast<const uint8_t*>(in)), left_(int(half_words)), states_(lanes) {
    std::memcpy(states_.at, in + rans_stream_words(half_words, 0), size_t(4) * lanes);
  }

  int lanes() const { return states_.lanes; }
  uint32_t used() const { return states_.used(); }
  // True of every stream that an encoder wrote. Each refill then fills all lanes, so idle steps may be left
  // out.
  bool starts_validly() const { return left_ == 0 || states_.all_filled(); }
  bool used_every_word() const { return left_ == 0; }

  // pop(lane, states) decodes for the vector that starts at `lane`. The last vector goes first, as it takes
  // the last words.
  template <class Pop>
  HWY_INLINE void step(Pop pop) {
    const bool refills = left_ > 0;
    for (int lane = max(states_.lanes - width, 0); lane >= 0; lane -= width) {
      Words states = Load(words, states_.at + lane);
      pop(lane, states);
      Store(refills ? refilled(states) : states, words, states_.at + lane);
    }
  }

  // A step of a token for every lane, one lane at a time: with few lanes, that is over before a vector's
  // gather and shuffles would be. A word must be left for each. Gives a bit for each pending lane.
  HWY_INLINE uint32_t narrow_step(const ans::TokenSlot* slots, const int32_t* table_starts, int32_t* values) {
    uint32_t pending = 0;
    int64_t left = left_;
    for (int64_t lane = states_.lanes - 1; lane >= 0; --lane) {
      uint32_t state = states_.at[lane];
      const ans::TokenSlot slot = slots[table_starts[lane] + state % slot_count];
      values[lane] = slot.decode(state);
      uint16_t word = 0;
      std::memcpy(&word, in_ + 2 * (left - 1), sizeof word);
      const uint32_t low = state < state_floor ? 1 : 0;
      states_.at[lane] = state << 16 * low | (word & (0 - low));
      left -= low;
      pending = 2 * pending + (slot.packed & ans::TokenSlot::pending);
    }
    left_ = int(left);
    return pending / ans::TokenSlot::pending;
  }

  bool takes_narrow_steps() const { return states_.lanes <= width && left_ >= states_.lanes; }

 private:
  HWY_INLINE Words refilled(Words states) {
    const WordMask low = below_floor(states);
    const uint32_t wanting = bits_of(words, low);
    left_ -= count_ones(wanting);
    const hn::FixedTag<uint8_t, size_t(2) * width> half_bytes;
    const auto next = BitCast(halves, LoadU(half_bytes, in_ + int64_t(2) * max(left_, 0)));
    return IfThenElse(low, ShiftLeft<16>(states) | spread(PromoteTo(words, next), wanting), states);
  }

  const uint8_t* in_;
  int left_;  // stays negative once the words have run out
  LaneStates states_;
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
