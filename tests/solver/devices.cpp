// The GPU solver against the CPU's, bit for bit.
#include <gtest/gtest.h>

#include <cmath>

#include "experiments/solver/solver.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula::solver {
namespace {

// Every fifth cell below the surface emits and listens, so that a few steps reach every seam between tiles.
Shot crowded_shot(Triple extent, int steps) {
  Shot shot = {{}, {}, steps};
  for (int64_t cell = extent.y * extent.x; cell < int64_t(cell_count(extent)); cell += 5) {
    shot.receivers.push_back({cell / extent.x / extent.y, cell / extent.x % extent.y, cell % extent.x});
  }
  shot.sources.points = shot.receivers;
  for (size_t i = 0; i < 2 * shot.receivers.size(); ++i) shot.sources.samples.push_back(std::sin(float(i)));
  return shot;
}

void expect_same_correlation(Solver& host, Solver& device) {
  const std::vector<float> snapshot = host.copy_field();
  std::vector<float> expected = snapshot;
  host.correlate(snapshot.data(), -3, expected.data());
  const gpu::Buffer input = gpu::to_device(snapshot), image = gpu::to_device(snapshot);
  device.correlate(input.as<float>(), -3, image.as<float>());
  EXPECT_NE(expected, snapshot);
  EXPECT_EQ(gpu::to_host<float>(image, device.queue()), expected);
}

void expect_same_bits(Triple extent, bool free_surface) {
  constexpr int steps = 4;
  const Model model = make_model("layered", extent);
  const Scheme scheme = {.sponge = 5, .free_surface = free_surface};
  const auto host = make_solver(model, scheme, Device::cpu, 1),
             device = make_solver(model, scheme, Device::gpu);
  for (Solver* solver : {host.get(), device.get()}) {
    solver->start(crowded_shot(extent, steps));
    solver->advance(steps);
  }
  EXPECT_EQ(device->copy_field(), host->copy_field());
  EXPECT_EQ(device->recorded().samples, host->recorded().samples);
  EXPECT_EQ(device->field().strides, host->field().strides);
  expect_same_correlation(*host, *device);
}

// The CPU leaves out the rows that the waves have not reached, and the GPU updates all. The second shot finds
// the first one's waves in the solver.
void expect_same_wavefronts(Triple extent, const std::vector<Triple>& sources) {
  const Model model = make_model("layered", extent);
  const Scheme scheme = {.sponge = 5};
  const auto host = make_solver(model, scheme, Device::cpu, 2),
             device = make_solver(model, scheme, Device::gpu);
  for (const Triple source : sources) {
    for (Solver* solver : {host.get(), device.get()}) {
      solver->start({{{source}, {1, -1}}});
      solver->advance(6);
    }
    const std::vector<float> field = device->copy_field();
    EXPECT_EQ(host->copy_field(), field);
    const int64_t far_z = source.z < extent.z / 2 ? extent.z - 1 : 0,
                  near_z = source.z + (far_z > 0 ? 9 : -9);
    EXPECT_NE(field[packed_index(extent, {near_z, source.y, source.x})], 0);
    EXPECT_EQ(field[packed_index(extent, {far_z, source.y, source.x})], 0);
  }
}

UNDULA_GPU_SUITE(GpuSolver);

TEST_P(GpuSolver, MatchesTheCpuOnARaggedVolume) { expect_same_bits({67, 19, 70}, true); }
TEST_P(GpuSolver, MatchesTheCpuOnWholeTilesWithoutASurface) { expect_same_bits({16, 32, 64}, false); }
TEST_P(GpuSolver, MatchesTheCpuOnARaggedPlane) { expect_same_bits({70, 1, 1031}, true); }
TEST_P(GpuSolver, MatchesTheCpuAtAWavefrontInAVolume) {
  expect_same_wavefronts({40, 35, 17}, {{1, 2, 8}, {37, 30, 8}});
}
TEST_P(GpuSolver, MatchesTheCpuAtAWavefrontInAPlane) {
  expect_same_wavefronts({70, 1, 40}, {{2, 0, 8}, {50, 0, 30}});
}

}  // namespace
}  // namespace undula::solver
