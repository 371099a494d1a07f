#include <gtest/gtest.h>

#include <cmath>

#include "experiments/arrays/small_float.hpp"
#include "experiments/metrics/differences.hpp"
#include "experiments/peers/peers.hpp"
#include "experiments/sweep/measure.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula::experiments {
namespace {

const std::pair<const char*, SmallFloat> formats[] = {
    {"binary16", binary16}, {"bfloat16", bfloat16}, {"fp8", fp8_e4m3}};

// From the definition, with none of the code under test.
double value_by_definition(const SmallFloat& format, uint32_t code) {
  const int exponent = int(code >> format.fraction_bits), bias = (1 << (format.exponent_bits - 1)) - 1;
  const double fraction = std::ldexp(code % (1U << format.fraction_bits), -format.fraction_bits);
  return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
}

TEST(Casts, KnownCodes) {
  EXPECT_EQ(binary16.encode(1), 0x3C00U);
  EXPECT_EQ(binary16.encode(1e9), 0x7BFFU);
  EXPECT_EQ(binary16.decode(0x7BFF), 65504);
  EXPECT_EQ(binary16.encode(-HUGE_VAL), 0xFC00U);
  EXPECT_EQ(binary16.decode(0xFC00), -HUGE_VAL);
  EXPECT_EQ(bfloat16.encode(-3.140625), 0xC049U);
  EXPECT_EQ(bfloat16.encode(__FLT_MAX__), 0x7F7FU);
  EXPECT_EQ(fp8_e4m3.decode(0x7E), 448);
  EXPECT_EQ(fp8_e4m3.decode(1), 0x1p-9);
  for (const double large : {449.0, 464.0, 480.0, 1e30, HUGE_VAL}) EXPECT_EQ(fp8_e4m3.encode(-large), 0xFEU);
  EXPECT_EQ(fp8_e4m3.encode(std::nan("")), 0x7FU);
  // By way of binary16 this would become a tie, and round down.
  EXPECT_EQ(fp8_e4m3.decode(fp8_e4m3.encode(1.0625 + 0x1p-20)), 1.125);
}

TEST(Casts, EveryCodeHasItsValueAndComesBack) {
  for (const auto& [name, format] : formats) {
    for (uint32_t code = 0; code <= format.largest_code(); ++code) {
      const double value = value_by_definition(format, code);
      ASSERT_EQ(format.decode(code), value) << name << " " << code;
      ASSERT_EQ(bits_as<uint64_t>(format.decode(code | format.sign_bit())), bits_as<uint64_t>(-value));
      ASSERT_EQ(format.encode(value), code);
      ASSERT_EQ(format.encode(-value), code | format.sign_bit());
    }
    for (uint32_t code = format.largest_code() + (format.has_infinity ? 2 : 1); code < format.sign_bit();
         ++code) {
      ASSERT_TRUE(std::isnan(format.decode(code)) && std::isnan(format.decode(code | format.sign_bit())));
    }
  }
}

// The midpoint between a code and the next, and the binary32 values on either side of it.
std::array<float, 3> around_boundary(const SmallFloat& format, uint32_t code) {
  const auto middle = float((value_by_definition(format, code) + value_by_definition(format, code + 1)) / 2);
  return {std::nextafter(middle, 0.0F), middle, std::nextafter(middle, HUGE_VALF)};
}

TEST(Casts, EveryBoundaryRoundsToNearestEven) {
  for (const auto& [name, format] : formats) {
    for (uint32_t code = 0; code < format.largest_code(); ++code) {
      const auto [below, middle, above] = around_boundary(format, code);
      ASSERT_EQ(format.encode(below), code) << name;
      ASSERT_EQ(format.encode(middle), code + code % 2) << name;
      ASSERT_EQ(format.encode(-above), (code + 1) | format.sign_bit()) << name;
    }
  }
}

Measurement cast(const char* name, const std::vector<float>& samples, api::Backend backend) {
  Peers peers({}, "");
  Method method = {name};
  method.options.backend = backend;
  const Array input =
      moved(view_of(samples.data(), {1, {samples.size()}}, SampleType::f32, false), method.on_device());
  return measure(*make_coder(method, input.shape, input.type, peers), input, 0);
}

TEST(Casts, ScalingMakesTheErrorIndependentOfAmplitude) {
  for (const auto& [name, format] : formats) {
    std::vector<double> errors;
    for (const int exponent : {0, -110, 127}) {
      std::vector<float> samples(1000);
      for (size_t i = 0; i < samples.size(); ++i) samples[i] = std::ldexp(std::sin(float(i)), exponent);
      errors.push_back(cast(name, samples, api::Backend::cpu).errors.relative_error());
    }
    EXPECT_GT(errors[0], 0);
    EXPECT_LT(errors[0], std::ldexp(1, -format.fraction_bits - 1));
    EXPECT_EQ(errors, std::vector(3, errors[0])) << name;
  }
}

UNDULA_GPU_SUITE(DeviceCasts);

TEST_P(DeviceCasts, GiveTheSameBitsAtEveryCodeAndBoundary) {
  for (const auto& [name, format] : formats) {
    // Codes under the top exponent, which the scaling leaves where they are.
    const uint32_t top = format.largest_code() >> format.fraction_bits << format.fraction_bits;
    std::vector<float> samples = {std::nanf(""), -HUGE_VALF, -0.0F};
    for (uint32_t code = 0; code < top; ++code) {
      const auto [below, middle, above] = around_boundary(format, code);
      samples.insert(samples.end(), {float(value_by_definition(format, code)), below, -middle, above});
    }
    const Array expected = cast(name, samples, api::Backend::cpu).decoded;
    EXPECT_EQ(sample_difference(expected, cast(name, samples, api::Backend::gpu).decoded, 0), "") << name;
  }
}

}  // namespace
}  // namespace undula::experiments
