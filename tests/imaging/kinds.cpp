// The kinds of experiment that run a solver, from a config's text to its rows.
#include <algorithm>

#include "experiments/config/load.hpp"
#include "experiments/runner/job.hpp"
#include "tests/emulator/gpu_test.hpp"
#include "tests/io/refusal.hpp"

namespace undula::experiments {
namespace {

std::vector<Row> rows_of(const std::string& yaml) {
  Job job = {"test", parse_yaml(yaml, "test.yaml"),
             std::make_unique<Context>(Context{api::Backend::cpu, 1, "", {}, {}})};
  plan_job(job);
  std::vector<Row> rows;
  for (const Case& item : job.cases) {
    for (const Row& row : item.run().rows) rows.push_back(Row(item.labels).set(row));
  }
  return rows;
}

testing::AssertionResult config_refused(const std::string& yaml, const std::string& cause) {
  return refused(Fault::argument, cause, [&] { rows_of(yaml); });
}

double number(const Row& row, const char* column) { return std::stod(row.get(column)); }

std::string imaging(const std::string& rest, int steps = 600) {
  return "kind: imaging\nsurvey: {model: layered, shape: 64x64, steps: " + std::to_string(steps) + "}\n" +
         rest;
}

TEST(Imaging, LosslessStreamsGiveTheUncompressedGradient) {
  const auto rows = rows_of(imaging("sweep: {codec: ans, max_error: 1e-30}"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].get("status"), "");
  EXPECT_EQ(number(rows[0], "stored_bytes"), 75 * 64 * 64 * 4);
  EXPECT_EQ(number(rows[1], "relative_error"), 0);
}

TEST(Imaging, ClosesInOnTheTolerance) {
  const auto rows = rows_of(imaging("refinements: 6\nsweep: {codec: quadtree, step: [1e-4, 0.1]}"));
  const auto best = std::ranges::find(rows, "yes", [](const Row& row) { return row.get("best"); });
  ASSERT_NE(best, rows.end());
  EXPECT_LE(number(*best, "relative_error"), 0.01);
  EXPECT_GT(number(*best, "relative_error"), 0.009);
  EXPECT_GT(number(*best, "ratio"), number(rows[1], "ratio"));
  EXPECT_LT(number(*best, "amplitude_bias"), 0) << "quadtree truncates towards zero";
}

TEST(Imaging, ClosesInOnTheErrorAfterTheLaplacianWithAnSnr) {
  const auto rows =
      rows_of(imaging("tolerance_of: laplacian_error\nrefinements: 6\nsweep: {codec: ans, snr: [15, 70]}"));
  const auto best = std::ranges::find(rows, "yes", [](const Row& row) { return row.get("best"); });
  ASSERT_NE(best, rows.end());
  EXPECT_LE(number(*best, "laplacian_error"), 0.01);
  EXPECT_GT(number(*best, "laplacian_error"), 0.009);
  EXPECT_LT(number(*best, "relative_error"), 0.009);
}

TEST(Imaging, StoresWithTheNamedTransform) {
  const auto rows =
      rows_of(imaging("sweep: [{codec: ans, step: 0.01}, {codec: ans, transform: DCT, step: 0.01},"
                      " {transform: wavelet, step: 0.01, codec: ans}]"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[2].get("variant") + " " + rows[3].get("variant"), "dct wavelet");
  EXPECT_EQ(rows[1].get("stored_bytes"), rows[2].get("stored_bytes"));
  EXPECT_NE(rows[2].get("stored_bytes"), rows[3].get("stored_bytes"));
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: ans, transform: fft, step: 1}"), "wavelet"));
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: quadtree, transform: dct, step: 1}"), "'transform'"));
}

TEST(Imaging, TheStoreGroupsPlanesAndKeepsABudget) {
  const auto rows =
      rows_of(imaging("refinements: 0\nsweep: [{codec: ans, transform: lapped, step: 0.01}, {codec: store, "
                      "step: 0.01}, {codec: store, budget: 20000}]"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_GT(number(rows[2], "ratio"), 1.3 * number(rows[1], "ratio"));
  EXPECT_LT(number(rows[2], "relative_error"), 1.3 * number(rows[1], "relative_error"));
  EXPECT_NEAR(number(rows[3], "stored_bytes"), 18000, 2000);
}

TEST(StoreCost, TimesEachLayerAndEachWayOfReading) {
  const auto rows =
      rows_of("{kind: store-cost, simulation: {model: layered, shape: 32x32x32, steps: 80}, repeats: 1}");
  std::string variants;
  for (const Row& row : rows) variants += row.get("variant") + ", ";
  ASSERT_EQ(variants, "none, host, disk, correlate early, correlate late, append, ");
  EXPECT_GT(number(rows[1], "ratio"), 2);
  EXPECT_EQ(rows[1].get("ratio"), rows[2].get("ratio"));
}

TEST(Imaging, GivesARowToIntervalsThatKeepEquallyManySnapshots) {
  const auto rows = rows_of(imaging("sweep: {codec: fewer-steps, every: [49, 50]}"));
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[1].get("ratio"), rows[2].get("ratio"));
  EXPECT_NE(rows[1].get("relative_error"), rows[2].get("relative_error"));
}

TEST(Imaging, CountsTheBytesOfCastsAndOfFewerSteps) {
  const auto rows = rows_of(imaging("sweep: [{codec: binary16}, {codec: fewer-steps, every: [12, 24]}]"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_NEAR(number(rows[1], "ratio"), 2, 0.01);
  EXPECT_GT(number(rows[1], "relative_error"), 0);
  EXPECT_LT(number(rows[1], "relative_error"), 1e-3);
  EXPECT_EQ(number(rows[2], "ratio"), 1.5);
  EXPECT_EQ(rows[2].get("best"), "yes");
  EXPECT_GT(number(rows[3], "relative_error"), 0.01) << "36 ms aliases an 8 Hz wavelet";
}

TEST(Imaging, RefusesABadConfigByItsCause) {
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: anz, step: 1}"), "'anz'"));
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: ans}"), "exactly one setting"));
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: zfp, step: 1}"), "'step'"));
  EXPECT_TRUE(config_refused(imaging("sweep: {codec: fewer-steps, every: 2.5}"), "test.yaml:3"));
  EXPECT_TRUE(config_refused(imaging("backend: gpu\nsweep: {codec: cvx, step: 1}"), "CPU only"));
  EXPECT_TRUE(config_refused("{kind: imaging, survey: {shape: 40x99}, sweep: []}", "at least 64"));
}

UNDULA_GPU_SUITE(DeviceImaging);

TEST_P(DeviceImaging, GivesTheRowsOfTheCpu) {
  const std::string sweep = "\nrefinements: 0\nsweep: [{codec: quadtree, step: 0.001}, {codec: binary16}]";
  const auto host = rows_of(imaging("backend: cpu" + sweep, 120)),
             device = rows_of(imaging("backend: gpu" + sweep, 120));
  ASSERT_EQ(device.size(), 3);
  for (size_t i = 0; i < device.size(); ++i)
    EXPECT_EQ(Row(device[i]).set("backend", "cpu").cells, host[i].cells);
}

TEST_P(DeviceImaging, TheStoreGivesTheRowOfTheCpu) {
  const std::string sweep = "\nrefinements: 0\nsweep: {codec: store, scale: 0.1}";
  const auto host = rows_of(imaging("backend: cpu" + sweep, 100)),
             device = rows_of(imaging("backend: gpu" + sweep, 100));
  EXPECT_EQ(Row(device.at(1)).set("backend", "cpu").cells, host.at(1).cells);
}

TEST_P(DeviceImaging, TimesEachWayOfSavingOnOneQueueAndOnTwo) {
  const auto rows = rows_of(
      "{kind: snapshot-cost, simulation: {model: layered, shape: 32x64, first_step: 150}, every: 2, "
      "snapshots: 2,"
      " repeats: 1, sweep: [{codec: ans, step: 0.3}, {codec: binary16}, {codec: host-copy}]}");
  ASSERT_EQ(rows.size(), 7);
  for (const size_t first : {1, 3, 5})
    EXPECT_EQ(rows[first].get("streams") + rows[first + 1].get("streams"), "12");
  EXPECT_GT(number(rows[2], "ratio"), 5);
  EXPECT_NEAR(number(rows[4], "ratio"), 2 * 64 / 96.0, 0.01) << "a peer reads rows with their padding";
  EXPECT_EQ(number(rows[6], "ratio"), 1);
  EXPECT_EQ(number(rows[6], "last_step"), 150 + 6 + 7 * 4);
}

}  // namespace
}  // namespace undula::experiments
