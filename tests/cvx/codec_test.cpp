#include "cvx/codec.hpp"

#include <cmath>
#include <cstring>
#include <random>

#include "cvx/tokens.hpp"
#include "tests/io/refusal.hpp"

namespace undula::cvx {
namespace {

std::vector<std::byte> bytes(std::initializer_list<int> values) {
  std::vector<std::byte> list;
  for (const int value : values) list.push_back(std::byte(value));
  return list;
}

std::vector<float> noise(const Shape& shape, float amplitude = 1) {
  std::mt19937 random(7);
  std::vector<float> samples(sample_count(shape));
  for (float& sample : samples) sample = amplitude * (float(random() >> 8) * 0x1p-23F - 1);
  return samples;
}

Request at_scale(const Shape& shape, double scale, Triple block = {}, bool local_rms = false) {
  return {shape, block, local_rms, Quality::scale, scale, -1, 2};
}

double relative_error(const std::vector<float>& original, Bytes stream) {
  std::vector<float> decoded(original.size(), NAN);
  decode(stream, decoded.data(), 2);
  double signal = 0;
  double error = 0;
  for (size_t i = 0; i < original.size(); ++i) {
    signal += std::pow(original[i], 2);
    error += std::pow(double(original[i]) - decoded[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / signal);
}

}  // namespace

TEST(CvxTokens, WorkedByHand) {
  std::vector<float> block = {5.9F, 0.9F, -124, 125, 0, 0, -32769, 8388608};
  block.insert(block.end(), 8, 256);
  block.insert(block.end(), 8, 65536);
  block.resize(512);
  auto expected =
      bytes({5, 0, -124, -125, 125, 0, 127, 2, -127, 0xFF, 0x7F, 0xFF, -128, 0, 0, 0, 0x4B, -126});
  const auto add = [&](int times, const std::vector<std::byte>& more) {
    for (int i = 0; i < times; ++i) expected.insert(expected.end(), more.begin(), more.end());
  };
  add(8, bytes({0, 1}));
  add(1, bytes({126}));
  add(8, bytes({0, 0, 1}));
  add(1, bytes({125, 0xE8, 1, 0}));
  EXPECT_EQ(write_tokens(block, 1), expected);
  std::vector<float> decoded(block.size(), NAN);
  EXPECT_EQ(read_tokens(expected, 1, decoded).bytes, expected.size());
  for (float& value : block) value = std::trunc(value);
  EXPECT_EQ(decoded, block);
}

TEST(CvxTokens, SplitsTheLongestRun) {
  EXPECT_EQ(write_tokens(std::vector<float>(size_t(1) << 24), 1), bytes({125, 0xFF, 0xFF, 0xFF, 0}));
}

TEST(CvxTokens, RefusesTokensPastTheBlock) {
  std::vector<float> block(8);
  for (const auto& tokens : {bytes({127, 9}), bytes({127, 0}), bytes({1, -126, 0, 0})}) {
    EXPECT_TRUE(refused(Fault::corrupt, "does not fit", [&] { read_tokens(tokens, 1, block); }));
  }
}

TEST(Cvx, EveryBlockSideAlongEveryAxis) {
  const Shape shape = {3, {19, 37, 41}};
  const auto samples = noise(shape);
  for (int64_t length = 8; length <= 256; length *= 2) {
    for (const Triple block : {Triple{length, 8, 16}, Triple{1, length, 8}, Triple{8, 16, length}}) {
      const Request request = at_scale(shape, 1e-3, block, length == 16);
      const auto stream = encode(request, samples.data());
      EXPECT_LE(stream.size(), max_stream_bytes(request));
      EXPECT_EQ(inspect(stream).stream_bytes, stream.size());
      EXPECT_LT(relative_error(samples, stream), 1e-3) << block.z << "x" << block.y << "x" << block.x;
    }
  }
}

TEST(Cvx, ThreadsDoNotChangeTheStream) {
  Request request = at_scale({3, {70, 65, 66}}, 1e-2);
  const auto samples = noise(request.shape);
  const auto stream = encode(request, samples.data());
  for (const int threads : {1, 3, 200}) {
    request.threads = threads;
    EXPECT_EQ(encode(request, samples.data()), stream);
  }
}

TEST(Cvx, ShapesReturnAsGiven) {
  for (const Shape& shape :
       {Shape{1, {100}}, Shape{2, {16, 17}}, Shape{3, {1, 16, 17}}, Shape{3, {9, 1, 1}}}) {
    const Shape stored = inspect(encode(at_scale(shape, 0.1), noise(shape).data())).shape;
    EXPECT_EQ(std::vector(stored.extent, stored.extent + stored.axes),
              std::vector(shape.extent, shape.extent + shape.axes));
  }
}

TEST(Cvx, KeepsItsQualityOrRefuses) {
  const Shape shape = {2, {40, 40}};
  for (const float amplitude : {0.0F, 1e-31F, 1e20F}) {
    const auto samples = noise(shape, amplitude);
    EXPECT_LT(relative_error(samples, encode(at_scale(shape, 1e-2), samples.data())), 1e-2) << amplitude;
  }
  const auto faint = noise(shape, 1e-38F);
  EXPECT_LT(relative_error(faint, encode(at_scale(shape, 1e-2, {}, true), faint.data())), 1e-2);
  for (const float amplitude : {1e-38F, 1e37F, NAN, INFINITY}) {
    const auto samples = noise(shape, amplitude);
    EXPECT_TRUE(
        refused(Fault::unsupported, "ans can", [&] { encode(at_scale(shape, 1e-2), samples.data()); }));
  }
  EXPECT_TRUE(refused(Fault::argument, "powers of two", [&] {
    max_stream_bytes(at_scale(shape, 1, {1, 24, 8}));
  }));
}

TEST(Cvx, ALocalRmsSpendsNothingOnSubnormalTailsAndLosesNoArray) {
  const Request request = at_scale({2, {64, 64}}, 1e-2, {1, 16, 16}, true);
  std::vector<float> with_tail = noise(request.shape, 1e-40F);
  std::vector<float> without(with_tail.size());
  for (size_t i = 0; i < 1024; ++i) with_tail[i] = without[i] = std::sin(0.3F * float(i));
  EXPECT_EQ(encode(request, with_tail.data()), encode(request, without.data()));
  EXPECT_TRUE(refused(Fault::unsupported, "subnormal",
                      [&] { encode(request, noise(request.shape, 1e-44F).data()); }));
}

TEST(Cvx, RefusesEveryCutAndSurvivesFlippedBits) {
  const Shape shape = {2, {9, 12}};
  std::vector<float> samples = noise(shape);
  const auto stream = encode(at_scale(shape, 1e-5, {1, 8, 8}, true), samples.data());
  for (size_t size = 0; size < stream.size(); ++size) {
    const std::vector cut(stream.data(), stream.data() + size);
    EXPECT_TRUE(refused(Fault::corrupt, "cut short", [&] { inspect(cut); })) << size;
  }
  size_t refusals = 0;
  // Every bit of the header and its tables, and then one bit in nine.
  const size_t table_bits = 8 * (stream.size() - inspect(stream).payload_bytes);
  for (size_t bit = 0; bit < 8 * stream.size(); bit += bit < table_bits ? 1 : 9) {
    auto damaged = stream;
    damaged[bit / 8] ^= std::byte(1 << bit % 8);
    try {
      samples.resize(sample_count(inspect(damaged).shape));
      decode(damaged, samples.data(), 1);
    } catch (const Failure&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 300);
}

}  // namespace undula::cvx
