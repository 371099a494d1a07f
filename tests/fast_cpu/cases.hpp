// Inputs for comparing every SIMD target with the oracle, and the comparison of their outputs.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "fast_cpu/kernels.hpp"
#include "reference_cpu/kernels.hpp"

namespace undula::fast::test {

enum class Content {
  waves,
  faint,
  spikes,
  noise,
  heavy_tails,
  far_from_zero,
  smooth,
  constant,
  zeros,
  gaps,
  holes
};

// How the samples lie in memory.
enum class Order { packed, padded, mirrored, fortran };

struct Case {
  std::vector<uint64_t> extents;
  Content content = Content::waves;
  double step = 0.1;  // for an amplitude of 1
  SampleType type = SampleType::f32;
  Order order = Order::packed;
  double amplitude = 1;

  Shape shape() const {
    Shape shape = {int(extents.size())};
    std::ranges::copy(extents, shape.extent);
    return shape;
  }
  int rank() const { return make_grid(shape()).rank; }
  double true_step() const { return usable_step(step * amplitude, type); }

  std::string name() const {
    return (testing::Message() << testing::PrintToString(extents) << ", content " << int(content) << ", step "
                               << step << ", " << sample_bytes(type) << " bytes, order " << int(order)
                               << ", amplitude " << amplitude)
        .GetString();
  }
};

// A window in memory of its own, aligned to 4 bytes only. What lies around it is not a number.
class Array {
 public:
  Array(const Case& of, const Window& window) {
    const Shape shape = of.shape();
    int64_t strides[max_axes] = {};
    int64_t size = 1;
    int64_t first = 0;
    for (int i = 0; i < shape.axes; ++i) {
      const int axis = of.order == Order::fortran ? i : shape.axes - 1 - i;
      const auto length = int64_t(window.end[axis] - window.begin[axis]);
      strides[axis] = of.order == Order::mirrored ? -size : size;
      first += of.order == Order::mirrored ? (length - 1) * size : 0;
      size *= length + (of.order == Order::padded ? 3 : 0);
    }
    words.assign(1 + size * sample_bytes(of.type) / 4, 0xFFFFFFFF);
    field = make_field(shape, 0, of.type, &words[1 + first * sample_bytes(of.type) / 4], strides, window);
    std::copy_n(strides, max_axes, strides_);
  }

  explicit Array(const Case& of) : Array(of, whole(of.shape())) {
    std::mt19937 random(int(of.content));
    for (uint64_t i = 0; i < sample_count(of.shape()); ++i) {
      int64_t offset = 0;
      double phase = 0;
      for (uint64_t rest = i, axis = of.extents.size(); axis-- > 0; rest /= of.extents[axis]) {
        offset += int64_t(rest % of.extents[axis]) * strides_[axis];
        phase += double(rest % of.extents[axis]) * (0.31 + 0.17 * double(axis));
      }
      set(offset, of.amplitude * sample(of.content, phase, random));
    }
  }

  std::vector<uint32_t> words;
  Field field;

 private:
  static double sample(Content content, double phase, std::mt19937& random) {
    const double noise = double(random()) * 0x1p-31 - 1;
    const double wave = 0.9 * std::sin(phase) * std::cos(0.13 * phase) + 0.001 * noise;
    const bool rare = random() % 3000 == 0;
    switch (content) {
      case Content::waves:
        return wave;
      case Content::faint:
        return wave * std::exp2(-24 * std::abs(std::sin(0.03 * phase)) - 8);
      case Content::spikes:
        return rare ? noise : 0;
      case Content::noise:
        return noise;
      case Content::heavy_tails:
        return rare ? noise : 1e-4 * noise + 0.1 * std::sin(phase);
      case Content::far_from_zero:
        return 1000 + wave;
      case Content::smooth:
        return std::sin(0.03 * phase);
      case Content::constant:
        return -0.75;
      case Content::zeros:
        return 0;
      case Content::holes:
        return std::sin(0.03 * phase) > 0.2 || std::sin(phase) > 0.97 ? NAN : 1000 + wave;
      default:
        return !rare ? wave : noise < 0 ? NAN : -INFINITY;
    }
  }

  void set(int64_t offset, double value) const {
    char* const at = static_cast<char*>(field.data) + offset * sample_bytes(field.type);
    const auto narrow = float(field.type == SampleType::f32 ? value : 0);
    std::memcpy(at, field.type == SampleType::f32 ? static_cast<const void*>(&narrow) : &value,
                sample_bytes(field.type));
  }

