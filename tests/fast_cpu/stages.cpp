#include "core/transforms/wavelet.hpp"
#include "fast_cpu/line_gain.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/published/quantizer.hpp"
#include "tests/fast_cpu/cases.hpp"

namespace undula::fast::test {
namespace {

std::vector<int32_t> all_of(const Levels& levels) {
  std::vector<int32_t> all(block_samples);
  std::memcpy(all.data(), &levels, sizeof levels);
  return all;
}

TEST_F(Targets, ComeWithTheFastestFirst) {
  std::vector<std::string> names, expected;
  for (const Target& target : targets()) names.emplace_back(target.name);
  for (const char* name : {"avx512", "avx2", "neon"}) {
    if (std::ranges::count(names, name) > 0) expected.emplace_back(name);
  }
  EXPECT_EQ(names, expected);
}

TEST(WaveletGain, BoundsEveryRowOfTheMatrix) {
  double squares[side] = {};
  for (int column = 0; column < side; ++column) {
    float line[side] = {};
    line[column] = 1;
    Wavelet<ScalarLanes>::forward<side>(line);
    for (int row = 0; row < side; ++row) squares[row] += line[row] * line[row];
  }
  EXPECT_LT(std::sqrt(std::ranges::max(squares)), wavelet_gain);
}

TEST_F(Targets, MeasureTheOraclesEnergy) {
  std::vector<Case> all = cases();
  for (const Case& extreme : extreme_cases()) all.push_back(extreme);
  for (const Case& one : cases_with_missing()) all.push_back(one);
  all.push_back({{3, 33, 600}, Content::gaps});
  for (const Case& one : all) {
    const Array array(one);
    for (const Target& target : targets()) {
      std::vector<Energy> energies(array.field.grid.blocks);
      ASSERT_TRUE(target.ans.energy(array.field, 0, energies, workspace()));
      for (uint32_t block = 0; block < energies.size(); ++block) {
        SCOPED_TRACE(testing::Message() << target.name << ", " << one.name() << ", block " << block);
        const Energy expected = reference::block_energy(array.field, block);
        EXPECT_EQ(energies[block].sum, expected.sum);
        EXPECT_EQ(energies[block].count, expected.count);
      }
    }
  }
}

TEST_F(Targets, QuantizeAndReconstructAsTheOracle) {
  const auto expected = std::make_unique<Levels>();
  const auto actual = std::make_unique<Levels>();
  for (const Case& one : cases()) {
    if (one.rank() == 1) continue;
    const Array array(one);
    const uint32_t block = array.field.grid.blocks - 1;
    ASSERT_TRUE(
        reference::quantize_block(array.field, Basis::padded_wavelet, one.true_step(), block, *expected));
    const Array decoded(one, whole(one.shape()));
    reference::reconstruct_block(decoded.field, Basis::padded_wavelet, one.true_step(), block, *expected);
    for (const Target& target : targets()) {
      SCOPED_TRACE(testing::Message() << target.name << ", " << one.name());
      ASSERT_TRUE(target.quantize(array.field, one.true_step(), block, *actual, workspace()));
      EXPECT_TRUE(same(all_of(*actual), all_of(*expected)));
      const Array own(one, whole(one.shape()));
      target.reconstruct(own.field, one.true_step(), block, *expected, workspace());
      EXPECT_TRUE(same(own.words, decoded.words));
    }
  }
}

// A block that is one row of the transform's matrix puts all of its energy into one coefficient, which is the
// case that the skipping of blocks and lines of low energy must not lose.
TEST_F(Targets, KeepALevelThatBarelyReachesOne) {
  float mean_row[side];
  for (int column = 0; column < side; ++column) {
    float line[side] = {};
    line[column] = 1;
    Wavelet<ScalarLanes>::forward<side>(line);
    mean_row[column] = line[0];
  }
  std::vector<float> samples;
  double coefficient = 0;
  for (int i = 0; i < block_samples; ++i) {
    samples.push_back(mean_row[i / block_lines] * mean_row[i / side % side] * mean_row[i % side]);
    coefficient += samples.back() * samples.back();
  }
  const Shape shape = {3, {side, side, side}};
  const Field field = make_field(shape, 3, SampleType::f32, samples.data(), nullptr, whole(shape));
  const auto levels = std::make_unique<Levels>();
  for (const Target& target : targets()) {
    ASSERT_TRUE(target.quantize(field, 0.9999 * coefficient, 0, *levels, workspace()));
    EXPECT_EQ(levels->line[0][0], 1) << target.name;
  }
}

TEST_F(Targets, MeasureTheOraclesErrorAndCost) {
  std::vector<Case> all = cases();
  for (const Case& one : cases_with_missing()) all.push_back(one);
  for (const Case& one : all) {
    const Array array(one);
    const uint32_t block = array.field.grid.blocks - 1;
    for (const Transform transform : {Transform::dct, Transform::best}) {
      const Coding coding = coding_at({Codec::ans, Quality::snr, 40, transform}, one.type, one.true_step());
      const auto expected = reference::kernels(Family::ans).error(array.field, coding, block, workspace());
      for (const Target& target : targets()) {
        EXPECT_EQ(target.ans.error(array.field, coding, block, workspace()), expected)
            << target.name << ", " << one.name() << ", transform " << int(transform);
      }
    }
    const Coding coding = coding_at({Codec::ans, Quality::snr, 40}, one.type, one.true_step());
    const auto cost = reference::kernels(Family::ans).cost(array.field, coding, block, workspace());
    for (const Target& target : targets())
      EXPECT_EQ(target.ans.cost(array.field, coding, block, workspace()), cost)
          << target.name << ", " << one.name();
  }
}

}  // namespace
}  // namespace undula::fast::test
