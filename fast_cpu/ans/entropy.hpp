// Stage: entropy coder. It codes a block's contexts and levels. Twin: reference_cpu/ans/entropy.cpp.
//
// The oracle lists all rounds first and then encodes them backward. The encoder here makes them in that
// reverse order, and so needs no list.
#pragma once

#include "core/packed/ans_tables.hpp"
#include "fast_cpu/ans/contexts.hpp"
#include "fast_cpu/rans.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This holds a number for each lane of a round, or for each context of a layer, and has room for a vector
// after them.
struct alignas(64) LaneValues {
  int32_t at[max_lanes + width];

  HWY_INLINE Ints load(int first) const { return LoadU(ints, at + first); }
  HWY_INLINE void store(int first, Ints values) { StoreU(values, ints, at + first); }
};

// Cuts the mask of one vector out of a longer mask, from bit `first` on.
HWY_INLINE uint32_t lanes_from(uint64_t bits, int first, uint32_t used) {
  return uint32_t(bits >> first) & used;
}

// A layer is the groups with the same coordinate a whose contexts the stream stores. For each of them, this
// holds its number and the start of its context table, in an array of tables that are `table_size` long.
struct Layer {
  int size;
  uint64_t mask;  // the lowest `size` bits
  int group[max_lanes];
  LaneValues table_start = {};

  // `box` is the header of the layer's section.
  Layer(BlockHeader box, int section, int layer, const Groups& groups, int table_size)
      : size(ans::layer_size(box)), mask(~uint64_t(0) >> (64 - size)) {
    int i = 0;
    for (int b = 0; b <= int(box.last_b); ++b) {
      for (int r = 0; r <= int(box.last_r); ++r, ++i) {
        group[i] = group_count * section + 64 * layer + 8 * b + r;
        const int table =
            layer == 0 ? ans::context_count + int(box.peak_context) : groups.contexts[group[i] - 64];
        table_start.at[i] = table * table_size;
      }
    }
  }
};

// Fills in the fields of the header that describe the significant groups.
template <bool Flat>
void describe_groups(const Groups& groups, BlockHeader& header) {
  uint32_t last_a = 0;
  uint32_t last_b = 0;
  uint32_t last_r = 0;
  uint32_t peak = 0;
  for (int i = 0; i < groups.significant_count; ++i) {
    const uint32_t group = groups.significant[i];
    last_a = max(last_a, group / 64 % 8);
    last_b = max(last_b, Flat ? group / group_count : group / 8 % 8);
    last_r = max(last_r, group % 8);
    peak = max<uint32_t>(peak, groups.contexts[group]);
  }
  header.last_a = last_a;
  header.last_b = last_b;
  header.last_r = last_r;
  header.peak_context = peak;
  header.log_lanes = ans::log_lanes_for(groups.significant_count, header.kind, grouping<Flat>);
}

// Encodes the contexts of one section, whose header is `box`.
HWY_INLINE void encode_contexts(BlockHeader box, int section, const RansSymbol* symbols, const Groups& groups,
                                RansEncoder& encoder) {
  for (int number = box.last_a; number >= 0; --number) {
    Layer layer(box, section, number, groups, ans::context_count);
    for (int i = 0; i < layer.size; ++i) layer.table_start.at[i] += groups.contexts[layer.group[i]];
    for (int first = 0; first < layer.size; first += encoder.lanes()) {
      encoder.encode_round([&](int lane) HWY_ATTR {
        return Symbols::gather(symbols, layer.table_start.at + first + lane)
            .idle_except(lanes_from(layer.mask, first + lane, encoder.used()));
      });
    }
  }
}

// Encodes the rounds of bypass bits that follow a round of tokens in which a lane is pending. They hold the
// escaped tokens and then the extra bits, so here the extra bits come first.
HWY_INLINE void encode_pending(const int32_t* levels, const Symbols* symbols, RansEncoder& encoder) {
  LaneValues extra;
  Ints longest = Zero(ints);
  Words flags = Zero(words);
  for (int lane = 0; lane < encoder.lanes(); lane += width) {
    const WordMask pending = TestBit(symbols[lane / width].limit, Set(words, ans::pending_flag));
    extra.store(lane, IfThenElseZero(RebindMask(ints, pending),
                                     extra_bits(signed_tokens(LoadU(ints, levels + lane)))));
    longest = Max(longest, extra.load(lane));
    flags = flags | symbols[lane / width].limit;
  }
  for (int round = extra_rounds_for(longest) - 1; round >= 0; --round) {
    encoder.encode_round([&](int lane) HWY_ATTR {
      const Words magnitudes = BitCast(words, Abs(LoadU(ints, levels + lane)));
      return Symbols::bypass(ShiftRightSame(magnitudes, max_bypass_bits * round),
                             bits_in_round(extra.load(lane), round));
    });
  }
  if (!any_set(flags & Set(words, ans::escaped_flag))) return;
  encoder.encode_round([&](int lane) HWY_ATTR {
    const WordMask escaped = TestBit(symbols[lane / width].limit, Set(words, ans::escaped_flag));
    const Ints value = signed_tokens(LoadU(ints, levels + lane)) + Set(ints, ans::max_token);
    return Symbols::bypass(BitCast(words, value), IfThenElseZero(escaped, Set(words, ans::escape_bits)));
  });
}

