// Bodies worked out by hand from docs/format-published.md.
#include <gtest/gtest.h>

#include <cstring>

#include "tests/published/samples.hpp"

namespace undula::samples {
namespace {

using Bytes = std::vector<uint8_t>;

struct Nonzero {
  int line, position;
  int32_t level;
};

std::unique_ptr<Levels> levels_of(const std::vector<Nonzero>& nonzeros) {
  auto levels = std::make_unique<Levels>();
  for (const Nonzero& nonzero : nonzeros) levels->line[nonzero.line][nonzero.position] = nonzero.level;
  return levels;
}

Bytes join(const std::vector<Bytes>& parts) {
  Bytes all;
  for (const Bytes& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Bytes repeated(int times, const Bytes& part) { return join(std::vector<Bytes>(times, part)); }
Bytes zeros(int count) { return repeated(count, {0}); }

Body words_of(const Bytes& bytes) {
  Body body(words_for(bytes.size()));
  std::memcpy(body.data(), bytes.data(), bytes.size());
  return body;
}

// `expected` leaves out the padding that is not part of the payload.
void expect_layout(Codec codec, const std::vector<Nonzero>& nonzeros, const Bytes& expected, int tiles = 0) {
  const Coder coder = {"", codec, tiles > 0 ? 2 : 3};
  const Coded coded = encode(coder, *levels_of(nonzeros), tiles);
  EXPECT_EQ(coded.body, words_of(expected));
  EXPECT_EQ(coded.payload_bytes, expected.size() - 2 * size_t(tiles));
  const auto decoded = decode(coder, words_of(expected), tiles);
  ASSERT_TRUE(decoded);
  EXPECT_EQ(difference(*decoded, *levels_of(nonzeros)), "");
}

// (z, y, x) = (0, 0, 0), (3, 0, 0) and (17, 1, 2)
std::vector<Nonzero> three_levels() { return {{0, 0, 5}, {0, 3, -2}, {34, 17, 300}}; }
Bytes their_masks() { return join({{9, 0, 0, 0}, zeros(4 * 33), {0, 0, 2, 0}, zeros(4 * 989)}); }
// The mode, then nodes of side 32; 16, 16; 8, 8; 4, 4; and 2, 2, 2.
Bytes their_octree() { return {10, 0, 0, 0, 0x11, 1, 1, 1, 1, 0x11, 2, 1, 0x10, 0x40, 0, 0}; }

TEST(PublishedLayout, EmptyBlocks) {
  expect_layout(Codec::zline, {}, join({repeated(1024, {2}), repeated(1024, {127, 32})}));
  expect_layout(Codec::segrle, {}, join({{125, 0, 0x80, 0}, zeros(124)}));
  expect_layout(Codec::bitmap, {}, join({zeros(4096), {1, 0, 0, 0}}));
  expect_layout(Codec::bitmap_line, {}, zeros(4096 + 256));
  expect_layout(Codec::twolevel, {}, zeros(128));
  expect_layout(Codec::octree_line, {}, zeros(4));
  expect_layout(Codec::octree, {}, {0, 0, 0, 0, 1, 1, 0, 0});
  expect_layout(Codec::quadtree, {}, {1, 0, 1, 0, 0, 0}, 2);
}

TEST(PublishedLayout, Zline) {
  const Bytes lengths = join({{6}, repeated(33, {2}), {7}, repeated(989, {2})});
  expect_layout(Codec::zline, three_levels(),
                join({lengths,
                      {5, 127, 2, 0xFE, 127, 28},
                      repeated(33, {127, 32}),
                      {127, 17, 0x83, 0x2C, 1, 127, 14},
                      repeated(989, {127, 32})}));
}

TEST(PublishedLayout, ZlineTileWithEveryToken) {
  const Bytes tokens = {0, 124, 0x83, 125, 0, 0x83, 0, 0x80, 0x81, 0, 0x80, 0, 0x80, 0, 0, 0, 0x4B, 127, 26};
  expect_layout(Codec::zline, {{0, 1, 124}, {0, 2, 125}, {0, 3, -32768}, {0, 4, 32768}, {0, 5, 1 << 23}},
                join({{32 + 19 + 62, 0, 19}, repeated(31, {2}), tokens, repeated(31, {127, 32})}), 1);
}

TEST(PublishedLayout, Segrle) {
  // Runs of 3071, 14369 and 15325 zeros.
  const Bytes tokens = {5, 125, 0xFF, 0x0B, 0, 0xFE, 125, 0x21, 0x38, 0, 0x83, 0x2C, 1, 125, 0xDD, 0x3B, 0};
  expect_layout(Codec::segrle, three_levels(), join({tokens, zeros(128 - 17)}));
}

TEST(PublishedLayout, SegrleStartsASegmentForATokenThatDoesNotFit) {
  std::vector<Nonzero> nonzeros = {{126, 0, 300}};
  for (int line = 1; line < 126; ++line) nonzeros.push_back({line, 0, 7});
  expect_layout(
      Codec::segrle, nonzeros,
      join({{0x82}, repeated(125, {7}), zeros(2), {0x83, 0x2C, 1, 125, 0x81, 0x7F, 0}, zeros(121)}));
}

TEST(PublishedLayout, Bitmaps) {
  expect_layout(Codec::bitmap, three_levels(),
                join({their_masks(), {2, 0, 0, 0, 5, 0, 0xFE, 0xFF, 0x2C, 1}}));
  expect_layout(Codec::bitmap_line, three_levels(),
                join({their_masks(), zeros(8), {0x10}, zeros(247), {5, 0xFE, 0x2C, 1}}));
  expect_layout(Codec::twolevel, three_levels(),
                join({{1, 0, 0, 0, 4}, zeros(123), {9, 0, 0, 0, 0, 0, 2, 0, 4, 5, 0xFE, 0x2C, 1}}));
}

TEST(PublishedLayout, Octrees) {
  expect_layout(Codec::octree_line, three_levels(), join({their_octree(), {4, 5, 0xFE, 0x2C, 1, 0, 0, 0}}));
  // Exception bits would cost more than they save.
  expect_layout(Codec::octree, three_levels(),
                join({their_octree(), {2, 2, 3, 0, 5, 0, 0xFE, 0xFF, 0x2C, 1, 0, 0}}));
}

TEST(PublishedLayout, OctreeWithExceptions) {
  const Bytes tree = {6, 0, 0, 0, 1, 1, 1, 0x11, 0x11, 0x11, 0, 0};
  expect_layout(Codec::octree, {{0, 0, 1}, {0, 1, -0x123456}, {0, 2, -3}, {0, 3, 127}},
                join({tree, {1, 3, 4, 0}, {2, 0, 0, 0}, {1, 0xAA, 0xFD, 127}, {0xCB, 0xED, 0, 0}}));
}

TEST(PublishedLayout, Quadtree) {
  // Depth first: 3; 1, 1, 3, 1, 2; 1, 1, 1, 4. The values are 5, -2, 1 and -128 with one patch.
  const Bytes tile = {5, 0x13, 0x31, 0x23, 0x11, 0x41, 0x21, 8, 5, 1, 0xFE, 0x80, 0xFF};
  expect_layout(Codec::quadtree, {{32, 0, 5}, {32, 1, 1}, {32, 3, -2}, {33, 16, -128}},
                join({{1, 0, 13, 0, 0}, tile}), 2);
}

TEST(PublishedLayout, FullTreesGiveWayToMasks) {
  const Sample ones = sample("ones", [](Random&, int, int) { return 1; });
  EXPECT_EQ(encode({"", Codec::octree, 3}, *ones.levels).body,
            words_of(join({{0, 16, 0, 0}, repeated(4096, {255}), {1, 1, 0, 128}, repeated(32768, {1})})));
  EXPECT_EQ(encode({"", Codec::quadtree, 2}, *ones.levels, 1).body,
            words_of(join({{0x82, 4, 255}, repeated(128, {255}), {0x11}, repeated(1024, {1})})));
  EXPECT_EQ(encode({"", Codec::octree, 3}, *with_octree_of(4095).levels).body[0], 4095U);
  EXPECT_EQ(encode({"", Codec::octree, 3}, *with_octree_of(4096).levels).body[1], 0x15555555U);
}

TEST(PublishedLayout, AQuadtreeAsLongAsTheMasksStays) {
  const Body body = encode({"", Codec::quadtree, 2}, *with_quadtrees_near_the_limit().levels).body;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(body.data());
  Bytes modes;
  for (size_t tile = 0, start = 64; tile < 18; ++tile) {
    modes.push_back(bytes[start]);
    start += bytes[2 * tile] + 256 * bytes[2 * tile + 1];
  }
  EXPECT_EQ(Bytes(modes.begin() + 14, modes.end()), (Bytes{127, 128, 128, 255}));
}

TEST(PublishedLayout, OctreeAnsHeaderAndHistogram) {
  // The payload has 4096 bytes of 255, 32768 + 2 of 1, four of 0, and one each of 16 and 128.
  const Sample ones = sample("ones", [](Random&, int, int) { return 1; });
  const Body body = encode({"", Codec::octree_ans, 3}, *ones.levels).body;
  const uint32_t half_words = body[0] >> 15 & 0xFFFF;
  EXPECT_EQ(body[0] & 0x80007FFF, 0x80000000 | (8 + 4096 + 32768) / 4);
  EXPECT_EQ(body.size(), 1 + 32 + (half_words + 1) / 2 + 32);
  EXPECT_EQ(Body(body.begin() + 1, body.begin() + 33),
            words_of(join({{0xF1}, zeros(7), {1}, zeros(55), {1}, zeros(62), {0xC0}})));
  expect_layout(Codec::octree_ans, {}, {0, 0, 0, 0, 1, 1, 0, 0});
}

TEST(PublishedLayout, LyingBodiesAreRefused) {
  const auto refused = [](Codec codec, const Bytes& bytes, int tiles = 0) {
    return decode({"", codec, tiles > 0 ? 2 : 3}, words_of(bytes), tiles) == nullptr;
  };
  EXPECT_TRUE(refused(Codec::octree_line, {4, 0, 0, 0, 255, 255, 255, 255})) << "too many nodes";
  EXPECT_TRUE(refused(Codec::octree_line, {4, 0, 0, 0, 1, 0, 1, 1})) << "too few nodes";
  EXPECT_TRUE(refused(Codec::octree, {0, 0, 0, 0, 1, 1, 1, 0, 7})) << "a value that no mask marks";
  EXPECT_TRUE(refused(Codec::octree, {0, 0, 0, 0, 2, 1, 0, 0})) << "widths out of order";
  EXPECT_TRUE(refused(Codec::quadtree, {2, 0, 1, 0xFF}, 1)) << "too many nodes";
  EXPECT_TRUE(refused(Codec::twolevel, join({{1}, zeros(127 + 4 + 1)}))) << "an occupied line that is empty";
  EXPECT_TRUE(refused(Codec::segrle, join({{125, 1, 0x80, 0}, zeros(124)}))) << "one zero too many";
  EXPECT_TRUE(refused(Codec::segrle, join({{0x80, 0, 0, 0xC0, 0x7F, 125, 0xFF, 0x7F, 0}, zeros(119)})))
      << "NaN";
}

}  // namespace
}  // namespace undula::samples
