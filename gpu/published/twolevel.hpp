// `twolevel`: an occupancy bit per line, the masks of occupied lines, their widths and their values. It has
// two encoders for the same bytes, because the gain of one over the other is a published figure.
#pragma once

#include "gpu/published/line_widths.hpp"

namespace undula::gpu::coders {

constexpr uint32_t occupancy_words = occupancy_bytes / 4;

struct TwoLevelLayout {
  uint32_t occupied;

  UNDULA_DEVICE uint32_t widths_start() const { return occupancy_bytes + 4 * occupied; }
  UNDULA_DEVICE uint32_t values_start() const { return widths_start() + width_table_bytes(occupied); }
};

UNDULA_DEVICE StagedSize write_no_lines(const EncodeSlot& local) {
  if (thread() < occupancy_words) local.body[thread()] = 0;
  return size_of(occupancy_bytes);
}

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

// The direct way: four lines to a thread, a scan for each quantity, and every byte stored where it belongs.
struct PlainTwoLevelEncoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    uint32_t occupancy[occupancy_words];
    uint8_t widths[block_lines];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (local.count == 0) return write_no_lines(local);
    if (thread() < occupancy_words) shared.occupancy[thread()] = 0;
    OwnLines own = {local.quad(thread()), {}, {}};
    uint32_t occupied = 0, bytes = 0;
    own.for_each_occupied([&](OccupiedLine) { ++occupied; });
    own.values = workgroup_exclusive_sum(shared.scan, count_marked(own.masks));
    own.occupied = workgroup_exclusive_sum(shared.scan, occupied);
    own.for_each_occupied([&](OccupiedLine line) {
      atomic_or(&shared.occupancy[thread() / 8], 1U << (4 * (thread() % 8) + line.index));
      local.body[occupancy_words + line.rank] = own.masks.at[line.index];
      shared.widths[line.rank] = uint8_t(line_width(local.values + line.first_value, line.values));
      bytes += shared.widths[line.rank] * line.values;
    });
    const Scanned placed = workgroup_exclusive_sum(shared.scan, bytes);
    const TwoLevelLayout layout = {own.occupied.total};
    if (thread() < occupancy_words) local.body[thread()] = shared.occupancy[thread()];
    write_width_table(local.bytes(), layout, shared.widths);
    write_values(shared, local, own, local.bytes() + layout.values_start() + placed.before);
    pad_to_word(local.bytes(), layout.values_start() + placed.total);
    return size_of(layout.values_start() + placed.total);
  }

 private:
  UNDULA_DEVICE static void write_values(Shared& shared, const EncodeSlot& local, const OwnLines& own,
                                         uint8_t* out) {
    own.for_each_occupied([&](OccupiedLine line) {
      const uint32_t width = shared.widths[line.rank];
      for (uint32_t i = 0; i < line.values; ++i, out += width)
        store_bytes(out, local.values[line.first_value + i], width);
    });
  }
};

// The published recipe: a line to a thread, two scans fused into one, occupancy from a ballot, a packer for
// each width, and the body staged in LDS and drained by 16-byte non-temporal stores.
template <uint32_t StagedBytes>
struct StagedTwoLevelEncoder {
  static constexpr int threads = block_lines;
  static constexpr int min_workgroups = StagedBytes < smallest_lds_bytes ? 2 : 1;
  struct Shared {
    Staging<StagedBytes> staging;
    uint8_t widths[block_lines];
    ScanShared<threads> count_scan, byte_scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (local.count == 0) return write_no_lines(local);
    const uint32_t mask = local.masks[thread()], count = count_ones(mask);
    prefetch_all<threads>(local.values, local.count);
    const WaveMask occupancy = ballot(mask != 0);
    const Scanned sums = workgroup_exclusive_sum_once(shared.count_scan, count | min(mask, 1U) << 16);
    const uint32_t rank = sums.before >> 16;
    const int32_t* const values = local.values + (sums.before & 0xFFFF);
    const uint32_t width = line_width(values, count);
    if (mask != 0) shared.widths[rank] = uint8_t(width);
    const Scanned placed = workgroup_exclusive_sum_once(shared.byte_scan, count * width);
    const TwoLevelLayout layout = {sums.total >> 16};
    const uint32_t size = layout.values_start() + placed.total;
    write_staged<threads>(shared.staging, local.body, size, [&](uint8_t* out) {
      if (lane() % 32 == 0) view_as<uint32_t>(out)[thread() / 32] = uint32_t(occupancy >> lane());
      if (mask != 0) view_as<uint32_t>(out)[occupancy_words + rank] = mask;
      write_width_table(out, layout, shared.widths);
      pack_line(out + (layout.values_start() + placed.before), values, count, width);
    });
    return size_of(size);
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

using LargeTwoLevelEncoder = StagedTwoLevelEncoder<4 * max_body_words(Codec::twolevel, 3)>;
using SmallTwoLevelEncoder = StagedTwoLevelEncoder<60 << 10>;

struct TwoLevelDecoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    LineWidthShared widths;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    if (local.size < occupancy_bytes) return malformed;
    const uint32_t occupancy = local.body[thread() / 8] >> 4 * (thread() % 8) & 0xF;
    const Scanned occupied = workgroup_exclusive_sum_once(shared.scan, count_ones(occupancy));
    const TwoLevelLayout layout = {occupied.total};
    if (layout.occupied == 0) return local.ends_at(occupancy_bytes) ? 0 : malformed;
    if (layout.widths_start() > local.size) return malformed;
    const uint32_t* stored = local.body + occupancy_words + occupied.before;
    Masks masks;
    uint32_t nonzero = 0;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      masks.at[i] = (occupancy >> i & 1) != 0 ? *stored++ : 0;
      nonzero |= min(masks.at[i], 1U) << i;
    }
    if (barrier_any(nonzero != occupancy)) return malformed;
    view_as<Masks>(local.masks)[thread()] = masks;
    return read_line_widths<WidthTable::occupied_lines>(shared.widths, local, masks, layout.widths_start());
  }
};

}  // namespace undula::gpu::coders
