#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "experiments/fields/formulas.hpp"
#include "experiments/metrics/differences.hpp"
#include "experiments/metrics/errors.hpp"
#include "experiments/metrics/profiles.hpp"
#include "experiments/metrics/timing.hpp"
#include "experiments/support/search.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula::experiments {
namespace {

template <class Sample>
Errors errors_of(const std::vector<Sample>& original, const std::vector<Sample>& decoded) {
  const SampleType type = sizeof(Sample) == 4 ? SampleType::f32 : SampleType::f64;
  Errors errors;
  for (size_t i = 0; i < original.size(); ++i) errors.add(&original[i], type, &decoded[i], type, 1);
  return errors;
}

TEST(Errors, MatchAnExampleWorkedByHand) {
  const Errors errors = errors_of<float>({3, -4}, {3, -4.5});
  EXPECT_DOUBLE_EQ(errors.relative_error(), 0.1);
  EXPECT_DOUBLE_EQ(errors.snr_db(), 20);
  EXPECT_DOUBLE_EQ(errors.psnr_db(), 20 * std::log10(7 / std::sqrt(0.125)));
  EXPECT_EQ(errors.max_error(), 0.5);
}

// One call sums its samples in vector lanes, but for the last few.
TEST(Errors, AreTheSameInOneCallAsOneByOne) {
  for (size_t at = 0; at < 11; ++at) {
    for (const float odd_one : {50.0F, -50.0F, NAN}) {
      std::vector<float> original = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5},
                         decoded = {2, 1, 4, 2, 5, 8, 2, 6, 5, 4, 5};
      original[at] = odd_one;
      decoded[at] = odd_one + 7;
      Errors in_lanes;
      in_lanes.add(original.data(), SampleType::f32, decoded.data(), SampleType::f32, original.size());
      const Errors singly = errors_of(original, decoded);
      EXPECT_EQ(in_lanes.max_error(), std::isnan(odd_one) ? 1 : 7);
      EXPECT_EQ(in_lanes.relative_error(), singly.relative_error());
      EXPECT_EQ(in_lanes.psnr_db(), singly.psnr_db());
      EXPECT_EQ(in_lanes.rms(), singly.rms());
    }
  }
}

TEST(Errors, HoldAtAnyAmplitudeAndForNonNumbers) {
  EXPECT_NEAR(errors_of<double>({3e300, 4e300}, {3e300, 4.5e300}).relative_error(), 0.1, 1e-12);
  EXPECT_NEAR(errors_of<double>({3e-300, 4e-300}, {3e-300, 4.5e-300}).relative_error(), 0.1, 1e-12);
  EXPECT_EQ(errors_of<float>({0, 0}, {0, 0}).snr_db(), HUGE_VAL);
  EXPECT_EQ(errors_of<float>({NAN, HUGE_VALF, 2}, {NAN, HUGE_VALF, 1}).relative_error(), 0.5);
  EXPECT_EQ(errors_of<float>({1, 2}, {NAN, 2}).max_error(), HUGE_VAL);
  EXPECT_EQ(errors_of<float>({HUGE_VALF, 2}, {-HUGE_VALF, 2}).relative_error(), HUGE_VAL);
}

TEST(Profiles, FindAKnownToneAndAKnownDistribution) {
  const Shape shape = {2, {256, 128}};
  const Array tone =
      generate({.type = Origin::Type::sines, .shape = shape, .wavenumbers = {0, std::numbers::pi / 4}});
  const Array noise = generate({Origin::Type::noise, shape}), zeros = gathered(noise, shape, noise.type, 0);
  const std::vector<float> signal = spectra(tone, tone)[0].values, white = spectra(zeros, noise)[1].values;
  EXPECT_EQ(std::max_element(signal.begin(), signal.end()) - signal.begin(), 16);
  for (const float level : white) EXPECT_NEAR(level, 1, 0.15);
  const std::vector<float> shares = error_histogram(zeros, noise, 1).values;
  EXPECT_NEAR(shares[80], 0.1 / (2 * std::sqrt(3)), 0.003);
  EXPECT_EQ(shares[80 + 18], 0);
  EXPECT_NEAR(seam_profile(zeros, tone).values[2], 1, 1e-6);
  EXPECT_NEAR(seam_profile(zeros, tone).values[4], 0, 1e-6);
}

