#include <gtest/gtest.h>

#include <cmath>

#include "core/logarithm.hpp"

namespace undula {
namespace {

constexpr uint32_t largest_dividend = (1U << 31) - 1;

// A quotient first goes wrong just before or at a multiple of the divisor, and soonest at the largest one.
void expect_exact_quotients(uint32_t divisor) {
  const Divider divider = Divider::by(divisor);
  const uint32_t last = largest_dividend / divisor * divisor;
  for (const uint32_t value : {0U, 1U, divisor - 1, divisor, last / 2, last - 1, last, largest_dividend})
    ASSERT_EQ(divider.quotient(value), value / divisor) << value << " / " << divisor;
}

TEST(Divider, IsExactBelowTwoToThe31) {
  for (uint32_t divisor = 1; divisor <= 5000; ++divisor) expect_exact_quotients(divisor);
  for (int bits = 13; bits < 31; ++bits) {
    const uint32_t power = 1U << bits;
    for (const uint32_t divisor : {power - 1, power, power + 1, power + power / 3, power - 1 + power})
      expect_exact_quotients(divisor);
  }
}

TEST(Logarithm, AgreesWithTheStandardLibrary) {
  for (const int exponent : {-1022, -150, -1, 0, 1, 40, 1023}) {
    for (int i = 0; i <= 256; ++i) {
      const double value = std::ldexp(i < 256 ? 1 + i / 256.0 : std::nextafter(2.0, 0.0), exponent);
      ASSERT_NEAR(binary_log(value), std::log2(value), 1e-12) << value;
    }
  }
}

TEST(Logarithm, PowersAgreeWithTheStandardLibraryAndSaturate) {
  for (int i = -27000; i <= 27000; ++i) {
    const double exponent = i / 27.0;
    ASSERT_NEAR(binary_power(exponent) / std::exp2(exponent), 1, 1e-12) << exponent;
  }
  EXPECT_EQ(binary_power(1e9), 0x1p1000);
  EXPECT_EQ(binary_power(-1e9), 0x1p-1000);
}

}  // namespace
}  // namespace undula
