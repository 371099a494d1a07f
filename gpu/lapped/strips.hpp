// How the slice stage deals out its work.
//
// A slice is cut along x into strips of a few tiles, and a workgroup marches down a strip, one row of tiles
// at a time. The rows of all slices form one sequence, of which each workgroup takes an equal share. The
// workgroups of neighbouring strips take the same share, so they meet in the cache where their strips
// overlap.
#pragma once

#include "core/lapped/region.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

struct Strips {
  static constexpr int max_tiles = 8;
  // A workgroup has one team of 32 threads more than tiles, for the overlap with the neighbouring strips.
  static constexpr int threads = side * (max_tiles + 1);
  static constexpr int workgroups_per_unit = 3;

  lapped::Span items, slices, rows, columns;  // the last two count tiles
  uint32_t count, tiles;                      // the number of strips, and the tiles of all but the last
  uint32_t shares;
  uint64_t share_rows;

  static Strips of(const Machine& machine, lapped::Span items, lapped::Span slices, lapped::Span rows,
                   lapped::Span columns) {
    const uint32_t count = divide_up<uint32_t>(columns.size(), max_tiles);
    const uint64_t all_rows = uint64_t(items.size()) * slices.size() * rows.size();
    const uint64_t share_rows =
        divide_up<uint64_t>(all_rows, max(workgroups_per_unit * machine.compute_units / count, 1U));
    return {items,
            slices,
            rows,
            columns,
            count,
            divide_up(columns.size(), count),
            uint32_t(divide_up(all_rows, share_rows)),
            share_rows};
  }

  uint32_t workgroups() const { return shares * count; }

  UNDULA_DEVICE lapped::Span own_columns() const {
    const uint32_t first = columns.first + workgroup_index() % count * tiles;
    return {first, min(first + tiles, columns.end)};
  }

  // Calls march(task) for each piece of a slice in this workgroup's share.
  template <class March>
  UNDULA_DEVICE void for_each_task(March march) const {
    const uint64_t first = workgroup_index() / count * share_rows;
    auto slice = uint32_t(first / rows.size());  // counted through the items
    auto row = uint32_t(first - uint64_t(slice) * rows.size());
    UNDULA_KEEP_LOOP
    for (auto left = uint32_t(share_rows); left > 0 && slice < items.size() * slices.size();
         ++slice, row = 0) {
      const uint32_t taken = min(left, rows.size() - row);
      march(lapped::SliceTask{items.first + slice / slices.size(),
                              slices.first + slice % slices.size(),
                              {rows.first + row, rows.first + row + taken}});
      left -= taken;
    }
  }
};

// A row of a tile in LDS. The ninth quad is padding, which keeps threads that take one row each off each
// other's banks.
struct TileRow {
  static constexpr int pitch = side + 4;
  Quad<float> quads[pitch / 4];

  UNDULA_DEVICE float& operator[](int x) { return reinterpret_cast<float*>(quads)[x]; }
};

}  // namespace undula::gpu
