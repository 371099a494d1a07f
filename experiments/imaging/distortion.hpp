// Measures how far a gradient is from the uncompressed one, over the imaged cells.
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

// Applies the filter that usually follows reverse-time migration: the negative Laplacian, with three points
// along each axis and in units of cells. It removes the image's smooth background, and so brings out the
// seams between a codec's blocks. Cells on a face of the grid stay zero.
std::vector<float> laplacian_of(const std::vector<float>& image, Triple extent);

}  // namespace undula::experiments
