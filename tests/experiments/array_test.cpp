#include "experiments/arrays/array.hpp"

#include <gtest/gtest.h>

namespace undula::experiments {
namespace {

TEST(SpareArray, ReusesItsMemoryOnlyOnceNobodyHoldsIt) {
  const Array input = new_array({2, {8, 50}}, SampleType::f32, false);
  SpareArray spare;
  const Array held = spare.like(input);
  const std::weak_ptr<void> released = spare.like(input).storage;
  ASSERT_FALSE(released.expired());
  EXPECT_NE(released.lock(), held.storage);
  const Array next = spare.like(input);
  EXPECT_EQ(next.storage, released.lock());
}

TEST(SpareArray, FollowsTheSizeTheStridesAndTheAlignmentOfItsModel) {
  const Array inner = new_array({2, {8, 50}}, SampleType::f32, false);
  fill_bytes(inner, 0);
  const Array strided = with_halo(inner, 3);
  SpareArray spare;
  const std::weak_ptr<void> too_small = spare.like(inner).storage;
  const Array twin = spare.like(strided);
  EXPECT_TRUE(too_small.expired());
  EXPECT_EQ(twin.strides, strided.strides);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(twin.data) % 256, reinterpret_cast<uintptr_t>(strided.data) % 256);
}

}  // namespace
}  // namespace undula::experiments
