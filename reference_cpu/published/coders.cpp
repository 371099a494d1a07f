// Each codec as a combination of parts, and the run of tiles that makes a rank 2 block.
#include "reference_cpu/published/coders.hpp"

#include <algorithm>
#include <memory>

#include "reference_cpu/published/byte_rans.hpp"
#include "reference_cpu/published/run_length.hpp"
#include "reference_cpu/published/values.hpp"

namespace undula::reference {
namespace {

// The lines of a block or a tile, as masks and nonzero levels.
struct Sparse {
  std::vector<uint32_t> masks;
  std::vector<int32_t> values;

  std::vector<uint32_t> occupied_masks() const {
    std::vector<uint32_t> occupied = masks;
    std::erase(occupied, 0);
    return occupied;
  }
};

Sparse gather(std::span<const Line> lines) {
  Sparse sparse = {std::vector<uint32_t>(lines.size()), {}};
  for (size_t line = 0; line < lines.size(); ++line) {
    uint32_t mask = 0;
    for (int i = 0; i < side; ++i) mask |= uint32_t(lines[line][i] != 0) << i;
    sparse.masks[line] = mask;
    for (; mask != 0; mask &= mask - 1) sparse.values.push_back(lines[line][lowest_one(mask)]);
  }
  return sparse;
}

void scatter(const Sparse& sparse, std::span<Line> lines) {
  auto value = sparse.values.begin();
  for (size_t line = 0; line < lines.size(); ++line) {
    for (uint32_t rest = sparse.masks[line]; rest != 0; rest &= rest - 1)
      lines[line][lowest_one(rest)] = *value++;
  }
}

struct SignificanceCoder {
  void (*write)(ByteWriter&, ConstMasks);
  void (*read)(ByteReader&, Masks);
};

constexpr SignificanceCoder flat_masks = {write_flat_masks, read_flat_masks};
constexpr SignificanceCoder occupied_masks = {write_occupied_masks, read_occupied_masks};
constexpr SignificanceCoder octree = {write_octree, read_octree};
constexpr SignificanceCoder quadtree = {write_quadtree, read_quadtree};

struct ValueCoder {
  void (*write)(ByteWriter&, const Sparse&);
  void (*read)(ByteReader&, Sparse&);
};

constexpr ValueCoder block_width = {
    [](ByteWriter& out, const Sparse& sparse) { write_block_width(out, sparse.values); },
    [](ByteReader& in, Sparse& sparse) { read_block_width(in, sparse.values); }};

constexpr ValueCoder every_line_width = {
    [](ByteWriter& out, const Sparse& sparse) { write_line_widths(out, sparse.masks, sparse.values); },
    [](ByteReader& in, Sparse& sparse) { read_line_widths(in, sparse.masks, sparse.values); }};

constexpr ValueCoder occupied_line_width = {
    [](ByteWriter& out, const Sparse& sparse) {
      write_line_widths(out, sparse.occupied_masks(), sparse.values);
    },
    [](ByteReader& in, Sparse& sparse) { read_line_widths(in, sparse.occupied_masks(), sparse.values); }};

constexpr ValueCoder block_pfor = {
    [](ByteWriter& out, const Sparse& sparse) {
      const published::Pfor layout = plan_pfor(sparse.values, published::octree_flag_unit);
      out.put(layout.word(), 4);
      write_pfor(out, layout, sparse.values);
    },
    [](ByteReader& in, Sparse& sparse) {
      read_pfor(in, published::Pfor::of_word(in.get(4, fixed_part)), sparse.values);
    }};

constexpr ValueCoder tile_pfor = {
    [](ByteWriter& out, const Sparse& sparse) {
      if (sparse.values.empty()) return;
      const published::Pfor layout = plan_pfor(sparse.values, published::quadtree_flag_unit);
      out.put(layout.byte(), 1);
      write_pfor(out, layout, sparse.values);
    },
    [](ByteReader& in, Sparse& sparse) {
      if (sparse.values.empty()) return;
      read_pfor(in, published::Pfor::of_byte(in.get(1, fixed_part), sparse.values.size()), sparse.values);
    }};

// The payload of one block or tile.
struct PayloadCoder {
  void (*write)(ByteWriter&, std::span<const Line>);
  void (*read)(ByteReader&, std::span<Line>);
};

// Significance, values, and padding to a multiple of `unit` bytes.
template <const SignificanceCoder& significance, const ValueCoder& values, uint32_t unit = 1>
constexpr PayloadCoder combined = {[](ByteWriter& out, std::span<const Line> lines) {
                                     const Sparse sparse = gather(lines);
                                     significance.write(out, sparse.masks);
                                     values.write(out, sparse);
                                     out.pad_to(unit);
                                   },
                                   [](ByteReader& in, std::span<Line> lines) {
                                     Sparse sparse = {std::vector<uint32_t>(lines.size()), {}};
                                     significance.read(in, sparse.masks);
                                     size_t count = 0;
                                     for (const uint32_t mask : sparse.masks) count += count_ones(mask);
                                     sparse.values.resize(count);
                                     values.read(in, sparse);
                                     in.skip_to(unit, fixed_part);
                                     scatter(sparse, lines);
                                   }};

PayloadCoder payload_coder(Codec codec, int rank) {
  if (codec == Codec::zline && (rank == 2 || rank == 3)) return {write_token_lines, read_token_lines};
  if (codec == Codec::quadtree && rank == 2) return combined<quadtree, tile_pfor>;
  if (rank == 3) {
    if (codec == Codec::segrle) return {write_token_segments, read_token_segments};
    if (codec == Codec::bitmap) return combined<flat_masks, block_width>;
    if (codec == Codec::bitmap_line) return combined<flat_masks, every_line_width>;
    if (codec == Codec::twolevel) return combined<occupied_masks, occupied_line_width>;
    if (codec == Codec::octree_line) return combined<octree, occupied_line_width, 4>;
    if (codec == Codec::octree || codec == Codec::octree_ans) return combined<octree, block_pfor, 4>;
  }
  throw Failure(Fault::unsupported, "this codec has no published coder for rank " + std::to_string(rank));
}

void write_tiles(ByteWriter& out, PayloadCoder coder, int tiles, const Levels& levels) {
  uint8_t* const lengths = out.reserve(2 * tiles);
  for (size_t tile = 0; tile < size_t(tiles); ++tile) {
    const uint32_t start = out.size();
    coder.write(out, std::span(levels.line).subspan(tile * side, side));
    store_bytes(lengths + 2 * tile, out.size() - start, 2);
  }
}

void read_tiles(ByteReader& in, PayloadCoder coder, int tiles, Levels& levels) {
  ByteReader lengths = in.split(2 * tiles);
  for (size_t tile = 0; tile < size_t(tiles); ++tile) {
    ByteReader payload = in.split(lengths.get(2, nullptr));
    coder.read(payload, std::span(levels.line).subspan(tile * side, side));
    payload.finish();
  }
}

ByteBreakdown read_plain_body(Codec codec, int slices, std::span<const uint32_t> body, Levels& levels,
                              int rank) {
  const PayloadCoder coder = payload_coder(codec, rank);
  std::memset(&levels, 0, sizeof levels);
  ByteBreakdown tally;
  ByteReader in({reinterpret_cast<const uint8_t*>(body.data()), body.size_bytes()}, tally);
  if (rank == 2) {
    read_tiles(in, coder, slices, levels);
  } else {
    coder.read(in, std::span(levels.line));
  }
  in.skip_to(4, nullptr);
  in.finish();
  return tally;
}

// Entropy coding mixes the parts, so its stream is shared out in their proportions.
ByteBreakdown shrunk_to(uint32_t bytes, ByteBreakdown parts) {
  const uint64_t stream_bytes = bytes - 4 * published::byte_stream_start;
  const uint32_t plain_bytes = parts.fixed + parts.significance + parts.values;
  const auto significance = uint32_t(stream_bytes * parts.significance / plain_bytes);
  const auto values = uint32_t(stream_bytes * parts.values / plain_bytes);
  return {bytes - significance - values, significance, values};
}

ByteBreakdown read_body(Codec codec, int slices, std::span<const uint32_t> body, Levels& levels, int rank) {
  require_valid(!body.empty() && body.size() <= published::max_body_words(codec, rank),
                "no block has its length");
  if (codec != Codec::octree_ans || !published::ByteStream::starts_with(body[0])) {
    return read_plain_body(codec, slices, body, levels, rank);
  }
  return shrunk_to(body.size_bytes(), read_plain_body(codec, slices, restore_bytes(body), levels, rank));
}

}  // namespace

CodedBlock encode_levels(Codec codec, int slices, const Levels& levels, uint32_t* body, int rank) {
  const PayloadCoder coder = payload_coder(codec, rank);
  ByteWriter out(reinterpret_cast<uint8_t*>(body));
  if (rank == 2) {
    write_tiles(out, coder, slices, levels);
  } else {
    coder.write(out, std::span(levels.line));
  }
  const uint32_t payload_bytes = out.size() - (rank == 2 ? 2 * slices : 0);
  out.pad_to(4);
  if (codec != Codec::octree_ans) return {uint16_t(out.size() / 4), payload_bytes};
  const uint32_t words = shorten_bytes({body, out.size() / 4});
  return {uint16_t(words), 4 * words};
}

void decode_levels(Codec codec, int slices, std::span<const uint32_t> body, Levels& levels, int rank) {
  read_body(codec, slices, body, levels, rank);
}

ByteBreakdown break_down(Codec codec, int slices, std::span<const uint32_t> body, int rank) {
  return read_body(codec, slices, body, *std::make_unique<Levels>(), rank);
}

}  // namespace undula::reference
