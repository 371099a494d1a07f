#include "experiments/solver/benchmark.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace undula::solver {
namespace {

constexpr int64_t benchmark_side = 512;

int64_t sources_along(int64_t length) { return std::max<int64_t>(length / benchmark_side, 1); }

// Returns the cell that is `part` of the way through the share of an axis that belongs to one source.
int64_t position(int64_t length, int64_t source, double part) {
  return int64_t((double(source) + part) * double(length) / double(sources_along(length)));
}

// The offset is 0 for the first source, and the others spread over +-0.2, so that a lattice of sources
// repeats no block.
double scatter(size_t source, double irrational) {
  return 0.4 * std::remainder(double(source) * irrational, 1);
}

int scaled_step(Triple extent, int step) {
  const int64_t longest = std::max({extent.z, extent.y, extent.x});
  return int(step * std::min(longest, benchmark_side) / benchmark_side);
}

}  // namespace

Traces ricker_sources(std::vector<Triple> points, double frequency, double time_step) {
  const double delay = 1.5 / frequency;  // the wavelet starts at 1e-8 of its peak
  Traces traces = {std::move(points), {}};
  for (int step = 0; step * time_step <= 2 * delay; ++step) {
    const double phase = std::pow(std::numbers::pi * frequency * (step * time_step - delay), 2);
    traces.samples.insert(traces.samples.end(), traces.points.size(),
                          float((1 - 2 * phase) * std::exp(-phase)));
  }
  return traces;
}

Shot benchmark_shot(Triple extent, const Setup& setup) {
  std::vector<Triple> points;
  for (int64_t z = 0; z < sources_along(extent.z); ++z) {
    for (int64_t y = 0; y < sources_along(extent.y); ++y) {
      for (int64_t x = 0; x < sources_along(extent.x); ++x) {
        const size_t source = points.size();
        points.push_back({z == 0 ? 4 : position(extent.z, z, 0.3 + scatter(source, std::numbers::sqrt3)),
                          position(extent.y, y, 0.47 + scatter(source, std::numbers::sqrt2)),
                          position(extent.x, x, 0.52 + scatter(source, std::numbers::phi))});
      }
    }
  }
  return {ricker_sources(std::move(points), setup.frequency, setup.scheme().time_step)};
}

int early_step(Triple extent) { return scaled_step(extent, 1400); }
int late_step(Triple extent) { return scaled_step(extent, 3000); }

std::unique_ptr<Solver> start_benchmark(const Setup& setup, Triple extent, Device device, int threads) {
  Scheme scheme = setup.scheme();
  scheme.sponge = int(std::min<int64_t>(scheme.sponge, shortest_side(extent) / 4));
  auto solver = make_solver(setup.model_on(extent), scheme, device, threads);
  solver->start(benchmark_shot(extent, setup));
  return solver;
}

}  // namespace undula::solver
