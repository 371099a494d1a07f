// How the slice stage deals out its work.
//
// A slice is cut along x into strips of a few tiles, and a workgroup marches down a strip, one row of tiles
// at a time. If that gives too few workgroups, the strips are cut into pieces, each of which costs one more
// row to start. Neighbouring strips and slices run at the same time, so they meet in the cache where they
// overlap.
#pragma once

#include "core/lapped/region.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/lapped/lines.hpp"

namespace undula::gpu {

struct Strips {
  static constexpr int max_tiles = 8;
  // A workgroup has one team of 32 threads more than tiles, for the overlap with the neighbouring strips.
  static constexpr int threads = side * (max_tiles + 1);
  // A third workgroup on a compute unit would leave too few registers. The LDS of gfx942 holds only one.
  static constexpr int min_workgroups = builds_for_amd ? 1 : 2;

  lapped::Span items, slices, rows, columns;  // the last two count tiles
  uint32_t count, tiles;                      // the number of strips, and the tiles of all but the last
  uint32_t pieces, piece_rows;                // likewise for the pieces of a strip

  static Strips of(uint32_t wanted_workgroups, lapped::Span items, lapped::Span slices, lapped::Span rows,
                   lapped::Span columns) {
    const uint32_t count = divide_up<uint32_t>(columns.size(), max_tiles);
    const uint32_t piece_rows =
        divide_up(rows.size(), divide_up(wanted_workgroups, items.size() * slices.size() * count));
    return {.items = items,
            .slices = slices,
            .rows = rows,
            .columns = columns,
            .count = count,
            .tiles = divide_up(columns.size(), count),
            .pieces = divide_up(rows.size(), piece_rows),
            .piece_rows = piece_rows};
  }

  uint32_t workgroups() const { return items.size() * slices.size() * pieces * count; }

  UNDULA_DEVICE lapped::Span own_columns() const {
    const uint32_t first = columns.first + workgroup_index() % count * tiles;
    return {first, min(first + tiles, columns.end)};
  }

  UNDULA_DEVICE lapped::SliceTask own_task() const {
    const uint32_t slice = workgroup_index() / count / pieces;  // counted through the items
    const uint32_t row = rows.first + workgroup_index() / count % pieces * piece_rows;
    return {items.first + slice / slices.size(),
            slices.first + slice % slices.size(),
            {row, min(row + piece_rows, rows.end)}};
  }
};

// What a marching thread asks of the faces along y, in numbers of 32 bits. Face f lies before tile f.
struct Faces {
  int whole;         // the faces from 1 up to this one have the full overlap
  int last_overlap;  // that of the face after those

  static Faces of(int64_t extent) {
    const auto whole = int((extent - max_overlap) / side);
    return {whole, overlap_before(whole + 1, extent)};
  }

  UNDULA_DEVICE bool is_inner(int face) const { return uint32_t(face - 1) < uint32_t(whole); }
  UNDULA_DEVICE int overlap(int face) const {
    return is_inner(face) ? max_overlap : face == whole + 1 ? last_overlap : 0;
  }
};

// Each thread's second half of the line before, as it marches. It is in LDS, which leaves the registers to
// the transforms.
struct CarriedHalves {
  static constexpr int quads = max_overlap / 4;
  Quad<float> values[quads][Strips::threads];

  // Joins that half and the first of this line, and keeps the second.
  UNDULA_DEVICE void shift_into(Line& line) {
    Line earlier;
    UNDULA_UNROLL
    for (int i = 0; i < quads; ++i) {
      set_quad(earlier, quads + i, values[i][thread_index()]);
      values[i][thread_index()] = quad_of(line, quads + i);
    }
    join_halves(earlier, line);
  }
};

// A row of a tile in LDS. The ninth quad is padding, which keeps threads that take one row each off each
// other's banks.
struct TileRow {
  static constexpr int pitch = side + 4;
  Quad<float> quads[pitch / 4];

  UNDULA_DEVICE float& operator[](int x) { return reinterpret_cast<float*>(quads)[x]; }

  UNDULA_DEVICE void read(Line& line) const {
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) set_quad(line, i, quads[i]);
  }

  UNDULA_DEVICE void write(const Line& line) {
    UNDULA_UNROLL
    for (int i = 0; i < side / 4; ++i) quads[i] = quad_of(line, i);
  }
};

// Along x, only one thread in a row of tiles has the short one, and its wave would wait for its product with
// the matrix. So eight neighbouring lanes share that product, in place. The whole wave makes the call.
template <Direction Way>
UNDULA_DEVICE void transform_short_row(TileRow& row, bool wanted, int length, const LineMatrices& matrix) {
  constexpr int lanes = 8;
  Line line;
  wave_sync();
  row.read(line);
  wave_sync();
  UNDULA_KEEP_LOOP
  for (int k = 2 * (minor_index() % lanes); wanted && k < side; k += 2 * lanes) {
    float sums[2][1] = {};
    if (k < length) multiply(line, length, matrix_rows<Way>(matrix, length) + k, sums);
    row[k] = sums[0][0];
    row[k + 1] = k + 1 < length ? sums[1][0] : 0;
  }
  wave_sync();
}

// One row of a strip's tiles in LDS, between the transforms along y and x.
template <int Tiles>
struct RowOfTiles {
  static constexpr int pitch = Tiles * TileRow::pitch;
  TileRow rows[side][Tiles];

  // Column x, counted from the first tile.
  UNDULA_DEVICE LdsLine<pitch> column(int x) { return {&rows[0][x / side][x % side]}; }
  // A column for each thread to use as it likes, padding included.
  UNDULA_DEVICE LdsLine<pitch> spare_column() {
    static_assert(pitch >= Strips::threads);
    return {reinterpret_cast<float*>(rows) + thread_index()};
  }
};

}  // namespace undula::gpu
