#include "experiments/imaging/distortion.hpp"

#include <cmath>
#include <numbers>

#include "core/failure.hpp"

namespace undula::experiments {

Distortion distortion_of(const std::vector<float>& gradient, const std::vector<float>& reference,
                         Triple extent, const Box& box) {
  // The sums are of the difference, not of the gradient, because the cosine of a small angle would round
  // to 1.
  double energy = 0, error_energy = 0, overlap = 0;
  for (int64_t z = box.begin.z; z < box.end.z; ++z) {
    for (int64_t y = box.begin.y; y < box.end.y; ++y) {
      for (int64_t x = box.begin.x; x < box.end.x; ++x) {
        const size_t at = solver::packed_index(extent, {z, y, x});
        const double exact = reference[at], error = gradient[at] - exact;
        energy += exact * exact;
        error_energy += error * error;
        overlap += error * exact;
      }
    }
  }
  if (energy == 0) throw Failure(Fault::argument, "the gradient is zero: no echo returns in so few steps");
  const double bias = overlap / energy, squared_error = error_energy / energy;
  const double across = std::sqrt(max(squared_error - bias * bias, 0.0));
  return {std::sqrt(squared_error), std::atan2(across, 1 + bias) * 180 / std::numbers::pi, bias};
}

std::vector<float> laplacian_of(const std::vector<float>& image, Triple extent) {
  const int64_t margin_y = solver::rank_of(extent) == 3 ? 1 : 0;
  // In 2D the stride along y is 0, which makes that axis's second difference 0.
  const int64_t strides[] = {1, margin_y * extent.x, extent.y * extent.x};
  std::vector<float> filtered(image.size());
  for (int64_t z = 1; z < extent.z - 1; ++z) {
    for (int64_t y = margin_y; y < extent.y - margin_y; ++y) {
      for (int64_t x = 1; x < extent.x - 1; ++x) {
        const size_t at = solver::packed_index(extent, {z, y, x});
        double sum = 0;
        for (const int64_t stride : strides) sum += 2.0 * image[at] - image[at - stride] - image[at + stride];
        filtered[at] = float(sum);
      }
    }
  }
  return filtered;
}

}  // namespace undula::experiments
