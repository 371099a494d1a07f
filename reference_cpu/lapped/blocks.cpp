#include "reference_cpu/lapped/blocks.hpp"

#include "reference_cpu/lapped/lines.hpp"
#include "reference_cpu/lapped/spectra.hpp"

namespace undula::reference {

void forward_block(const Grid& grid, uint32_t block, const lapped::Spectra& spectra,
                   Cube<float>& coefficients) {
  const Place place = place_of(grid, block);
  coefficients = {};
  for (int z = 0; z < (grid.rank == 3 ? 1 : slice_count(grid, place)); ++z) {
    const lapped::TilePlace tile = lapped::tile_of(grid, place, z);
    for (int ky = 0; ky < side; ++ky) {
      for (int kx = 0; kx < side; ++kx) {
        const auto at = [&](int64_t slice) {
          return TileSpectrum(spectra, place.item, slice, tile.row, tile.column).at(ky, kx);
        };
        if (grid.rank < 3) {
          coefficients.at[z][ky][kx] = at(0);
          continue;
        }
        Line line;
        lapped_coefficients(at, tile.layer, grid.extent.z, line);
        for (int kz = 0; kz < side; ++kz) coefficients.at[kz][ky][kx] = line[kz];
      }
    }
  }
}

void inverse_block(const Grid& grid, uint32_t block, Cube<float>& coefficients,
                   const lapped::Spectra& spectra) {
  const Place place = place_of(grid, block);
  for (int ky = 0; grid.rank == 3 && ky < side; ++ky) {
    for (int kx = 0; kx < side; ++kx) {
      Line line;
      for (int kz = 0; kz < side; ++kz) line[kz] = coefficients.at[kz][ky][kx];
      inverse_tile(line, lapped::tile_of(grid, place, 0).layer, grid.extent.z);
      for (int z = 0; z < side; ++z) coefficients.at[z][ky][kx] = line[z];
    }
  }
  for (int z = 0; z < slice_count(grid, place); ++z) {
    const lapped::TilePlace tile = lapped::tile_of(grid, place, z);
    const uint32_t slice = grid.rank == 3 ? side * tile.layer + z : 0;
    if (spectra.rows.holds(tile.row) && spectra.slices.holds(slice))
      TileSpectrum(spectra, place.item, slice, tile.row, tile.column).set(coefficients.at[z], 0);
  }
}

}  // namespace undula::reference
