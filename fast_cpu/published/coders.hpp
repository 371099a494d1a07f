// Stage: coder of the published codecs. It puts together the parts of the codecs for which `has_coder` holds.
// Twin: reference_cpu/published/coders.cpp.
//
// A decoder may read `body_slack` bytes past the end of a body. It returns false for a body that no encoder
// writes, and the oracle then says what is wrong with it.
#pragma once

#include "fast_cpu/published/significance/octree.hpp"
#include "fast_cpu/published/significance/quadtree.hpp"
#include "fast_cpu/published/values/pfor.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr size_t body_slack = 256;
static_assert(body_slack > max_quadtree_bytes);

// Pads the body to a whole word, and returns its length in words.
HWY_INLINE uint16_t pad_body(const uint8_t* body, uint8_t* end) {
  store_word(end, 0);
  return uint16_t(words_for(end - body));
}

// ---- An octree and PFOR

inline CodedBlock encode_octree(QuantizedLines lines, SparseLevels& sparse, uint8_t* body) {
  const uint32_t mode = min(write_octree(sparse.masks, body + 4), published::flat_octree);
  store_word(body, mode);
  if (mode == published::flat_octree) std::memcpy(body + 4, sparse.masks.line, mode);
  uint8_t* const values = body + size_t(4) * pad_body(body, body + 4 + mode);
  const uint32_t count = gather_values(lines, 0, block_lines, sparse);
  const Pfor layout = choose_pfor_layout(sparse.values, count, published::block_flag_unit);
  store_word(values, layout.word());
  const uint16_t length = pad_body(body, write_pfor(values + 4, layout, sparse.values));
  return {length, 4U * length};
}

inline bool decode_octree(const uint8_t* body, const uint8_t* end, SparseLevels& sparse) {
  const uint32_t mode = load_word(body);
  // The mode and the layout of PFOR take a word each.
  if (mode > published::flat_octree || end - body < 8 + int64_t(published::round_up(mode, 4))) return false;
  if (mode == published::flat_octree) {
    std::memcpy(sparse.masks.line, body + 4, mode);
  } else if (!read_octree(body + 4, mode, sparse.masks)) {
    return false;
  }
  const uint8_t* const values = body + 4 + published::round_up(mode, 4);
  const Pfor layout = Pfor::of_word(load_word(values));
  if (layout.count != sparse.place_lines(0, block_lines, 0)) return false;
  const uint8_t* const last = read_pfor(values + 4, end, layout, sparse.values);
  return last != nullptr && end - last < 4;
}

// ---- A quadtree and PFOR, in each tile

// Returns the end of the tile's payload.
HWY_INLINE uint8_t* encode_tile(QuantizedLines lines, int first_line, SparseLevels& sparse, uint8_t* out) {
  const uint32_t count = gather_values(lines, first_line, side, sparse);
  const uint32_t* const rows = sparse.masks.line + first_line;
  const uint32_t tree_bytes = count == 0 ? 0 : write_quadtree(rows, out + 1);
  const bool flat = tree_bytes > published::tile_mask_bytes;
  *out++ = uint8_t(flat ? published::flat_quadtree : tree_bytes);
  if (count == 0) return out;
  if (flat) std::memcpy(out, rows, published::tile_mask_bytes);
  out += flat ? published::tile_mask_bytes : tree_bytes;
  const Pfor layout = choose_pfor_layout(sparse.values, count, published::tile_flag_unit);
  *out = layout.byte();
  return write_pfor(out + 1, layout, sparse.values);
}

inline CodedBlock encode_quadtree(int tiles, QuantizedLines lines, SparseLevels& sparse, uint8_t* body) {
  uint8_t* const payloads = body + int64_t(2) * tiles;
  uint8_t* out = payloads;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    uint8_t* const end = encode_tile(lines, int(tile) * side, sparse, out);
    const auto length = uint16_t(end - out);
    std::memcpy(body + 2 * tile, &length, 2);
    out = end;
  }
  return {pad_body(body, out), uint32_t(out - payloads)};
}

// `placed` counts the block's values so far.
HWY_INLINE bool decode_tile(const uint8_t* in, const uint8_t* end, int first_line, SparseLevels& sparse,
                            uint32_t& placed) {
  uint32_t* const rows = sparse.masks.line + first_line;
  const uint32_t mode = *in++;
  const uint32_t length = mode == published::flat_quadtree ? published::tile_mask_bytes : mode;
  if (length > published::tile_mask_bytes || end - in < int64_t(length)) return false;
  if (mode == published::flat_quadtree) {
    std::memcpy(rows, in, length);
  } else if (mode > 0 && read_quadtree(in, rows) != mode) {
    return false;
  }
  in += length;
  const uint32_t count = sparse.place_lines(first_line, side, placed);
  if (count == 0) return in == end;
  placed += count;
  return read_pfor(in + 1, end, Pfor::of_byte(*in, count), sparse.values + placed - count) == end;
}

inline bool decode_quadtree(int tiles, const uint8_t* body, const uint8_t* end, SparseLevels& sparse) {
  sparse.masks = {};
  const uint8_t* in = body + int64_t(2) * tiles;
  uint32_t placed = 0;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    const int64_t length = load_word(body + 2 * tile) & 0xFFFF;
    if (end - in < length || !decode_tile(in, in + length, int(tile) * side, sparse, placed)) return false;
    in += length;
  }
  return end - in < 4;
}

// ---- The choice between the two

inline CodedBlock encode_levels(const PublishedParts& parts, int tiles, QuantizedLines lines,
                                SparseLevels& sparse, uint8_t* body) {
  if (parts.significance == SignificancePart::octree) return encode_octree(lines, sparse, body);
  return encode_quadtree(tiles, lines, sparse, body);
}

inline bool decode_levels(const PublishedParts& parts, int tiles, const uint8_t* body, const uint8_t* end,
                          SparseLevels& sparse) {
  if (parts.significance == SignificancePart::octree) return decode_octree(body, end, sparse);
  return decode_quadtree(tiles, body, end, sparse);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
