// Compares the GPU's streams and decoded samples with the oracle's.
#pragma once

#include "core/packed/ans_body.hpp"
#include "tests/api/support.hpp"
#include "tests/emulator/gpu_test.hpp"
#include "tests/support/fields.hpp"

namespace undula::gpu::parity_test {

using namespace api_test;
using fields::Content;

inline api::Options on(api::Backend backend, api::Options options) {
  options.backend = backend;
  return options;
}

inline api::Options with(Transform transform, api::Options options) {
  options.transform = transform;
  return options;
}

// Names the first block whose entry or record differs.
inline testing::AssertionResult same_stream(const Stream& expected, const Stream& actual) {
  if (expected == actual) return testing::AssertionSuccess();
  const Header wanted = api::inspect(expected);
  const Header found = api::inspect(actual);
  auto failure = testing::AssertionFailure()
                 << "steps " << wanted.quantization.step << " and " << found.quantization.step;
  const Grid grid = make_grid(wanted.shape, wanted.blocking());
  uint64_t at = wanted.records_offset();
  for (uint32_t block = 0; block < wanted.blocks; ++block) {
    if (wanted.entry(block) != found.entry(block)) {
      return failure << "; block " << block << " has entry " << found.entry(block) << ", not "
                     << wanted.entry(block);
    }
    const uint64_t end = at + 4 * uint64_t(record_words(grid, wanted.type, block, wanted.entry(block)));
    for (uint64_t i = at + 4; i < end; ++i) {
      if (expected[i] != actual[i])
        return failure << "; block " << block << " differs at byte " << i - at - 4;
    }
    at = end;
  }
  return failure << "; a checksum or the header differs";
}

template <class Sample>
testing::AssertionResult same_samples(const std::vector<Sample>& expected,
                                      const std::vector<Sample>& actual) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (ans::sample_bits(expected[i]) != ans::sample_bits(actual[i])) {
      return testing::AssertionFailure() << "sample " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

template <class Sample = float>
void expect_parity(Content content, const Shape& shape, const api::Options& options,
                   const std::optional<Window>& window = {}) {
  SCOPED_TRACE(testing::Message() << "content " << int(content) << ", " << shape_text(shape) << ", "
                                  << api::name_of(options.quality) << " " << options.value << ", "
                                  << sizeof(Sample) << " bytes");
  const auto samples = fields::make<Sample>(content, shape);
  const Stream stream = encoded(shape, samples, on(api::Backend::reference, options));
  EXPECT_TRUE(same_stream(stream, encoded(shape, samples, on(api::Backend::gpu, options))));
  EXPECT_TRUE(same_samples(decoded<Sample>(stream, window, on(api::Backend::reference, options)),
                           decoded<Sample>(stream, window, on(api::Backend::gpu, options))));
}

constexpr Content all_contents[] = {Content::waves,    Content::front,   Content::noise,
                                    Content::spikes,   Content::plateau, Content::dome,
                                    Content::constant, Content::gaps,    Content::patterns};

}  // namespace undula::gpu::parity_test