TEST(Timer, TakesTheMedianAfterOneCallThatDoesNotCount) {
  std::vector<double> seconds = {0.003, 0.009, 0.001, 0.05};
  const auto call = [&] {
    const double last = seconds.back();
    seconds.pop_back();
    return last;
  };
  EXPECT_EQ((Timer{false, 3}.median_seconds(call)), 0.003);
  EXPECT_TRUE(seconds.empty());
}

double search_setting(double (*error_at)(double), double target, double guess, bool at_most) {
  SettingSearch search({target, 1e-3, at_most});
  std::optional<double> setting = guess;
  for (int trial = 0; trial < 14 && setting; ++trial, setting = search.next())
    search.add(*setting, error_at(*setting));
  return search.best();
}

TEST(Search, AimsJustUnderALimitBetweenTheTrialsThatBracketIt) {
  SettingSearch search({0.01, 0.01, true}), close_enough({0.00401, 0.01, true});
  for (SettingSearch* each : {&search, &close_enough}) {
    each->add(2, 0.004);
    each->add(4, 0.016);
  }
  EXPECT_NEAR(search.next().value_or(0), std::sqrt(9.9), 1e-4);
  EXPECT_EQ(search.best(), 2);
  EXPECT_FALSE(close_enough.next());
}

TEST(Search, MeetsSmoothCurvesAndPicksAStair) {
  const auto smooth = [](double step) { return 0.3 * std::pow(step, 0.6) / (1 + 0.3 * std::pow(step, 0.6)); };
  const auto stairs = [](double step) { return std::exp2(std::floor(std::log2(step))); };
  for (const double guess : {1e-7, 0.1, 300.0}) {
    EXPECT_NEAR(smooth(search_setting(smooth, 0.01, guess, false)), 0.01, 1.1e-5);
    EXPECT_LE(smooth(search_setting(smooth, 0.01, guess, true)), 0.01);
    EXPECT_EQ(stairs(search_setting(stairs, 0.11, guess, false)), 0.125);
    EXPECT_EQ(stairs(search_setting(stairs, 0.11, guess, true)), 0.0625);
  }
}

UNDULA_GPU_SUITE(DeviceArrays);

TEST_P(DeviceArrays, AreCutTiledAndComparedAsOnTheHost) {
  const Array whole_field =
      generate({.type = Origin::Type::shells, .shape = {3, {21, 30, 41}}, .non_finite = true});
  const Array window = window_of(whole_field, {{1, 3, 5}, {20, 29, 38}}), resident = moved(window, true);
  const Shape tiled = {3, {25, 26, 70}};
  const Array expected = gathered(window, tiled, SampleType::f32),
              found = gathered(resident, tiled, SampleType::f32);
  EXPECT_EQ(static_cast<float*>(expected.data)[(19 * 26 + 2) * 70 + 34],
            static_cast<float*>(whole_field.data)[(30 + 5) * 41 + 6]);
  EXPECT_EQ(sample_difference(expected, moved(found, false), 0), "");
  EXPECT_EQ(hash_of(found), hash_of(expected));
  const Array louder = gathered(window, window.shape, window.type, 1.25);
  const Errors on_host = compare(window, louder), on_device = compare(resident, moved(louder, true));
  EXPECT_NEAR(on_device.relative_error(), 0.25, 1e-6);
  EXPECT_EQ(on_device.max_error(), on_host.max_error());
  EXPECT_EQ(on_device.finite, on_host.finite);
  EXPECT_NE(hash_of(louder), hash_of(window));
}

TEST_P(DeviceArrays, KeepTheirSamplesInsideAHalo) {
  const Array field = generate({Origin::Type::noise, {4, {2, 3, 9, 11}}});
  for (const bool on_device : {false, true}) {
    const Array inner = with_halo(moved(field, on_device), 5);
    EXPECT_EQ(inner.strides[2], 21);
    EXPECT_EQ(inner.strides[1], 21 * 19);
    EXPECT_EQ(inner.strides[0], 21 * 19 * 13);
    EXPECT_EQ(sample_difference(field, packed(inner, false), 0), "");
  }
}

}  // namespace
}  // namespace undula::experiments
