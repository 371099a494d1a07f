// Values at the width of their line, behind a table of those widths. A width code is the width less one.
#pragma once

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

// Where a value lies. A line's note is  width code (2 bits) | offset of value 0, were it in this line (30).
struct PackedValue {
  uint32_t offset, width;

  UNDULA_DEVICE static PackedValue at(Owners& owners, uint32_t value) {
    const uint32_t note = owners.note_of(value);
    return {uint32_t(int32_t(note) >> 2) + value * (note % 4 + 1), note % 4 + 1};
  }
};

// Lays the lines out from `start` on, and returns where they end. `codes` has two bits for each own line.
UNDULA_DEVICE uint32_t place_lines(LineWidthShared& shared, const OwnLines& own, uint32_t codes,
                                   uint32_t start) {
  uint32_t bytes = 0;
  own.for_each_occupied(
      [&](OccupiedLine line) { bytes += line.values * ((codes >> 2 * line.index & 3) + 1); });
  const Scanned placed = workgroup_exclusive_sum_once(shared.scan, bytes);
  uint32_t offset = start + placed.before;
  own.for_each_occupied([&](OccupiedLine line) {
    const uint32_t code = codes >> 2 * line.index & 3;
    shared.owners.notes[line.rank] = (offset - line.first_value * (code + 1)) << 2 | code;
    offset += line.values * (code + 1);
  });
  barrier();
  return start + placed.total;
}

// Writes from byte `start` of the body on, pads, and returns the end without the padding.
template <WidthTable Table>
UNDULA_DEVICE uint32_t write_line_widths(LineWidthShared& shared, const EncodeSlot& local, Masks masks,
                                         uint32_t start) {
  Owners& owners = shared.owners;
  const OwnLines own = index_lines(owners, masks);
  barrier();
  for_each_value<quad_threads>(local, [&](uint32_t i, int32_t value) {
    if (abs(value) > largest_of_width(1)) atomic_max(&owners.note_of(i), width_of(abs(value)) - 1);
  });
  barrier();
  uint32_t codes = 0;
  own.for_each_occupied([&](OccupiedLine line) { codes |= owners.notes[line.rank] << 2 * line.index; });
  const Masks by_rank = view_as<Masks>(owners.notes)[thread()];
  const uint32_t ranked = by_rank.at[0] | by_rank.at[1] << 2 | by_rank.at[2] << 4 | by_rank.at[3] << 6;
  if (thread() < table_bytes<Table>(own)) {
    local.bytes()[start + thread()] = uint8_t(Table == WidthTable::every_line ? codes : ranked);
  }
  const uint32_t end = place_lines(shared, own, codes, start + table_bytes<Table>(own));
  for_each_value<quad_threads>(local, [&](uint32_t i, int32_t value) {
    const PackedValue packed = PackedValue::at(owners, i);
    store_bytes(local.bytes() + packed.offset, value, packed.width);
  });
  pad_to_word(local.bytes(), end);
  return end;
}

// Reads from byte `start` to the end of the body. Returns the number of values, or `malformed`.
template <WidthTable Table>
UNDULA_DEVICE uint32_t read_line_widths(LineWidthShared& shared, const DecodeSlot& local, Masks masks,
                                        uint32_t start) {
  const OwnLines own = index_lines(shared.owners, masks);
  if (start + table_bytes<Table>(own) > local.size) return malformed;
  uint32_t codes = 0;
  own.for_each_occupied([&](OccupiedLine line) {
    const uint32_t entry = Table == WidthTable::every_line ? 4 * thread() + line.index : line.rank;
    codes |= (local.bytes()[start + entry / 4] >> 2 * (entry % 4) & 3) << 2 * line.index;
  });
  if (!local.ends_at(place_lines(shared, own, codes, start + table_bytes<Table>(own)))) return malformed;
  fill_values<quad_threads>(local, own.values.total, [&](uint32_t i) {
    const PackedValue packed = PackedValue::at(shared.owners, i);
    return sign_extended(load_bytes(local.bytes() + packed.offset, packed.width), packed.width);
  });
  return own.values.total;
}

}  // namespace undula::gpu::coders
