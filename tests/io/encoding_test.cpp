#include "io/encoding.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace undula::io {
namespace {

constexpr Encoding ibm = {Encoding::ibm, 4, true};
constexpr Encoding int16 = {Encoding::signed_integer, 2, false};

double ibm_value(uint32_t bits) {
  std::byte bytes[4];
  store_unsigned(bytes, bits, 4, true);
  double value = 0;
  decode_samples(bytes, ibm, 1, SampleType::f64, &value);
  return value;
}

uint64_t ibm_bits(double value) {
  std::byte bytes[4];
  encode_samples(&value, SampleType::f64, 1, ibm, bytes);
  return load_unsigned(bytes, 4, true);
}

}  // namespace

TEST(Encoding, IbmKnownAnswers) {
  EXPECT_EQ(ibm_value(0xC276A000), -118.625);
  EXPECT_EQ(ibm_bits(-118.625), 0xC276A000);
  EXPECT_EQ(ibm_value(0x43001000), 1);  // not normalized
  EXPECT_EQ(ibm_bits(1), 0x41100000);
  EXPECT_EQ(ibm_bits(1 - 0x1p-26), 0x41100000);  // the carry moves the exponent
  EXPECT_EQ(ibm_bits(0), 0);
  EXPECT_EQ(ibm_bits(0x1p-280), 1);
  EXPECT_EQ(ibm_bits(1e300), 0x7FFFFFFF);
}

TEST(Encoding, IntegersRoundAndSaturate) {
  EXPECT_EQ(rounded(-2.6, int16), -3);
  EXPECT_EQ(rounded(32767.9, int16), 32767);
  EXPECT_EQ(rounded(-1e9, int16), -32768);
  EXPECT_EQ(rounded(-0.7, {Encoding::unsigned_integer, 1, false}), 0);
}

TEST(Encoding, ThreeByteIntegers) {
  const std::byte bytes[] = {std::byte(0xFF), std::byte(0x00), std::byte(0x01)};
  const std::pair<Encoding, float> cases[] = {{{Encoding::signed_integer, 3, true}, -65535},
                                              {{Encoding::unsigned_integer, 3, true}, 0xFF0001},
                                              {{Encoding::signed_integer, 3, false}, 0x0100FF}};
  for (const auto& [encoding, expected] : cases) {
    float value = 0;
    std::byte again[3];
    EXPECT_TRUE(decode_samples(bytes, encoding, 1, usual_type(encoding), &value));
    EXPECT_EQ(value, expected);
    encode_samples(&value, SampleType::f32, 1, encoding, again);
    EXPECT_TRUE(std::ranges::equal(again, bytes));
  }
}

TEST(Encoding, BoundsSurviveRounding) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const bool is_ibm = trial % 2 == 0;
    const double original = is_ibm ? ibm_value(random()) : double(int16_t(random()));
    const double bound = std::ldexp((is_ibm ? abs(original) : 1e4) * (random() % 64), -int(random() % 30));
    const Encoding encoding = is_ibm ? ibm : int16;
    const double inner = bound_before_rounding(bound, encoding, abs(original));
    ASSERT_LE(inner, bound);
    ASSERT_EQ(rounded(original, encoding), original);
    ASSERT_LE(abs(rounded(original + inner, encoding) - original), bound) << original;
    ASSERT_LE(abs(rounded(original - inner, encoding) - original), bound) << original;
  }
}

}  // namespace undula::io
