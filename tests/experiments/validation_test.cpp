#include <gtest/gtest.h>

#include "experiments/config/load.hpp"
#include "experiments/fields/formulas.hpp"
#include "experiments/fields/store.hpp"
#include "experiments/metrics/differences.hpp"
#include "experiments/peers/own_coder.hpp"
#include "experiments/runner/job.hpp"
#include "tests/emulator/gpu_test.hpp"

namespace undula::experiments {
namespace {

std::vector<std::byte> octree_stream(const Array& array) {
  OwnCoder coder({"octree"}, array.shape, array.type);
  coder.encode(array);
  return coder.copy_stream();
}

TEST(Differences, NameTheBlockAndThePosition) {
  const Array field = generate({Origin::Type::noise, {3, {34, 33, 65}}}),
              changed = gathered(field, field.shape, field.type);
  EXPECT_EQ(sample_difference(field, changed, 3), "");
  EXPECT_EQ(body_difference(octree_stream(field), octree_stream(changed)), "");
  static_cast<float*>(changed.data)[(33 * 33 + 2) * 65 + 40] = 1000;
  EXPECT_TRUE(sample_difference(field, changed, 3).starts_with("block 7, sample [33,2,40] is 1000, not "));
  EXPECT_TRUE(body_difference(octree_stream(field), octree_stream(changed)).starts_with("block 7, byte "));
  EXPECT_NE(byte_difference(octree_stream(field), octree_stream(changed)), "");
}

std::vector<Row> rows_on_device(std::string_view yaml) {
  const auto fields = std::make_shared<FieldStore>(api::Backend::gpu, 0, "");
  Job job = {"test", parse_yaml(yaml, "test"),
             std::make_unique<Context>(Context{api::Backend::gpu, 0, "", fields, nullptr})};
  plan_job(job);
  std::vector<Row> rows;
  for (const Case& item : job.cases) rows.push_back(item.run().rows.at(0));
  return rows;
}

UNDULA_GPU_SUITE(DeviceRuns);

TEST_P(DeviceRuns, ValidateEveryStage) {
  const std::vector<Row> rows = rows_on_device(R"(
kind: validation
data: {formula: shells, shape: 20x30x50, window: "1:,2:,3:"}
sweep:
  - {codecs: [octree, ans], scale: 0.1, backends: gpu}
  - {codecs: ans, transforms: lapped, scale: 0.1, ratio: 12, halo: 5, backends: gpu})");
  ASSERT_EQ(rows.size(), 4U);
  for (const Row& row : rows) {
    for (const char* stage : {"rms", "levels", "coder", "stream", "decode", "window"})
      EXPECT_EQ(row.get(stage), "same") << row.get("note");
  }
}

TEST_P(DeviceRuns, MeasureWhatTheCpuDoes) {
  const std::vector<Row> rows = rows_on_device(R"(
data: {formula: shells, shape: 20x30x30}
sweep: {codecs: octree, mulfac: 8, backends: [gpu, cpu], repeats: 1, details: bytes})");
  ASSERT_EQ(rows.size(), 2U);
  for (const char* column :
       {"input_hash", "stream_bytes", "published_ratio", "value_bytes", "max_error", "decoded_hash"}) {
    EXPECT_NE(rows[0].get(column), "") << column;
    EXPECT_EQ(rows[0].get(column), rows[1].get(column)) << column;
  }
  // The published claims name these stages.
  for (const char* column : {"scratch_bytes", "encode_us_transform", "encode_us_coder"})
    EXPECT_NE(rows[0].get(column), "") << column;
}

}  // namespace
}  // namespace undula::experiments
