#include <gtest/gtest.h>

#include <cmath>

#include "reference_cpu/published/significance.hpp"
#include "tests/published/samples.hpp"

namespace undula::samples {
namespace {

void expect_round_trip(Coder coder, const Levels& levels, int tiles) {
  const Coded coded = encode(coder, levels, tiles);
  const auto decoded = decode(coder, coded.body, tiles);
  ASSERT_TRUE(decoded);
  EXPECT_EQ(difference(*decoded, levels, tiles), "");
  const reference::ByteBreakdown parts = reference::break_down(coder.codec, tiles, coded.body, coder.rank);
  EXPECT_EQ(parts.fixed + parts.significance + parts.values, coded.payload_bytes);
}

TEST(PublishedCoders, GiveBackEveryLevel) {
  for (const Sample& block : all_samples()) {
    for (const Coder coder : all_coders) {
      SCOPED_TRACE(block.name + ", " + coder.name);
      expect_round_trip(coder, *block.levels, side);
      if (coder.rank == 2) expect_round_trip(coder, *block.levels, 3);
    }
  }
}

TEST(PublishedCoders, ExtremeLevelsComeWithinAHundredthOfTheBound) {
  const Sample extreme = all_samples().back();
  for (const Coder coder : all_coders) {
    const size_t words = encode(coder, *extreme.levels).body.size();
    EXPECT_LE(words, published::max_body_words(coder.codec, coder.rank)) << coder.name;
    EXPECT_GE(words, published::max_body_words(coder.codec, coder.rank) * 0.99) << coder.name;
  }
}

TEST(PublishedCoders, OctreeAnsShortensWhatItCanAndKeepsTheRest) {
  for (const Sample& block : all_samples()) {
    const Body plain = encode({"", Codec::octree, 3}, *block.levels).body;
    const Body coded = encode({"", Codec::octree_ans, 3}, *block.levels).body;
    EXPECT_TRUE(coded.size() < plain.size() || coded == plain) << block.name;
  }
}

TEST(PublishedCoders, OctreeAnsComesNearTheEntropyOfItsBytes) {
  const Sample wavefield = decaying("wavefield", 36, 7);
  const Body plain = encode({"", Codec::octree, 3}, *wavefield.levels).body;
  std::array<double, 256> counts = {};
  for (const std::byte byte : std::as_bytes(std::span(plain))) ++counts[size_t(byte)];
  double words = 0;
  for (const double count : counts)
    words -= count > 0 ? count * std::log2(count / double(4 * plain.size())) / 32 : 0;
  const double head_table_and_states = 1 + 32 + 32;
  EXPECT_LT(encode({"", Codec::octree_ans, 3}, *wavefield.levels).body.size(),
            1.03 * words + head_table_and_states);
}

TEST(PublishedCoders, BreakBytesDown) {
  const Sample last = small_samples()[1];
  const auto parts_of = [&](Codec codec) {
    const auto parts = reference::break_down(codec, side, encode({"", codec, 3}, *last.levels).body, 3);
    return std::array{parts.fixed, parts.significance, parts.values};
  };
  EXPECT_EQ(parts_of(Codec::zline), (std::array{1024U + 2 * 1023, 2U, 3U}));
  EXPECT_EQ(parts_of(Codec::octree), (std::array{4U + 3 + 4 + 2, 5U, 2U}));
}

TEST(PublishedCoders, DepthFirstOctreeHasTheSameNodes) {
  for (const Sample& block : all_samples()) {
    std::vector<uint32_t> masks(block_lines);
    for (int i = 0; i < block_samples; ++i)
      masks[i / side] |= uint32_t(block.levels->line[i / side][i % side] != 0) << i % side;
    EXPECT_EQ(reference::to_level_major(reference::depth_first_octree(masks)),
              reference::level_major_octree(masks))
        << block.name;
  }
}

TEST(PublishedCoders, RefuseABodyOfAnyOtherLength) {
  const Sample block = small_samples()[2];
  for (const Coder coder : all_coders) {
    const Body body = encode(coder, *block.levels).body;
    for (size_t words = 0; words <= body.size() + 1; words += words + 20 < body.size() ? 17 : 1) {
      Body other = body;
      other.resize(words);
      EXPECT_EQ(decode(coder, other) != nullptr, words == body.size())
          << coder.name << ", " << words << " words";
    }
  }
}

TEST(PublishedCoders, RefuseARankThatTheyLack) {
  EXPECT_THROW(encode({"", Codec::octree, 2}, *small_samples()[0].levels), Failure);
  EXPECT_THROW(encode({"", Codec::quadtree, 3}, *small_samples()[0].levels), Failure);
}

}  // namespace
}  // namespace undula::samples
