#include "reference_cpu/ans/groups.hpp"

#include <algorithm>

#include "core/ans/choices.hpp"
#include "core/ans/tables.hpp"
#include "core/failure.hpp"

namespace undula::reference {
namespace {

using namespace ans;

int lane_count(Head head) { return 1 << head.lane_shift; }

// Calls step(first) for the steps of a run of symbols, in decoding order: lane l has symbol first + l.
template <class Step>
void for_each_step(int symbols, int lanes, Step step) {
  for (int first = (symbols - 1) / lanes * lanes; first >= 0; first -= lanes) step(first);
}

int class_table(Head head, const Groups& groups, int group) {
  return group < 64 ? class_count + int(head.peak) : groups.classes[group - 64];
}

void describe(const Groups& groups, Head& head) {
  uint32_t live = 0;
  for (uint32_t group = 0; group < group_count; ++group) {
    if (groups.classes[group] == 0) continue;
    ++live;
    head.last_a = group / 64;
    head.last_b = greater<uint32_t>(head.last_b, group / 8 % 8);
    head.last_r = greater<uint32_t>(head.last_r, group % 8);
    head.peak = greater<uint32_t>(head.peak, groups.classes[group]);
  }
  head.lane_shift = lane_shift_for(live);
}

void add_classes(Head head, const Groups& groups, std::vector<RansSymbol>& steps) {
  for (int layer = 0; layer <= int(head.last_a); ++layer) {
    for_each_step(layer_size(head), lane_count(head), [&](int first) {
      for (int i = first; i < first + lane_count(head); ++i) {
        const int group = group_in_layer(head, layer, i);
        steps.push_back(i < layer_size(head)
                            ? tables().class_symbols[class_table(head, groups, group)][groups.classes[group]]
                            : idle_symbol());
      }
    });
  }
}

// A step of tokens, and if any needs them, the steps of escaped tokens and of extra bits.
void add_levels(const BlockShape& shape, const Groups& groups, int group, int first, int lanes,
                std::vector<RansSymbol>& steps) {
  const int32_t* levels = groups.levels[group] + first;
  const RansSymbol* symbols = tables().token_symbols[groups.classes[group]] + max_token;
  uint32_t flags[max_lanes] = {};
  for (int lane = 0; lane < lanes; ++lane) {
    const bool held = holds_cell(shape, cell_of(group, first + lane));
    steps.push_back(held ? symbols[signed_token(levels[lane])] : idle_symbol());
    flags[lane] = steps.back().packed & (escaped_flag | extra_flag);
  }
  if (*std::max_element(flags, flags + lanes) == 0) return;
  for (int lane = 0; lane < lanes; ++lane) {
    const int count = (flags[lane] & escaped_flag) != 0 ? escape_bits : 0;
    steps.push_back(RansSymbol::plain(signed_token(levels[lane]) + max_token, count));
  }
  for (int step = 0; step < extra_steps; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      const uint32_t size = magnitude(levels[lane]);
      steps.push_back(RansSymbol::plain(size >> 10 * step, bits_in_step(extra_bits(token_of(size)), step)));
    }
  }
}

void take_classes(Head head, RansDecoder& decoder, Groups& groups) {
  for (int layer = 0; layer <= int(head.last_a); ++layer) {
    for_each_step(layer_size(head), lane_count(head), [&](int first) {
      for (int i = first; i < lesser(first + lane_count(head), layer_size(head)); ++i) {
        const int group = group_in_layer(head, layer, i);
        groups.classes[group] =
            decoder.take(i - first, tables().class_slots[class_table(head, groups, group)]);
      }
      decoder.refill();
    });
  }
}

// Turns a step's tokens into levels.
void take_long_levels(RansDecoder& decoder, std::span<int32_t> tokens) {
  const int lanes = int(tokens.size());
  uint32_t extras[max_lanes] = {};
  for (int lane = 0; lane < lanes; ++lane) {
    if (tokens[lane] == escape) tokens[lane] = int(decoder.take_plain(lane, escape_bits)) - max_token;
    if (tokens[lane] > max_token)
      throw Failure(Fault::corrupt, "damaged stream: a block has an unknown token");
  }
  decoder.refill();
  for (int step = 0; step < extra_steps; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      extras[lane] |= decoder.take_plain(lane, bits_in_step(extra_bits(std::abs(tokens[lane])), step))
                      << 10 * step;
    }
    decoder.refill();
  }
  for (int lane = 0; lane < lanes; ++lane) {
    const auto size = int32_t(smallest_magnitude(std::abs(tokens[lane])) + extras[lane]);
    tokens[lane] = tokens[lane] < 0 ? -size : size;
  }
}

void take_levels(const BlockShape& shape, RansDecoder& decoder, int group, int first, int lanes,
                 Groups& groups) {
  const std::span<int32_t> levels(groups.levels[group] + first, lanes);
  const RansSlot* slots = tables().token_slots[groups.classes[group]];
  for (int lane = 0; lane < lanes; ++lane) {
    if (holds_cell(shape, cell_of(group, first + lane))) levels[lane] = decoder.take(lane, slots);
  }
  decoder.refill();
  const auto is_long = [](int32_t token) { return std::abs(token) >= plain_tokens; };
  if (std::any_of(levels.begin(), levels.end(), is_long)) take_long_levels(decoder, levels);
}

// The last group comes first, so that the encoder starts on the densest and all its lanes fill quickly.
template <class Step>
void for_each_live_step(const Groups& groups, int lanes, Step step) {
  for (int group = group_count - 1; group >= 0; --group) {
    if (groups.classes[group] != 0) for_each_step(group_size, lanes, [&](int first) { step(group, first); });
  }
}

}  // namespace

std::vector<uint32_t> encode_groups(const BlockShape& shape, const Groups& groups, Head& head) {
  describe(groups, head);
  if (head.lane_shift == no_lanes) return {};
  const int lanes = lane_count(head);
  std::vector<RansSymbol> steps;
  add_classes(head, groups, steps);
  for_each_live_step(groups, lanes,
                     [&](int group, int first) { add_levels(shape, groups, group, first, lanes, steps); });
  RansStream stream = encode_rans(steps, lanes);
  head.odd = stream.half_words % 2;
  return std::move(stream.words);
}

void decode_groups(const BlockShape& shape, Head head, const uint32_t* words, uint32_t half_words,
                   Groups& groups) {
  groups = {};
  if (head.lane_shift == no_lanes) return;
  const int lanes = lane_count(head);
  RansDecoder decoder(words, half_words, lanes);
  take_classes(head, decoder, groups);
  for_each_live_step(groups, lanes,
                     [&](int group, int first) { take_levels(shape, decoder, group, first, lanes, groups); });
  decoder.finish();
}

}  // namespace undula::reference
