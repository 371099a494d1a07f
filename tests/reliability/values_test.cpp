// Values that broke other compressors. Every round trip also checks its target, its size bound, that finite
// samples stay finite and that the others keep their bits.
#include <numeric>

#include "core/step_search.hpp"
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

constexpr double same_quality_db = 0.5;

class Values : public BackendTest {
 protected:
  static Shape cube() { return sized(shaped({64, 64, 64}), shaped({8, 9, 10})); }

  // Each way to ask for about 40 dB of a field of this amplitude. The last two take a search.
  static std::vector<api::Options> qualities_at(double amplitude) {
    return {at(Quality::scale, 0.01, Codec::octree),
            at(Quality::step, 0.02 * amplitude, Codec::ans),
            lapped_at(Quality::step, 0.02 * amplitude),
            at(Quality::max_error, 0.01 * amplitude),
            lapped_at(Quality::max_error, 0.01 * amplitude),
            at(Quality::snr, 40),
            lapped_at(Quality::snr, 40)};
  }

  // How many of those a long test takes.
  static size_t quality_count() { return qualities_at(1).size() - sized(0, 2); }

  void expect_same_quality(std::initializer_list<double> amplitudes) {
    const auto noise = fields::make(Content::noise, cube());
    for (size_t i = 0; i < quality_count(); ++i) {
      const Trip usual = round_trip(cube(), noise, qualities_at(1)[i]);
      for (const double amplitude : amplitudes) {
        const bool is_extreme = amplitude == std::min(amplitudes) || amplitude == std::max(amplitudes);
        const Trip trip = round_trip(cube(), scaled(noise, amplitude), qualities_at(amplitude)[i],
                                     is_extreme ? Backend::reference : Backend::cpu);
        EXPECT_NEAR(trip.errors.snr_db, usual.errors.snr_db, same_quality_db)
            << amplitude << ", quality " << i;
        EXPECT_EQ(api::inspect(trip.stream).lapped, qualities_at(1)[i].transform == Transform::lapped);
      }
    }
  }
};
UNDULA_BACKEND_SUITE(Values);

TEST_P(Values, TinyAndHugeKeepTheirQuality) { expect_same_quality({1e-31, 1e-38, 1e-40, 1e20, 1e37}); }

TEST_P(Values, EveryPublishedCodecKeepsItsQualityAtAnyAmplitude) {
  for (const CodecRow& row : codec_table()) {
    if (row.codec == Codec::cvx || (backend() == Backend::gpu && !row.on_gpu)) continue;
    const Shape shape = row.most_rank == 3 ? shaped({9, 20, 32}) : shaped({40, 50});
    const auto noise = fields::make(Content::noise, shape);
    const api::Options options = at(Quality::scale, 0.01, row.codec);
    const double usual = errors_of(noise, decoded(encoded(shape, noise, options))).snr_db;
    for (const double amplitude : {1e-38, 1e37}) {
      EXPECT_NEAR(round_trip(shape, scaled(noise, amplitude), options).errors.snr_db, usual, same_quality_db);
    }
  }
}

// The squares of these leave the range of binary64.
TEST_P(Values, DoublesAtTheEndsOfTheirRangeLoseNoQuality) {
  const Shape shape = shaped({8, 9, 10});
  const auto noise = fields::make<double>(Content::noise, shape);
  for (size_t i = 0; i < qualities_at(1).size(); ++i) {
    const double usual = errors_of(noise, decoded<double>(encoded(shape, noise, qualities_at(1)[i]))).snr_db;
    for (const double amplitude : {1e-310, 1e-200, 3e-162, 1e-160, 1e152, 1e153, 1e308}) {
      if (takes_small_cases() && amplitude != 1e-310 && amplitude != 1e308) continue;
      const Errors errors = round_trip(shape, scaled(noise, amplitude), qualities_at(amplitude)[i]).errors;
      EXPECT_GE(errors.snr_db, usual - same_quality_db) << amplitude << ", quality " << i;
    }
  }
}

TEST_P(Values, TheLargestFloatsOfBothSignsStayFinite) {
  const Shape shape = shaped({8, 9, 10});
  const auto extremes = scaled(fields::make(Content::noise, shape), 1e60);
  for (const api::Options& options : qualities_at(__FLT_MAX__))
    EXPECT_GT(round_trip(shape, extremes, options).errors.snr_db, 35);
}

TEST_P(Values, OneHugeSampleAmongOnesKeepsTheBound) {
  std::vector<float> samples(sample_count(cube()), 1);
  samples[samples.size() / 3] = 1e10F;
  const std::vector<double> doubles(samples.begin(), samples.end());
  for (const api::Options& options : {at(Quality::max_error, 1e-4), lapped_at(Quality::max_error, 1e-4)}) {
    EXPECT_LE(round_trip(cube(), samples, options).errors.largest, 1e-4);
    EXPECT_LE(round_trip(cube(), doubles, options).errors.largest, 1e-4);
  }
}

