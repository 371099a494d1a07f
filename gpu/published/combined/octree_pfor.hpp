// Coder of the parts `octree` and `pfor`, which is the codec `octree`, in both directions.
// Twin: reference_cpu/published/coders.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block, one column or row of leaves per thread, and one range of values per wave
// LDS      the leaves, the occupancy of the rows, and the tree
#pragma once

#include "gpu/published/significance/octree_decode.hpp"
#include "gpu/published/significance/octree_encode.hpp"
#include "gpu/published/values/pfor.hpp"

namespace undula::gpu::coders {

constexpr uint32_t octree_loads = 4;
constexpr Pfor no_values = {.count = 0, .low = 1, .high = 1, .flag_unit = block_flag_unit};
constexpr uint32_t no_values_word = no_values.word();

UNDULA_DEVICE uint32_t quad_waves() { return quad_threads / lanes(); }

struct OctreePforEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  struct Shared {
    OctreeShared octree;
    WideCounts by_wave[threads / 32];
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (block.count == 0) {
      // The body is a mode of 0, and the layout of no values.
      if (thread() < 2) block.body[thread()] = thread() * no_values_word;
      return staged_size(8);
    }
    const LeafColumn column = LeafColumn::load(block.masks);
    prefetch_all<threads>(block.values, block.count);
    const ValueRange range = wave_share<octree_loads>(block.count, own_wave(), quad_waves());
    const WideCounts own = count_wide<octree_loads>(block.values, range);
    if (lane() == 0) shared.by_wave[wave_index()] = own;
    const uint32_t start = write_octree(shared.octree, block, column);
    // A wave without values is done. Only the result of thread 0 counts, and its wave always has some.
    if (range.begin >= range.end) return {};
    return staged_size(write_values(shared, block, range, start));
  }

 private:
  // Writes this wave's range of the values, and returns the body's length. Every wave works out the layout.
  UNDULA_DEVICE static uint32_t write_values(Shared& shared, const BlockToEncode& block, ValueRange range,
                                             uint32_t start) {
    const WideCounts of_lane = lane() < quad_waves() ? shared.by_wave[lane()] : WideCounts{};
    const WideCounts wide = wave_total(of_lane);
    const Pfor layout = shortest_pfor(block.count, wide, block_flag_unit);
    const uint32_t before = wave_sum(lane_index() < wave_index() ? of_lane.over(layout.low) : 0);
    if (thread() == 0) block.body[start / 4] = layout.word();
    write_pfor<octree_loads>(block.bytes() + (start + 4), layout, block.values, range, before);
    return pad_to_word(block.bytes(), start + 4 + layout.bytes(wide.over(layout.low)));
  }
};

// The layout's word also holds the number of values, so they can be unpacked while one wave descends the
// tree.
struct OctreePforDecoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  struct Shared {
    OctreeShared octree;
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    const uint32_t mode = block.body[0];
    prefetch_all<threads>(block.bytes(), block.size);
    if (!octree_fits(block, mode) || octree_end(mode) == block.size) return malformed;
    const uint32_t word = block.body[octree_end(mode) / 4], start = octree_end(mode) + 4;
    if (block.size == 8 && word == no_values_word) return 0;
    const Pfor layout = Pfor::of_word(word);
    uint32_t marked = 0;
    LeafColumn column;
    const bool valid = read_octree(shared.octree, block, mode, column, [&](uint32_t wave) {
      const ValueRange range = wave_share<octree_loads>(layout.count, wave - 1, quad_waves() - 1);
      if (wave > 1 && range.begin >= range.end) return;
      const uint32_t bytes = read_pfor<uint32_t, octree_loads>(block.bytes() + start, block.size - start,
                                                               layout, block.values, range);
      if (!block.ends_at(start + bytes)) marked = malformed;
    });
    if (!valid) return malformed;
    // The masks must mark as many values as the layout says. A `malformed` in any thread spoils that sum.
    UNDULA_UNROLL
    for (const uint32_t mask : column.words) marked += count_ones(mask);
    return workgroup_exclusive_sum_once(shared.scan, marked).total == layout.count ? layout.count : malformed;
  }
};

}  // namespace undula::gpu::coders
