#include <omp.h>

#include <cfenv>
#include <future>

#include "core/codecs.hpp"
#include "tests/api/support.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace undula::api_test {
namespace {

std::vector<float> random_bits(size_t count) {
  std::vector<float> samples(count);
  std::mt19937 bits(3);
  for (float& sample : samples) sample = bits_as<float>(uint32_t(bits()) & 0xBFFFFFFFU);
  return samples;
}

Window random_window(const Shape& shape, std::minstd_rand& random) {
  Window window;
  for (int axis = 0; axis < shape.axes; ++axis) {
    window.begin[axis] = random() % shape.extent[axis];
    window.end[axis] = window.begin[axis] + 1 + random() % (shape.extent[axis] - window.begin[axis]);
  }
  return window;
}

std::vector<float> cut_out(const Shape& shape, const std::vector<float>& samples, const Window& window) {
  const api::Strides strides = api::packed_strides(shape);
  const Shape part = shape_of(window, shape.axes);
  const float* first = samples.data();
  for (int axis = 0; axis < shape.axes; ++axis) first += window.begin[axis] * strides[axis];
  std::vector<float> result(sample_count(part));
  api::copy_array(part, SampleType::f32, result.data(), nullptr, first, strides.data());
  return result;
}

TEST(Pipeline, OddShapesReturnAsGivenWithinTheBound) {
  for (const Shape& shape :
       {shaped({}), shaped({1, 1, 1}), shaped({16, 17}), shaped({33, 33, 33}), shaped({70, 1, 70}),
        shaped({2, 2, 300}), shaped({70000}), shaped({3, 9, 34, 9}), shaped({4, 0, 4})}) {
    const std::vector<float> samples = wave(shape);
    const Stream stream = encoded(shape, samples, at(Quality::max_error, 0.01));
    EXPECT_EQ(shape_text(api::inspect(stream).shape), shape_text(shape));
    EXPECT_THAT(decoded(stream), testing::Pointwise(testing::FloatNear(0.01F), samples)) << shape_text(shape);
  }
}

TEST(Pipeline, AWindowIsASliceOfTheWhole) {
  std::minstd_rand random(5);
  for (const Shape& shape :
       {shaped({70, 9, 300}), shaped({300, 330}), shaped({140000}), shaped({3, 1, 33, 9, 40})}) {
    const Stream stream = encoded(shape, wave(shape, true), at(Quality::step, 0.05));
    const std::vector<float> all = decoded(stream);
    for (int trial = 0; trial < 8; ++trial) {
      const Window window = random_window(shape, random);
      ASSERT_TRUE(same_bits(decoded(stream, window), cut_out(shape, all, window))) << shape_text(shape);
    }
  }
}

TEST(Pipeline, AWindowReadsOnlyItsBlocks) {
  const Shape shape = shaped({8, 8, 64});
  Stream stream = encoded(shape, wave(shape), at(Quality::step, 0.05));
  stream[api::inspect(stream).records_offset() + 4] ^= std::byte(1);
  EXPECT_NO_THROW(decoded(stream, Window{{0, 0, 32}, {8, 8, 64}}));
  EXPECT_THAT(refusal(Fault::corrupt,
                      [&] {
                        decoded(stream, Window{{0, 0, 31}, {8, 8, 64}});
                      }),
              HasSubstr("block 0"));
}

TEST(Pipeline, AViewCodesAsItsPackedCopyAndNothingAroundItIsTouched) {
  const Shape shape = shaped({70, 9, 34});
  const int64_t strides[] = {-1, 71, int64_t(71) * 10};
  for (const Codec codec : {Codec::ans, Codec::octree, Codec::cvx}) {
    const std::vector<float> packed = wave(shape, codec != Codec::cvx);
    std::vector<float> grid(size_t(71) * 10 * 34, 5.0F);
    std::vector<float> expected = grid;
    api::copy_array(shape, SampleType::f32, &grid[70], strides, packed.data(), nullptr);
    api::Plan plan(shape, SampleType::f32, at(Quality::scale, 0.1, codec));
    const Stream stream = plan.encode({.data = &grid[70], .strides = strides});
    EXPECT_EQ(stream, plan.encode({.data = packed.data()}));
    api::copy_array(shape, SampleType::f32, &expected[70], strides, decoded(stream).data(), nullptr);
    plan.decode(stream, {.data = &grid[70], .strides = strides});
    EXPECT_TRUE(same_bits(grid, expected)) << api::name_of(codec);
  }
}

// Raw blocks fill a worker's room, and so end batches early, at a place that depends on the timing.
TEST(Pipeline, ThreadsChangeNoByteAndNoSetting) {
  const Shape shape = shaped({uint64_t(30) * block_samples + 5});
  const std::vector<float> samples = random_bits(sample_count(shape));
  const int before = omp_get_max_threads();
  api::Options options = at(Quality::max_error, 0);
  const Stream expected = encoded(shape, samples, options);
  for (const int threads : {1, 2, 3, 16, 200}) {
    options.threads = threads;
    EXPECT_EQ(encoded(shape, samples, options), expected) << threads;
    EXPECT_TRUE(same_bits(decoded(expected, {}, options), samples)) << threads;
  }
  EXPECT_EQ(omp_get_max_threads(), before);
}

TEST(Pipeline, PlansRunSideBySide) {
  const Shape shape = shaped({40, 20, 70});
  const auto work = [&] { return encoded(shape, wave(shape), at(Quality::snr, 30)); };
  auto first = std::async(std::launch::async, work);
  auto second = std::async(std::launch::async, work);
  const Stream expected = work();
  EXPECT_EQ(first.get(), expected);
  EXPECT_EQ(second.get(), expected);
}

TEST(Pipeline, ASinkTakesRecordsInOrderAndProgressReachesTheEnd) {
  const Shape shape = shaped({1100, 2, 2, 2});
  const std::vector<float> samples = wave(shape);
  api::Plan plan(shape, SampleType::f32, at(Quality::max_error, 0));
  std::vector<std::pair<uint64_t, uint64_t>> pieces;
  std::vector<uint32_t> done;
  const uint64_t length = plan.encode(
      {.data = samples.data(), .progress = [&](Pass, uint32_t blocks, uint32_t) { done.push_back(blocks); }},
      [&](uint64_t offset, Bytes bytes) { pieces.emplace_back(offset, offset + bytes.size()); });
  EXPECT_THAT(done, testing::ElementsAre(1024, 1100));
  EXPECT_EQ(pieces.back(), std::make_pair(uint64_t(0), pieces.front().first));
  EXPECT_EQ(pieces.at(pieces.size() - 2).second, length);
  EXPECT_TRUE(same_bits(decoded(plan.encode({.data = samples.data()})), samples));
}

TEST(Pipeline, NoCodecPassesItsWorstCase) {
  for (const CodecRow& row : codec_table()) {
    const Shape shape = row.most_rank == 3 ? shaped({33, 32, 32}) : shaped({190, 190});
    const std::vector<float> samples = random_bits(sample_count(shape));
    api::Plan plan(shape, SampleType::f32, at(Quality::step, 1e-8, row.codec));
    EXPECT_LE(plan.encode({.data = samples.data()}).size(), plan.max_stream_bytes()) << row.name;
  }
}

TEST(Pipeline, AShortBufferIsAnErrorAndIsNotOverrun) {
  const Shape shape = shaped({40, 40});
  const std::vector<float> samples = wave(shape);
  api::Plan plan(shape, SampleType::f32, at(Quality::step, 0.01));
  const Stream expected = plan.encode({.data = samples.data()});
  Stream room(expected.size() + 1, std::byte(0x5A));
  const std::span<std::byte> unaligned = std::span(room).subspan(1);
  const auto one_short = [&] { plan.encode({.data = samples.data()}, unaligned.first(expected.size() - 1)); };
  EXPECT_THAT(refusal(Fault::capacity, one_short), HasSubstr(std::to_string(expected.size())));
  EXPECT_EQ(room.back(), std::byte(0x5A));
  plan.encode({.data = samples.data()}, unaligned);
  EXPECT_TRUE(same_bits(decoded(unaligned), decoded(expected)));
}

TEST(Pipeline, TheCallersFloatingPointModeChangesNothingAndStays) {
  const Shape shape = shaped({8, 40, 70});
  std::vector<float> samples = wave(shape);
  for (float& sample : samples) sample *= 1e-39F;
  const Stream expected = encoded(shape, samples, at(Quality::scale, 0.01));
  const std::vector<float> expected_samples = decoded(expected);
  // A new thread's OpenMP team inherits its mode.
  std::thread([&] {
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    constexpr unsigned flush_bits = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_bits);
#endif
    EXPECT_EQ(encoded(shape, samples, at(Quality::scale, 0.01)), expected);
    EXPECT_TRUE(same_bits(decoded(expected), expected_samples));
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
#ifdef __x86_64__
    EXPECT_EQ(_mm_getcsr() & flush_bits, flush_bits);
#endif
  }).join();
}

}  // namespace
}  // namespace undula::api_test
