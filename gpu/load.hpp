// From the caller's samples to a block's coefficients, for the two kernels that set the speed of encoding.
#pragma once

#include "gpu/dispatch.hpp"
#include "gpu/tour.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

// The first transform of the tour's block; the next block is asked for behind the loads of this one. True
// only if the column cannot be part of a constant block other than an empty one.
template <class Sample>
UNDULA_DEVICE bool load_and_transform(const Tour<SourceStops>& tour, const Site<Sample>& site,
                                      const Basis& basis, const Scaling<Sample>& scaling, bool prefetches,
                                      Line& column) {
  uint64_t top = 0;
  uint64_t bottom = 0;
  load_column<true>(site.column, Sample(0), [&](int y, Sample sample) {
    if (y == 0) tour.prefetch_next(prefetches);
    if (y == 0) top = bits_as<BitsOf<Sample>>(sample);
    bottom = bits_as<BitsOf<Sample>>(sample);
    column[y] = scaling.load(sample);
  });
  const uint64_t leftmost = shuffle(BitsOf<Sample>(top), lane_index() - minor_index());
  const bool alike = leftmost != 0 && top == leftmost && (site.column.last < side || bottom == leftmost);
  if (basis.is_short(site.lengths.y)) {
    forward_short_column(
        basis, site, [&](Sample sample) { return scaling.load(sample); }, column);
  } else if (basis.rank > 1) {
    basis.forward(column);
  }
  return site.column.last > 0 && !alike;
}

}  // namespace undula::gpu
