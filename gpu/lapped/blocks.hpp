// How the block stage of the lapped transform deals out a block's 1,024 lines (a, b).
// Twin: reference_cpu/lapped/blocks.cpp.
//
// A team takes a bundle of 32 lines at a time: four along a, by eight along b. In a volume, that is one patch
// through all slices. In a plane or a line, it is one band of eight tiles. Either way a bundle holds whole
// groups, so a team needs no other to quantize it.
#pragma once

#include "core/ans/format.hpp"
#include "gpu/lapped/spectra.hpp"

namespace undula::gpu {

// A flat block is one of a plane or a line, whose groups are flat. Such blocks are few, and none of their
// bundles is skipped, so they get more teams.
constexpr int block_stage_threads(bool flat) { return flat ? 512 : 128; }

// Room for the lines of a volume's last layer, if that is short.
struct SpareLines {
  static constexpr int count = block_stage_threads(false);
  float values[side][count];

  UNDULA_DEVICE LdsLine<count> own() { return {&values[0][thread_index()]}; }
};

// A set of bundles has a bit for each. A `PatchMask` uses only four bits of each byte, so it packs into one
// word: byte b has the bundles of band b in its low four bits, and those of band b + 4 in its high four bits.
using Bundles = uint32_t;
constexpr Bundles all_bundles = 0xFFFFFFFF;

UNDULA_DEVICE Bundles bundles_of(lapped::PatchMask mask) {
  return uint32_t(mask) | uint32_t(mask >> 32) << 4;
}
UNDULA_DEVICE lapped::PatchMask patches_of(Bundles bundles) {
  return (bundles & 0x0F0F0F0FU) | lapped::PatchMask(bundles >> 4 & 0x0F0F0F0FU) << 32;
}

// One line of a bundle.
struct BundleLine {
  int bundle, a, b;
  bool exists;  // false in a team that only keeps the other half of its wave company

  UNDULA_DEVICE static BundleLine of(int bundle, int lane, bool exists = true) {
    const int band = bundle / 8 + (bundle & 4);
    return {bundle, lapped::band_rows * band + lane / 8, lapped::patch_columns * (bundle % 4) + lane % 8,
            exists};
  }

  // The line crosses this group and the next seven.
  template <bool Flat>
  UNDULA_DEVICE int first_group() const {
    return ans::Grouping{Flat}.group(a, b, 0);
  }

  // The line's levels in its i-th group are at element i * (the size of a group) / 4 of the result.
  template <bool Flat>
  UNDULA_DEVICE Quad<int32_t>* levels(const GroupedLevels& groups, uint32_t local) const {
    const int position = Flat ? 4 * (a % 4) : ans::position_of(a, b, 0);
    const int cell = first_group<Flat>() * ans::Grouping{Flat}.size() + position;
    return reinterpret_cast<Quad<int32_t>*>(groups.levels + size_t(local) * block_samples + cell);
  }
};

// Calls visit(line) for this thread's line in each of its team's bundles. The teams take the bundles in turn.
template <int Threads, class Visit>
UNDULA_DEVICE void for_each_line(Bundles bundles, Visit visit) {
  for (int i = 0; i < team_index(); ++i) bundles &= bundles - 1;
  UNDULA_KEEP_LOOP
  while (wave_any(bundles != 0)) {
    visit(BundleLine::of(bundles != 0 ? lowest_one(bundles) : 0, team_lane(), bundles != 0));
    UNDULA_UNROLL
    for (int i = 0; i < Threads / side; ++i) bundles &= bundles - 1;
  }
}

// The row of the spectra that is line (a, b) of a flat block.
UNDULA_DEVICE SpectrumRow row_of_flat_block(const lapped::Spectra& spectra, const Grid& grid, Place place,
                                            BundleLine line) {
  const lapped::TilePlace tile = lapped::tile_of(grid, place, line.b);
  const bool exists = line.exists && line.b < slice_count(grid, place) && spectra.rows.holds(tile.row);
  return {spectra, spectra.stack(place.item, tile.row, tile.column), uint32_t(line.a), exists};
}

// The spectra of a volume's tile, from the first slice of one of its blocks on.
struct SliceStack {
  uint32_t layer;
  uint64_t first;  // the number of that slice's spectrum, even if the scratch holds only later slices

  UNDULA_DEVICE static SliceStack of(const lapped::Spectra& spectra, const Grid& grid, Place place) {
    const lapped::TilePlace tile = lapped::tile_of(grid, place, 0);
    const uint64_t lowest =
        spectra.number(spectra.stack(place.item, tile.row, tile.column), spectra.slices.first);
    return {tile.layer, lowest + uint64_t(side) * tile.layer - spectra.slices.first};
  }

  // In both, z counts from the block's first slice, and may be negative.
  UNDULA_DEVICE bool holds(const lapped::Spectra& spectra, int z) const {
    return spectra.slices.holds(side * layer + z);
  }
  UNDULA_DEVICE int64_t number(int z) const { return int64_t(first) + z; }
};

}  // namespace undula::gpu
