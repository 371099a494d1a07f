// The GPU's lapped streams and decoded samples against the oracle's.
#include "tests/gpu/parity.hpp"

namespace undula::gpu::parity_test {
namespace {

api::Options lapped_at(Quality quality, double value, uint32_t batch_blocks = 0) {
  api::Options options = with(Transform::lapped, at(quality, value));
  options.tuning.batch_blocks = batch_blocks;
  return options;
}

UNDULA_GPU_SUITE(LappedParity);

TEST_P(LappedParity, EveryContentAtAStep) {
  for (const Content content : all_contents) {
    expect_parity(content, shaped({34, 37, 52}), lapped_at(Quality::step, 0.05));
    expect_parity(content, shaped({70, 100}), lapped_at(Quality::scale, 0.02));
  }
}

TEST_P(LappedParity, WholeTilesAndEveryLengthOfOverlap) {
  for (const Shape& shape :
       {shaped({64, 64, 64}), shaped({3, 96, 33}), shaped({49, 2, 80}), shaped({64, 288}), shaped({47, 545}),
        shaped({5, 7}), shaped({31}), shaped({64}), shaped({33001}), shaped({2, 9, 10, 40})}) {
    expect_parity(Content::waves, shape, lapped_at(Quality::step, 0.01));
  }
}

TEST_P(LappedParity, UnderABound) {
  for (const Content content : {Content::front, Content::spikes, Content::gaps, Content::patterns}) {
    expect_parity(content, shaped({33, 20, 43}), lapped_at(Quality::max_error, 1e-3));
    expect_parity<double>(content, shaped({70, 90}), lapped_at(Quality::max_error, 1e-5));
    expect_parity(content, shaped({5000}), lapped_at(Quality::max_error, 1e-2));
  }
}

TEST_P(LappedParity, Searches) {
  expect_parity(Content::waves, shaped({33, 32, 40}), lapped_at(Quality::snr, 40));
  expect_parity<double>(Content::gaps, shaped({70, 100}), lapped_at(Quality::snr, 90));
  expect_parity(Content::gaps, shaped({70, 100}), lapped_at(Quality::ratio, 6));
  expect_parity(Content::waves, shaped({70, 100}), at(Quality::ratio, 10));
  expect_parity(Content::dome, shaped({20, 32, 40}), with(Transform::dct, at(Quality::ratio, 20)));
}

TEST_P(LappedParity, StreamsThatGiveItUp) {
  for (const api::Options& options : {lapped_at(Quality::step, 1e-9), lapped_at(Quality::step, 1e-30, 1),
                                      lapped_at(Quality::max_error, 1e-12), lapped_at(Quality::snr, 200)}) {
    const Shape shape = shaped({8, 40, 40});
    ASSERT_FALSE(api::inspect(encoded(shape, fields::make<float>(Content::noise, shape), options)).lapped);
    expect_parity(Content::noise, shape, options);
  }
}

TEST_P(LappedParity, SeveralRegions) {
  for (const Shape& shape :
       {shaped({70, 66, 34}), shaped({700, 100}), shaped({70000}), shaped({3, 4, 40, 40})}) {
    expect_parity(Content::front, shape, lapped_at(Quality::step, 0.01, 1));
    expect_parity(Content::gaps, shape, lapped_at(Quality::max_error, 0.01, 3));
  }
  api::Options chosen = at(Quality::snr, 30);
  chosen.tuning.batch_blocks = 2;
  expect_parity(Content::waves, shaped({40, 12, 70}), chosen);
}

TEST_P(LappedParity, Windows) {
  for (const uint32_t batch_blocks : {0, 2}) {
    const api::Options options = lapped_at(Quality::max_error, 1e-3, batch_blocks);
    expect_parity(Content::gaps, shaped({40, 40, 100}), options, Window{{30, 3, 61}, {39, 35, 99}});
    expect_parity(Content::waves, shaped({100, 600}), options, Window{{17, 3}, {81, 595}});
    expect_parity(Content::waves, shaped({40000}), options, Window{{1001}, {33003}});
  }
}

TEST_P(LappedParity, Components) {
  expect_parity(Content::waves, shaped({10, 34, 40, 3}), lapped_at(Quality::step, 0.01));
  expect_parity(Content::waves, shaped({10, 32, 40, 2}), at(Quality::step, 0.01));
}

}  // namespace
}  // namespace undula::gpu::parity_test
