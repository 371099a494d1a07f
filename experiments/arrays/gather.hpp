// This functor for parallel.hpp copies strided samples into a packed array.
#pragma once

#include "core/geometry.hpp"

namespace undula::experiments {

// An axis of the target that is longer than the source's repeats it.
struct Gather {
  struct Axis {
    uint64_t source_extent = 1, target_extent = 1;
    int64_t stride = 0;
    uint64_t start = 0;  // the place in the source of the target's first sample

    UNDULA_SHARED uint64_t source_of(uint64_t along) const { return (start + along) % source_extent; }
  };

  Axis axes[max_axes];  // fastest first
  const void* source;
  void* target;
  SampleType source_type, target_type;
  double factor;

  UNDULA_SHARED void operator()(uint64_t first, uint64_t last) const {
    while (first < last) {
      const uint64_t along = first % axes[0].target_extent, from = axes[0].source_of(along);
      const uint64_t count =
          min(last - first, min(axes[0].target_extent - along, axes[0].source_extent - from));
      const int64_t offset = offset_of(first);
      for (uint64_t i = 0; i < count; ++i) move(offset + int64_t(i) * axes[0].stride, first + i);
      first += count;
    }
  }

  UNDULA_SHARED int64_t offset_of(uint64_t position) const {
    int64_t offset = 0;
    UNDULA_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if (axes[axis].target_extent == 1) continue;
      offset += int64_t(axes[axis].source_of(position % axes[axis].target_extent)) * axes[axis].stride;
      position /= axes[axis].target_extent;
    }
    return offset;
  }

  UNDULA_SHARED void move(int64_t from, uint64_t to) const {
    source_type == SampleType::f32 ? store(static_cast<const float*>(source)[from], to)
                                   : store(static_cast<const double*>(source)[from], to);
  }

  // A plain copy does no arithmetic, which would change the bits of a NaN.
  template <class Sample>
  UNDULA_SHARED void store(Sample sample, uint64_t to) const {
    if (factor == 1 && source_type == target_type) {
      static_cast<Sample*>(target)[to] = sample;
    } else if (target_type == SampleType::f32) {
      static_cast<float*>(target)[to] = float(sample * factor);
    } else {
      static_cast<double*>(target)[to] = sample * factor;
    }
  }
};

}  // namespace undula::experiments
