// The GPU's streams and decoded samples against the oracle's.
#include <algorithm>
#include <cmath>

#include "tests/gpu/parity.hpp"

namespace undula::gpu::parity_test {
namespace {

UNDULA_GPU_SUITE(Parity);

TEST_P(Parity, PublishedCodecsOnEveryContent) {
  for (const Content content : all_contents) {
    expect_parity(content, shaped({33, 32, 45}), at(Quality::scale, 0.05, Codec::octree));
    expect_parity(content, shaped({70, 400}), at(Quality::step, 0.01, Codec::quadtree));
  }
  expect_parity(Content::front, shaped({32, 64, 96}), at(Quality::step, 0.01, Codec::zline));
  expect_parity<double>(Content::waves, shaped({20, 32, 40}), at(Quality::scale, 0.01, Codec::octree));
  expect_parity<double>(Content::gaps, shaped({100, 400}), at(Quality::scale, 0.01, Codec::zline));
}

TEST_P(Parity, AnsAtAStepOnEveryContent) {
  for (const Content content : all_contents)
    expect_parity(content, shaped({32, 37, 52}), at(Quality::step, 0.05, Codec::ans));
}

TEST_P(Parity, AnsWithEveryEdgeOfACube) {
  expect_parity(Content::waves, shaped({39, 35, 41}), at(Quality::step, 0.05, Codec::ans));
  expect_parity(Content::spikes, shaped({62, 33, 34}), at(Quality::step, 0.2, Codec::ans));
}

TEST_P(Parity, AnsUnderABoundOnEveryContent) {
  for (const Content content : all_contents) {
    expect_parity(content, shaped({32, 32, 43}), at(Quality::max_error, 1e-3));
    expect_parity<double>(content, shaped({70, 90}), at(Quality::max_error, 1e-5));
  }
  expect_parity(Content::plateau, shaped({9, 32, 43}), at(Quality::max_error, 5e-6));
  expect_parity(Content::front, shaped({32, 32, 96}), at(Quality::max_error, 0));
}

TEST_P(Parity, AnsAtAnSnr) {
  expect_parity(Content::waves, shaped({32, 32, 40}), at(Quality::snr, 40));
  expect_parity(Content::front, shaped({32, 40, 64}), with(Transform::dct, at(Quality::snr, 40)));
  expect_parity(Content::gaps, shaped({20, 32, 64}), with(Transform::dct, at(Quality::snr, 50)));
  expect_parity(Content::spikes, shaped({70, 100}), with(Transform::dct, at(Quality::snr, 90)));
  expect_parity<double>(Content::plateau, shaped({5000}), at(Quality::snr, 120));
  expect_parity(Content::noise, shaped({20, 20, 20}), at(Quality::snr, 200));
}

TEST_P(Parity, AnsFromOneLaneToSixtyFourAndUpToTheWidestLevels) {
  for (const double step : {100.0, 20.0, 5.0, 1.0, 0.2, 1e-3, 1e-5, 1e-7, 1e-9}) {
    expect_parity(Content::waves, shaped({32, 32, 32}), at(Quality::step, step, Codec::ans));
  }
  expect_parity<double>(Content::noise, shaped({32, 32, 32}), at(Quality::step, 2e-9, Codec::ans));
  expect_parity(Content::waves, shaped({32, 32, 40}),
                with(Transform::wavelet, at(Quality::scale, 0.01, Codec::ans)));
}

TEST_P(Parity, PolynomialsAtEveryRank) {
  for (const Shape& shape : {shaped({32, 32, 37}), shaped({70, 100}), shaped({2100})}) {
    api::Options options = at(Quality::max_error, 1e-5);
    const Stream stream =
        encoded(shape, fields::make<double>(Content::dome, shape), on(api::Backend::reference, options));
    ASSERT_EQ(uint32_t(stream[api::inspect(stream).records_offset() + 4]) % 16, ans::polynomial_kind);
    expect_parity<double>(Content::dome, shape, options);
    options.tuning.slab_planes = 8;
    expect_parity<double>(Content::dome, shape, options);
  }
}

TEST_P(Parity, PolynomialsBehindABorderOfGaps) {
  const Shape shape = shaped({32, 37, 40});
  auto samples = fields::make<double>(Content::dome, shape);
  for (size_t i = 0; i < samples.size(); ++i) {
    const size_t z = i / 40 / 37, y = i / 40 % 37, x = i % 40;
    if (z < 2 || y < 4 || y > 35 || x < 3 || x > 37) samples[i] = NAN;
  }
  for (const int planes : {0, 8}) {
    api::Options options = at(Quality::max_error, 1e-5);
    options.tuning.slab_planes = planes;
    const Stream stream = encoded(shape, samples, on(api::Backend::reference, options));
    ASSERT_EQ(uint32_t(stream[api::inspect(stream).records_offset() + 4]) % 16, ans::polynomial_kind);
    EXPECT_TRUE(same_stream(stream, encoded(shape, samples, on(api::Backend::gpu, options))));
  }
}

TEST_P(Parity, SignedZerosAndLastDigitsAreNotStoredRaw) {
  const Shape shape = shaped({20, 30, 40});
  std::vector<float> zeros = fields::make(Content::waves, shape);
  std::vector<float> near_280 = zeros;
  for (size_t i = 0; i < zeros.size(); ++i) {
    zeros[i] *= 0;
    near_280[i] = 280 + 1e-3F * float(i % 40);
  }
  const auto expect_short = [&](const std::vector<float>& samples, const api::Options& options) {
    const Stream stream = encoded(shape, samples, on(api::Backend::reference, options));
    EXPECT_LT(stream.size(), samples.size());
    for (const api::Backend backend : {api::Backend::cpu, api::Backend::gpu})
      EXPECT_TRUE(same_stream(stream, encoded(shape, samples, on(backend, options))));
  };
  expect_short(zeros, at(Quality::snr, 40));
  expect_short(zeros, at(Quality::scale, 0.1, Codec::ans));
  api::Options fine = at(Quality::snr, 140);
  expect_short(near_280, fine);
  fine.transform = Transform::dct;
  expect_short(near_280, fine);
}

TEST_P(Parity, OddShapes) {
  for (const Shape& shape : {shaped({1, 1, 1}), shaped({16, 17}), shaped({128, 256}), shaped({2, 2, 100}),
                             shaped({33001}), shaped({31}), shaped({2, 9, 1, 10, 40}), shaped({4, 0, 5})}) {
    expect_parity(Content::waves, shape, at(Quality::scale, 0.02, Codec::ans));
    expect_parity(Content::gaps, shape, at(Quality::max_error, 1e-2));
  }
}

TEST_P(Parity, WindowsOfEveryKindOfBlock) {
  for (const Content content : {Content::front, Content::gaps, Content::constant, Content::patterns}) {
    expect_parity(content, shaped({20, 40, 70}), at(Quality::max_error, 1e-3),
                  Window{{3, 30, 1}, {19, 39, 40}});
  }
  expect_parity(Content::front, shaped({20, 40, 70}), at(Quality::step, 0.01),
                Window{{3, 0, 31}, {19, 9, 70}});
  expect_parity(Content::waves, shaped({40000}), at(Quality::max_error, 1e-3), Window{{1001}, {33003}});
}

// Rows that straddle 32-byte sectors, in runs of blocks; among them empty and raw ones.
TEST_P(Parity, RowsCarriedFromBlockToBlock) {
  for (const Codec codec : {Codec::octree, Codec::ans}) {
    for (const Content content : {Content::spikes, Content::gaps, Content::front}) {
      expect_parity(content, shaped({9, 33, 261}), at(Quality::step, 0.1, codec));
    }
    expect_parity(Content::waves, shaped({9, 32, 288}), at(Quality::step, 0.1, codec),
                  Window{{1, 0, 3}, {9, 32, 283}});
    // Rows that all lie alike, and a window that starts and ends within the tail of a block.
    expect_parity(Content::waves, shaped({32, 40, 160}), at(Quality::step, 0.1, codec),
                  Window{{0, 0, 3}, {32, 40, 155}});
    expect_parity(Content::waves, shaped({32, 40, 160}), at(Quality::step, 0.1, codec),
                  Window{{2, 5, 30}, {32, 37, 127}});
  }
}

// Enough rounds of aligned blocks for the next one's slices to wait in LDS. The last layer is thin, and
// blocks that are empty or have gaps leave the common path.
TEST_P(Parity, SlicesStagedAhead) {
  const uint64_t columns = 32 * uint64_t(2 * device_info().compute_units + 1);
  for (const Codec codec : {Codec::octree, Codec::ans}) {
    for (const Content content : {Content::gaps, Content::spikes}) {
      expect_parity(content, shaped({35, 40, columns}), at(Quality::step, 0.1, codec));
    }
  }
  expect_parity(Content::front, shaped({35, 40, columns}), at(Quality::step, 0.01, Codec::ans));
}

// A workgroup gets more blocks than one schedule of its iterator holds.
TEST_P(Parity, ManyBlocks) {
  expect_parity(Content::waves, shaped({2, 2, 2300}), at(Quality::step, 0.1, Codec::ans));
}

// The decoder divides its workgroups between the coded and the constant blocks, by their numbers. The longer
// row gives a compute unit several workgroups.
TEST_P(Parity, AnyShareOfConstantBlocks) {
  const api::Options options = at(Quality::step, 0.1, Codec::ans);
  for (const uint64_t blocks : {uint64_t(2), uint64_t(16 * device_info().compute_units + 3)}) {
    const Shape shape = shaped({2, 2, 32 * blocks});
    for (const uint64_t coded : {uint64_t(0), uint64_t(1), blocks / 3, 2 * blocks / 3, blocks - 1}) {
      SCOPED_TRACE(testing::Message() << coded << " of " << blocks << " blocks are coded");
      auto samples = fields::make<float>(Content::noise, shape);
      for (size_t i = 0; i < samples.size(); ++i) {
        if (const uint64_t block = i / 32 % blocks; block >= coded) samples[i] = float(block + 1);
      }
      const Stream stream = encoded(shape, samples, on(api::Backend::reference, options));
      EXPECT_TRUE(same_samples(decoded<float>(stream, {}, on(api::Backend::reference, options)),
                               decoded<float>(stream, {}, on(api::Backend::gpu, options))));
    }
  }
}

TEST_P(Parity, NoTuningChangesAByte) {
  const Tuning tunings[] = {
      {.slab_planes = 8, .prefetch = 2, .copy_threads = 32, .copy_lookup = 1, .batch_blocks = 1},
      {.copy_threads = 64, .copy_lookup = 2, .batch_blocks = 3},
      {.copy_threads = 256, .copy_lookup = 2, .batch_blocks = 4}};
  for (const Tuning& tuning : tunings) {
    for (api::Options options : {at(Quality::step, 0.01), with(Transform::dct, at(Quality::snr, 30))}) {
      options.tuning = tuning;
      expect_parity(Content::front, shaped({12, 32, 150}), options);
    }
  }
}

}  // namespace
}  // namespace undula::gpu::parity_test