// `entries` arrives with the start of each cell's table, and leaves with the index of each cell's symbol.
template <bool Flat>
HWY_INLINE void encode_levels(const int32_t* levels, const RansSymbol* tables, TableStarts<Flat>& entries,
                              uint64_t present, RansEncoder& encoder) {
  UNDULA_UNROLL
  for (int first = 0; first < entries.size; first += width) {
    Store(Load(ints, entries.at + first) + level_entries(Load(ints, levels + first)), ints,
          entries.at + first);
  }
  Symbols symbols[max_lanes / width];
  for (int first = 0; first < entries.size; first += encoder.lanes()) {
    Words flags = Zero(words);
    for (int lane = 0; lane < encoder.lanes(); lane += width) {
      symbols[lane / width] = Symbols::gather(tables, entries.at + first + lane)
                                  .idle_except(lanes_from(present, first + lane, encoder.used()));
      flags = flags | symbols[lane / width].limit;
    }
    if (any_set(flags & Set(words, ans::pending_flag))) encode_pending(levels + first, symbols, encoder);
    encoder.encode_round([&](int lane) HWY_ATTR { return symbols[lane / width]; });
  }
}

// Returns the stream's length in words, and fills in the fields of the header that describe it. A result of
// `limit` or more means that the stream is too long. The limit is tested only before each group, so one
// group, the contexts and the states may pass it.
template <bool Flat = false>
HWY_NOINLINE uint32_t entropy_encode(const BlockView& block, Groups& groups, BlockHeader& header,
                                     uint32_t* out, uint32_t limit) {
  describe_groups<Flat>(groups, header);
  if (groups.significant_count == 0) return 0;
  Store(Zero(ints), ints, groups.levels<Flat>(groups.significant_count));
  const RansSymbol* const tables = &ans::tables().level_symbols[ans::first_table(header)][ans::max_entry];
  const RansSymbol* const context_symbols =
      ans::tables().context_symbols[ans::first_context_table(header, grouping<Flat>)];
  for (int attempt = 0;; ++attempt) {
    RansEncoder encoder(out, 1 << header.log_lanes, start_state(attempt));
    for (int i = 0; i < groups.significant_count && !encoder.started_too_low(); ++i) {
      if (encoder.half_words() / 2 >= limit) return limit;
      const int group = groups.significant[i];
      TableStarts<Flat> entries(block, groups, group, ans::entry_count);
      encode_levels(groups.levels<Flat>(i), tables, entries, present_cells<Flat>(block, group), encoder);
    }
    for (int section = grouping<Flat>.last_section(header); section >= 0 && !encoder.started_too_low();
         --section)
      encode_contexts(grouping<Flat>.section_header(header, section, block.slices), section, context_symbols,
                      groups, encoder);
    if (encoder.started_too_low()) continue;
    encoder.finish();
    header.odd_half_words = encoder.half_words() % 2;
    return rans_stream_words(encoder.half_words(), encoder.lanes());
  }
}

// Decodes the contexts of one section, whose header is `box`.
HWY_INLINE void decode_contexts(BlockHeader box, int section, const RansSlot* slots, RansDecoder& decoder,
                                Groups& groups) {
  for (int number = 0; number <= int(box.last_a); ++number) {
    const Layer layer(box, section, number, groups, slot_count);
    // The mask rounds down to a multiple of the lanes, which are a power of two.
    const int last_start = (layer.size - 1) & -decoder.lanes();
    for (int first = last_start; first >= 0; first -= decoder.lanes()) {
      LaneValues contexts;
      decoder.decode_round([&](int lane, Words& states) HWY_ATTR {
        contexts.store(lane, decode_symbols(states, slots, layer.table_start.load(first + lane),
                                            lanes_from(layer.mask, first + lane, decoder.used())));
      });
      for (int i = first; i < min(first + decoder.lanes(), layer.size); ++i) {
        groups.contexts[layer.group[i]] = uint8_t(contexts.at[i - first]);
      }
    }
  }
}

// Replaces each escape by the token that follows it in bypass bits.
HWY_INLINE void decode_escapes(RansDecoder& decoder, LaneValues& tokens) {
  decoder.decode_round([&](int lane, Words& states) HWY_ATTR {
    const auto escaped = tokens.load(lane) == Set(ints, ans::escape);
    const Words value =
        decode_bypass(states, BitCast(words, IfThenElseZero(escaped, Set(ints, ans::escape_bits))));
    tokens.store(lane,
                 IfThenElse(escaped, BitCast(ints, value) - Set(ints, ans::max_token), tokens.load(lane)));
  });
}

