// What is particular to the lapped transform: its faces, its regions, and when the encoder takes it.
#include "tests/reliability/views.hpp"

namespace undula::reliability {
namespace {

// A plane wave along the diagonal, with no harmonics.
std::vector<float> sine(const Shape& shape) {
  std::vector<float> samples(sample_count(shape));
  for (uint64_t i = 0; i < samples.size(); ++i) {
    double phase = 0;
    uint64_t rest = i;
    for (int axis = shape.axes - 1; axis >= 0; rest /= shape.extent[axis--])
      phase += (0.7 - 0.13 * axis) * double(rest % shape.extent[axis]);
    samples[i] = float(std::sin(phase));
  }
  return samples;
}

class Lapped : public BackendTest {
 protected:
  template <class Sample>
  Trip<Sample> lapped_trip(const Shape& shape, const std::vector<Sample>& samples,
                           const api::Options& options) {
    const Trip trip = round_trip(shape, samples, options);
    EXPECT_TRUE(api::inspect(trip.stream).lapped) << text_of(shape, options);
    EXPECT_EQ(api::inspect(trip.stream).version, 2);
    return trip;
  }

  // Each rank, and a batch, with several rows of tiles. The blocks of the planes end in the middle of a row.
  static std::vector<Shape> shapes_with_regions() {
    return sized<std::vector<Shape>>({shaped({70, 97, 35}), shaped({450, 170}), shaped({70, 1100}),
                                      shaped({70000}), shaped({3, 34, 5, 40})},
                                     {shaped({34, 35, 5}), shaped({390, 70})});
  }
};
UNDULA_BACKEND_SUITE(Lapped);

// The last tile sets the overlap of the last face, and the length of the last transform.
TEST_P(Lapped, EveryLengthOfTheLastTileReturnsAlongEveryAxis) {
  for (uint64_t length = sized(33, 32 + GetParam()); length <= 65; length += sized(1, 19)) {
    for (const Shape& shape : {shaped({length}), shaped({length, 6}), shaped({6, length}),
                               shaped({length, 5, 6}), shaped({5, length, 6}), shaped({5, 6, length})}) {
      const Trip trip =
          lapped_trip(shape, fields::make(Content::noise, shape), lapped_at(Quality::step, 0.01));
      EXPECT_LT(trip.errors.largest, 0.02) << shape_text(shape);
    }
  }
}

TEST_P(Lapped, RegionsChangeNoByteAndNoSample) {
  const api::Options qualities[] = {lapped_at(Quality::step, 0.05), lapped_at(Quality::max_error, 0.05),
                                    lapped_at(Quality::snr, 70), at(Quality::snr, 30),
                                    lapped_at(Quality::ratio, 9)};
  for (const Shape& shape : shapes_with_regions()) {
    const auto samples = fields::make(Content::gaps, shape);
    for (api::Options options : std::span(qualities).first(sized<size_t>(std::size(qualities), 2))) {
      const Stream stream = encoded(shape, samples, options);
      const auto expected = decoded(stream);
      expect_promises(samples, expected, options);
      EXPECT_TRUE(api::inspect(stream).lapped || !options.transform);
      for (const uint32_t blocks : sized<std::vector<uint32_t>>({1, 5, 24}, {1})) {
        options.tuning.batch_blocks = blocks;
        SCOPED_TRACE(text_of(shape, options));
        const api::Options tested = on(backend(), options);
        EXPECT_TRUE(encoded(shape, samples, tested) == stream);
        EXPECT_TRUE(same_bits(decoded(stream, {}, tested), expected));
      }
    }
  }
}

// These windows begin and end on a face, within an overlap, and just outside one.
TEST_P(Lapped, AWindowIsASliceOfTheWholeAtAnyPlace) {
  const auto ranges = sized<std::vector<std::pair<uint64_t, uint64_t>>>(
      {{0, 16}, {0, 17}, {31, 33}, {32, 64}, {47, 48}, {48, 66}, {33, 1025}, {1023, 32770}}, {{31, 33}});
  for (const Shape& shape : shapes_with_regions()) {
    api::Options options = lapped_at(Quality::max_error, 0.05);
    const Stream stream = encoded(shape, fields::make<double>(Content::gaps, shape), options);
    const auto all = decoded<double>(stream);
    for (size_t i = 0; i < ranges.size(); ++i) {
      Window window;
      for (int axis = 0; axis < shape.axes; ++axis) {
        const auto [begin, end] = ranges[(i + axis) % ranges.size()];
        window.end[axis] = min(end, shape.extent[axis]);
        window.begin[axis] = min(begin, window.end[axis] - 1);
      }
      options.tuning.batch_blocks = i % 2;
      for (const Backend where : {Backend::reference, backend()})
        EXPECT_TRUE(same_bits(decoded<double>(stream, window, on(where, options)), cut(shape, all, window)))
            << text_of(shape, options) << ", window " << i;
    }
  }
}

TEST_P(Lapped, AWindowVerifiesItsNeighboursAndNoBlockBeyondThem) {
  const Shape shape = shaped({5, 6, 100});
  Stream stream = encoded(shape, sine(shape), lapped_at(Quality::step, 0.1));
  const Window far = {{0, 0, 64}, {5, 6, 100}}, near = {{0, 0, 47}, {5, 6, 100}};
  const auto expected = decoded(stream, far);
  stream[api::inspect(stream).records_offset() + 8] ^= std::byte(1);
  const api::Options options = on(backend());
  EXPECT_TRUE(same_bits(decoded(stream, far, options), expected));
  EXPECT_THAT(refusal(Fault::corrupt, [&] { decoded(stream, near, options); }), HasSubstr("damaged"));
}

// The second difference across a face is what a Laplacian filter shows as a false reflector.
TEST_P(Lapped, AWaveTakesFewerBytesAndShowsNoFaces) {
  const Shape shape = shaped({sized<uint64_t>(320, 64), 320});
  const auto samples = sine(shape);
  const auto roughness_at_faces = [&](const Trip<float>& trip) {
    const auto error = [&](size_t i) { return double(trip.samples[i]) - samples[i]; };
    double sum = 0;
    for (size_t i = 0; i < samples.size(); i += side) {
      if (i % shape.extent[1] != 0) sum += std::pow(error(i - 1) - 2 * error(i) + error(i + 1), 2);
    }
    return std::sqrt(sum);
  };
  const Trip by_dct = round_trip(shape, samples, ans_by(Transform::dct, Quality::step, 0.3));
  const Trip lapped = lapped_trip(shape, samples, lapped_at(Quality::step, 0.3));
  EXPECT_LT(lapped.stream.size(), by_dct.stream.size());
  EXPECT_LT(roughness_at_faces(lapped), roughness_at_faces(by_dct) / 2);
}

TEST_P(Lapped, TheDefaultTakesItForWavesUnderATargetAndOtherwiseWritesVersionOne) {
  const Shape shape = shaped({sized<uint64_t>(200, 64), 200});
  const auto waves = sine(shape);
  for (const api::Options& options :
       {at(Quality::snr, 40), at(Quality::max_error, 0.01), at(Quality::ratio, 20)})
    lapped_trip(shape, waves, options);
  const auto version_of = [&](const std::vector<float>& samples, const api::Options& options) {
    return api::inspect(round_trip(shape, samples, options).stream).version;
  };
  EXPECT_EQ(version_of(fields::make(Content::dome, shape), at(Quality::max_error, 1e-4)), 1);
  EXPECT_EQ(version_of(waves, at(Quality::max_error, 0)), 1);
  EXPECT_EQ(version_of(waves, at(Quality::step, 0.1, Codec::ans)), 1);
  EXPECT_EQ(version_of(waves, at(Quality::scale, 0.1)), 1);
}

// The cause lies in the last block, so the earlier regions have been written by the time that it is met.
TEST_P(Lapped, AnEncoderThatGivesItUpWritesTheStreamOfTheDct) {
  const Shape shape = shaped({70, 5, 6});
  for (const float culprit : {1e9F, 1e30F}) {
    auto samples = sine(shape);
    samples.back() = culprit;
    const Stream expected = encoded(shape, samples, ans_by(Transform::dct, Quality::step, 0.001));
    for (const uint32_t blocks : {0, 1}) {
      api::Options options = lapped_at(Quality::step, 0.001);
      options.tuning.batch_blocks = blocks;
      EXPECT_TRUE(round_trip(shape, samples, options).stream == expected);
      api::Plan plan(shape, SampleType::f32, on(backend(), options));
      expect_encodes_to(expected, plan, View::of(shape, {2, 1, 0}, 0), samples);
    }
  }
}

// The noise has the widest levels that are still coded, which take more bytes than its samples.
TEST_P(Lapped, WhatCannotShrinkStaysWithinTheBound) {
  for (const Shape& shape : {sized(shaped({33, 33, 33}), shaped({5, 6, 33})), shaped({64, 64, 1})}) {
    for (const Content content : {Content::patterns, Content::noise}) {
      const auto samples = fields::make(content, shape);
      const api::Options options = lapped_at(Quality::step, 2e-9);
      const Stream stream = encoded(shape, samples, on(Backend::reference, options));
      const Header header = api::inspect(stream);
      EXPECT_LE(stream.size(), header.records_offset() + 4 * (header.blocks + samples.size()));
      api::Plan plan(shape, SampleType::f32, on(backend(), options));
      expect_encodes_to(stream, plan, View::of(shape, {2, 1, 0}, 0), samples);
    }
  }
}

// Block 1 has only missing samples, and so no levels of its own to speak of.
TEST_P(Lapped, MissingSamplesOnBothSidesOfAFaceReturn) {
  const Shape shape = shaped({5, 6, 70});
  auto samples = sine(shape);
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i % 70 >= 30 && i % 70 < 66) samples[i] = i % 11 == 0 ? HUGE_VALF : NAN;
  }
  for (const api::Options& options :
       {lapped_at(Quality::scale, 0.01), lapped_at(Quality::max_error, 0.01), lapped_at(Quality::snr, 40)})
    EXPECT_GT(lapped_trip(shape, samples, options).errors.snr_db, 39);
}

}  // namespace
}  // namespace undula::reliability
