// Value parts `line_widths` and `occupied_line_widths`. Twin: reference_cpu/published/values/line_widths.cpp.
//
// Threads take lines to lay the body out, and then values to move them. A width code is the width less one.
#pragma once

#include "core/packed/widths.hpp"
#include "gpu/published/owners.hpp"

namespace undula::gpu::coders {

enum class WidthTable { every_line, occupied_lines };

struct LineWidthShared {
  Owners owners;
  ScanShared<quad_threads> scan;
};

template <WidthTable Table>
UNDULA_DEVICE uint32_t table_bytes(const OwnLines& own) {
  return width_table_bytes(Table == WidthTable::every_line ? block_lines : own.occupied.total);
}

// This says where a value lies in the body. Its line's note has the width code in bits 0 and 1. The signed
// number above them is the offset at which value 0 would lie, if the line reached back that far.
struct PackedValue {
  uint32_t offset, width;

  UNDULA_DEVICE static PackedValue at(Owners& owners, uint32_t value) {
    const uint32_t note = owners.note_of(value);
    return {uint32_t(int32_t(note) >> 2) + value * (note % 4 + 1), note % 4 + 1};
  }
};

// Lays the lines out from byte `start` on, sets their notes, and returns where they end. `codes` has two bits
// for each of this thread's lines.
UNDULA_DEVICE uint32_t place_lines(LineWidthShared& shared, const OwnLines& own, uint32_t codes,
                                   uint32_t start) {
  uint32_t bytes = 0;
  own.for_each_occupied(
      [&](OccupiedLine line) { bytes += line.values * ((codes >> 2 * line.index & 3) + 1); });
  const Scanned placed = workgroup_exclusive_sum_once(shared.scan, bytes);
  uint32_t offset = start + placed.before;
  own.for_each_occupied([&](OccupiedLine line) {
    const uint32_t code = codes >> 2 * line.index & 3;
    shared.owners.notes[line.ordinal] = (offset - line.first_value * (code + 1)) << 2 | code;
    offset += line.values * (code + 1);
  });
  barrier();
  return start + placed.total;
}

// Writes from byte `start` of the body on. It pads the body, and returns the end without the padding.
template <WidthTable Table>
UNDULA_DEVICE uint32_t write_line_widths(LineWidthShared& shared, const BlockToEncode& block, QuadMasks masks,
                                         uint32_t start) {
  Owners& owners = shared.owners;
  const OwnLines own = index_lines(owners, masks);
  barrier();
  // The notes first collect the lines' width codes.
  for_each_value<quad_threads>(block, [&](uint32_t i, int32_t value) {
    if (abs(value) > largest_of_width(1)) atomic_max(&owners.note_of(i), width_of(abs(value)) - 1);
  });
  barrier();
  uint32_t codes = 0;
  own.for_each_occupied([&](OccupiedLine line) { codes |= owners.notes[line.ordinal] << 2 * line.index; });
  // Thread t writes byte t of the table. That covers either its own lines, or those of ordinals 4 t to 4 t +
  // 3.
  const QuadMasks by_ordinal = view_as<QuadMasks>(owners.notes)[thread()];
  const uint32_t codes_by_ordinal =
      by_ordinal.at[0] | by_ordinal.at[1] << 2 | by_ordinal.at[2] << 4 | by_ordinal.at[3] << 6;
  if (thread() < table_bytes<Table>(own)) {
    block.bytes()[start + thread()] = uint8_t(Table == WidthTable::every_line ? codes : codes_by_ordinal);
  }
  const uint32_t end = place_lines(shared, own, codes, start + table_bytes<Table>(own));
  for_each_value<quad_threads>(block, [&](uint32_t i, int32_t value) {
    const PackedValue packed = PackedValue::at(owners, i);
    store_bytes(block.bytes() + packed.offset, value, packed.width);
  });
  pad_to_word(block.bytes(), end);
  return end;
}

// Reads from byte `start` to the end of the body. Returns the number of values, or `malformed`.
template <WidthTable Table>
UNDULA_DEVICE uint32_t read_line_widths(LineWidthShared& shared, const BlockToDecode& block, QuadMasks masks,
                                        uint32_t start) {
  const OwnLines own = index_lines(shared.owners, masks);
  if (start + table_bytes<Table>(own) > block.size) return malformed;
  uint32_t codes = 0;
  own.for_each_occupied([&](OccupiedLine line) {
    const uint32_t entry = Table == WidthTable::every_line ? 4 * thread() + line.index : line.ordinal;
    codes |= (block.bytes()[start + entry / 4] >> 2 * (entry % 4) & 3) << 2 * line.index;
  });
  if (!block.ends_at(place_lines(shared, own, codes, start + table_bytes<Table>(own)))) return malformed;
  fill_values<quad_threads>(block, own.values.total, [&](uint32_t i) {
    const PackedValue packed = PackedValue::at(shared.owners, i);
    return sign_extended(load_bytes(block.bytes() + packed.offset, packed.width), packed.width);
  });
  return own.values.total;
}

}  // namespace undula::gpu::coders
