// Stage: context model. This is what the wave that codes a block knows of its groups, in either direction.
// Twin: reference_cpu/ans/contexts.cpp.
#pragma once

#include "core/packed/ans_contexts.hpp"
#include "gpu/ans/stages.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

// The free bits of a group's `CellContexts` hold its number, and this flag if it has absent cells.
constexpr uint32_t partial_group = ans::max_groups;
UNDULA_DEVICE int group_number(ans::CellContexts cells) { return int(cells.origin % ans::max_groups); }

// One wave's part of LDS. For `Flat`, see `ans::Grouping`.
template <bool Flat>
struct ContextModel {
  static constexpr int group_count = ans::Grouping{Flat}.count();
  static constexpr int group_size = ans::Grouping{Flat}.size();
  // The cell contexts are worked out for a run of this many significant groups at a time, so that 32 models
  // fit 64 KB.
  static constexpr int run_length = 48;
  // The encoder reads this many groups past the one that it codes.
  static constexpr int look_ahead = 4;

  // Line (a, b) of a partial block has `columns` cells if a is under `rows` - 1, and `last` cells in that
  // last row.
  struct alignas(4) Edge {
    uint8_t rows, columns, last;
  };

  alignas(16) uint8_t contexts[group_count];
  ans::CellContexts run[run_length];
  uint16_t significant[group_count];  // the significant groups, in rising order
  Edge edges[side];                   // by b

  // Calls visit(i) for this lane's share of the quads of words that the contexts make up.
  template <class Visit>
  UNDULA_DEVICE static void for_each_quad(Visit visit) {
    UNDULA_UNROLL
    for (int first = 0; first < group_count / 16; first += 32) {
      if (lane_index() < 32) visit(first + lane_index());
    }
  }
  UNDULA_DEVICE Quad<uint32_t>& quad(int i) { return reinterpret_cast<Quad<uint32_t>*>(contexts)[i]; }

  // Lists the significant groups of the first `layers` layers, counted through the sections, and returns
  // their number.
  UNDULA_DEVICE int list_significant_groups(int layers) {
    int count = 0;
    for (int first = 0; first < 64 * layers; first += wave_width()) {
      const int group = first + lane_index();
      const WaveMask found = ballot(contexts[group] != 0);
      if (contexts[group] != 0) significant[count + count_below(found)] = uint16_t(group);
      count += count_ones(found);
    }
    wave_sync();
    return count;
  }

  // Returns true if the block is partial, and then fills `edges`.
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

  // Counts the cells along r, from `position` on, that lie within the edges. It is 0 or less for an absent
  // cell.
  UNDULA_DEVICE int cells_from(int group, int position) const {
    const ans::Cell cell = ans::Grouping{Flat}.cell(group, position);
    const Edge edge = edges[cell.b];
    return (cell.a + 1 < edge.rows ? edge.columns : cell.a < edge.rows ? edge.last : 0) - cell.r;
  }

  // Lines only get shorter along a, so it is enough to look at the group's last four, or its last one if it
  // is flat.
  UNDULA_DEVICE bool has_absent_cells(int group) const {
    if (Flat) return cells_from(group, 12) < 4;
    const int cells = min(min(cells_from(group, 48), cells_from(group, 52)),
                          min(cells_from(group, 56), cells_from(group, 60)));
    return cells < 4;
  }

  // Fills `run` from significant group number `first` on, and repeats the last group up to `look_ahead`
  // times. flags(cells) returns any further flags for the free bits.
  template <class Flags>
  UNDULA_DEVICE void prepare_run(int first, int significant_count, bool partial, Flags flags) {
    wave_sync();
    UNDULA_KEEP_LOOP
    for (int i = lane_index(); i < min(significant_count - first + look_ahead, run_length);
         i += wave_width()) {
      const int group = significant[min(first + i, significant_count - 1)];
      auto cells = ans::CellContexts::of<Flat>(
          contexts, group, [&](int other) { return !partial || cells_from(other, 0) > 0; });
      cells.origin |= group | (partial && has_absent_cells(group) ? partial_group : 0) | flags(cells);
      run[i] = cells;
    }
    wave_sync();
  }

  // The table that codes a group's context.
  UNDULA_DEVICE int context_table(ans::BlockHeader header, int group) const {
    const bool in_first_layer = group % ans::group_count < 64;
    return ans::first_context_table(header, {Flat}) +
           (in_first_layer ? ans::context_count + int(header.peak_context) : contexts[group - 64]);
  }
};

}  // namespace undula::gpu
