// From a decoder's columns of working values to the caller's window.
//
// A row that does not start on a 32-byte sector shares its last sector with the next block along x. On an
// H100, writing the two parts at different times takes three times as long as writing whole sectors. So where
// there is LDS for it, a group takes runs of neighbouring blocks, and carries each row's tail over to the
// next.
#pragma once

#include "gpu/dispatch.hpp"
#include "gpu/tour.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

constexpr int sector_samples = 8;

template <int Planes>
struct StoreShared {
  Slab<lesser(Planes, side)> slab;
  Route route;
  PlaneMemory memory;
  // By slice, first row and lane % 8: rows that are 8 apart lie alike in their sectors, and move together.
  Quad<float> tails[Planes == roomy ? side : 1][sector_samples][sector_samples];
  bool has_tail[Planes == roomy ? side : 1][side];  // here for the same reason as `memory`
};

template <template <class, int> class Kernel, class... Arguments>
void run_inverse(const Launcher& launcher, const Machine& machine, const Target& target,
                 const Arguments&... arguments) {
  const Field& window = target.window;
  const int64_t start = int64_t(reinterpret_cast<uintptr_t>(window.data) / 4) - window.begin.x;
  const bool straddles = (start | window.stride.y | window.stride.z) % sector_samples != 0;
  if (window.type == SampleType::f32 && window.grid.rank == 3 && window.stride.x == 1 && straddles &&
      is_narrow(window.stride.y) && has_room_for<Kernel<float, roomy>>(machine)) {
    return run(launcher, "transform", "whole block in LDS, whole sectors",
               Kernel<float, roomy>{target, arguments...}, lesser(target.batch.count, machine.compute_units));
  }
  run_transform<Kernel>(launcher, "transform", machine, window.type, target.batch.count, target,
                        arguments...);
}

// The binary logarithm of the length of a group's runs, for a tour of `count` blocks. The two ends of a run
// take as long as three blocks, but long runs divide less evenly among the groups.
template <int Planes>
UNDULA_DEVICE int run_shift(uint32_t count) {
  const uint32_t share = divide_up(count, group_count());
  const auto time = [&](int shift) { return divide_up(share, 1U << shift) * ((1U << shift) + 3); };
  int best = 0;
  UNDULA_UNROLL
  for (int shift = 1; shift <= 4; ++shift) best = time(shift) < time(best) ? shift : best;
  return Planes == roomy ? best : 0;
}

template <class Sample, int Planes>
class ColumnWriter {
 public:
  UNDULA_DEVICE ColumnWriter(StoreShared<Planes>& shared, const Scaling<Sample>& scaling)
      : shared_(shared), scaling_(scaling) {
    if (Planes == roomy) shared.has_tail[major_index()][minor_index()] = false;
  }

  // `next_follows`: the tour's next block is sure to be written too, if there is one. `values` is used up.
  template <class Stops>
  UNDULA_DEVICE void write(const Tour<Stops>& tour, bool next_follows, Sample offset, Line& values) {
    const Scaling<Sample> scaling = scaling_;
    // A working value is under 2^31 steps of at most 28, times a gain under 2^16, so these cannot overflow.
    const bool plain = scaling.up < Sample(0x1p70) && magnitude(offset) < Sample(0x1p120);
    const auto unsaturated = [&](int y) { return fused(Sample(values[y]), scaling.up, offset); };
    if constexpr (Planes == roomy) {
      gather(values, unsaturated);
      if (!plain) gather(values, [&](int y) { return scaling.saturated(values[y]); });
      const bool keeps = next_follows && tour.next_adjoins();
      if (!wave_any(!tour.is_inside()))
        return write_sectors(tour.template inside_column<Sample>(), ~0U, ~0U, keeps, values);
      const auto column = tour.template site<Sample>().column;
      const uint32_t rows = rows_of(column);
      write_sectors(column, rows, wave_or(rows), keeps, values);
    } else if (plain && tour.is_inside()) {
      store_whole_column(tour.template inside_column<Sample>(), unsaturated);
    } else {
      store_any_column(tour.template site<Sample>().column,
                       [&](int y) { return scaling.store(values[y], offset); });
    }
  }

 private:
  // A bit for each.
  UNDULA_DEVICE static uint32_t rows_of(const ColumnView<float>& column) {
    return column.first < column.last ? ~0U << column.first & ~0U >> (side - column.last) : 0;
  }

  UNDULA_DEVICE static Quad<float> quad_from(int y, const Line& samples) {
    return {{samples[y], samples[y + 8], samples[y + 16], samples[y + 24]}};
  }

  // Those of its four rows that are `wanted`.
  UNDULA_DEVICE static void store_quad(float* start, int32_t pitch, int first, uint32_t wanted,
                                       const Quad<float>& quad) {
    UNDULA_UNROLL
    for (int y = first; y < side; y += sector_samples) {
      auto* at = reinterpret_cast<float*>(reinterpret_cast<char*>(start) + int64_t(pitch) * y);
      if ((wanted >> y & 1) != 0) store_streaming(at, quad.at[y / sector_samples]);
    }
  }

  // A lane whose sample's sector ends past the row's end keeps it, and stores the one that it kept before.
  // The window holds `rows` of this column, and `slice_rows` of any in the slice.
  UNDULA_DEVICE void write_sectors(const ColumnView<float>& column, uint32_t rows, uint32_t slice_rows,
                                   bool keeps, const Line& samples) {
    const int32_t pitch = pinned(int32_t(column.stride) * 4);
    const auto phase = uint32_t(reinterpret_cast<uintptr_t>(column.start));
    const auto in_tail = [&](int y) {
      return 4 * minor_index() - int((phase + y * pitch) % 32) > 4 * (side - sector_samples);
    };
    const uint32_t kept_rows = shared_.has_tail[major_index()][minor_index()] ? slice_rows : 0;
    shared_.has_tail[major_index()][minor_index()] = keeps && rows != 0;
    if (!keeps) {
      UNDULA_UNROLL
      for (int y = 0; y < sector_samples; ++y)
        store_quad(column.start, pitch, y, in_tail(y) ? rows : 0, quad_from(y, samples));
    }
    auto* tails = &shared_.tails[major_index()][0][minor_index() % sector_samples];
    UNDULA_UNROLL
    for (int y = 0; y < sector_samples; ++y) {
      const bool swaps = in_tail(y);
      Quad<float> quad = quad_from(y, samples);
      if (swaps) quad = tails[y * sector_samples];
      if (swaps) tails[y * sector_samples] = quad_from(y, samples);
      store_quad(pinned(column.start - (swaps ? side : 0)), pitch, y, swaps ? kept_rows : rows, quad);
      wave_sync();  // or all tails are loaded first, and registers spill
    }
  }

  StoreShared<Planes>& shared_;
  const Scaling<Sample>& scaling_;
};

}  // namespace undula::gpu
