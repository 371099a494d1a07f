#include "core/codecs.hpp"
#include "tests/published/gpu/device_coder.hpp"

namespace undula::samples {
namespace {

UNDULA_GPU_SUITE(PublishedKernels);

std::vector<Coder> gpu_coders() {
  std::vector<Coder> coders = all_coders();
  std::erase_if(coders, [](const Coder& coder) { return !find_codec(coder.codec)->on_gpu; });
  return coders;
}

std::string first_difference(const Body& got, const Body& expected) {
  if (got == expected) return "";
  const auto word = std::ranges::mismatch(got, expected).in1 - got.begin();
  return "word " + std::to_string(word) + " of " + std::to_string(got.size()) + " (the oracle has " +
         std::to_string(expected.size()) + ")";
}

// The batch ends in a raw block, after the samples.
void expect_oracle_bodies(const Coder& coder, const std::vector<Sample>& blocks, int tiles,
                          const gpu::Tuning& tuning = {}) {
  const DeviceLevels levels(blocks.size() + 1);
  for (size_t local = 0; local < blocks.size(); ++local) levels.set(local, *blocks[local].levels, tiles);
  levels.set_count(blocks.size(), gpu::raw_block);
  const DeviceBodies got = encode_on_device(coder, levels, blocks.size() + 1, tiles, tuning);
  for (size_t local = 0; local < blocks.size(); ++local) {
    SCOPED_TRACE(blocks[local].name + ", " + coder.name + ", " + std::to_string(tiles) + " slices");
    const Coded expected = encode(coder, *blocks[local].levels, tiles);
    EXPECT_EQ(first_difference(got.body(local), expected.body), "");
    EXPECT_EQ(got.sizes[local].payload_bytes, expected.payload_bytes);
  }
  EXPECT_EQ(got.sizes.back().entry, raw_entry);
  EXPECT_EQ(got.sizes.back().payload_bytes, 0U);
}

// The batch starts with a block that has no body, before the samples.
void expect_oracle_levels(const Coder& coder, const std::vector<Sample>& blocks, int tiles) {
  std::vector<Body> bodies = {{}};
  for (const Sample& block : blocks) bodies.push_back(encode(coder, *block.levels, tiles).body);
  const DeviceLevels levels(bodies.size());
  EXPECT_EQ(decode_on_device(coder, bodies, tiles, levels), gpu::no_fault);
  EXPECT_FALSE(levels.get(0));
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto got = levels.get(i + 1);
    EXPECT_EQ(got ? difference(*got, *blocks[i].levels, tiles) : "refused", "")
        << blocks[i].name << ", " << coder.name << ", " << tiles << " slices";
  }
}

TEST_P(PublishedKernels, WriteTheOraclesBodies) {
  for (const Coder& coder : gpu_coders()) {
    expect_oracle_bodies(coder, all_samples(), side);
    if (coder.rank == 2) expect_oracle_bodies(coder, small_samples(), 5);
  }
}

TEST_P(PublishedKernels, ReadTheOraclesBodies) {
  for (const Coder& coder : gpu_coders()) {
    expect_oracle_levels(coder, all_samples(), side);
    if (coder.rank == 2) expect_oracle_levels(coder, small_samples(), 5);
  }
}

TEST_P(PublishedKernels, PlainTwoLevelWritesTheSameBytes) {
  expect_oracle_bodies({"twolevel", Codec::twolevel, 3}, all_samples(), side, {.plain_coder = 1});
}

TEST_P(PublishedKernels, TwoLevelInLargeLdsWritesTheSameBytes) {
  const gpu::Tuning large = {.slab_planes = side};
  const size_t lds_bytes = gpu::encode_stage(Codec::twolevel, 3, 1, large).lds_bytes;
  EXPECT_GT(lds_bytes, size_t(132) << 10);
  if (gpu::device_info().lds_bytes < lds_bytes) GTEST_SKIP() << "this GPU has too little LDS";
  expect_oracle_bodies({"twolevel", Codec::twolevel, 3}, all_samples(), side, large);
}

// Returns whether the oracle took the body. Each is a stream of its own, so a sanitizer sees any overrun.
bool expect_same_verdict(const Coder& coder, const Body& body, int tiles, const DeviceLevels& levels) {
  const auto expected = decode(coder, body, tiles);
  EXPECT_EQ(decode_on_device(coder, {body}, tiles, levels), expected ? gpu::no_fault : gpu::malformed_block);
  const auto got = levels.get(0);
  EXPECT_EQ(got != nullptr, expected != nullptr);
  EXPECT_EQ(got && expected ? difference(*got, *expected) : "", "");
  return expected != nullptr;
}

TEST_P(PublishedKernels, JudgeDamagedBodiesAsTheOracleDoes) {
  const DeviceLevels levels(1);
  const std::vector<Sample> blocks = all_samples();
  // With --gtest_shuffle, every repeat tries other damage.
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  Random random(GetParam() + 128 * seed);
  for (const Coder& coder : gpu_coders()) {
    std::array<int, 2> verdicts = {};
    const int tiles = coder.rank == 2 ? 7 : side;
    for (const Sample& block : blocks) {
      const Body body = encode(coder, *block.levels, tiles).body;
      const int trials = body.size() < 2000 ? 24 : 3;
      for (int trial = 0; trial < trials; ++trial) {
        SCOPED_TRACE(block.name + ", " + coder.name + ", trial " + std::to_string(trial));
        ++verdicts[int(expect_same_verdict(coder, damaged(body, random), tiles, levels))];
      }
    }
    EXPECT_GT(verdicts[0], 0) << coder.name << " refused none";
    EXPECT_GT(verdicts[1], 0) << coder.name << " refused all";
  }
}

}  // namespace
}  // namespace undula::samples