  int64_t strides_[max_axes] = {};
};

inline std::vector<Case> cases() {
  using enum Content;
  constexpr SampleType f32 = SampleType::f32;
  constexpr SampleType f64 = SampleType::f64;
  const std::vector<uint64_t> cube = {32, 32, 32};
  const std::vector<uint64_t> plane = {64, 96};
  std::vector<Case> all = {
      {{33, 39, 77}},
      {{2, 20, 32, 64}, waves, 0.02, f64, Order::padded},
      {{9, 41, 33}, waves, 0.3, f32, Order::mirrored},
      {{35, 9, 31}, heavy_tails, 1e-3, f64, Order::fortran},
      {{2, 2, 2}, noise},
      {{170, 210}, waves, 0.05, f32, Order::padded},
      {{45, 33}, noise, 0.01, f64, Order::mirrored},
      {{40005}, waves, 0.03},
      {{1100}, noise, 0.01, f64, Order::mirrored},
      {{2080}, far_from_zero, 0.01},
      {{21}, noise},
      {{32, 37, 32}, smooth, 1e-5},
      {{70, 100}, smooth, 1e-5, f64},
      {{1100}, smooth, 1e-5},
      {cube, faint, 1e-2},
      {cube, faint, 1},
      {cube, far_from_zero, 1e-3, f64},
      {cube, waves, 0.1, f32, Order::packed, 1e-38},
      {cube, noise, 0.6, f32, Order::packed, 3.4e38},
      {plane, waves, 0.1, f32, Order::packed, 1e-42},
      {plane, noise, 0.6, f64, Order::packed, 1.7e308},
      {plane, waves, 0.1, f64, Order::packed, 1e-310},
      // As a bound, these steps are two units in the last place, where corrections fail and samples are
      // stored verbatim.
      {plane, waves, 3e-3, f32, Order::packed, 1e-42},
      {plane, waves, 1e-2, f64, Order::packed, 1e-321},
      {plane, constant, 0.1, f64, Order::padded},
  };
  for (const auto& extents : {cube, plane}) {
    for (const double step : {1.5, 0.02, 1e-5, 1e-8}) all.push_back({extents, noise, step});
    for (const double step : {2e-3, 2e-5, 2e-7}) all.push_back({extents, heavy_tails, step});
    for (const Content content : {waves, spikes, constant, zeros}) all.push_back({extents, content});
  }
  return all;
}

// Scattered missing samples, and holes that take whole lines and slices.
inline std::vector<Case> cases_with_missing() {
  using enum Content;
  return {{{32, 32, 40}, gaps},
          {{32, 32, 40}, gaps, 1e4},
          {{70, 300}, gaps, 0.1, SampleType::f64},
          {{9000}, gaps, 0.1, SampleType::f32, Order::packed, 1e-40},
          {{70, 32, 32}, holes},
          {{67, 11, 13}, holes, 1e-3, SampleType::f64, Order::fortran},
          {{100, 150}, holes, 0.01, SampleType::f32, Order::padded},
          {{2125}, holes, 1e-3}};
}

// Blocks that a target may decline.
inline std::vector<Case> extreme_cases() {
  return {{{32, 32, 40}, Content::gaps, 1e-37},
          {{70, 300}, Content::gaps, 1e-60, SampleType::f64},
          {{32, 32, 32}, Content::waves, 1e-8},
          {{32, 32}, Content::noise, 1e-10},
          {{32, 32}, Content::noise, 1e-37}};
}

// Holds what the last kernel left in it, and at first no zeros.
inline void* workspace() {
  struct Memory {
    alignas(64) uint8_t bytes[workspace_bytes];
    Memory() { std::memset(bytes, 0xFF, sizeof bytes); }
  };
  static Memory memory;
  return memory.bytes;
}

template <class T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  const auto [at, other] = std::ranges::mismatch(actual, expected);
  if (at == actual.end() && other == expected.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual.size() << " words, where the oracle has " << expected.size()
                                     << ", differ first at " << at - actual.begin();
}

struct Coded {
  CodedBlock block;
  std::vector<uint32_t> body;
};

inline std::optional<Coded> encode(const BlockKernels& kernels, const Field& field, const Coding& coding,
                                   uint32_t block) {
  std::vector<uint32_t> body(max_coded_words, 0xFFFFFFFF);
  const auto coded = kernels.encode(field, coding, block, body.data(), workspace());
  if (!coded) return {};
  return Coded{*coded, {body.begin(), body.begin() + (coded->entry == raw_entry ? 0 : coded->entry)}};
}

// Cuts into the first and the last block along every axis.
inline Window inner_window(const Shape& shape) {
  Window window = whole(shape);
  for (int axis = 0; axis < shape.axes; ++axis) {
    window.begin[axis] = min<uint64_t>(shape.extent[axis] / 2, 5);
    window.end[axis] -= shape.extent[axis] / 7;
  }
  return window;
}

// Damages a body, mostly near its start, where lengths and modes are.
inline void damage(std::vector<uint32_t>& body, std::mt19937& random) {
  if (random() % 8 == 0) return body.resize(1 + random() % (body.size() + 2));
  const size_t reach = random() % 2 == 0 ? min<size_t>(body.size(), 6) : body.size();
  body[random() % reach] ^= 1U << random() % 32;
}

class Targets : public testing::Test {
 protected:
  void SetUp() override {
    if (targets().empty()) GTEST_SKIP() << "no SIMD target was built that this processor runs";
  }
};

}  // namespace undula::fast::test
