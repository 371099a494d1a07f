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
UNDULA_DEVICE int run_shift(uint32_t count, int most) {
  return Planes == carrying ? clamped(bit_length(divide_up(count, group_count())) - 1, 0, most) : 0;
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
      if (tour.is_inside() && column.is_whole()) {
        Line samples;
        gather(samples, unsaturated);
        if (!plain) gather(samples, [&](int y) { return scaling_.saturated(samples[y]); });
        return write_sectors(column, next_follows && tour.next_adjoins(), samples);
      }
    } else {
      if (plain) return store_whole_column(column, unsaturated);
    }
    store_any_column(column, saturated);
  }

 private:
  // Bit y % 8 is set if the sector of this lane's sample in row y ends past the row's end.
  UNDULA_DEVICE static uint32_t tail_rows(const ColumnView<float>& column) {
    const auto phase = uint32_t(reinterpret_cast<uintptr_t>(column.start) / 4);
    uint32_t rows = 0;
    UNDULA_UNROLL
    for (uint32_t y = 0; y < sector_samples; ++y) {
      const auto within = int((phase + y * uint32_t(column.stride)) % sector_samples);
      rows |= minor_index() - within > side - sector_samples ? 1U << y : 0;
    }
    return rows;
  }

  UNDULA_DEVICE void write_sectors(const ColumnView<float>& column, bool keeps, const Line& samples) {
    const auto row = column.whole_rows();
    const uint32_t in_tail = tail_rows(column);
    // Volatile, or all 32 loads go first and take the registers.
    volatile float* tails = &shared_.tails[major_index()][0][minor_index() % sector_samples];
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) {
      const bool swaps = (in_tail >> y % sector_samples & 1) != 0;
      const float sample = swaps ? tails[y * sector_samples] : samples[y];
      if (swaps) tails[y * sector_samples] = samples[y];
      if (!swaps || has_kept_) store_streaming(row(y) - (swaps ? side : 0), sample);
    }
    has_kept_ = keeps;
    UNDULA_KEEP_LOOP
    for (int y = 0; !keeps && y < side; ++y) {
      if ((in_tail >> y % sector_samples & 1) != 0) store_streaming(row(y), float(tails[y * sector_samples]));
    }
  }

  StoreShared<Planes>& shared_;
  const Scaling<Sample>& scaling_;
  bool has_kept_ = false;
};

}  // namespace undula::gpu
