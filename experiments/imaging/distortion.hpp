// How far a gradient is from the uncompressed one, over the imaged cells.
#pragma once

#include "experiments/imaging/survey.hpp"

namespace undula::experiments {

struct Distortion {
  double relative_error;  // norm of the difference over norm of the reference
  double angle_degrees;
  double amplitude_bias;  // the length of the gradient's projection on the reference, relative to it, minus 1
};

Distortion distortion_of(const std::vector<float>& gradient, const std::vector<float>& reference,
                         Triple extent, const Box& box);

}  // namespace undula::experiments
