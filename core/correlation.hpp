// The imaging condition, `image += weight * snapshot * other`, in the one order of operations that every
// backend keeps.
#pragma once

#include "core/geometry.hpp"

namespace undula {

// Each operation is rounded in the sample type. Where the snapshot is zero the image keeps its bits, even if
// `other` is not finite there, so a decoder may skip empty blocks.
template <class Sample>
UNDULA_SHARED Sample correlated(Sample image, Sample weight, Sample snapshot, Sample other) {
  const Sample sum = image + weight * snapshot * other;
  return snapshot == 0 ? image : sum;
}

// Turns a decoder's window into the image. `other` has the window's shape, and strides of its own.
struct Correlation {
  Field other;
  double weight;
};

}  // namespace undula
