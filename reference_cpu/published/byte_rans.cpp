#include "reference_cpu/published/byte_rans.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "reference_cpu/bits.hpp"
#include "reference_cpu/published/bytes.hpp"
#include "reference_cpu/rans.hpp"

namespace undula::reference {
namespace {

using published::byte_values, published::ByteRansHeader;

// The histogram has a code of four bits for each byte value, which stands for one of these weights.
constexpr uint32_t weights[16] = {0, 1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384};
using WeightCodes = std::array<uint32_t, byte_values>;

// A value that occurs gets the weight nearest to its share of the slots: at least 1, and the lower of a tie.
uint32_t nearest_code(int64_t count, int64_t total) {
  const auto distance = [&](uint32_t code) { return std::abs(weights[code] * total - slot_count * count); };
  uint32_t nearest = 1;
  for (uint32_t code = 2; code < std::size(weights); ++code) {
    if (distance(code) < distance(nearest)) nearest = code;
  }
  return nearest;
}

WeightCodes histogram_of(std::span<const uint8_t> bytes) {
  std::array<uint32_t, byte_values> counts = {};
  for (const uint8_t byte : bytes) ++counts[byte];
  WeightCodes codes = {};
  for (uint32_t value = 0; value < byte_values; ++value) {
    if (counts[value] > 0) codes[value] = nearest_code(counts[value], std::ssize(bytes));
  }
  return codes;
}

// Every value that occurs has one slot, and the other slots are shared out by the rest of the weights.
Distribution distribution_of(const WeightCodes& codes) {
  std::array<uint32_t, byte_values + 1> present = {}, rest = {};
  for (uint32_t v = 0; v < byte_values; ++v) {
    const uint32_t weight = weights[codes[v]];
    present[v + 1] = present[v] + (weight > 0 ? 1 : 0);
    rest[v + 1] = rest[v] + (weight > 0 ? weight - 1 : 0);
  }
  require_valid(rest[byte_values] > 0, "its histogram has no weight");
  const auto first = [&](uint32_t v) {
    return present[v] + rest[v] * (slot_count - present[byte_values]) / rest[byte_values];
  };
  std::array<uint32_t, byte_values> pdf = {};
  for (uint32_t v = 0; v < byte_values; ++v) pdf[v] = first(v + 1) - first(v);
  return Distribution(pdf);
}

// The lanes that are left over in the last round are idle.
std::vector<Interval> rounds_of(std::span<const uint8_t> bytes, const Distribution& distribution,
                                ByteRansHeader header) {
  std::vector<Interval> rounds(size_t(header.rounds()) * header.lanes());
  for (size_t i = 0; i < bytes.size(); ++i) rounds[i] = distribution.interval(bytes[i]);
  return rounds;
}

}  // namespace

uint32_t encode_byte_rans(std::span<uint32_t> payload) {
  ByteRansHeader header = {.payload_words = uint32_t(payload.size()), .half_words = 0};
  if (!header.is_modelled()) return header.payload_words;
  const std::span bytes(reinterpret_cast<const uint8_t*>(payload.data()), payload.size_bytes());
  const WeightCodes codes = histogram_of(bytes);
  const RansStream stream = encode_rans(rounds_of(bytes, distribution_of(codes), header), header.lanes());
  header.half_words = stream.half_words;
  if (header.body_words() >= header.payload_words) return header.payload_words;
  BitWriter out;
  out.write(header.word(), 32);
  for (const uint32_t code : codes) out.write(code, 4);
  std::ranges::copy(out.words(), payload.begin());
  std::ranges::copy(stream.words, payload.begin() + published::byte_stream_start);
  return header.body_words();
}

std::vector<uint32_t> decode_byte_rans(std::span<const uint32_t> body) {
  BitReader in(body);
  const auto header = ByteRansHeader::of_word(in.read(32));
  require_valid(header.is_modelled() && header.body_words() == body.size(),
                "its header gives another length");
  WeightCodes codes = {};
  for (uint32_t& code : codes) code = in.read(4);
  const Distribution distribution = distribution_of(codes);
  RansDecoder decoder(in.rest().data(), header.half_words, header.lanes());
  std::vector<uint32_t> payload(header.payload_words);
  const std::span bytes(reinterpret_cast<uint8_t*>(payload.data()), 4 * payload.size());
  size_t next = 0;
  for (uint32_t round = 0; round < header.rounds(); ++round) {
    for (int lane = 0; lane < header.lanes() && next < bytes.size(); ++lane)
      bytes[next++] = uint8_t(decoder.decode(lane, distribution));
    decoder.renormalize();
  }
  decoder.finish();
  return payload;
}

}  // namespace undula::reference
