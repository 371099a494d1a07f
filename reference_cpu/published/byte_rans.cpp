#include "reference_cpu/published/byte_rans.hpp"

#include <algorithm>
#include <array>

#include "reference_cpu/published/bytes.hpp"
#include "reference_cpu/rans.hpp"

namespace undula::reference {
namespace {

using published::byte_values, published::ByteStream, published::WeightSum;
using WeightTable = std::array<uint32_t, published::weight_table_words>;

WeightTable weigh(std::span<const uint8_t> bytes) {
  std::array<uint32_t, byte_values> counts = {};
  for (const uint8_t byte : bytes) ++counts[byte];
  WeightTable table = {};
  for (uint32_t value = 0; value < byte_values; ++value) {
    table[value / 8] |= published::weight_code(counts[value], bytes.size()) << 4 * (value % 8);
  }
  return table;
}

Distribution distribution_of(const uint32_t* table) {
  std::array<WeightSum, byte_values + 1> before = {};
  for (uint32_t value = 0; value < byte_values; ++value) {
    before[value + 1] = {before[value].packed + WeightSum::of(published::stored_code(table, value)).packed};
  }
  require_valid(before.back().fills_slots(), "its histogram has no weight");
  std::array<uint32_t, byte_values> pdf = {};
  for (uint32_t value = 0; value < byte_values; ++value)
    pdf[value] = before[value + 1].slots(before.back()) - before[value].slots(before.back());
  return Distribution(pdf);
}

std::vector<Interval> rounds_of(std::span<const uint8_t> bytes, const Distribution& distribution,
                                ByteStream layout) {
  std::vector<Interval> rounds(size_t(layout.steps()) * layout.lanes());
  for (size_t i = 0; i < bytes.size(); ++i) rounds[i] = distribution.interval(bytes[i]);
  return rounds;
}

}  // namespace

uint32_t shorten_bytes(std::span<uint32_t> payload) {
  ByteStream layout = {uint32_t(payload.size()), 0};
  if (!layout.is_modelled()) return layout.payload_words;
  const std::span bytes(reinterpret_cast<const uint8_t*>(payload.data()), payload.size_bytes());
  const WeightTable table = weigh(bytes);
  const RansStream stream =
      encode_rans(rounds_of(bytes, distribution_of(table.data()), layout), layout.lanes());
  layout.half_words = stream.half_words;
  if (layout.body_words() >= layout.payload_words) return layout.payload_words;
  payload[0] = layout.head();
  std::ranges::copy(stream.words, std::ranges::copy(table, payload.begin() + 1).out);
  return layout.body_words();
}

std::vector<uint32_t> restore_bytes(std::span<const uint32_t> body) {
  const ByteStream layout = ByteStream::of_head(body[0]);
  require_valid(layout.is_modelled() && layout.body_words() == body.size(), "its head gives another length");
  const Distribution distribution = distribution_of(&body[1]);
  RansDecoder decoder(&body[published::byte_stream_start], layout.half_words, layout.lanes());
  std::vector<uint32_t> payload(layout.payload_words);
  const std::span bytes(reinterpret_cast<uint8_t*>(payload.data()), 4 * payload.size());
  for (size_t next = 0; next < bytes.size(); decoder.renormalize()) {
    for (int lane = 0; lane < layout.lanes() && next < bytes.size(); ++lane) {
      bytes[next++] = uint8_t(decoder.decode(lane, distribution));
    }
  }
  decoder.finish();
  return payload;
}

}  // namespace undula::reference
