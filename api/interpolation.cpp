#include "api/interpolation.hpp"

#include <algorithm>
#include <cmath>

#include "api/plan.hpp"

namespace undula::api {
namespace {

// A hole overshoots what was decoded by this share of its last change, which speeds up the convergence.
constexpr double momentum = 0.6;
// Below this ratio a hole costs no more than the live samples around it, and each round is slow.
constexpr uint64_t least_ratio = 8;

// About the step that the quality leads to. For an SNR it errs on the fine side, since stopping early costs
// far more than going on. It is computed without the C library, whose last bits vary.
double final_step(const Options& options, double rms) {
  if (options.quality == Quality::step || options.quality == Quality::max_error) return options.value;
  if (options.quality == Quality::scale) return options.value * rms;
  const double db = options.quality == Quality::snr ? min(options.value, 300.0) : 60;
  return std::ldexp(rms, -int(db / 6));
}

Options projection_for(const Options& options) {
  Options projection;
  projection.codec = Codec::ans;
  projection.backend = options.backend == Backend::reference ? Backend::reference : Backend::cpu;
  projection.threads = options.threads;
  projection.rank = options.rank;
  projection.transform = options.transform;
  return projection;
}

// A run of neighbouring samples that are all missing.
struct Hole {
  uint32_t begin, end;
};

template <class Sample>
std::vector<Hole> find_holes(std::span<Sample> samples) {
  std::vector<Hole> holes;
  for (uint32_t i = 0; i < samples.size(); ++i) {
    if (is_finite(samples[i])) continue;
    if (holes.empty() || holes.back().end < i) holes.push_back({i, i});
    ++holes.back().end;
  }
  return holes;
}

// Puts the mean of the live samples in the holes, and returns their largest deviation from it.
template <class Sample>
double start_from_mean(std::span<Sample> samples) {
  const auto live = double(std::ranges::count_if(samples, [](Sample sample) { return is_finite(sample); }));
  double mean = 0;
  for (const Sample sample : samples) mean += is_finite(sample) ? sample / live : 0;
  double largest = 0;
  for (Sample& sample : samples) {
    if (!is_finite(sample)) sample = Sample(mean);
    largest = max(largest, abs(sample - mean));
  }
  return largest;
}

template <class Sample>
void interpolate_as(const Shape& shape, SampleType type, void* data, const Options& options, double rms,
                    Schedule schedule, const std::function<void(double)>& pause) {
  const std::span samples(static_cast<Sample*>(data), sample_count(shape));
  const std::vector<Hole> holes = find_holes(samples);
  const double largest = start_from_mean(samples);
  // Near the end of the type's range an overshoot could be infinite.
  if (largest > std::numeric_limits<Sample>::max() * 0x1p-20) return;
  const double last_step = std::max({final_step(options, rms), largest * 0x1p-20, 0x1p-1000});
  std::vector<Sample> decoded(samples.begin(), samples.end());
  std::vector<Sample> before(samples.size());
  Options projection = projection_for(options);
  for (projection.value = largest * schedule.first_step; projection.value > last_step;
       projection.value *= schedule.fall) {
    decoded.swap(before);
    Plan plan(shape, type, projection);
    const std::vector<std::byte> stream = plan.encode({.data = data});
    plan.decode(stream, {.data = decoded.data()});
    for (const Hole hole : holes) {
      for (size_t i = hole.begin; i < hole.end; ++i)
        samples[i] = decoded[i] + Sample(momentum) * (decoded[i] - before[i]);
    }
    if (pause) pause(1);
    if (stream.size() * least_ratio > samples.size_bytes()) break;
  }
  for (const Hole hole : holes)
    std::copy_n(&decoded[hole.begin], hole.end - hole.begin, &samples[hole.begin]);
}

}  // namespace

void interpolate(const Shape& shape, SampleType type, void* samples, const Options& options, double rms,
                 Schedule schedule, const std::function<void(double)>& pause) {
  (type == SampleType::f32 ? interpolate_as<float> : interpolate_as<double>)(shape, type, samples, options,
                                                                             rms, schedule, pause);
}

bool prefers_lapped(const Shape& shape, SampleType type, const void* samples, const Options& options,
                    double rms) {
  Options trial = projection_for(options);
  trial.transform.reset();
  trial.quality = Quality::max_error;
  trial.value = min(final_step(options, rms), __DBL_MAX__);
  return inspect(Plan(shape, type, trial).encode({.data = samples})).lapped;
}

}  // namespace undula::api
