// The lapped kernels of every target against the oracle's. Each backend lays out its spectra in its own way,
// so they are compared by what the block stage makes of them.
#include "cpu_pipeline/lapped.hpp"

#include "core/failure.hpp"
#include "core/lapped/choices.hpp"
#include "tests/fast_cpu/cases.hpp"

namespace undula::fast::test {
namespace {

Coding lapped_coding(const Case& one, Quality quality, double value = 0) {
  const Settings settings = {.quality = quality,
                             .value = quality == Quality::max_error ? one.true_step() : value,
                             .lapping = Lapping::always};
  return coding_at(settings, one.type, one.true_step());
}

// What an encoder's kernels return for the blocks of an array.
struct Encoded {
  bool given_up = false;
  std::vector<std::vector<uint32_t>> bodies = {};
  std::vector<double> measures = {};
};

// This runs one backend's kernels as the pipeline does.
class Backend {
 public:
  Backend(const lapped::Kernels& kernels, uint32_t region_blocks)
      : kernels_(kernels), stages_(pool_, kernels, region_blocks) {}

  Encoded encode(const Field& field, const Coding& coding) {
    Encoded encoded;
    const bool decodes = lapped::may_compare_samples(coding.settings);
    for (const lapped::Region& region : stages_.start_encoding(field, coding)) {
      const lapped::Span blocks = lapped::blocks_starting_in(field.grid, region);
      if (blocks.size() > 0 && !stages_.prepare(field, coding, region, decodes, {}))
        return {.given_up = true};
      for (uint32_t block = blocks.first; block < blocks.end; ++block)
        encode_block(field, coding, block, encoded);
    }
    return encoded;
  }

  // Returns the window's samples, and what lies around them.
  std::vector<uint32_t> decode(const Case& one, const Window& window, const Quantization& quantization,
                               const Encoded& encoded) {
    const Array array(one, window);
    const Field& field = array.field;
    const auto for_each_body = [&](const lapped::Region& region, const auto& visit) {
      for (const lapped::Span blocks : lapped::blocks_touching(field.grid, region)) {
        for (uint32_t block = blocks.first; block < blocks.end; ++block) {
          if (!encoded.bodies[block].empty()) visit(block, encoded.bodies[block]);
        }
      }
    };
    for (const lapped::Region& region : stages_.start_decoding(field)) {
      const lapped::Spectra spectra = stages_.cleared_spectra(field.grid, region);
      for_each_body(lapped::with_neighbours(field.grid, region), [&](uint32_t block, const auto& body) {
        kernels_.decode(field, quantization, block, body, spectra, workspace());
      });
      stages_.inverse_slices(field, quantization.step, region, spectra, {});
      for_each_body(region, [&](uint32_t block, const auto& body) {
        kernels_.apply_outliers(lapped::window_in(field, region), quantization.bound, block, body,
                                workspace());
      });
    }
    return array.words;
  }

 private:
  void encode_block(const Field& field, const Coding& coding, uint32_t block, Encoded& encoded) {
    const lapped::Comparison comparison = stages_.comparison(field);
    std::vector<uint32_t> body(max_coded_words, 0xFFFFFFFF);
    const bool searches = coding.settings.quality == Quality::snr;
    const auto [coded, energy] =
        kernels_.encode(comparison, coding, searches, block, stages_.spectra(), body.data(), workspace());
    encoded.given_up = encoded.given_up || coded.entry == raw_entry;
    encoded.bodies.emplace_back(body.begin(), body.begin() + (coded.entry == raw_entry ? 0 : coded.entry));
    encoded.measures.insert(encoded.measures.end(),
                            {double(coded.entry), double(coded.payload_bytes), energy});
    if (!searches) return;
    for (const Measure measure : {Measure::cost, Measure::error}) {
      const bool from_samples = lapped::compares_samples(coding, field.type, measure);
      encoded.measures.push_back(
          from_samples ? kernels_.sample_error(field, comparison.decoded, block)
                       : kernels_.measure(field, coding, measure, block, stages_.spectra(), workspace()));
    }
  }

