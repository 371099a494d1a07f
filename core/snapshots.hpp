// What the backends of the snapshot store must agree on, besides the streams: how they walk through strided
// arrays, and how the running peak of the RMS grows.
#pragma once

#include "core/ans/format.hpp"
#include "core/layout.hpp"

namespace undula {

// ---- Walking

// Three arrays of one shape, as rows. The first array is the one that is written, and its samples lie closest
// together along a row. Strides count samples.
struct Rows {
  struct PerArray {
    int64_t of[3];
  };

  int64_t length;
  PerArray step;  // along a row
  uint32_t count;
  int axes;  // that number the rows, fastest first
  uint32_t extent[max_axes];
  PerArray stride[max_axes];

  UNDULA_SHARED PerArray start(uint32_t row) const {
    PerArray offset = {};
    UNDULA_UNROLL
    for (int axis = 0; axis < max_axes; ++axis) {
      if (axis >= axes) continue;
      const uint32_t index = row % extent[axis];
      row /= extent[axis];
      UNDULA_UNROLL
      for (int array = 0; array < 3; ++array) offset.of[array] += index * stride[axis].of[array];
    }
    return offset;
  }
};

// ---- The running peak

// What is known of a stream's RMS before it is encoded. All zero says that nothing is.
struct RmsBefore {
  double exact;   // from a pass over all samples
  double probed;  // from a pass over a share of them
};

// How the RMS that sets a stream's step follows from that, and from the streams before it.
struct PeakRule {
  double peak;         // the largest RMS that the host knows of
  double floor;        // a budget can ask for a larger RMS than the peak, which gives a coarser step
  double probe_share;  // of the samples; if it is not 0, the encoder measures the RMS in its own pass

  // An RMS is infinite if the squares of float64 samples overflow.
  UNDULA_SHARED static double raised(double peak, double rms) {
    return is_finite(rms) ? max(peak, rms) : peak;
  }

  // The encoder's own measurement comes too late for this stream. The probed samples alone give a lower bound
  // on the RMS, which keeps the step from being absurdly fine after a sudden growth. Only a run's first
  // nonzero stream takes the exact RMS, so it makes no difference whether a host that ran ahead of its GPU
  // has measured that for later ones too.
  UNDULA_SHARED double peak_before(double earlier_peak, RmsBefore rms) const {
    const double known = max(peak, earlier_peak);
    return raised(known,
                  probe_share == 0 || known == 0 ? rms.exact : rms.probed * __builtin_sqrt(probe_share));
  }
};

// ---- Fused correlation

// Whether a body, given its first word, lets the decoder write each sample once and for all.
UNDULA_SHARED bool has_no_lists(uint32_t first_word) { return ans::header_of(first_word).lists == 0; }

}  // namespace undula
