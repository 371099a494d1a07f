#include <gtest/gtest.h>

#include <cmath>

#include "tests/published/samples.hpp"

namespace undula::samples {
namespace {

void expect_round_trip(const Coder& coder, const Levels& levels, int tiles) {
  const Coded coded = encode(coder, levels, tiles);
  const auto decoded = decode(coder, coded.body, tiles);
  ASSERT_TRUE(decoded);
  EXPECT_EQ(difference(*decoded, levels, tiles), "");
  const reference::ByteBreakdown shares = reference::break_down(coder.codec, tiles, coded.body, coder.rank);
  EXPECT_EQ(shares.fixed + shares.significance + shares.values, coded.payload_bytes);
}

TEST(PublishedCoders, ReturnEveryLevel) {
  for (const Sample& block : all_samples()) {
    for (const Coder& coder : all_coders()) {
      SCOPED_TRACE(block.name + ", " + coder.name);
      expect_round_trip(coder, *block.levels, side);
      if (coder.rank == 2) expect_round_trip(coder, *block.levels, 3);
    }
  }
}

TEST(PublishedCoders, ExtremeLevelsComeWithinAHundredthOfTheBound) {
  const Sample extreme = all_samples().back();
  for (const Coder& coder : all_coders()) {
    const size_t words = encode(coder, *extreme.levels).body.size();
    EXPECT_LE(words, published::max_body_words(coder.codec, coder.rank)) << coder.name;
    EXPECT_GE(words, published::max_body_words(coder.codec, coder.rank) * 0.99) << coder.name;
  }
}

TEST(PublishedCoders, OctreeAnsShortensWhatItCanAndKeepsTheRest) {
  for (const Sample& block : all_samples()) {
    const Body payload = encode({"", Codec::octree, 3}, *block.levels).body;
    const Body coded = encode({"", Codec::octree_ans, 3}, *block.levels).body;
    EXPECT_TRUE(coded.size() < payload.size() || coded == payload) << block.name;
  }
}

TEST(PublishedCoders, OctreeAnsComesNearTheEntropyOfItsBytes) {
  const Sample wavefield = decaying("wavefield", 36, 7);
  const Body payload = encode({"", Codec::octree, 3}, *wavefield.levels).body;
  std::array<double, 256> counts = {};
  for (const std::byte byte : std::as_bytes(std::span(payload))) ++counts[size_t(byte)];
  double words = 0;
  for (const double count : counts)
    words -= count > 0 ? count * std::log2(count / double(4 * payload.size())) / 32 : 0;
  const double header_table_and_states = 1 + 32 + 32;
  EXPECT_LT(encode({"", Codec::octree_ans, 3}, *wavefield.levels).body.size(),
            1.03 * words + header_table_and_states);
}

TEST(PublishedCoders, BreakBytesDown) {
  const Sample last = small_samples()[1];
  const auto shares_of = [&](Codec codec) {
    const auto shares = reference::break_down(codec, side, encode({"", codec, 3}, *last.levels).body, 3);
    return std::array{shares.fixed, shares.significance, shares.values};
  };
  EXPECT_EQ(shares_of(Codec::zline), (std::array{1024U + 2 * 1023, 2U, 3U}));
  EXPECT_EQ(shares_of(Codec::octree), (std::array{4U + 3 + 4 + 2, 5U, 2U}));
}

// Decoders refuse a longer body, so these lengths are part of the format.
TEST(PublishedCoders, KeepTheLongestBodiesOfTheFormat) {
  const auto bytes = [](Codec codec, int rank) { return 4 * published::max_body_words(codec, rank); };
  EXPECT_EQ(bytes(Codec::zline, 3), 164864U);
  EXPECT_EQ(bytes(Codec::zline, 2), 164928U);
  EXPECT_EQ(bytes(Codec::segrle, 3), 169216U);
  EXPECT_EQ(bytes(Codec::bitmap, 3), 135172U);
  EXPECT_EQ(bytes(Codec::bitmap_line, 3), 135424U);
  EXPECT_EQ(bytes(Codec::twolevel, 3), 135552U);
  EXPECT_EQ(bytes(Codec::octree_line, 3), 135428U);
  EXPECT_EQ(bytes(Codec::octree, 3), 135176U);
  EXPECT_EQ(bytes(Codec::quadtree, 2), 135296U);
  EXPECT_EQ(bytes(Codec::octree_ans, 3), 135176U);
}

TEST(PublishedCoders, RefuseABodyOfAnyOtherLength) {
  const Sample block = small_samples()[2];
  for (const Coder& coder : all_coders()) {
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
