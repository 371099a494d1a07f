#include "reference_cpu/ans/entropy.hpp"

#include <algorithm>
#include <numeric>

#include "core/ans/choices.hpp"
#include "core/ans/frequencies.hpp"
#include "core/failure.hpp"
#include "core/lapped/frequencies.hpp"
#include "reference_cpu/rans.hpp"

namespace undula::reference {
namespace {

using namespace ans;

// ---- Tables

// The symbols of a token table are the tokens 0, 1, -1, 2, -2 and so on to -69, and then the escape.
constexpr int escape_symbol = 2 * max_token + 1;
int symbol_of_token(int token) { return token > 0 ? 2 * token - 1 : -2 * token; }
int token_of_symbol(int symbol) { return symbol % 2 == 1 ? (symbol + 1) / 2 : -symbol / 2; }

// The escape gets the slots that the tokens leave.
Distribution token_distribution(std::span<const uint16_t> frequency_of_size) {
  std::vector<uint32_t> pdf;
  for (int symbol = 0; symbol < escape_symbol; ++symbol)
    pdf.push_back(frequency_of_size[abs(token_of_symbol(symbol))]);
  pdf.push_back(slot_count - std::accumulate(pdf.begin(), pdf.end(), 0U));
  return Distribution(pdf);
}

struct Distributions {
  std::vector<Distribution> tokens, contexts;

  Distributions() {
    for (const auto& row : token_frequencies) tokens.push_back(token_distribution(row));
    for (const auto& row : context_frequencies)
      contexts.emplace_back(std::vector<uint32_t>(std::begin(row), std::end(row)));
    for (const auto& row : lapped_context_frequencies)
      contexts.emplace_back(std::vector<uint32_t>(std::begin(row), std::end(row)));
  }
};

const Distributions& distributions() {
  static const Distributions all;
  return all;
}

const Distribution& context_table(BlockHeader header, const Groups& groups, int group) {
  const bool in_first_layer = group % group_count < 64;
  const int table = in_first_layer ? context_count + header.peak_context : groups.contexts[group - 64];
  return distributions().contexts[first_context_table(header, groups.grouping) + table];
}

// ---- The order of the symbols, which both directions share

int lane_count(BlockHeader header) { return 1 << header.log_lanes; }

// Calls round(first) for the rounds of a run of symbols, last first. In it, lane l has symbol first + l.
template <class Round>
void for_each_round(int symbols, int lanes, Round round) {
  for (int first = (symbols - 1) / lanes * lanes; first >= 0; first -= lanes) round(first);
}

// Calls round(groups) for each round of contexts. Lane l has the context of groups[l], if there is one.
template <class Round>
void for_each_context_round(const BlockShape& shape, BlockHeader header, Grouping grouping, Round round) {
  const int lanes = lane_count(header);
  for (int section = 0; section <= grouping.last_section(header); ++section) {
    const BlockHeader box = grouping.section_header(header, section, shape.slice_count());
    for (int a = 0; a <= box.last_a; ++a) {
      std::vector<int> layer;
      for (int b = 0; b <= box.last_b; ++b) {
        for (int r = 0; r <= box.last_r; ++r) layer.push_back(group_count * section + 64 * a + 8 * b + r);
      }
      const int size = int(layer.size());
      for_each_round(size, lanes,
                     [&](int first) { round(std::span(layer).subspan(first, min(lanes, size - first))); });
    }
  }
}

// Calls round(group, first, tables) for each round of tokens. Lane l has the level at position first + l of
// the group, under tables[l], which is null for an absent cell. The last group comes first, so that the
// encoder, which runs backward, starts on the densest group and its states reach the floor quickly.
template <class Round>
void for_each_token_round(const BlockShape& shape, BlockHeader header, const Groups& groups, Round round) {
  const int lanes = lane_count(header);
  for (int group = groups.grouping.count() - 1; group >= 0; --group) {
    if (groups.contexts[group] == 0) continue;
    const auto contexts = cell_contexts(shape, groups, group);
    std::array<const Distribution*, group_size> tables = {};
    for (int position = 0; position < groups.grouping.size(); ++position) {
      if (is_absent(shape, groups.grouping.cell(group, position))) continue;
      tables[position] = &distributions().tokens[first_table(header) + contexts[position]];
    }
    for_each_round(groups.grouping.size(), lanes,
                   [&](int first) { round(group, first, std::span(tables).subspan(first, lanes)); });
  }
}

// One lane's level in a round of tokens. The default is an idle lane.
struct LaneToken {
  int token = 0;
  uint32_t extra = 0;  // the value of the extra bits
  bool escaped = false;

