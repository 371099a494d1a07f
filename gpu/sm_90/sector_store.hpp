// On sm_90, the inverse transform stores only whole 32-byte sectors wherever it can.
//
// A row that does not start on a sector shares its last sector with the next block along x. On an H100,
// writing the two parts at different times takes three times as long as writing the whole sector. So a
// workgroup takes runs of neighbouring blocks, and carries the tail of each row over to the next block in
// LDS.
#pragma once

#include "gpu/block_iterator.hpp"
#include "gpu/line_transform.hpp"

namespace undula::gpu {

constexpr int sector_samples = 8;

inline bool carries_sectors(const Machine& machine, const Field& window) {
  const int64_t start = int64_t(reinterpret_cast<uintptr_t>(window.data) / 4) - window.begin.x;
  const bool straddles = (start | window.stride.y | window.stride.z) % sector_samples != 0;
  return machine.config.stores_whole_sectors && machine.has_large_lds() && straddles &&
         window.type == SampleType::f32 && window.grid.rank == 3 && window.stride.x == 1 &&
         is_narrow(window.stride.y);
}

// Chooses the length of the runs, for a list of `count` blocks. The partial sectors at the two ends of a run
// take as long as three blocks, but long runs divide less evenly among the workgroups. A length that does not
// divide the rows of blocks makes more ends.
UNDULA_DEVICE uint32_t best_run_length(uint32_t count, uint32_t blocks_in_row) {
  const uint32_t share = divide_up(count, workgroup_count());
  uint32_t best = 1;
  uint32_t least_time = ~0U;
  UNDULA_UNROLL
  for (uint32_t length = 1; length <= 16; ++length) {
    const uint32_t time = divide_up(share, length) * (length + (blocks_in_row % length == 0 ? 3 : 5));
    best = time < least_time ? length : best;
    least_time = min(time, least_time);
  }
  return best;
}

// This lives in LDS from block to block. A register would be spilled, and its load would wait behind the
// stores.
class CarriedTails {
 public:
  UNDULA_DEVICE void clear() { has_tail_[major_index()][minor_index()] = false; }

  // The sectors at the two ends of a run stay partial, so the rest of each must be read before it is written.
  // This asks for them while the block is transformed, one row for each thread.
  template <class Blocks>
  UNDULA_DEVICE void prefetch_ends(const BlockIterator<Blocks>& blocks) const {
    if (!blocks.is_inside()) return;
    const float* row = blocks.row(minor_index());
    if (!has_tail_[major_index()][minor_index()]) prefetch(row);
    if (!blocks.next_adjoins()) prefetch(row + side - 1);
  }

  // With `keeps`, the next block continues this one's rows, and takes over their tails.
  template <class Blocks>
  UNDULA_DEVICE void write(const BlockIterator<Blocks>& blocks, bool keeps, const Line& samples) {
    if (!wave_any(!blocks.is_inside()))
      return write_sectors(blocks.template inside_column<float>(), ~0U, ~0U, keeps, samples);
    const auto column = blocks.template view<float>().column;
    const uint32_t rows = row_mask(column);
    write_sectors(column, rows, wave_or(rows), keeps, samples);
  }

 private:
  // Bit y says that the window holds row y of the column.
  UNDULA_DEVICE static uint32_t row_mask(const ColumnView<float>& column) {
    return column.first < column.last ? ~0U << column.first & ~0U >> (side - column.last) : 0;
  }

  // Rows that are 8 apart lie alike in their sectors, whatever the pitch, so they move together.
  UNDULA_DEVICE static Quad<float> quad_from(int y, const Line& samples) {
    return {{samples[y], samples[y + 8], samples[y + 16], samples[y + 24]}};
  }

  // Stores those of a quad's four rows whose bit is set in `wanted`. A sample that lies past the end of the
  // cache line in which its row starts shares a line with the next block, so the cache should keep it until
  // that one comes.
  UNDULA_DEVICE static void store_quad(float* start, int32_t pitch, int first, uint32_t wanted,
                                       const Quad<float>& quad) {
    UNDULA_UNROLL
    for (int y = first; y < side; y += sector_samples) {
      auto* at = reinterpret_cast<float*>(reinterpret_cast<char*>(start) + int64_t(pitch) * y);
      const auto address = uint32_t(reinterpret_cast<uintptr_t>(at));
      const bool opens_line = address % 128 < (address - 4 * minor_index()) % 128 / 32 * 32;
      if ((wanted >> y & 1) == 0) continue;
      if (opens_line) {
        *at = quad.at[y / sector_samples];
      } else {
        store_streaming(at, quad.at[y / sector_samples]);
      }
    }
  }

  // A sample is in the tail if its sector ends past the end of the row. Its lane keeps it, and stores the one
  // that it kept from the block before. `rows` is this column's row mask, and `slice_rows` that of the whole
  // slice.
  UNDULA_DEVICE void write_sectors(const ColumnView<float>& column, uint32_t rows, uint32_t slice_rows,
                                   bool keeps, const Line& samples) {
    const int32_t pitch = opaque(int32_t(column.stride) * 4);
    const auto address = uint32_t(reinterpret_cast<uintptr_t>(column.start));
    const auto in_tail = [&](int y) {
      // This counts bytes from the start of the row.
      const int sector_start = 4 * minor_index() - int((address + y * pitch) % 32);
      return sector_start > 4 * (side - sector_samples);
    };
    const uint32_t kept_rows = has_tail_[major_index()][minor_index()] ? slice_rows : 0;
    has_tail_[major_index()][minor_index()] = keeps && rows != 0;
    if (!keeps) {
      UNDULA_UNROLL
      for (int y = 0; y < sector_samples; ++y)
        store_quad(column.start, pitch, y, in_tail(y) ? rows : 0, quad_from(y, samples));
    }
    auto* tails = &tails_[major_index()][0][minor_index() % sector_samples];
    UNDULA_UNROLL
    for (int y = 0; y < sector_samples; ++y) {
      const bool swaps = in_tail(y);
      Quad<float> quad = quad_from(y, samples);
      if (swaps) quad = tails[y * sector_samples];
      if (swaps) tails[y * sector_samples] = quad_from(y, samples);
      store_quad(opaque(column.start - (swaps ? side : 0)), pitch, y, swaps ? kept_rows : rows, quad);
      wave_sync();  // without this, the compiler loads all tails first, and registers spill
    }
  }

  Quad<float> tails_[side][sector_samples][sector_samples];  // by slice, first row of the quad, and lane % 8
  bool has_tail_[side][side];
};

}  // namespace undula::gpu