// Turns the tokens and escapes of the `pending` lanes into levels. Returns false if a token is unknown.
HWY_NOINLINE inline bool decode_pending(RansDecoder& decoder, uint64_t pending, int32_t* values) {
  LaneValues tokens = {};
  LaneValues magnitudes;
  bool any_escape = false;
  for (uint64_t rest = pending; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctzll(rest);
    tokens.at[lane] = values[lane];
    any_escape = any_escape || values[lane] == ans::escape;
  }
  if (any_escape) decode_escapes(decoder, tokens);
  Ints largest = Zero(ints);
  for (int lane = 0; lane < decoder.lanes(); lane += width) largest = Max(largest, Abs(tokens.load(lane)));
  if (!AllFalse(ints, largest > Set(ints, ans::max_token))) return false;
  for (int lane = 0; lane < decoder.lanes(); lane += width)
    magnitudes.store(lane, smallest_magnitudes(tokens.load(lane)));
  for (int round = 0, rounds = extra_rounds_for(extra_bits(largest)); round < rounds; ++round) {
    decoder.decode_round([&](int lane, Words& states) HWY_ATTR {
      const Words bits = decode_bypass(states, bits_in_round(extra_bits(tokens.load(lane)), round));
      magnitudes.store(lane,
                       magnitudes.load(lane) + BitCast(ints, ShiftLeftSame(bits, max_bypass_bits * round)));
    });
  }
  for (uint64_t rest = pending; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctzll(rest);
    values[lane] = tokens.at[lane] < 0 ? -magnitudes.at[lane] : magnitudes.at[lane];
  }
  return true;
}

// Decodes a round of tokens, and returns the mask of the pending lanes. `values` gets their tokens, and the
// levels of the other lanes.
HWY_INLINE uint64_t decode_tokens(RansDecoder& decoder, const ans::TokenSlot* slots,
                                  const int32_t* table_starts, uint64_t present, int32_t* values) {
  if (decoder.allows_scalar_round() && lanes_from(present, 0, decoder.used()) == decoder.used()) {
    return decoder.decode_scalar_round(slots, table_starts, values);
  }
  uint64_t pending = 0;
  decoder.decode_round([&](int lane, Words& states) HWY_ATTR {
    Words flags = Zero(words);
    Ints decoded = decode_token_slots(states, slots, LoadU(ints, table_starts + lane),
                                      lanes_from(present, lane, decoder.used()), flags);
    // If the round is narrower than a vector, the cells past it are already decoded and must stay.
    if (decoder.lanes() < width)
      decoded = IfThenElse(FirstN(ints, decoder.lanes()), decoded, LoadU(ints, values));
    StoreU(decoded, ints, values + lane);
    pending |= uint64_t(bits_of(words, flags != Zero(words))) << lane;
  });
  return pending;
}

// Returns false if the stream is malformed.
template <bool Flat = false>
HWY_NOINLINE bool entropy_decode(const BlockView& block, BlockHeader header, const uint32_t* in,
                                 uint32_t half_words, Groups& groups) {
  groups.significant_count = 0;
  if (header.log_lanes == ans::no_lanes) return true;
  if (!grouping<Flat>.allows(header, block.slices)) return false;
  RansDecoder decoder(in, half_words, 1 << header.log_lanes);
  if (!decoder.starts_validly()) return false;
  std::memset(groups.contexts, 0, grouping<Flat>.count());
  const RansSlot* const context_slots =
      ans::tables().context_slots[ans::first_context_table(header, grouping<Flat>)];
  for (int section = 0; section <= grouping<Flat>.last_section(header); ++section)
    decode_contexts(grouping<Flat>.section_header(header, section, block.slices), section, context_slots,
                    decoder, groups);
  groups.find_significant(grouping<Flat>.count());
  const ans::TokenSlot* const slots = ans::tables().token_slots[ans::first_table(header)];
  for (int i = groups.significant_count - 1; i >= 0; --i) {
    const TableStarts<Flat> starts(block, groups, groups.significant[i], slot_count);
    const uint64_t present = present_cells<Flat>(block, groups.significant[i]);
    for (int first = starts.size - decoder.lanes(); first >= 0; first -= decoder.lanes()) {
      int32_t* const levels = groups.levels<Flat>(i) + first;
      const uint64_t pending = decode_tokens(decoder, slots, starts.at + first, present >> first, levels);
      if (pending != 0 && !decode_pending(decoder, pending, levels)) return false;
    }
  }
  return decoder.used_every_word();
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
