// The CPU solver against solutions of the wave equation in a uniform medium.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "experiments/solver/benchmark.hpp"

namespace undula::solver {
namespace {

constexpr double speed = 2000, frequency = 8;

double ricker(double time) {
  const double phase = std::pow(std::numbers::pi * (frequency * time - 1.5), 2);
  return (1 - 2 * phase) * std::exp(-phase);
}

// A source sample of 1 in a cell has the strength h in 3D, and 1 in 2D. Distances are in cells.
double spherical_wave(double distance, double time) {
  return ricker(time - distance * Scheme().cell / speed) / (4 * std::numbers::pi * distance);
}

// The 2D Green's function, whose singularity the substitution t = (r / v) cosh(s) removes.
double cylindrical_wave(double distance, double time) {
  constexpr double ds = 0.01;
  double sum = 0;
  for (int i = 0; i < 500; ++i)
    sum += ricker(time - distance * Scheme().cell / speed * std::cosh((i + 0.5) * ds));
  return sum * ds / (2 * std::numbers::pi);
}

double trace_error(Triple extent, const Scheme& scheme, Triple source, Triple receiver, double seconds,
                   const std::function<double(double)>& exact) {
  const int steps = int(seconds / scheme.time_step);
  const Model model = {"uniform", extent, std::vector<float>(cell_count(extent), speed)};
  const auto solver = make_solver(model, scheme, Device::cpu, 1);
  solver->start({ricker_sources({source}, frequency, scheme.time_step), {receiver}, steps});
  solver->advance(steps);
  double error = 0, energy = 0;
  int step = 0;
  for (const float sample : solver->recorded().samples) {
    const double expected = exact(++step * scheme.time_step);
    error += std::pow(sample - expected, 2);
    energy += expected * expected;
  }
  return std::sqrt(error / energy);
}

double plane_error(const Scheme& scheme, int64_t side, double seconds) {
  return trace_error({side, 1, side}, scheme, {side / 2, 0, side / 2}, {side / 2 + 12, 0, side / 2 - 16},
                     seconds, [](double time) { return cylindrical_wave(20, time); });
}

TEST(Solver, MatchesTheCylindricalWave) {
  EXPECT_LT(plane_error({.sponge = 0, .free_surface = false}, 130, 0.8), 0.01);
}

TEST(Solver, IsSecondOrderInTime) {
  const double coarse = plane_error({.time_step = 4e-3, .sponge = 0, .free_surface = false}, 130, 0.8);
  const double fine = plane_error({.time_step = 2e-3, .sponge = 0, .free_surface = false}, 130, 0.8);
  EXPECT_NEAR(coarse / fine, 4, 0.5);
}

TEST(Solver, MatchesTheSphericalWaveAndItsGhostUnderAFreeSurface) {
  const auto exact = [](double time) {
    return spherical_wave(std::hypot(8, 6, 7), time) - spherical_wave(std::hypot(16, 6, 7), time);
  };
  EXPECT_LT(trace_error({42, 67, 69}, {.sponge = 0}, {4, 30, 38}, {12, 36, 31}, 0.55, exact), 0.01);
}

TEST(Solver, SpongeRemovesTheEchoesOfTheWalls) {
  EXPECT_GT(plane_error({.sponge = 0, .free_surface = false}, 130, 2), 0.5);
  EXPECT_LT(plane_error({.free_surface = false}, 130, 2), 0.05);
}

}  // namespace
}  // namespace undula::solver
