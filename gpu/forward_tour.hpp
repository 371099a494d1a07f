// The loop of the two kernels that set the speed of encoding: load, transform, and hand over each block.
//
// What follows a transform is barriers and work for a few waves. Where the slab holds a whole block, the
// coefficients wait there meanwhile, and the registers already take the next block's samples.
#pragma once

#include "gpu/dispatch.hpp"
#include "gpu/tour.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

struct Transformed {
  uint32_t slot;
  LineLengths lengths;
  Plane plane;
  bool varies;  // true only for a column that cannot be part of a constant block other than an empty one
};

template <class Sample, int Planes>
class ForwardTour {
 public:
  UNDULA_DEVICE ForwardTour(Slab<Planes>& slab, Route& route, const Source& source, const Basis& basis,
                            const Scaling<Sample>& scaling, bool prefetches)
      : slab_(slab),
        tour_(route, source.field, source.count, SourceStops{source}),
        basis_(basis),
        scaling_(scaling),
        prefetches_(prefetches) {}

  // For each block, look(block, line) sees the coefficients in registers. Then finish(block, what look gave,
  // read) must pass a barrier, and can read(i) a coefficient of a live plane, for a constant i.
  template <class Look, class Finish>
  UNDULA_DEVICE void run(float silence, Look look, Finish finish) {
    Line column;
    bool more = load_next(column);
    while (more) {
      const Site<Sample> site = tour_.template site<Sample>();
      const bool varies = !may_be_constant(site.column, column);
      transform_column(site, column);
      if (overlaps) barrier();
      Line line;
      const Plane plane = forward_planes(slab_, basis_, site.lengths, silence, column, line);
      const Transformed block = {tour_.slot(), site.lengths, plane, varies};
      const auto seen = look(block, line);
      if constexpr (overlaps) {
        if (plane == Plane::live) park(line);
        more = load_next(column);
        finish(block, seen, parked());
      } else {
        finish(block, seen, [&](int i) { return line[i]; });
        more = load_next(column);
      }
    }
  }

 private:
  // A line holds binary32 samples as they are, until they are needed; others become working values at once.
  static constexpr bool holds_samples = sizeof(Sample) == 4;
  static constexpr bool overlaps = holds_samples && Planes == side;

  UNDULA_DEVICE bool load_next(Line& column) {
    if (!tour_.advance()) {
      clear(column);  // or the compiler keeps the old one alive through the transform
      return false;
    }
    load_column<true>(tour_.template site<Sample>().column, Sample(0), [&](int y, Sample sample) {
      column[y] = holds_samples ? float(sample) : scaling_.load(sample);
    });
    tour_.prefetch_next(prefetches_);
    return true;
  }

  UNDULA_DEVICE static bool may_be_constant(const ColumnView<Sample>& view, const Line& column) {
    const uint32_t leftmost = shuffle(bits_as<uint32_t>(column[0]), lane_index() - minor_index());
    const uint32_t bottom = bits_as<uint32_t>(view.last == side ? column[side - 1] : column[0]);
    return view.last == 0 ||
           (leftmost != 0 && bits_as<uint32_t>(column[0]) == leftmost && bottom == leftmost);
  }

  UNDULA_DEVICE void transform_column(const Site<Sample>& site, Line& column) const {
    if (basis_.is_short(site.lengths.y)) {
      return forward_short_column(
          basis_, site, [&](Sample sample) { return scaling_.load(sample); }, column);
    }
    if constexpr (holds_samples) gather(column, [&](int y) { return scaling_.load(column[y]); });
    if (basis_.rank > 1) basis_.forward(column);
  }

  // The thread's own row of its plane.
  UNDULA_DEVICE Strip<1> parked() const { return {slab_.at[major_index() % Planes][minor_index()]}; }

  UNDULA_DEVICE void park(const Line& line) const {
    wave_sync();
    parked().write(line);
  }

  Slab<Planes>& slab_;
  Tour<SourceStops> tour_;
  Basis basis_;
  Scaling<Sample> scaling_;
  bool prefetches_;
};

}  // namespace undula::gpu
