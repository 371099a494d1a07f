// Coder of the parts `occupied_masks` and `occupied_line_widths`, which is `twolevel`, in both directions.
// Twin: reference_cpu/published/coders.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block, one line per thread in the staged encoder, and four lines otherwise
// LDS      the widths of the lines; the staged encoder also puts the body together there, and the decoder
//          keeps the line of each value
//
// There are two encoders for the same bytes, because the gain of one over the other is a published figure.
#pragma once

#include "gpu/published/significance/occupied_masks.hpp"
#include "gpu/published/values/line_widths.hpp"

namespace undula::gpu::coders {

struct TwoLevelLayout {
  uint32_t occupied;  // the number of occupied lines

  UNDULA_DEVICE uint32_t widths_start() const { return occupied_masks_end(occupied); }
  UNDULA_DEVICE uint32_t values_start() const { return widths_start() + width_table_bytes(occupied); }
};

UNDULA_DEVICE uint32_t line_width(const int32_t* values, uint32_t count) {
  uint32_t bits = 0;
  for (uint32_t i = 0; i < count; ++i) bits |= abs(values[i]);
  return width_of(bits);
}

// `widths` has a byte for each occupied line.
UNDULA_DEVICE void write_width_table(uint8_t* out, TwoLevelLayout layout, const uint8_t* widths) {
  if (4 * thread() >= layout.occupied) return;
  uint32_t codes = 0;
  for (uint32_t i = 0; i < 4 && 4 * thread() + i < layout.occupied; ++i)
    codes |= (widths[4 * thread() + i] - 1U) << 2 * i;
  out[layout.widths_start() + thread()] = uint8_t(codes);
}

// This is the unoptimized encoder, which the tuning key `plain_coder` selects. It has four lines per thread,
// takes a prefix sum for each quantity, and stores every byte straight to memory.
struct DirectTwoLevelEncoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    uint32_t occupancy[occupancy_words];
    uint8_t widths[block_lines];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (block.count == 0) return write_no_lines(block);
    if (thread() < occupancy_words) shared.occupancy[thread()] = 0;
    OwnLines own = {block.quad(thread()), {}, {}};
    uint32_t occupied = 0, bytes = 0;
    own.for_each_occupied([&](OccupiedLine) { ++occupied; });
    own.values = workgroup_exclusive_sum(shared.scan, count_marked(own.masks));
    own.occupied = workgroup_exclusive_sum(shared.scan, occupied);
    own.for_each_occupied([&](OccupiedLine line) {
      atomic_or(&shared.occupancy[thread() / 8], 1U << (4 * (thread() % 8) + line.index));
      block.body[occupancy_words + line.ordinal] = own.masks.at[line.index];
      shared.widths[line.ordinal] = uint8_t(line_width(block.values + line.first_value, line.values));
      bytes += shared.widths[line.ordinal] * line.values;
    });
    const Scanned placed = workgroup_exclusive_sum(shared.scan, bytes);
    const TwoLevelLayout layout = {own.occupied.total};
    if (thread() < occupancy_words) block.body[thread()] = shared.occupancy[thread()];
    write_width_table(block.bytes(), layout, shared.widths);
    write_values(shared, block, own, block.bytes() + layout.values_start() + placed.before);
    pad_to_word(block.bytes(), layout.values_start() + placed.total);
    return staged_size(layout.values_start() + placed.total);
  }

 private:
  UNDULA_DEVICE static void write_values(Shared& shared, const BlockToEncode& block, const OwnLines& own,
                                         uint8_t* out) {
    own.for_each_occupied([&](OccupiedLine line) {
      const uint32_t width = shared.widths[line.ordinal];
      for (uint32_t i = 0; i < line.values; ++i, out += width)
        store_bytes(out, block.values[line.first_value + i], width);
    });
  }
};

// This is the optimized encoder, after the published recipe. It has one line per thread, fuses two prefix
// sums into one, takes the occupancy from a ballot, and has a loop for each width. It puts the body together
// in LDS, and writes it out with non-temporal stores of 16 bytes.
template <uint32_t StagedBytes>
struct StagedTwoLevelEncoder {
  static constexpr int threads = block_lines;
  static constexpr int min_workgroups = StagedBytes < smallest_lds_bytes ? 2 : 1;
  struct Shared {
    Staging<StagedBytes> staging;
    uint8_t widths[block_lines];
    ScanShared<threads> count_scan, byte_scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (block.count == 0) return write_no_lines(block);
    const uint32_t mask = block.masks[thread()], count = count_ones(mask);
    prefetch_all<threads>(block.values, block.count);
    const WaveMask occupancy = ballot(mask != 0);
    const Scanned sums = workgroup_exclusive_sum_once(shared.count_scan, count | min(mask, 1U) << 16);
    const uint32_t ordinal = sums.before >> 16;
    const int32_t* const values = block.values + (sums.before & 0xFFFF);
    const uint32_t width = line_width(values, count);
    if (mask != 0) shared.widths[ordinal] = uint8_t(width);
    const Scanned placed = workgroup_exclusive_sum_once(shared.byte_scan, count * width);
    const TwoLevelLayout layout = {sums.total >> 16};
    const uint32_t size = layout.values_start() + placed.total;
    write_staged<threads>(shared.staging, block.body, size, [&](uint8_t* out) {
      if (lane() % 32 == 0) view_as<uint32_t>(out)[thread() / 32] = uint32_t(occupancy >> lane());
      if (mask != 0) view_as<uint32_t>(out)[occupancy_words + ordinal] = mask;
      write_width_table(out, layout, shared.widths);
      pack_line(out + (layout.values_start() + placed.before), values, count, width);
    });
    return staged_size(size);
  }

 private:
  template <uint32_t Width>
  UNDULA_DEVICE static void pack(uint8_t* out, const int32_t* values, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) store_bytes(out + i * Width, load_constant(values + i), Width);
  }

  UNDULA_DEVICE static void pack_line(uint8_t* out, const int32_t* values, uint32_t count, uint32_t width) {
    if (width == 1) pack<1>(out, values, count);
    if (width == 2) pack<2>(out, values, count);
    if (width == 3) pack<3>(out, values, count);
    if (width == 4) pack<4>(out, values, count);
  }
};

// With a large LDS, even the longest body fits the staging area.
constexpr uint32_t max_two_level_bytes = max_bytes(SignificancePart::occupied_masks, block_lines) +
                                         max_bytes(ValuePart::occupied_line_widths, block_lines);
using LargeTwoLevelEncoder = StagedTwoLevelEncoder<max_two_level_bytes>;
using SmallTwoLevelEncoder = StagedTwoLevelEncoder<60 << 10>;

struct TwoLevelDecoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    LineWidthShared widths;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    if (block.size < occupancy_bytes) return malformed;
    const uint32_t occupancy = read_occupancy(block);
    const Scanned occupied = workgroup_exclusive_sum_once(shared.scan, count_ones(occupancy));
    const TwoLevelLayout layout = {occupied.total};
    if (layout.occupied == 0) return block.ends_at(occupancy_bytes) ? 0 : malformed;
    if (layout.widths_start() > block.size) return malformed;
    QuadMasks masks;
    if (!read_occupied_masks(block, occupancy, occupied.before, masks)) return malformed;
    return read_line_widths<WidthTable::occupied_lines>(shared.widths, block, masks, layout.widths_start());
  }
};

}  // namespace undula::gpu::coders
