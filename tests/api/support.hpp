#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "api/plan.hpp"
#include "api/strided.hpp"
#include "core/failure.hpp"

namespace undula::api_test {

using Stream = std::vector<std::byte>;
using testing::HasSubstr;

inline Shape shaped(std::initializer_list<uint64_t> extents) {
  Shape shape = {int(extents.size())};
  std::copy(extents.begin(), extents.end(), shape.extent);
  return shape;
}

inline api::Options at(Quality quality, double value, std::optional<Codec> codec = {}) {
  api::Options options;
  options.quality = quality;
  options.value = value;
  options.codec = codec;
  return options;
}

// A wave with a little noise. Its second half is zero, and one sample is NaN if `with_nan`: a stream of it
// has coded, empty and raw blocks.
template <class Sample = float>
std::vector<Sample> wave(const Shape& shape, bool with_nan = false) {
  std::vector<Sample> samples(sample_count(shape));
  std::minstd_rand noise(7);
  const size_t row = shape.axes > 0 ? shape.extent[shape.axes - 1] : 1;
  for (size_t i = 0; i < (samples.size() + 1) / 2; ++i) {
    const size_t line = i / row;
    samples[i] = Sample(std::sin(0.3 * double(i % row) + 0.2 * double(line)) + 1e-4 * double(noise() % 100));
  }
  if (with_nan && !samples.empty()) samples[samples.size() / 3] = NAN;
  return samples;
}

template <class Sample>
Stream encoded(const Shape& shape, const std::vector<Sample>& samples, const api::Options& options) {
  const SampleType type = sizeof(Sample) == 4 ? SampleType::f32 : SampleType::f64;
  return api::Plan(shape, type, options).encode({.data = samples.data()});
}

template <class Sample = float>
std::vector<Sample> decoded(Bytes stream, const std::optional<Window>& window = {},
                            const api::Options& options = {}) {
  const Header header = api::inspect(stream);
  const Shape shape = shape_of(window.value_or(whole(header.shape)), header.shape.axes);
  std::vector<Sample> samples(sample_count(shape), Sample(-77));
  api::Plan(header, options).decode(stream, {.data = samples.data(), .window = window});
  return samples;
}

template <class Sample>
bool same_bits(const std::vector<Sample>& a, const std::vector<Sample>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(Sample)) == 0);
}

// The message of the Failure that `work` must throw.
template <class Work>
std::string refusal(Fault fault, const Work& work) {
  try {
    work();
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.fault(), fault) << failure.what();
    return failure.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace undula::api_test
