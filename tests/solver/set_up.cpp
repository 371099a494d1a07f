// Models, the benchmark's shot, and requests that must be refused.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "experiments/solver/benchmark.hpp"
#include "experiments/solver/section.hpp"
#include "tests/io/refusal.hpp"

namespace undula::solver {
namespace {

void expect_water_over_varying_rock(const std::string& name) {
  const Triple extent = {64, 16, 48};
  const Model model = make_model(name, extent);
  EXPECT_EQ(model.name, name);
  EXPECT_EQ(model.velocity[packed_index(extent, {2, 5, 7})], 1500);
  EXPECT_GT(std::ranges::max(model.velocity), 4000);
  EXPECT_LE(std::ranges::max(model.velocity), 4701);
  const float* row = &model.velocity[packed_index(extent, {40, 0, 0})];
  EXPECT_FALSE(std::equal(row, row + extent.x, row + extent.x));
}

TEST(Model, LayeredIsWaterOverRockThatVariesAlongY) { expect_water_over_varying_rock("layered"); }

TEST(Model, MarmousiIsPreferredWhereItIsFound) {
  if (find_marmousi().empty()) {
    EXPECT_EQ(resolve_model("auto"), "layered");
    EXPECT_TRUE(refused(Fault::io, "data/fetch.py", [] { resolve_model("marmousi"); }));
    GTEST_SKIP() << "Marmousi is not under UNDULA_DATA or the fetcher's folder";
  }
  EXPECT_EQ(resolve_model("auto"), "marmousi");
  expect_water_over_varying_rock("marmousi");
}

TEST(Model, RefusesBadNamesShapesAndFiles) {
  EXPECT_TRUE(refused(Fault::argument, "unknown velocity model 'salt'", [] { resolve_model("salt"); }));
  EXPECT_TRUE(refused(Fault::argument, "2 or 3 axes, not 1", [] { extent_of({64}); }));
  EXPECT_TRUE(refused(Fault::argument, "not 3", [] { extent_of({64, 3, 64}); }));
  EXPECT_TRUE(refused(Fault::io, "cannot read", [] { read_marmousi(testing::TempDir() + "no such model"); }));
  EXPECT_TRUE(refused(Fault::corrupt, "the Marmousi model has 2568004", [] { read_marmousi("/dev/null"); }));
}

TEST(Solver, RefusesWhatItCannotSimulate) {
  Model model = make_model("layered", {64, 1, 64});
  EXPECT_TRUE(
      refused(Fault::argument, "unstable", [&] { make_solver(model, {.time_step = 3e-3}, Device::cpu); }));
  EXPECT_TRUE(
      refused(Fault::argument, "sponge of 32", [&] { make_solver(model, {.sponge = 32}, Device::cpu); }));
  const auto solver = make_solver(model, {}, Device::cpu);
  EXPECT_TRUE(refused(Fault::argument, "(4, 0, 64) is outside", [&] {
    solver->start({{{{4, 0, 64}}, {1}}});
  }));
  EXPECT_TRUE(refused(Fault::argument, "share a grid point", [&] {
    solver->start({{{{4, 0, 9}, {4, 0, 9}}, {1, 1}}});
  }));
  EXPECT_TRUE(refused(Fault::argument, "free surface", [&] { solver->start({{{{0, 0, 9}}, {1}}}); }));
  model.velocity[99] = NAN;
  EXPECT_TRUE(refused(Fault::argument, "1 velocities are not positive",
                      [&] { make_solver(model, {}, Device::cpu); }));
}

TEST(Benchmark, HasOneSourceForEvery512Cells) {
  EXPECT_EQ(benchmark_shot({512, 512, 512}).sources.points.size(), 1);
  EXPECT_EQ(benchmark_shot({512, 512, 512}).sources.points[0].z, 4);
  EXPECT_EQ(benchmark_shot({1024, 1024, 1024}).sources.points.size(), 8);
  EXPECT_EQ(benchmark_shot({8192, 1, 8192}).sources.points.size(), 256);
  EXPECT_EQ(late_step({256, 256, 256}), 1500);
  EXPECT_EQ(early_step({8192, 1, 8192}), 1400);
}

TEST(Benchmark, SnapshotsHaveTheSameBitsAtAnyThreadCount) {
  const auto snapshot = [](int threads) {
    const auto solver = start_benchmark({"layered"}, {70, 20, 21}, Device::cpu, threads);
    solver->advance(100);
    return solver->copy_field();
  };
  const std::vector<float> field = snapshot(1);
  EXPECT_GT(std::ranges::max(field), 0);
  EXPECT_EQ(field, snapshot(3));
}

}  // namespace
}  // namespace undula::solver
