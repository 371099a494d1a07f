// From the caller's samples to a block's coefficients, for the kernels that set the speed of encoding.
//
// A group has one block in work and nothing else to do while it loads. So the next block is asked for during
// the transforms: into the cache, and where there is LDS for it, its first slices straight into LDS.
#pragma once

#include "gpu/tour.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

// What an H100's LDS holds beside a slab. They are those of the waves with the most work.
constexpr int staged_slices = 20;

template <int Planes>
struct LoadShared {
  Slab<lesser(Planes, side)> slab;
  Route route;
  Quad<float> staged[Planes == roomy ? staged_slices : 1][Planes == roomy ? block_lines / 4 : 1];
};

// Staging leaves little cache for the other loads. A plane, or a volume of a few rounds, loses by it.
template <class RoomyKernel>
bool stages_in(const Machine& machine, const Source& source) {
  return prefetches(machine, source.field) && source.field.grid.rank == 3 &&
         source.count > 8 * machine.compute_units && has_room_for<RoomyKernel>(machine);
}

// Kernel<Sample, Planes> takes the source, the arguments, and whether to prefetch.
template <template <class, int> class Kernel, class Sample, class... Arguments>
void run_forward(const Launcher& launcher, const char* name, const Machine& machine, const Source& source,
                 const Arguments&... arguments) {
  if constexpr (sizeof(Sample) == 4) {
    if (stages_in<Kernel<float, roomy>>(machine, source)) {
      return run(launcher, name, "whole block in LDS, and most of the next",
                 Kernel<float, roomy>{source, arguments..., true}, machine.compute_units);
    }
  }
  run_on_slabs<Kernel, Sample>(launcher, name, machine, source.count, source, arguments...,
                               prefetches(machine, source.field));
}

template <class Sample, int Planes>
class ColumnReader {
 public:
  UNDULA_DEVICE ColumnReader(LoadShared<Planes>& shared, const Tour<SourceStops>& tour,
                             const Scaling<Sample>& scaling, bool prefetches)
      : shared_(shared), tour_(tour), scaling_(scaling), prefetches_(prefetches) {}

  // Gives working values, and asks for the next block. True only if the wave's columns cannot be part of a
  // constant block other than an empty one.
  UNDULA_DEVICE bool read(const ColumnView<Sample>& samples, Line& column) {
    BitsOf<Sample> top = 0;
    BitsOf<Sample> bottom = 0;
    const auto take = [&](int y, Sample sample) {
      if (y == 0 && !stages()) tour_.prefetch_next(prefetches_);
      if (y == 0) top = bits_as<BitsOf<Sample>>(sample);
      bottom = bits_as<BitsOf<Sample>>(sample);
      column[y] = scaling_.load(sample);
    };
    if (Planes == roomy && is_staged_) {
      read_staged(take);
    } else {
      load_column<true>(samples, Sample(0), take);
    }
    if (stages()) stage_next();
    const auto leftmost = shuffle(top, lane_index() - minor_index());
    const bool alike = leftmost != 0 && top == leftmost && (samples.last < side || bottom == leftmost);
    return wave_any(samples.last > 0 && !alike);
  }

  struct Transformed {
    Plane plane;
    bool varies;  // as `read` gives it
  };

  UNDULA_DEVICE Transformed transform(const Site<Sample>& site, const Method& method, float silence,
                                      Line& line) {
    Line column;
    const bool varies = read(site.column, column);
    return {forward_block(shared_.slab, method, site.lengths, silence, column, line), varies};
  }

 private:
  UNDULA_DEVICE static bool stages() { return Planes == roomy && major_index() < staged_slices; }

  UNDULA_DEVICE void stage_next() {
    is_staged_ = !wave_any(!tour_.next_is_inside());
    if (!is_staged_) return;
    wave_sync();
    constexpr int quads = side / 4;
    const float* first = tour_.next_row(minor_index() / quads) + 4 * (minor_index() % quads);
    const int64_t stride = tour_.next_row(side / quads) - tour_.next_row(0);
    UNDULA_UNROLL
    for (int i = 0; i < quads; ++i) {
      start_copy(&shared_.staged[major_index()][side * i + minor_index()],
                 reinterpret_cast<const Quad<float>*>(first + i * stride));
    }
  }

  template <class Take>
  UNDULA_DEVICE void read_staged(Take take) const {
    finish_copies();
    wave_sync();
    const auto* samples = reinterpret_cast<const float*>(shared_.staged[major_index()]) + minor_index();
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) take(y, samples[side * y]);
  }

  LoadShared<Planes>& shared_;
  const Tour<SourceStops>& tour_;
  const Scaling<Sample>& scaling_;
  bool prefetches_;
  bool is_staged_ = false;
};

}  // namespace undula::gpu
