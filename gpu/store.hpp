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

// `Planes` of the kernels that carry: more LDS than any AMD target has.
constexpr int carrying = side + 1;

template <int Planes>
struct StoreShared {
  Slab<lesser(Planes, side)> slab;
  Route route;
  float tails[Planes == carrying ? side : 1][side][sector_samples];  // [z][y][lane % 8]
};

template <template <class, int> class Kernel, class... Arguments>
void run_inverse(const Launcher& launcher, const Machine& machine, const Target& target,
                 const Arguments&... arguments) {
  const Field& window = target.window;
  const int64_t start = int64_t(reinterpret_cast<uintptr_t>(window.data) / 4) - window.begin.x;
  const bool straddles = (start | window.stride.y | window.stride.z) % sector_samples != 0;
  if (window.type == SampleType::f32 && window.grid.rank == 3 && window.stride.x == 1 && straddles &&
      machine.tuning.slab_planes == side &&
      machine.lds_bytes >= sizeof(typename Kernel<float, carrying>::Shared)) {
    return run(launcher, "transform", "whole block in LDS, whole sectors",
               Kernel<float, carrying>{target, arguments...},
               lesser(target.batch.count, machine.compute_units));
  }
  run_transform<Kernel>(launcher, "transform", machine, window.type, target.batch.count, target,
                        arguments...);
}

// The binary logarithm of the length of a group's runs, for a tour of `count` blocks.
template <int Planes>
UNDULA_DEVICE int run_shift(uint32_t count) {
  return Planes == carrying ? clamped(bit_length(divide_up(count, group_count())) - 1, 0, 4) : 0;
}

template <class Sample, int Planes>
class ColumnWriter {
 public:
  UNDULA_DEVICE ColumnWriter(StoreShared<Planes>& shared, const Scaling<Sample>& scaling)
      : shared_(shared), scaling_(scaling) {}

  // `next_follows`: the tour's next block is sure to be written too, if there is one.
  template <class Stops>
  UNDULA_DEVICE void write(const Tour<Stops>& tour, bool next_follows, Sample offset, const Line& values) {
    const ColumnView<Sample> column = tour.template site<Sample>().column;
    // A working value is under 2^31 steps of at most 28, times a gain under 2^16, so these cannot overflow.
    const bool plain =
        column.is_whole() && scaling_.up < Sample(0x1p70) && magnitude(offset) < Sample(0x1p120);
    const auto unsaturated = [&](int y) { return fused(Sample(values[y]), scaling_.up, offset); };
    const auto saturated = [&](int y) { return scaling_.store(values[y], offset); };
    if constexpr (Planes == carrying) {
      if (tour.is_inside() && column.is_whole())
        return write_sectors(column, next_follows && tour.next_adjoins(), saturated);
    } else {
      if (plain) return store_whole_column(column, unsaturated);
    }
    store_any_column(column, saturated);
  }

 private:
  template <class Value>
  UNDULA_DEVICE void write_sectors(const ColumnView<float>& column, bool keeps, Value value) {
    const auto row = column.whole_rows();
    float* tails = &shared_.tails[major_index()][0][minor_index() % sector_samples];
    // The lane is in a row's tail if its sector ends past the row's end.
    const int least_phase = minor_index() - (side - sector_samples);
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) {
      float* at = row(y);
      const bool in_tail = int(reinterpret_cast<uintptr_t>(at) / 4 % sector_samples) < least_phase;
      const float own = value(y);
      const float kept = in_tail && has_kept_ ? tails[y * sector_samples] : own;
      if (!in_tail || has_kept_) store_streaming(in_tail ? at - side : at, kept);
      if (in_tail && keeps) tails[y * sector_samples] = own;
      if (in_tail && !keeps) store_streaming(at, own);
    }
    has_kept_ = keeps;
  }

  StoreShared<Planes>& shared_;
  const Scaling<Sample>& scaling_;
  bool has_kept_ = false;
};

}  // namespace undula::gpu
