#include "experiments/fields/formulas.hpp"

#include <cmath>
#include <numbers>

#include "experiments/arrays/parallel.hpp"
#include "experiments/arrays/sums.hpp"
#include "experiments/support/machine.hpp"

namespace undula::experiments {
namespace {

uint64_t random_bits(const Origin& origin, uint64_t position) {
  return mix64((position + 1) * 0x9E3779B97F4A7C15U + mix64(uint64_t(origin.seed)));
}

float unit_noise(uint64_t bits) { return (float(bits >> 40) * 0x1p-23F - 1) * std::numbers::sqrt3_v<float>; }

// A sample is a function of its position and of one term per axis, folded together by `join`.
template <class Term, class Join, class Sample>
Array separable(const Shape& shape, Term term, double neutral, Join join, Sample sample) {
  std::vector<std::vector<double>> terms(shape.axes);
  for (int axis = 0; axis < shape.axes; ++axis) {
    for (uint64_t i = 0; i < shape.extent[axis]; ++i) terms[axis].push_back(term(axis, double(i)));
  }
  Array array = new_array(shape, SampleType::f32, false);
  const std::vector<double>& fastest = terms.back();
  const auto fill = [&](uint64_t at, uint64_t last) {
    while (at < last) {
      double outer = neutral;
      for (int axis = 0; axis + 1 < shape.axes; ++axis)
        outer = join(outer, terms[axis][at / array.strides[axis] % shape.extent[axis]]);
      for (uint64_t x = at % fastest.size(); x < fastest.size() && at < last; ++x, ++at) {
        static_cast<float*>(array.data)[at] = sample(at, join(outer, fastest[x]));
      }
    }
  };
  each_on_host(fill, array.count(), thread_count(0));
  return array;
}

Array sines(const Origin& origin) {
  const auto term = [&](int axis, double i) {
    return origin.wavenumbers[axis] == 0 ? 1 : std::sin(origin.wavenumbers[axis] * i);
  };
  return separable(origin.shape, term, 1, std::multiplies<>(),
                   [](uint64_t /*at*/, double product) { return float(product); });
}

Array noise(const Origin& origin) {
  Array array = new_array(origin.shape, SampleType::f32, false);
  const auto fill = [&](uint64_t first, uint64_t last) {
    for (uint64_t at = first; at < last; ++at)
      static_cast<float*>(array.data)[at] = unit_noise(random_bits(origin, at));
  };
  each_on_host(fill, array.count(), thread_count(0));
  return array;
}

Array shells(const Origin& origin) {
  double farthest = 0;
  for (int axis = 0; axis < origin.shape.axes; ++axis)
    farthest = std::hypot(farthest, 0.8 * double(origin.shape.extent[axis]));
  const auto term = [&](int axis, double i) {
    return std::pow(i - 0.2 * double(origin.shape.extent[axis]), 2);
  };
  return separable(origin.shape, term, 0, std::plus<>(), [&](uint64_t at, double squared_radius) {
    const auto radius = float(std::sqrt(squared_radius)), reach = float(radius / (0.7 * farthest));
    if (reach >= 1) return 0.0F;
    const uint64_t bits = random_bits(origin, at);
    if (origin.non_finite && reach < 0.4F && bits % 1009 == 0)
      return bits % 3 == 0 ? -HUGE_VALF : std::nanf("");
    const float rough = reach > 0.25F ? 0 : unit_noise(bits) * (bits % 20011 == 1 ? 300.0F : 0.3F);
    return 4 * (1 - reach) * (1 - reach) * std::sin(0.6F * radius) + rough;
  });
}

}  // namespace

Array generate(const Origin& origin) {
  if (origin.type == Origin::Type::sines) return sines(origin);
  return origin.type == Origin::Type::noise ? noise(origin) : shells(origin);
}

}  // namespace undula::experiments
