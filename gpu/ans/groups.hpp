// What the wave that codes a block's groups knows of the block, in either direction.
#pragma once

#include "core/ans/block.hpp"
#include "gpu/ans/rans_stream.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

// Coding is a serial chain, so a block gets one wave and all blocks of a batch are resident at once.
constexpr int coder_threads = 128;
constexpr int coder_groups_per_unit = 8;

UNDULA_DEVICE uint32_t first_coder() { return group_index() * (coder_threads / wave_width()); }

inline uint32_t coder_groups(const Machine& machine, uint32_t blocks) {
  return divide_up(blocks, coder_threads / machine.wave_width);
}

struct BlockMap {
  alignas(16) uint8_t classes[ans::group_count];
  uint16_t live[ans::group_count];  // group | class << 9, in rising order of the groups
  // Of a ragged block, by b: line (a, b) has `columns` cells below row `rows` - 1, and `last` in it.
  struct alignas(4) Edge {
    uint8_t rows, columns, last;
  } edges[side];

  // Gives the number of live groups among the first `layers` layers.
  UNDULA_DEVICE int list_live_groups(int layers) {
    int count = 0;
    for (int first = 0; first < 64 * layers; first += wave_width()) {
      const int group = first + lane_index();
      const WaveMask found = ballot(classes[group] != 0);
      if (classes[group] != 0) live[count + count_below(found)] = uint16_t(group | classes[group] << 9);
      count += count_ones(found);
    }
    wave_sync();
    return count;
  }

  // True if the block is ragged.
  UNDULA_DEVICE bool find_edges(const Grid& grid, uint32_t block) {
    const Place place = place_of(grid, block);
    if (is_full(grid, place)) return false;
    const int b = lane_index();
    if (b < side) {
      const Slice slice = slice_of(grid, place, grid.rank == 3 ? 0 : b);
      const auto depth = uint8_t(b < slice.columns ? slice_count(grid, place) : 0);
      edges[b] = grid.rank == 3
                     ? Edge{uint8_t(slice.rows), depth, depth}
                     : Edge{uint8_t(slice.rows), uint8_t(slice.columns), uint8_t(slice.last_columns)};
    }
    wave_sync();
    return true;
  }

  // How many of the cells from `position` on, along r, lie within the edges; 0 or less if none.
  UNDULA_DEVICE int cells_from(int group, int position) const {
    const ans::Cell cell = ans::cell_of(group, position);
    const Edge edge = edges[cell.b];
    return (cell.a + 1 < edge.rows ? edge.columns : cell.a < edge.rows ? edge.last : 0) - cell.r;
  }

  UNDULA_DEVICE int class_table(ans::Head head, int group) const {
    return group < 64 ? ans::class_count + int(head.peak) : classes[group - 64];
  }
};

}  // namespace undula::gpu
