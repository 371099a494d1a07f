// Streams that must fit a given share of their array's bytes.
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

class Ratio : public BackendTest {
 protected:
  // Returns the share of its room that the stream takes.
  template <class Sample>
  double filled(const Shape& shape, const std::vector<Sample>& samples, const api::Options& options) {
    const double room = double(samples.size() * sizeof(Sample)) / options.value;
    const auto bytes = double(round_trip(shape, samples, options).stream.size());
    EXPECT_LE(bytes, room) << text_of(shape, options);
    return bytes / room;
  }

  static std::string complaint(const Shape& shape, const api::Options& options, const api::Input& input) {
    return refusal(Fault::capacity,
                   [&] { api::Plan(shape, SampleType::f32, on(backend(), options)).encode(input); });
  }
};
UNDULA_BACKEND_SUITE(Ratio);

TEST_P(Ratio, AStreamFillsItsRoomAndNeverExceedsIt) {
  for (const Shape& shape :
       sized<std::vector<Shape>>({shaped({40, 48, 64}), shaped({300, 400})}, {shaped({20, 30, 40})})) {
    const auto waves = fields::make(Content::waves, shape);
    for (const double ratio : sized<std::vector<double>>({5, 30, 200}, {10})) {
      EXPECT_GT(filled(shape, waves, at(Quality::ratio, ratio)), 0.97) << ratio;
      EXPECT_GT(filled(shape, waves, ans_by(Transform::dct, Quality::ratio, ratio)), 0.97) << ratio;
    }
  }
}

TEST_P(Ratio, AnyAmplitudeAndSampleTypeFillsIt) {
  const Shape shape = sized(shaped({100, 300}), shaped({40, 100}));
  for (const double amplitude : sized<std::vector<double>>({1e-38, 1, 1e37}, {1e-38})) {
    const auto floats = scaled(fields::make(Content::waves, shape), amplitude);
    EXPECT_GT(filled(shape, floats, at(Quality::ratio, 8)), 0.97) << amplitude;
  }
  for (const double amplitude : sized<std::vector<double>>({1e-140, 1, 1e140}, {1e140})) {
    const auto doubles = scaled(fields::make<double>(Content::waves, shape), amplitude);
    EXPECT_GT(filled(shape, doubles, at(Quality::ratio, 16)), 0.97) << amplitude;
  }
}

// The search starts from the RMS, and the squares of these leave the range of binary64.
TEST_P(Ratio, DoublesAtTheEndsOfTheirRangeAreRefusedAndNotZeroed) {
  const Shape shape = shaped({40, 50});
  const api::Options options = at(Quality::ratio, 8);
  for (const double amplitude : {1e-200, 1e200}) {
    const auto doubles = scaled(fields::make<double>(Content::waves, shape), amplitude);
    EXPECT_THAT(refusal(Fault::capacity, [&] { encoded(shape, doubles, on(backend(), options)); }),
                HasSubstr("squares"));
  }
}

TEST_P(Ratio, HardContentsFit) {
  const Shape shape = sized(shaped({20, 30, 40}), shaped({8, 9, 40}));
  for (const Content content :
       {Content::constant, Content::spikes, Content::plateau, Content::gaps, Content::patterns})
    EXPECT_LE(filled(shape, fields::make(content, shape), at(Quality::ratio, 6)), 1) << int(content);
  const std::vector<float> zeros(sample_count(shape));
  EXPECT_TRUE(same_bits(round_trip(shape, zeros, at(Quality::ratio, 100)).samples, zeros));
}

TEST_P(Ratio, WithRoomForEveryRawBlockItIsLossless) {
  const Shape shape = shaped({8, 9, 40});
  const auto samples = fields::make(Content::noise, shape);
  EXPECT_TRUE(same_bits(round_trip(shape, samples, at(Quality::ratio, 0.9)).samples, samples));
}

TEST_P(Ratio, MetadataCountsAndAStreamThatCannotFitIsRefused) {
  const Shape shape = shaped({10, 10, 40});
  const api::Options options = at(Quality::ratio, 10);
  auto samples = fields::make(Content::waves, shape);
  const Stream metadata(1600);
  api::Plan plan(shape, SampleType::f32, on(backend(), options));
  EXPECT_EQ(plan.max_stream_bytes(1000), 1600);
  EXPECT_LE(plan.encode({.data = samples.data(), .metadata = Bytes(metadata).first(1000)}).size(), 1600);
  EXPECT_THAT(complaint(shape, options, {.data = samples.data(), .metadata = metadata}),
              HasSubstr("even an empty stream"));
  EXPECT_THAT(complaint(shape, at(Quality::ratio, 1000), {.data = samples.data()}),
              HasSubstr("even an empty stream"));
  // Each of these NaNs has a payload of its own, which must return at any step.
  for (uint32_t i = 0; i < samples.size(); i += 2) samples[i] = bits_as<float>(0x7FC00000U + i);
  EXPECT_THAT(complaint(shape, options, {.data = samples.data()}), HasSubstr("the ratio leaves 1600 bytes"));
}

}  // namespace
}  // namespace undula::reliability
