// The gradient, the measures of its distortion, and the search for a codec's limit.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "experiments/imaging/distortion.hpp"
#include "experiments/imaging/migration.hpp"
#include "experiments/imaging/quality_search.hpp"

namespace undula::experiments {
namespace {

std::vector<float> raw_gradient(Migration& migration, int every) {
  RawSnapshots snapshots;
  Branch branch = {make_raw_store(snapshots), every};
  migration.migrate({&branch, 1});
  return branch.gradient;
}

TEST(Migration, IsTheAdjointOfBornModelling) {
  Migration migration(make_survey({"layered", {64, 1, 90}, 2, 600}), solver::Device::cpu, 1);
  std::vector<float> gradient = raw_gradient(migration, 1);
  EXPECT_LT(migration.test_adjoint(gradient).mismatch(), 1e-5);
  std::rotate(gradient.begin(), gradient.begin() + 90, gradient.end());
  EXPECT_GT(migration.test_adjoint(gradient).mismatch(), 1e-2) << "an image one cell too shallow must fail";
}

TEST(Migration, IsTheAdjointOfBornModellingInAVolume) {
  Migration migration(make_survey({"layered", {64, 64, 64}, 1, 300}), solver::Device::cpu, 1);
  EXPECT_LT(migration.test_adjoint(raw_gradient(migration, 4)).mismatch(), 1e-4);
}

TEST(Distortion, SplitsAnErrorIntoAngleAndBiasInsideTheBox) {
  const Distortion found = distortion_of({0.5F, 0.5F, 99}, {1, 0, 7}, {1, 1, 3}, {{0, 0, 0}, {1, 1, 2}});
  EXPECT_DOUBLE_EQ(found.relative_error, std::sqrt(0.5));
  EXPECT_DOUBLE_EQ(found.angle_degrees, 45);
  EXPECT_DOUBLE_EQ(found.amplitude_bias, -0.5);
}

TEST(QualitySearch, AimsJustUnderTheToleranceBetweenTheTrialsThatStraddleIt) {
  const std::vector<Trial> trials = {{8, 80, 0.5}, {1, 10, 0.001}, {4, 40, 0.016}, {2, 20, 0.004}};
  EXPECT_EQ(best_trial(trials, 0.01), 3);
  EXPECT_NEAR(next_value(trials, 0.01).value_or(0), std::sqrt(9.9), 1e-9);
  EXPECT_FALSE(next_value(trials, 0.00401)) << "close enough";
  EXPECT_FALSE(next_value(trials, 1)) << "nothing beyond";
  EXPECT_FALSE(best_trial(trials, 1e-4));
}

}  // namespace
}  // namespace undula::experiments
