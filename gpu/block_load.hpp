// Stage: load. It reads a thread's column of samples as working values. Twin: reference_cpu/block_io.cpp.
//
// A workgroup has one block in work, and nothing else to do while it loads. So it asks for its next block
// during the transforms.
#pragma once

#include "gpu/sm_90/staged_load.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

// On an H100, a prefetch pays only where each row of a block is one cache line. With two for each row, it is
// slower than none.
inline bool prefetches(const Machine& machine, const Field& field) {
  int64_t offsets = field.stride.z | field.stride.y | int64_t(reinterpret_cast<uintptr_t>(field.data) / 4);
  for (int axis = 0; axis < field.grid.item_axes; ++axis) offsets |= field.item_stride[axis];
  return machine.tuning.prefetch == 1 && field.type == SampleType::f32 && field.stride.x == 1 &&
         offsets % side == 0;
}

// Chooses among the variants of a forward transform. Kernel<Sample, Lds> takes the source, the arguments, and
// whether to prefetch.
template <template <class, class> class Kernel, class Sample, class... Arguments>
void run_forward(const Launcher& launcher, const char* name, const Machine& machine, const Source& source,
                 const Arguments&... arguments) {
  const bool prefetching = prefetches(machine, source.field);
  if constexpr (builds_sm_90_kernels && sizeof(Sample) == 4) {
    if (stages_slices(machine, source, prefetching)) {
      return run(launcher, name, "whole block in LDS, and most of the next",
                 Kernel<float, Sm90Lds>{source, arguments..., prefetching}, machine.compute_units);
    }
  }
  run_on_slabs<Kernel, Sample>(launcher, name, machine, source.count, source, arguments..., prefetching);
}

template <class Lds>
struct LoadShared {
  Slab<Lds::planes> slab;
  BlockSchedule schedule;
  typename SliceStager<Lds::staged_slices>::Shared staged;
};

template <class Sample, class Lds>
class ColumnReader {
 public:
  UNDULA_DEVICE ColumnReader(LoadShared<Lds>& shared, const BlockIterator<SourceBlocks>& blocks,
                             const Scaling<Sample>& scaling, bool prefetches)
      : shared_(shared), blocks_(blocks), scaling_(scaling), prefetches_(prefetches) {}

  // Reads the column's working values, and asks for the next block. The result is a cheap test that the block
  // is not constant: it compares only the ends of the wave's columns. A block of zeros also passes, since it
  // quantizes to an empty block anyway.
  UNDULA_DEVICE bool read(const ColumnView<Sample>& samples, Line& column) {
    BitsOf<Sample> top = 0;
    BitsOf<Sample> bottom = 0;
    const auto take = [&](int y, Sample sample) {
      if (y == 0 && !stager_.takes_part()) blocks_.prefetch_next(prefetches_);
      if (y == 0) top = bits_as<BitsOf<Sample>>(sample);
      bottom = bits_as<BitsOf<Sample>>(sample);
      column[y] = scaling_.load(sample);
    };
    if (stager_.holds_slice()) {
      stager_.read(shared_.staged, take);
    } else if (leaves_rows_in_cache()) {
      load_column<false>(samples, Sample(0), take);
    } else {
      load_column<true>(samples, Sample(0), take);
    }
    if (stager_.takes_part()) stager_.stage_next(shared_.staged, blocks_);
    const auto leftmost = shuffle(top, lane_index() - minor_index());
    const bool alike = leftmost != 0 && top == leftmost && (samples.last < side || bottom == leftmost);
    return wave_any(samples.last > 0 && !alike);
  }

  struct Transformed {
    PlaneState plane;
    bool varies;  // the result of `read`
  };

  // Reads the block and takes it through `forward_block`.
  UNDULA_DEVICE Transformed transform(const ThreadView<Sample>& view, const LineTransform& transform,
                                      float skip_energy, Line& line) {
    Line column;
    const bool varies = read(view.column, column);
    return {forward_block(shared_.slab, transform, view.lengths, skip_energy, column, line), varies};
  }

 private:
  // Rows that are not prefetched mostly share their cache lines with the neighbouring blocks, so the cache
  // should keep them. A small batch gains more if the cache keeps its levels for the coder.
  UNDULA_DEVICE bool leaves_rows_in_cache() const {
    return Lds::staged_slices == 0 && sizeof(Sample) == 4 && !prefetches_ &&
           blocks_.count() > 8 * workgroup_count();
  }

  LoadShared<Lds>& shared_;
  const BlockIterator<SourceBlocks>& blocks_;
  const Scaling<Sample>& scaling_;
  bool prefetches_;
  SliceStager<Lds::staged_slices> stager_;
};

}  // namespace undula::gpu