  static LaneToken of(int32_t level, const Distribution& table) {
    const int token = signed_token(level);
    return {token, abs(level) - smallest_magnitude(abs(token)), table.frequency(symbol_of_token(token)) == 0};
  }

  bool is_pending() const { return escaped || abs(token) >= short_tokens; }
  // The extra bits that go in the token's own round, and those that go in round 0 or 1 of bypass bits.
  int bits_with_token() const { return is_pending() ? 0 : extra_bits(abs(token)); }
  int bits_after_token(int round) const {
    return is_pending() ? bits_in_round(extra_bits(abs(token)), round) : 0;
  }

  // A negative token stores the extra bits of its own round complemented. Doing that twice gives them back.
  uint32_t complemented(uint32_t bits) const {
    return token < 0 ? (1U << bits_with_token()) - 1 - bits : bits;
  }

  int32_t level() const {
    const auto magnitude = int32_t(smallest_magnitude(abs(token)) + extra);
    return token < 0 ? -magnitude : magnitude;
  }
};

// ---- Encoder

void describe_groups(const Groups& groups, BlockHeader& header) {
  uint32_t significant = 0;
  for (int group = 0; group < groups.grouping.count(); ++group) {
    if (groups.contexts[group] == 0) continue;
    ++significant;
    header.last_a = max<uint32_t>(header.last_a, group / 64 % 8);
    header.last_b = max<uint32_t>(header.last_b, groups.grouping.flat ? group / group_count : group / 8 % 8);
    header.last_r = max<uint32_t>(header.last_r, group % 8);
    header.peak_context = max<uint32_t>(header.peak_context, groups.contexts[group]);
  }
  header.log_lanes = log_lanes_for(significant, header.kind, groups.grouping);
}

void append_contexts(const BlockShape& shape, BlockHeader header, const Groups& groups,
                     std::vector<Interval>& rounds) {
  for_each_context_round(shape, header, groups.grouping, [&](std::span<const int> in_round) {
    for (const int group : in_round)
      rounds.push_back(context_table(header, groups, group).interval(groups.contexts[group]));
    rounds.resize(rounds.size() + lane_count(header) - in_round.size());  // the other lanes are idle
  });
}

Interval token_interval(const LaneToken& lane, const Distribution& table) {
  if (lane.is_pending()) return table.interval(lane.escaped ? escape_symbol : symbol_of_token(lane.token));
  return table.interval(symbol_of_token(lane.token), lane.complemented(lane.extra), lane.bits_with_token());
}

// The three rounds of bypass bits that follow a round of tokens in which a lane is pending.
void append_pending(std::span<const LaneToken> lanes, std::vector<Interval>& rounds) {
  for (const LaneToken& lane : lanes)
    rounds.push_back(bypass_interval(lane.token + max_token, lane.escaped ? escape_bits : 0));
  for (int round = 0; round < extra_rounds; ++round) {
    for (const LaneToken& lane : lanes)
      rounds.push_back(bypass_interval(lane.extra >> max_bypass_bits * round, lane.bits_after_token(round)));
  }
}

void append_group_levels(const BlockShape& shape, BlockHeader header, const Groups& groups,
                         std::vector<Interval>& rounds) {
  for_each_token_round(
      shape, header, groups, [&](int group, int first, std::span<const Distribution*> tables) {
        std::vector<LaneToken> lanes(tables.size());
        for (size_t l = 0; l < lanes.size(); ++l) {
          if (tables[l] != nullptr) lanes[l] = LaneToken::of(groups.level(group, first + int(l)), *tables[l]);
          rounds.push_back(tables[l] != nullptr ? token_interval(lanes[l], *tables[l]) : Interval());
        }
        if (std::ranges::any_of(lanes, &LaneToken::is_pending)) append_pending(lanes, rounds);
      });
}

// ---- Decoder

void decode_contexts(const BlockShape& shape, BlockHeader header, RansDecoder& decoder, Groups& groups) {
  for_each_context_round(shape, header, groups.grouping, [&](std::span<const int> in_round) {
    for (int l = 0; l < int(in_round.size()); ++l)
      groups.contexts[in_round[l]] = decoder.decode(l, context_table(header, groups, in_round[l]));
    decoder.renormalize();
  });
}

LaneToken decode_token(RansDecoder& decoder, int l, const Distribution& table) {
  const int symbol = decoder.peek(l, table);
  LaneToken lane =
      symbol == escape_symbol ? LaneToken{.escaped = true} : LaneToken{.token = token_of_symbol(symbol)};
  const uint32_t bits = decoder.peek_bypass(l, lane.bits_with_token());
  decoder.advance(l, table.interval(symbol, bits, lane.bits_with_token()));
  lane.extra = lane.complemented(bits);
  return lane;
}

void decode_pending(RansDecoder& decoder, std::span<LaneToken> lanes) {
  for (int l = 0; l < int(lanes.size()); ++l) {
    if (lanes[l].escaped) lanes[l].token = int(decoder.decode_bypass(l, escape_bits)) - max_token;
    if (lanes[l].token > max_token) damaged("a block has an unknown token");
  }
  decoder.renormalize();
  for (int round = 0; round < extra_rounds; ++round) {
    for (int l = 0; l < int(lanes.size()); ++l)
      lanes[l].extra += decoder.decode_bypass(l, lanes[l].bits_after_token(round)) << max_bypass_bits * round;
    decoder.renormalize();
  }
}

void decode_group_levels(const BlockShape& shape, BlockHeader header, RansDecoder& decoder, Groups& groups) {
  for_each_token_round(shape, header, groups,
                       [&](int group, int first, std::span<const Distribution*> tables) {
                         std::vector<LaneToken> lanes(tables.size());
                         for (int l = 0; l < int(lanes.size()); ++l) {
                           if (tables[l] != nullptr) lanes[l] = decode_token(decoder, l, *tables[l]);
                         }
                         decoder.renormalize();
                         if (std::ranges::any_of(lanes, &LaneToken::is_pending))
                           decode_pending(decoder, lanes);
                         for (size_t l = 0; l < lanes.size(); ++l)
                           groups.level(group, first + int(l)) = lanes[l].level();
                       });
}

}  // namespace

std::vector<uint32_t> entropy_encode(const BlockShape& shape, const Groups& groups, BlockHeader& header) {
  describe_groups(groups, header);
  if (header.log_lanes == no_lanes) return {};
  std::vector<Interval> rounds;
  append_contexts(shape, header, groups, rounds);
  append_group_levels(shape, header, groups, rounds);
  const RansStream stream = encode_rans(rounds, lane_count(header));
  header.odd_half_words = stream.half_words % 2;
  return stream.words;
}

void entropy_decode(const BlockShape& shape, BlockHeader header, std::span<const uint32_t> words,
                    Groups& groups) {
  groups = {};
  groups.grouping = Grouping::of(header.kind, shape.rank());
  if (header.peak_context >= context_count) damaged("a block has an unknown context");
  if (header.log_lanes == no_lanes) {
    if (!words.empty()) damaged("a block's parts do not fit its length");
    return;
  }
  if (!groups.grouping.allows(header, shape.slice_count()))
    damaged("a block's header does not fit its tiles");
  const int lanes = lane_count(header);
  const int half_words = 2 * (int(words.size()) - lanes) - header.odd_half_words;
  if (half_words < 0) damaged("a block's parts do not fit its length");
  if (header.kind == lapped_kind && half_words > 0 && std::ranges::min(words.last(lanes)) < state_floor)
    damaged("a block's rANS stream starts under the floor");
  RansDecoder decoder(words.data(), half_words, lanes);
  decode_contexts(shape, header, decoder, groups);
  decode_group_levels(shape, header, decoder, groups);
  decoder.finish();
}

}  // namespace undula::reference
