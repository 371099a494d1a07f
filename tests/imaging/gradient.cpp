// The gradient, and the measures of its distortion.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "experiments/imaging/distortion.hpp"
#include "experiments/imaging/migration.hpp"

namespace undula::experiments {
namespace {

std::vector<float> raw_gradient(Migration& migration, int every) {
  RawSnapshots snapshots;
  Branch branch = {keep_raw(snapshots), every};
  migration.migrate({&branch, 1});
  return branch.gradient;
}

TEST(Migration, IsTheAdjointOfBornModelling) {
  Migration migration(make_survey({{"layered"}, {64, 1, 90}, 2, 600}), solver::Device::cpu, 1);
  std::vector<float> gradient = raw_gradient(migration, 1);
  EXPECT_LT(migration.test_adjoint(gradient).mismatch(), 1e-5);
  std::rotate(gradient.begin(), gradient.begin() + 90, gradient.end());
  EXPECT_GT(migration.test_adjoint(gradient).mismatch(), 1e-2) << "an image one cell too shallow must fail";
}

TEST(Migration, IsTheAdjointOfBornModellingInAVolume) {
  Migration migration(make_survey({{"layered"}, {64, 64, 64}, 1, 300}), solver::Device::cpu, 1);
  EXPECT_LT(migration.test_adjoint(raw_gradient(migration, 4)).mismatch(), 1e-4);
}

TEST(Distortion, SplitsAnErrorIntoAngleAndBiasInsideTheBox) {
  const Distortion found = distortion_of({0.5F, 0.5F, 99}, {1, 0, 7}, {1, 1, 3}, {{0, 0, 0}, {1, 1, 2}});
  EXPECT_DOUBLE_EQ(found.relative_error, std::sqrt(0.5));
  EXPECT_DOUBLE_EQ(found.angle_degrees, 45);
  EXPECT_DOUBLE_EQ(found.amplitude_bias, -0.5);
}

TEST(Distortion, TheLaplacianOfAParaboloidIsConstantInsideTheGrid) {
  for (const Triple extent : {Triple{4, 1, 5}, Triple{4, 3, 5}}) {
    std::vector<float> image;
    for (int z = 0; z < extent.z; ++z) {
      for (int y = 0; y < extent.y; ++y) {
        for (int x = 0; x < extent.x; ++x)
          image.push_back(float(z * z + 10 * y * y + 100 * x * x + 7 * x * z));
      }
    }
    const std::vector<float> filtered = laplacian_of(image, extent);
    EXPECT_EQ(std::ranges::count(filtered, extent.y == 1 ? -202 : -222), 2 * 3);
    EXPECT_EQ(std::ranges::count(filtered, 0), std::ssize(image) - 2 * 3);
  }
}

}  // namespace
}  // namespace undula::experiments
