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

// Chooses the binary logarithm of the length of the runs, for a list of `count` blocks. The partial sectors
// at the two ends of a run take as long as three blocks, but long runs divide less evenly among the
// workgroups.
UNDULA_DEVICE int best_log_run_length(uint32_t count) {
  const uint32_t share = divide_up(count, workgroup_count());
  const auto time = [&](int log_length) {
    return divide_up(share, 1U << log_length) * ((1U << log_length) + 3);
  };
  int best = 0;
  UNDULA_UNROLL
  for (int log_length = 1; log_length <= 4; ++log_length)
    best = time(log_length) < time(best) ? log_length : best;
  return best;
}

// This lives in LDS from block to block. A register would be spilled, and its load would wait behind the
// stores.
class CarriedTails {
 public:
  UNDULA_DEVICE void clear() { has_tail_[major_index()][minor_index()] = false; }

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

  // Stores those of a quad's four rows whose bit is set in `wanted`.
  UNDULA_DEVICE static void store_quad(float* start, int32_t pitch, int first, uint32_t wanted,
                                       const Quad<float>& quad) {
    UNDULA_UNROLL
    for (int y = first; y < side; y += sector_samples) {
      auto* at = reinterpret_cast<float*>(reinterpret_cast<char*>(start) + int64_t(pitch) * y);
      if ((wanted >> y & 1) != 0) store_streaming(at, quad.at[y / sector_samples]);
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
