// The scratch between the slice stage and the block stage of the lapped transform: the spectrum of each tile
// of each slice in a region.
//
// A spectrum has 32 rows (ky) of 32 coefficients (kx). Four rows are a band, and eight columns of a band are
// a patch. In a band-limited field most patches are all zero. Those are neither written nor read, and a mask
// says which they are. So the scratch is as large as the region, but only a small part of it is ever touched.
#pragma once

#include "core/lapped/region.hpp"

namespace undula::lapped {

constexpr int band_rows = 4;
constexpr int patch_columns = 8;

// Bit 8 band + column / 8 says that a patch is present.
using PatchMask = uint64_t;

UNDULA_SHARED constexpr int patch_bit(int ky, int kx) { return 8 * (ky / band_rows) + kx / patch_columns; }

struct Spectra {
  float* values;     // 1,024 for each spectrum, in an order that each backend chooses for itself
  PatchMask* masks;  // one for each spectrum, by `number`
  Span items, rows, slices;
  uint32_t columns;  // of tiles; a region always has all of them

  // The number of a tile's stack of slices.
  UNDULA_SHARED uint64_t stack(uint32_t item, uint32_t row, uint32_t column) const {
    return (uint64_t(item - items.first) * rows.size() + (row - rows.first)) * columns + column;
  }
  UNDULA_SHARED uint64_t number(uint64_t stack, uint32_t slice) const {
    return stack * slices.size() + (slice - slices.first);
  }

  UNDULA_SHARED uint64_t count() const {
    return uint64_t(items.size()) * rows.size() * columns * slices.size();
  }

  // The same memory, laid out for the blocks of a region that an encoder quantizes.
  Spectra for_encoding(const Grid& grid, const Region& region) const {
    return {values, masks, region.items, region.rows, folded_slices(grid, region), grid.tiles_x};
  }
  // The same memory, laid out for the samples of a region that a decoder writes.
  Spectra for_decoding(const Grid& grid, const Region& region) const {
    return {values,      masks, region.items, with_neighbours(grid, region).rows, folded_slices(grid, region),
            grid.tiles_x};
  }
};

// Where a tile lies in its item. The layer is 0 in an array of lower rank than 3.
struct TilePlace {
  uint32_t layer, row, column;
};

// The tile of a volume's block, or tile `z` of a block of a plane or a line. That one may lie past the last
// row.
UNDULA_SHARED TilePlace tile_of(const Grid& grid, Place place, int z) {
  const uint32_t tile = grid.rank == 3 ? place.number : place.number * side + z;
  const uint32_t row = grid.by_tiles_x.quotient(tile);
  const uint32_t layer = grid.rank == 3 ? grid.by_tiles_y.quotient(row) : 0;
  return {layer, row - layer * grid.tiles_y, tile - row * grid.tiles_x};
}

// The part of the slice stage that one call of a CPU backend does.
struct SliceTask {
  uint32_t item, slice;
  Span rows;
};

}  // namespace undula::lapped