TEST_P(Values, ARampAtATinyStepNeitherWrapsNorClamps) {
  const Shape shape = sized(shaped({300, 300}), shaped({12, 300}));
  std::vector<float> ramp(sample_count(shape));
  std::iota(ramp.begin(), ramp.end(), 0.0F);
  EXPECT_LE(round_trip(shape, ramp, at(Quality::max_error, 1e-6)).errors.largest, 1e-6);
  EXPECT_LE(round_trip(shape, ramp, lapped_at(Quality::max_error, 1e-6)).errors.largest, 1e-6);
  // The larger steps bring the largest coefficient up to 2^31 steps from either side.
  for (const double step : sized<std::vector<double>>({1e-6, 1e-4, 1e-3, 2e-3, 4e-3}, {1e-6, 1e-4})) {
    for (const Codec codec : {Codec::quadtree, Codec::zline, Codec::ans})
      EXPECT_GT(round_trip(shape, ramp, at(Quality::step, step, codec)).errors.snr_db, 120) << step;
    EXPECT_GT(round_trip(shape, ramp, lapped_at(Quality::step, step)).errors.snr_db, 120) << step;
  }
}

TEST_P(Values, ABoundHoldsInDoubleOnTheValueReturned) {
  const Shape shape = sized(shaped({33, 40, 50}), cube());
  for (const api::Options& options : {at(Quality::max_error, 1e-5), lapped_at(Quality::max_error, 1e-5)}) {
    EXPECT_LE(round_trip(shape, fields::make<double>(Content::plateau, shape), options).errors.largest, 1e-5);
    EXPECT_LE(round_trip(shape, fields::make<float>(Content::plateau, shape), options).errors.largest, 1e-5);
  }
}

// These bounds allow one, three and five values, and their corrections would step over them all.
TEST_P(Values, ABoundOfAFewSpacingsIsLoweredUntilCorrectionsReachIt) {
  const Shape shape = sized(shaped({3, 33, 40, 50}), cube());
  const auto expect_lowered = [&]<class Sample>(std::vector<Sample> samples) {
    const double spacing = 256 * std::numeric_limits<Sample>::epsilon();
    for (Sample& sample : samples) sample = Sample(280 + 100 * spacing * sample);
    for (const auto& [asked, values] : {std::pair(0.98, 1), {2, 3}, {2.95, 5}}) {
      for (const api::Options& options :
           {at(Quality::max_error, asked * spacing), lapped_at(Quality::max_error, asked * spacing)}) {
        const Trip trip = round_trip(shape, samples, options);
        EXPECT_DOUBLE_EQ(ans::correction_unit<Sample>(api::inspect(trip.stream).quantization.bound),
                         values * spacing);
      }
    }
  };
  expect_lowered(fields::make<float>(Content::waves, shape));
  expect_lowered(fields::make<double>(Content::waves, shape));
}

TEST_P(Values, EveryTighterTargetIsMet) {
  const Shape shape = sized(shaped({20, 32, 40}), shaped({20, 30}));
  const auto floats = fields::make(Content::spikes, shape);
  const auto doubles = fields::make<double>(Content::spikes, shape);
  for (int snr = 20; snr <= 200; snr += sized(20, 180)) {
    for (const api::Options& options : {at(Quality::snr, snr), lapped_at(Quality::snr, snr)}) {
      EXPECT_GE(round_trip(shape, floats, options).errors.snr_db, snr);
      EXPECT_GE(round_trip(shape, doubles, options).errors.snr_db, snr);
    }
  }
  for (const double bound :
       sized<std::vector<double>>({1, 1e-3, 1e-6, 1e-8, 1e-12, 1e-50, 5e-324, 0}, {1e-8, 0})) {
    for (const api::Options& options :
         {at(Quality::max_error, bound), lapped_at(Quality::max_error, bound)}) {
      EXPECT_LE(round_trip(shape, floats, options).errors.largest, bound);
      EXPECT_LE(round_trip(shape, doubles, options).errors.largest, bound);
    }
  }
}

