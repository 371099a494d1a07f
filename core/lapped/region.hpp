// The regions in which an array passes through the scratch of the lapped transform.
//
// The transform has two stages. The slice stage transforms each slice along y and x, and leaves the spectra
// of its tiles in scratch. The block stage transforms those along z, and quantizes them. A decoder runs the
// two backward. A region is a box of tiles that has the array's full width, and is small enough for the
// scratch. Regions share no state: whatever one needs of its neighbours is computed again.
//
// A line is treated as a plane that is one tile wide. Each of its tiles has 1,024 samples.
#pragma once

#include <vector>

#include "core/geometry.hpp"

namespace undula::lapped {

// A half-open range.
struct Span {
  uint32_t first, end;

  UNDULA_SHARED uint32_t size() const { return end - first; }
  UNDULA_SHARED bool holds(uint32_t i) const { return i - first < end - first; }
  bool operator==(const Span&) const = default;
};

struct Region {
  Span items;
  Span layers;  // of blocks along z; an array of lower rank has one layer, of one slice
  Span rows;    // of tiles along y

  bool empty() const { return items.size() == 0 || layers.size() == 0 || rows.size() == 0; }
  bool operator==(const Region&) const = default;
};

UNDULA_SHARED uint32_t tile_rows(const Grid& grid) {
  return grid.rank == 1 ? uint32_t(divide_up<int64_t>(grid.extent.x, block_lines)) : grid.tiles_y;
}

Region whole_region(const Grid& grid);
// The smallest region that holds a window's samples.
Region region_of(const Field& window);
// The region with one more layer and one more row on each side, as far as the array has them.
Region with_neighbours(const Grid& grid, const Region& region);
// The slices that the region's layers are folded with: their own, and 16 more on each side.
Span folded_slices(const Grid& grid, const Region& region);

// Runs of consecutive blocks that together hold all tiles of the region, in rising order.
std::vector<Span> blocks_touching(const Grid& grid, const Region& region);
// The blocks whose first tile lies in one of the regions that `Splitting` gives. They are consecutive.
Span blocks_starting_in(const Grid& grid, const Region& region);
// That region, with the further rows into which those blocks run on. Only a plane or a line has any.
Region completing_its_blocks(const Grid& grid, Region region);

// The region with as many more rows on each side as a block that touches it can have.
Region with_whole_blocks(const Grid& grid, Region region);

// The part of a window that lies in the region. It keeps the window's items; the caller visits the region's.
Field window_in(const Field& window, const Region& region);
// The samples of a region, packed at `data`.
Field packed_window(const Grid& grid, SampleType type, const Region& region, void* data);
// The window with the 16 samples on each side that are folded into it. Only its bounds have a meaning.
Field with_overlap(Field window);

// What the scratch must hold for one region.
enum class Reach {
  folded_slices,  // the spectra that its blocks are made from, or decode to
  neighbours,     // those of its neighbouring blocks too, for an encoder that decodes what it has quantized
};

// Cuts an array into regions.
class Splitting {
 public:
  // A region needs about `capacity` tile spectra at most, and has at most `max_blocks`. It always has one row
  // of one layer, though, which in a very wide array may be more than that.
  Splitting(const Grid& grid, Reach reach, uint64_t capacity, uint32_t max_blocks);

  // The regions that cover `wanted`, in the order of their blocks.
  std::vector<Region> regions(const Region& wanted) const;
  // The most tile spectra that any of them needs, and the most samples that its blocks have.
  uint64_t spectra() const { return spectra_; }
  uint64_t samples() const { return samples_; }
  bool is_single() const { return single_; }

 private:
  uint32_t items_ = 1, layers_ = 1, rows_ = 1;
  uint64_t spectra_ = 0, samples_ = 0;
  bool single_ = true;
};

// Whether even the smallest region would need more than a gigabyte of scratch. The default transform is never
// the lapped one for such an array.
bool is_too_wide(const Grid& grid);

}  // namespace undula::lapped
