#include "reference_cpu/published/coders.hpp"

#include <memory>

#include "reference_cpu/published/byte_rans.hpp"
#include "reference_cpu/published/run_length.hpp"
#include "reference_cpu/published/values.hpp"

namespace undula::reference {
namespace {

// ---- The parts

struct SignificanceCoder {
  void (*write)(ByteWriter&, ConstMasks);
  void (*read)(ByteReader&, Masks);
};

SignificanceCoder significance_coder(SignificancePart part) {
  switch (part) {
    case SignificancePart::flat_masks:
      return {write_flat_masks, read_flat_masks};
    case SignificancePart::occupied_masks:
      return {write_occupied_masks, read_occupied_masks};
    case SignificancePart::octree:
      return {write_octree, read_octree};
    case SignificancePart::quadtree:
      return {write_quadtree, read_quadtree};
    case SignificancePart::line_runs:
    case SignificancePart::segment_runs:
      break;  // These have no masks; see `write_payload`.
  }
  throw Failure(Fault::unsupported, "the oracle has no coder for this codec's significance part");
}

struct ValueCoder {
  void (*write)(ByteWriter&, ConstMasks, ConstValues);
  void (*read)(ByteReader&, ConstMasks, Values);
};

ValueCoder value_coder(ValuePart part) {
  switch (part) {
    case ValuePart::block_width:
      return {write_block_width, read_block_width};
    case ValuePart::line_widths:
      return {write_line_widths, read_line_widths};
    case ValuePart::occupied_line_widths:
      return {write_occupied_line_widths, read_occupied_line_widths};
    case ValuePart::pfor:
      return {write_pfor, read_pfor};
    case ValuePart::tokens:
      break;  // The run-length parts write their own tokens.
  }
  throw Failure(Fault::unsupported, "the oracle has no coder for this codec's value part");
}

const PublishedParts& parts_of(Codec codec, int rank) {
  const CodecRow& row = row_of(codec);
  if (row.family == Family::published && row.takes_rank(rank)) return row.parts;
  throw Failure(Fault::unsupported, "this codec has no published coder for rank " + std::to_string(rank));
}

// ---- The payload of a block of rank 3, or of a tile

void write_payload(ByteWriter& out, const PublishedParts& parts, std::span<const LevelLine> lines) {
  if (parts.significance == SignificancePart::line_runs) return write_line_runs(out, lines);
  if (parts.significance == SignificancePart::segment_runs) return write_segment_runs(out, lines);
  std::vector<uint32_t> masks(lines.size());
  std::vector<int32_t> values;
  for (size_t line = 0; line < lines.size(); ++line) {
    uint32_t mask = 0;
    for (int i = 0; i < side; ++i) mask |= uint32_t(lines[line][i] != 0) << i;
    masks[line] = mask;
    for_each_one(mask, [&](int i) { values.push_back(lines[line][i]); });
  }
  significance_coder(parts.significance).write(out, masks);
  value_coder(parts.values).write(out, masks, values);
  if (published::pads_payload(parts)) out.pad_to(4);
}

void read_payload(ByteReader& in, const PublishedParts& parts, std::span<LevelLine> lines) {
  if (parts.significance == SignificancePart::line_runs) return read_line_runs(in, lines);
  if (parts.significance == SignificancePart::segment_runs) return read_segment_runs(in, lines);
  std::vector<uint32_t> masks(lines.size());
  significance_coder(parts.significance).read(in, masks);
  size_t count = 0;
  for (const uint32_t mask : masks) count += count_ones(mask);
  std::vector<int32_t> values(count);
  value_coder(parts.values).read(in, masks, values);
  if (published::pads_payload(parts)) in.skip_to(4, fixed_share);
  auto value = values.begin();
  for (size_t line = 0; line < lines.size(); ++line)
    for_each_one(masks[line], [&](int i) { lines[line][i] = *value++; });
}

// ---- The body

// A block of rank 2 has a length for each tile, and then the tiles' payloads.
void write_tiles(ByteWriter& out, const PublishedParts& parts, int tiles, const Levels& levels) {
  uint8_t* const lengths = out.reserve(2 * tiles);
  for (size_t tile = 0; tile < size_t(tiles); ++tile) {
    const uint32_t start = out.size();
    write_payload(out, parts, std::span(levels.line).subspan(tile * side, side));
    store_bytes(lengths + 2 * tile, out.size() - start, 2);
  }
}

void read_tiles(ByteReader& in, const PublishedParts& parts, int tiles, Levels& levels) {
  ByteReader lengths = in.split(2 * tiles);
  for (size_t tile = 0; tile < size_t(tiles); ++tile) {
    ByteReader payload = in.split(lengths.read(2, no_share));
    read_payload(payload, parts, std::span(levels.line).subspan(tile * side, side));
    payload.finish();
  }
}

// Reads a body that has not passed through byte rANS, or is back from it.
ByteBreakdown read_payloads(const PublishedParts& parts, int tiles, std::span<const uint32_t> body,
                            Levels& levels, int rank) {
  std::memset(&levels, 0, sizeof levels);
  ByteBreakdown breakdown;
  ByteReader in({reinterpret_cast<const uint8_t*>(body.data()), body.size_bytes()}, breakdown);
  if (rank == 2) {
    read_tiles(in, parts, tiles, levels);
  } else {
    read_payload(in, parts, std::span(levels.line));
  }
  in.skip_to(4, no_share);
  in.finish();
  return breakdown;
}

// Byte rANS mixes all fields, so its stream is shared out in the proportions that they had before it.
ByteBreakdown shrunk_to(uint32_t body_bytes, ByteBreakdown before) {
  const uint64_t stream_bytes = body_bytes - 4 * published::byte_stream_start;
  const uint32_t payload_bytes = before.fixed + before.significance + before.values;
  const auto significance = uint32_t(stream_bytes * before.significance / payload_bytes);
  const auto values = uint32_t(stream_bytes * before.values / payload_bytes);
  return {body_bytes - significance - values, significance, values};
}

ByteBreakdown read_body(const PublishedParts& parts, int tiles, std::span<const uint32_t> body,
                        Levels& levels, int rank) {
  require_valid(!body.empty() && body.size() <= published::max_body_words(parts, rank),
                "no block has its length");
  if (parts.byte_rans && published::ByteRansHeader::is_header(body[0]))
    return shrunk_to(body.size_bytes(), read_payloads(parts, tiles, decode_byte_rans(body), levels, rank));
  return read_payloads(parts, tiles, body, levels, rank);
}

}  // namespace

CodedBlock encode_levels(Codec codec, int tiles, const Levels& levels, uint32_t* body, int rank) {
  const PublishedParts& parts = parts_of(codec, rank);
  ByteWriter out(reinterpret_cast<uint8_t*>(body));
  if (rank == 2) {
    write_tiles(out, parts, tiles, levels);
  } else {
    write_payload(out, parts, std::span(levels.line));
  }
  const uint32_t payload_bytes = out.size() - (rank == 2 ? 2 * tiles : 0);
  out.pad_to(4);
  if (!parts.byte_rans) return {uint16_t(out.size() / 4), payload_bytes};
  const uint32_t words = encode_byte_rans({body, out.size() / 4});
  return {uint16_t(words), 4 * words};
}

void decode_levels(Codec codec, int tiles, std::span<const uint32_t> body, Levels& levels, int rank) {
  read_body(parts_of(codec, rank), tiles, body, levels, rank);
}

ByteBreakdown break_down(Codec codec, int tiles, std::span<const uint32_t> body, int rank) {
  return read_body(parts_of(codec, rank), tiles, body, *std::make_unique<Levels>(), rank);
}

}  // namespace undula::reference
