// `octree` and `octree-line`.
#pragma once

#include "gpu/published/line_widths.hpp"
#include "gpu/published/octree_reader.hpp"
#include "gpu/published/octree_writer.hpp"
#include "gpu/published/pfor.hpp"

namespace undula::gpu::coders {

constexpr uint32_t octree_batch = 4;
constexpr Pfor no_values = {0, 1, 1, octree_flag_unit};
constexpr uint32_t no_values_word = no_values.word();

UNDULA_DEVICE uint32_t quad_waves() { return quad_threads / lanes(); }

struct OctreeEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  struct Shared {
    OctreeShared octree;
    WideCounts by_wave[threads / 32];
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (local.count == 0) {
      if (thread() < 2) local.body[thread()] = thread() * no_values_word;
      return size_of(8);
    }
    const LeafColumn column = LeafColumn::load(local.masks);
    prefetch_all<threads>(local.values, local.count);
    const Range range = wave_share<octree_batch>(local.count, own_wave(), quad_waves());
    const WideCounts own = count_wide<octree_batch>(local.values, range);
    if (lane() == 0) shared.by_wave[wave_index()] = own;
    const uint32_t start = write_octree(shared.octree, local, column);
    // Wave 0 always has values, and the others are not asked for the size.
    if (range.begin >= range.end) return {};
    return size_of(write_values(shared, local, range, start));
  }

 private:
  UNDULA_DEVICE static uint32_t write_values(Shared& shared, const EncodeSlot& local, Range range,
                                             uint32_t start) {
    const WideCounts of_lane = lane() < quad_waves() ? shared.by_wave[lane()] : WideCounts{};
    const WideCounts wide = wave_total(of_lane);
    const Pfor layout = Pfor::shortest(local.count, wide, octree_flag_unit);
    const uint32_t before = wave_sum(lane_index() < wave_index() ? of_lane.over(layout.low) : 0);
    if (thread() == 0) local.body[start / 4] = layout.word();
    write_pfor<octree_batch>(local.bytes() + (start + 4), layout, local.values, range, before);
    return pad_to_word(local.bytes(), start + 4 + layout.bytes(wide.over(layout.low)));
  }
};

// The widths word also holds the number of values, so they are unpacked while one wave descends the tree.
struct OctreeDecoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  struct Shared {
    OctreeShared octree;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    const uint32_t mode = local.body[0];
    prefetch_all<threads>(local.bytes(), local.size);
    if (!octree_fits(local, mode) || octree_end(mode) == local.size) return malformed;
    const uint32_t word = local.body[octree_end(mode) / 4], start = octree_end(mode) + 4;
    if (local.size == 8 && word == no_values_word) return 0;
    const Pfor layout = Pfor::of_word(word);
    uint32_t marked = 0;
    LeafColumn column;
    const bool valid = read_octree(shared.octree, local, mode, column, [&](uint32_t wave) {
      const Range range = wave_share<octree_batch>(layout.count, wave - 1, quad_waves() - 1);
      if (wave > 1 && range.begin >= range.end) return;
      const uint32_t bytes = read_pfor<uint32_t, octree_batch>(local.bytes() + start, local.size - start,
                                                               layout, local.values, range);
      if (!local.ends_at(start + bytes)) marked = malformed;
    });
    if (!valid) return malformed;
    UNDULA_UNROLL
    for (const uint32_t mask : column.words) marked += count_ones(mask);
    return workgroup_exclusive_sum_once(shared.scan, marked).total == layout.count ? layout.count : malformed;
  }
};

struct OctreeLineShared {
  OctreeShared octree;
  LineWidthShared widths;
};

struct OctreeLineEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  using Shared = OctreeLineShared;

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    if (local.count == 0) {
      if (thread() == 0) local.body[0] = 0;
      return size_of(4);
    }
    prefetch_all<threads>(local.values, local.count);
    const uint32_t start = write_octree(shared.octree, local, LeafColumn::load(local.masks));
    const Masks masks = local.quad(thread());
    return size_of(
        round_up(write_line_widths<WidthTable::occupied_lines>(shared.widths, local, masks, start), 4));
  }
};

struct OctreeLineDecoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  using Shared = OctreeLineShared;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    const uint32_t mode = local.body[0];
    prefetch_all<threads>(local.bytes(), local.size);
    if (mode == 0) return local.size == 4 ? 0 : malformed;
    LeafColumn column;
    if (!octree_fits(local, mode) || !read_octree(shared.octree, local, mode, column, [](uint32_t) {}))
      return malformed;
    // A wave's columns are the same lines as its quads.
    wave_sync();
    const Masks masks = view_as<Masks>(local.masks)[thread()];
    return read_line_widths<WidthTable::occupied_lines>(shared.widths, local, masks, octree_end(mode));
  }
};

}  // namespace undula::gpu::coders