  const lapped::Kernels& kernels_;
  cpu::ThreadPool pool_{1};
  cpu::LappedStages stages_;
};

// Returns whether the array could be coded at all.
bool expect_same_as_oracle(const Case& one, const Coding& coding, uint32_t region_blocks = 0) {
  SCOPED_TRACE(one.name());
  const Array array(one);
  Backend oracle(reference::lapped_kernels(), region_blocks);
  const Encoded expected = oracle.encode(array.field, coding);
  for (const Target& target : targets()) {
    const Encoded actual = Backend(target.lapped, region_blocks).encode(array.field, coding);
    EXPECT_EQ(actual.given_up, expected.given_up) << target.name;
    EXPECT_EQ(actual.measures, expected.measures) << target.name;
    EXPECT_TRUE(same(actual.bodies, expected.bodies)) << target.name << " encoding";
  }
  if (expected.given_up) return false;
  for (const Window& window : {whole(one.shape()), inner_window(one.shape())}) {
    const std::vector<uint32_t> samples = oracle.decode(one, window, coding.quantization, expected);
    for (const Target& target : targets()) {
      EXPECT_TRUE(same(
          Backend(target.lapped, region_blocks).decode(one, window, coding.quantization, expected), samples))
          << target.name << " decoding";
    }
  }
  return true;
}

// Besides the usual cases, these have several strips, last tiles of every kind, and missing samples.
std::vector<Case> lapped_cases() {
  using enum Content;
  std::vector<Case> all = cases();
  all.insert(all.end(), {{{70, 64, 50}, faint, 1e-4},
                         {{40, 2200}, faint, 1e-4},
                         {{35, 1024}, waves, 0.05, SampleType::f64},
                         {{3072}, faint, 1e-4},
                         {{1040}, waves},
                         {{40, 35, 40}, gaps}});
  for (const Case& one : cases_with_missing()) all.push_back(one);
  return all;
}

// Only a step near the precision of binary32 may make the encoder give up.
void expect_same_in_all_cases(Quality quality) {
  for (const Case& one : lapped_cases())
    EXPECT_TRUE(expect_same_as_oracle(one, lapped_coding(one, quality)) || one.step < 1e-6) << one.name();
}

TEST_F(Targets, CodeLappedBlocksAsTheOracle) { expect_same_in_all_cases(Quality::step); }

TEST_F(Targets, CodeLappedBlocksUnderABoundAsTheOracle) { expect_same_in_all_cases(Quality::max_error); }

TEST_F(Targets, MeasureLappedBlocksAsTheOracle) {
  for (const Case& one :
       {Case{{33, 39, 45}, Content::gaps}, Case{{170, 210}, Content::faint, 1e-4, SampleType::f64},
        Case{{5000}}, Case{{64, 32, 32}, Content::smooth, 0.01}}) {
    for (const double snr : {40, 80})
      EXPECT_TRUE(expect_same_as_oracle(one, lapped_coding(one, Quality::snr, snr)));
  }
}

// A constant puts all of a column's energy into one coefficient, which is the case that the skipping of quiet
// spans must not lose. At the largest steps that coefficient is pruned, and the block is empty.
TEST_F(Targets, PruneWhereTheOracleDoes) {
  for (const double step : {38.0, 42.0, 43.0, 46.0}) {
    const Case one = {{32, 32, 32}, Content::constant, step};
    // The default quantizer would drop so small a group, whether it is pruned or not.
    const Coding coding = coding_at({.bin_centres = false, .lapping = Lapping::always}, one.type, step);
    EXPECT_EQ(Backend(reference::lapped_kernels(), 0).encode(Array(one).field, coding).bodies[0].empty(),
              step > 42.5);
    EXPECT_TRUE(expect_same_as_oracle(one, coding));
  }
}

TEST_F(Targets, CodeLappedRegionsAsTheOracle) {
  for (const Case& one :
       {Case{{70, 70, 20}, Content::gaps}, Case{{3, 9, 40, 20}}, Case{{400, 100}}, Case{{70000}}}) {
    for (const Quality quality : {Quality::step, Quality::max_error})
      EXPECT_TRUE(expect_same_as_oracle(one, lapped_coding(one, quality), 1));
  }
}

TEST_F(Targets, GiveUpTheLappedTransformWhereTheOracleDoes) {
  for (const double step : {1e-10, 1e-37}) {
    const Case one = {{40, 40}, Content::noise, step};
    EXPECT_FALSE(expect_same_as_oracle(one, lapped_coding(one, Quality::step)));
  }
}

TEST_F(Targets, RefuseTheLappedBlocksThatTheOracleRefuses) {
  std::mt19937 random(1);
  for (const Case& one :
       {Case{{9, 12, 10}, Content::heavy_tails, 2e-3}, Case{{40, 140}, Content::gaps, 0.05}}) {
    const Coding coding = lapped_coding(one, Quality::max_error);
    const Encoded valid = Backend(reference::lapped_kernels(), 0).encode(Array(one).field, coding);
    ASSERT_FALSE(valid.bodies[0].empty());
    for (int trial = 0; trial < 150; ++trial) {
      Encoded damaged = valid;
      damage(damaged.bodies[0], random);
      // A refusal gives its fault in place of the samples.
      const auto verdict = [&](const lapped::Kernels& kernels) {
        try {
          return Backend(kernels, 0).decode(one, whole(one.shape()), coding.quantization, damaged);
        } catch (const Failure& failure) {
          return std::vector{uint32_t(failure.fault())};
        }
      };
      const std::vector<uint32_t> expected = verdict(reference::lapped_kernels());
      for (const Target& target : targets())
        EXPECT_TRUE(same(verdict(target.lapped), expected))
            << target.name << ", " << one.name() << ", trial " << trial;
    }
  }
}

}  // namespace
}  // namespace undula::fast::test