// From 1,024 blocks on, the search takes its first passes over a sample of them.
TEST_P(Values, ASearchThatStartsOnASampleLandsJustAboveItsSnr) {
  if (emulated() && GetParam() != gpu::played_h100) GTEST_SKIP() << "one played device takes this long case";
  const Shape shape = sized(shaped({2, 1024, 1100}), shaped({1030, 3, 4, 16}));
  ASSERT_GT(StepSearch::sample_in_pass(Quality::snr, make_grid(shape).blocks, 0).stride, 1U);
  const auto waves = fields::make(Content::waves, shape);
  EXPECT_LT(round_trip(shape, waves, ans_by(Transform::dct, Quality::snr, 40)).errors.snr_db, 40.25);
  if (takes_small_cases()) return;
  EXPECT_LT(round_trip(shape, waves, lapped_at(Quality::snr, 40), Backend::cpu).errors.snr_db, 40.25);
  EXPECT_LT(round_trip(shape, waves, lapped_at(Quality::snr, 70), Backend::cpu).errors.snr_db, 70.25);
  EXPECT_LT(round_trip(shape, waves, ans_by(Transform::best, Quality::snr, 70)).errors.snr_db, 70.25);
}

TEST_P(Values, NanAndInfinityReturnAndCostTheRestNothing) {
  const Shape shape = sized(cube(), shaped({8, 9, 40}));
  const auto noise = fields::make(Content::noise, shape);
  std::vector<float> few = noise;
  few[7] = bits_as<float>(0xFFA00123U);  // signalling, negative, and with a payload
  few[9] = -HUGE_VALF;
  for (size_t i = 0; i < quality_count(); ++i) {
    const api::Options options = qualities_at(1)[i];
    const double usual = errors_of(noise, decoded(encoded(shape, noise, options))).snr_db;
    EXPECT_GE(round_trip(shape, few, options).errors.snr_db, usual - same_quality_db);
    EXPECT_GT(round_trip(shape, fields::make(Content::gaps, shape), options).errors.snr_db, 39);
    EXPECT_TRUE(round_trip(cube(), std::vector(sample_count(cube()), few[7]), options).errors.others_intact);
  }
  api::Plan plan(shape, SampleType::f32, on(backend()));
  EXPECT_NEAR(plan.rms({.data = few.data()}), plan.rms({.data = noise.data()}), 1e-3);
}

TEST_P(Values, ZerosStayZerosAndAnsSpendsNoRecordOnThem) {
  const std::vector<float> zeros(sample_count(cube()));
  for (const api::Options& options : qualities_at(1)) {
    const Trip trip = round_trip(cube(), zeros, options);
    EXPECT_TRUE(same_bits(trip.samples, zeros));
    if (options.codec == Codec::octree) continue;
    EXPECT_EQ(trip.stream.size(), api::inspect(trip.stream).records_offset());
  }
}

TEST_P(Values, ZerosOfBothSignsTakeNoRecordButASampleWhoseSquareUnderflowsStays) {
  const auto expect_no_record = [&]<class Sample>(std::vector<Sample> zeros, const api::Options& options) {
    const Stream stream = round_trip(cube(), zeros, options).stream;
    EXPECT_EQ(stream.size(), api::inspect(stream).records_offset());
    EXPECT_TRUE(same_bits(round_trip(cube(), zeros, at(Quality::max_error, 0)).samples, zeros));
    zeros[5] = std::numeric_limits<Sample>::infinity();
    EXPECT_LE(round_trip(cube(), zeros, options).stream.size(), stream.size() + 64);
  };
  const auto zeros = scaled(fields::make<double>(Content::noise, cube()), 0);
  for (const api::Options& options : {at(Quality::snr, 40), lapped_at(Quality::snr, 40),
                                      at(Quality::scale, 0.1, Codec::ans), lapped_at(Quality::scale, 0.1)}) {
    expect_no_record(zeros, options);
    expect_no_record(std::vector<float>(zeros.begin(), zeros.end()), options);
    for (const double tiny : {5e-324, -1e-200}) {
      std::vector<double> samples = zeros;
      samples.back() = tiny;
      EXPECT_EQ(round_trip(cube(), samples, options).samples, samples);
    }
  }
}

TEST_P(Values, AConstantAndASpikeReturn) {
  const Shape small = shaped({21, 21, 21});
  for (api::Options options : qualities_at(1)) {
    const Trip trip = round_trip(small, fields::make(Content::constant, small), options);
    EXPECT_GT(trip.errors.snr_db, 35);
    const bool is_ans = options.codec != Codec::octree;
    EXPECT_LE(api::inspect(trip.stream).payload_bytes, is_ans ? 16 : 4 * sample_count(small) / 10);
    std::vector<float> spike(size_t(64) * 64);
    spike[1234] = 64;
    options.codec = is_ans ? Codec::ans : Codec::quadtree;
    EXPECT_NEAR(round_trip(shaped({64, 64}), spike, options).samples[1234], 64, 0.64);
  }
}

}  // namespace
}  // namespace undula::reliability
