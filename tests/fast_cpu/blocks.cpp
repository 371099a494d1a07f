#include "core/failure.hpp"
#include "tests/fast_cpu/cases.hpp"

namespace undula::fast::test {
namespace {

Coding published_coding(const Case& one) {
  return coding_at({.codec = one.rank() == 3 ? Codec::octree : Codec::quadtree, .bin_centres = false},
                   one.type, one.true_step());
}

Coding ans_coding(const Case& one, Transform transform, bool bin_centres = true) {
  return coding_at({Codec::ans, Quality::step, 0, transform, bin_centres}, one.type, one.true_step());
}

Coding bounded_coding(const Case& one) {
  return direct_coding({Codec::ans, Quality::max_error, one.true_step(), Transform::best}, one.type, 0);
}

// Also compares what lies around the window.
void expect_same_samples(const Case& one, const Coding& coding, uint32_t block, const Coded& coded,
                         const Window& window, bool may_decline) {
  const Array expected(one, window);
  if (coded.body.empty() || !block_in_window(expected.field, block)) return;
  const auto decode = [&](const BlockKernels& kernels, const Array& array) {
    return kernels.decode(array.field, coding.settings.codec, coding.quantization, block, coded.body,
                          workspace());
  };
  decode(reference::kernels(row_of(coding.settings.codec).family), expected);
  for (const Target& target : targets()) {
    const Array actual(one, window);
    if (decode(target.kernels(row_of(coding.settings.codec).family), actual) || !may_decline) {
      EXPECT_TRUE(same(actual.words, expected.words)) << target.name << " decoding";
    }
  }
}

void expect_same_blocks(const Case& one, const Coding& coding, bool may_decline = false) {
  const Array array(one);
  for (uint32_t block = 0; block < array.field.grid.blocks; ++block) {
    SCOPED_TRACE(testing::Message() << one.name() << ", block " << block);
    const Coded expected =
        encode(reference::kernels(row_of(coding.settings.codec).family), array.field, coding, block)
            .value_or(Coded{});
    for (const Target& target : targets()) {
      const auto actual =
          encode(target.kernels(row_of(coding.settings.codec).family), array.field, coding, block);
      EXPECT_TRUE(actual || may_decline) << target.name << " declined";
      if (!actual) continue;
      EXPECT_EQ(actual->block.entry, expected.block.entry) << target.name;
      EXPECT_EQ(actual->block.payload_bytes, expected.block.payload_bytes) << target.name;
      EXPECT_TRUE(same(actual->body, expected.body)) << target.name << " encoding";
    }
    expect_same_samples(one, coding, block, expected, whole(one.shape()), may_decline);
    expect_same_samples(one, coding, block, expected, inner_window(one.shape()), may_decline);
  }
}

TEST_F(Targets, CodeTreesAsTheOracle) {
  for (const Case& one : cases()) {
    if (one.rank() > 1) expect_same_blocks(one, published_coding(one));
  }
}

TEST_F(Targets, CodeAnsAsTheOracle) {
  for (const Case& one : cases()) expect_same_blocks(one, ans_coding(one, Transform::dct));
}

TEST_F(Targets, CodeAnsWithThePublishedQuantizerAsTheOracle) {
  for (const Case& one : cases()) expect_same_blocks(one, ans_coding(one, Transform::wavelet, false));
}

TEST_F(Targets, CodeAnsUnderABoundAsTheOracle) {
  for (const Case& one : cases()) expect_same_blocks(one, bounded_coding(one));
}

TEST_F(Targets, CodeAnsWithEveryLaneCountAsTheOracle) {
  for (const uint64_t length : {4, 8, 12, 16, 20, 24, 28}) {
    const Case one = {{length, 16, length}, Content::heavy_tails, 1e-4};
    expect_same_blocks(one, ans_coding(one, Transform::dct));
  }
}

TEST_F(Targets, CodeAnsWithoutLossAsTheOracle) {
  for (const Content content : {Content::zeros, Content::constant, Content::gaps}) {
    const Case one = {{21, 21, 21}, content, 0};
    expect_same_blocks(one, direct_coding({Codec::ans, Quality::max_error, 0}, one.type, 0));
  }
}

TEST_F(Targets, CodeMissingSamplesAsTheOracle) {
  for (const Case& one : cases_with_missing()) {
    if (one.rank() > 1) expect_same_blocks(one, published_coding(one));
    for (const Coding& coding : {ans_coding(one, Transform::dct), ans_coding(one, Transform::wavelet),
                                 ans_coding(one, Transform::best), bounded_coding(one)})
      expect_same_blocks(one, coding);
  }
}

// The parabolas through these gaps give the polynomials coefficients that are not representable.
TEST_F(Targets, KeepABlockWhoseLosingTransformIsTooLarge) {
  const Case one = {{32, 32, 64}, Content::holes, 1e-4, SampleType::f64};
  expect_same_blocks(one, ans_coding(one, Transform::best));
}

TEST_F(Targets, AgreeOrDeclineAtTheExtremes) {
  for (const Case& one : extreme_cases()) {
    for (const Coding& coding :
         {published_coding(one), ans_coding(one, Transform::dct), bounded_coding(one)}) {
      expect_same_blocks(one, coding, true);
    }
  }
}

// A target takes a damaged body only if the oracle does, and then gives the same samples.
void expect_same_verdict(const Case& one, const Coding& coding, const Coded& damaged) {
  try {
    expect_same_samples(one, coding, 0, damaged, whole(one.shape()), true);
  } catch (const Failure&) {
    for (const Target& target : targets()) {
      const Array window(one, whole(one.shape()));
      EXPECT_FALSE(
          target.kernels(row_of(coding.settings.codec).family)
              .decode(window.field, coding.settings.codec, coding.quantization, 0, damaged.body, workspace()))
          << target.name;
    }
  }
}

TEST_F(Targets, TakeNoDamageThatTheOracleRefuses) {
  std::mt19937 random(1);
  for (const Case& one :
       {Case{{9, 12, 10}, Content::heavy_tails, 2e-3}, Case{{20, 40}, Content::waves, 5e-3}}) {
    const Array array(one);
    for (const Coding& coding :
         {published_coding(one), ans_coding(one, Transform::dct), bounded_coding(one)}) {
      const Coded valid =
          encode(reference::kernels(row_of(coding.settings.codec).family), array.field, coding, 0)
              .value_or(Coded{});
      ASSERT_FALSE(valid.body.empty());
      for (int trial = 0; trial < 150; ++trial) {
        SCOPED_TRACE(testing::Message() << one.name() << ", trial " << trial);
        Coded damaged = valid;
        damage(damaged.body, random);
        expect_same_verdict(one, coding, damaged);
      }
    }
  }
}

}  // namespace
}  // namespace undula::fast::test
