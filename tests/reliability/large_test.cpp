// Sizes past 32 bits. They need UNDULA_LARGE=1 and 14 GB of memory, and 30 GB on the GPU.
#include "tests/reliability/backends.hpp"

namespace undula::reliability {
namespace {

constexpr uint64_t four_gigabytes = uint64_t(1) << 32;

// Its period is prime, so that a sample from a position that has wrapped round is far off.
float large_sample(uint64_t i) { return float(fields::ripple(i % 1000003 * 3)); }

// Where the period ends, the samples jump. The lapped transform spreads a lone jump over so many coefficients
// that one of about 100 steps can quantize to nothing.
constexpr float lapped_tolerance = 0.2F;

struct LargeCase {
  Shape shape;
  api::Options options;
  float tolerance;
  uint64_t constant_from = UINT64_MAX;  // from this sample on, each run of a block's length is constant

  float sample(uint64_t i) const { return large_sample(i < constant_from ? i : i / block_samples); }
};

class Large : public BackendTest {
 protected:
  void SetUp() override {
    if (setting("UNDULA_LARGE", 0) == 0) GTEST_SKIP() << "UNDULA_LARGE is not set";
    BackendTest::SetUp();
  }

  // One array serves all tests, as both input and output, since touching new pages takes most of the time.
  static float* array() {
    static const auto samples = std::make_unique_for_overwrite<float[]>(four_gigabytes / 2 + (1 << 24));
    return samples.get();
  }

  template <class Value>
  static void fill(uint64_t count, const Value& value) {
    float* const samples = array();
#pragma omp parallel for
    for (uint64_t i = 0; i < count; ++i) samples[i] = value(i);
  }

  // Gives a checksum of the samples.
  static uint32_t expect_decodes(const LargeCase& test, Bytes stream, Backend backend) {
    const uint64_t count = sample_count(test.shape);
    float* const samples = array();
    fill(count, [](uint64_t) { return NAN; });
    api::Plan(api::inspect(stream), on(backend)).decode(stream, {.data = samples});
    uint64_t wrong = 0;
    uint32_t sum = 0;
#pragma omp parallel for reduction(+ : wrong, sum)
    for (uint64_t i = 0; i < count; ++i) {
      const float expected = test.sample(i);
      wrong += uint64_t(samples[i] != expected && !(std::abs(samples[i] - expected) <= test.tolerance));
      sum += checksum_term(bits_as<uint32_t>(samples[i]), uint32_t(i));
    }
    EXPECT_EQ(wrong, 0) << api::name_of(backend);
    return sum;
  }

  // The oracle is too slow for all of it, and decodes the last samples of the last two axes.
  static void expect_oracle_agrees(const Shape& shape, Bytes stream) {
    Window window = whole(shape);
    for (int axis = min(1, shape.axes - 1); axis < shape.axes; ++axis)
      window.begin[axis] = window.end[axis] - 3;
    const api::Strides strides = api::packed_strides(shape);
    const Shape part = shape_of(window, shape.axes);
    std::vector<float> expected(sample_count(part));
    const float* last = array() + sample_count(shape) - 1;
    for (int axis = 0; axis < shape.axes; ++axis) last -= (part.extent[axis] - 1) * strides[axis];
    api::copy_array(part, SampleType::f32, expected.data(), nullptr, last, strides.data());
    EXPECT_TRUE(same_bits(decoded(stream, window, on(Backend::reference)), expected));
  }

  // Gives the stream's length.
  static uint64_t expect_round_trip(const LargeCase& test) {
    fill(sample_count(test.shape), [&](uint64_t i) { return test.sample(i); });
    api::Plan plan(test.shape, SampleType::f32, on(backend(), test.options));
    const auto room = std::make_unique_for_overwrite<std::byte[]>(plan.max_stream_bytes());
    const Bytes stream(room.get(),
                       plan.encode({.data = array()}, std::span(room.get(), plan.max_stream_bytes())));
    if (backend() == Backend::gpu) expect_cpu_writes(test, stream);
    const uint32_t sum = expect_decodes(test, stream, backend());
    EXPECT_TRUE(backend() == Backend::cpu || expect_decodes(test, stream, Backend::cpu) == sum);
    expect_oracle_agrees(test.shape, stream);
    std::printf("%s: %zu bytes\n", text_of(test.shape, test.options).c_str(), stream.size());
    return stream.size();
  }

 private:
  static void expect_cpu_writes(const LargeCase& test, Bytes stream) {
    bool same = true;
    const auto compare = [&](uint64_t at, Bytes bytes) {
      same = same && at + bytes.size() <= stream.size() &&
             std::memcmp(&stream[at], bytes.data(), bytes.size()) == 0;
    };
    EXPECT_EQ(api::Plan(test.shape, SampleType::f32, test.options).encode({.data = array()}, compare),
              stream.size());
    EXPECT_TRUE(same);
  }
};
// The test layer would take hours.
INSTANTIATE_TEST_SUITE_P(, Large, testing::Values(places().front()), place_name);

TEST_P(Large, ARaggedCube) {
  expect_round_trip({shaped({513, 513, 513}), at(Quality::step, 0.002), 0.05F});
  expect_round_trip({shaped({513, 513, 513}), ans_by(Transform::best, Quality::max_error, 0.01), 0.01F});

  expect_round_trip({shaped({513, 513, 513}), lapped_at(Quality::max_error, 0.01), 0.01F});
}

TEST_P(Large, AVolumeOfMoreThanTwoToTheThirtyOneSamples) {
  expect_round_trip({shaped({2050, 1024, 1025}), at(Quality::step, 0.002), 0.05F});

  expect_round_trip({shaped({2050, 1024, 1025}), lapped_at(Quality::step, 0.002), lapped_tolerance});
}

TEST_P(Large, APlaneOverFourGigabytes) {
  expect_round_trip({shaped({32800, 32801}), at(Quality::step, 0.002), 0.05F});

  expect_round_trip({shaped({32800, 32801}), lapped_at(Quality::step, 0.002), lapped_tolerance});
}

TEST_P(Large, ALappedLineOfMoreThanTwoToTheThirtyOneSamples) {
  expect_round_trip(
      {shaped({four_gigabytes / 2 + 12345}), lapped_at(Quality::step, 0.002), lapped_tolerance});
}

// Raw blocks fill the first 4 GB, and coded ones follow.
TEST_P(Large, AStreamOverFourGigabytesOfOneLongAxis) {
  const LargeCase test = {shaped({four_gigabytes / 2 + 12345}), at(Quality::max_error, 0), 0,
                          four_gigabytes / 4};
  EXPECT_GT(expect_round_trip(test), four_gigabytes);
}

}  // namespace
}  // namespace undula::reliability
