// Each stage of the GPU against the oracle's, so that a failure names its stage. tests/published/gpu does the
// same for the published coders.
#include "gpu/published/codec.hpp"
#include "reference_cpu/energy.hpp"
#include "reference_cpu/published/quantizer.hpp"
#include "tests/gpu/stage_rig.hpp"

namespace undula::gpu::stage_test {
namespace {

using fields::Content;

// Calls test(rig, kernels) for arrays in which every block is coded. Together they have whole and partial
// blocks of every rank and kind, an offset, and each outlier list.
template <class Test>
void for_each_ans_case(Test test) {
  const std::tuple<Content, Shape, api::Options> cases[] = {
      {Content::waves, shaped({32, 32, 41}), at(Quality::step, 0.05, Codec::ans)},
      {Content::noise, shaped({70, 100}), at(Quality::step, 1e-3, Codec::ans)},
      {Content::waves, shaped({2100}), at(Quality::step, 0.05, Codec::ans)},
      {Content::spikes, shaped({20, 32, 32}), at(Quality::max_error, 1e-3)},
      {Content::dome, shaped({32, 13, 40}), at(Quality::max_error, 1e-3)},
      {Content::plateau, shaped({9, 12, 21}), at(Quality::max_error, 1e-3)},
      {Content::gaps, shaped({37, 43}), at(Quality::max_error, 0.01)}};
  for (const auto& [content, shape, options] : cases) {
    SCOPED_TRACE(testing::Message() << "content " << int(content) << ", " << shape_text(shape));
    const Rig rig(content, shape, options);
    for (uint32_t block = 0; block < rig.grid.blocks; ++block)
      ASSERT_TRUE(rig.header.entry(block) > 2 && rig.header.entry(block) != raw_entry);
    test(rig, AnsKernels(rig.machine, rig.grid, rig.scratch));
  }
}

UNDULA_GPU_SUITE(Stages);

TEST_P(Stages, Energy) {
  for (const Content content : {Content::waves, Content::gaps}) {
    const Rig rig(content, shaped({33, 32, 45}), at(Quality::step, 1));
    measure_energies(rig.launcher, rig.source().field, rig.scratch.energies);
    const auto energies = download(rig.scratch.energies, rig.grid.blocks);
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const Energy expected = reference::block_energy(rig.field_at(rig.samples.data()), block);
      EXPECT_EQ(energies[block].sum, expected.sum) << block;
      EXPECT_EQ(energies[block].count, expected.count) << block;
    }
  }
}

// One kernel runs these stages, and the first expectation that fails names the one at fault.
TEST_P(Stages, AnsStatisticsModeDecisionQuantizerAndOutliers) {
  for_each_ans_case([](const Rig& rig, const AnsKernels& kernels) {
    kernels.quantize(rig.launcher, rig.source(), rig.scratch.bodies);
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      SCOPED_TRACE(block);
      const OracleBlock expected(rig, block);
      const GroupedBlock found = download(kernels.groups().blocks + block, 1)[0];
      ASSERT_EQ(ans::header_of(found.header).has_offset, expected.header.has_offset) << "block statistics";
      ASSERT_EQ(ans::header_of(found.header).kind, expected.header.kind) << "mode decision";
      ASSERT_NO_FATAL_FAILURE(expected.expect_groups_in(kernels.groups(), block))
          << "transform and quantizer";
      ASSERT_EQ(found.header, expected.early_header()) << "outliers";
      ASSERT_EQ(download(rig.staged_body(block) + 1, found.words - 1),
                Words(expected.body.begin() + 1, expected.body.begin() + expected.rans_start))
          << "outliers";
    }
  });
}

TEST_P(Stages, AnsEntropyEncoder) {
  for_each_ans_case([](const Rig& rig, const AnsKernels& kernels) {
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const OracleBlock given(rig, block);
      given.upload_to(kernels.groups(), block, {given.early_header(), given.rans_start});
      upload(rig.staged_body(block), given.body.data(), given.rans_start);
    }
    entropy_encode(rig.launcher, rig.machine, rig.source(), rig.batch(), kernels.groups(), kernels.tables());
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      ASSERT_EQ(download(rig.scratch.sizes + block, 1)[0].entry, rig.header.entry(block)) << block;
      ASSERT_EQ(download(rig.staged_body(block), rig.header.entry(block)), rig.body(block)) << block;
    }
  });
}

TEST_P(Stages, ScanAndPack) {
  for_each_ans_case([](const Rig& rig, const AnsKernels&) {
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const Words body = rig.body(block);
      const StagedSize size = {uint32_t(body.size()), uint32_t(4 * body.size())};
      upload(rig.staged_body(block), body.data(), body.size());
      upload(rig.scratch.sizes + block, &size, 1);
    }
    const Buffer stream(rig.stream.size());
    const Packing packing = {header_words_for(rig.request),
                             stream.as<uint32_t>(),
                             stream.size() / 4,
                             nullptr,
                             0,
                             rig.scratch.offsets,
                             rig.scratch.sums,
                             nullptr,
                             rig.scratch.control,
                             &rig.scratch.control->outcome,
                             0};
    scan_sizes(rig.launcher, rig.machine, rig.source(), rig.batch(), packing);
    const auto preamble = download(stream.as<std::byte>(), rig.header.records_offset());
    ASSERT_TRUE(std::equal(preamble.begin(), preamble.end(), rig.stream.begin())) << "scan";
    pack_records(rig.launcher, rig.machine, SampleType::f32, rig.batch(), packing);
    EXPECT_TRUE(to_host<std::byte>(stream) == rig.stream) << "pack";
  });
}

TEST_P(Stages, Index) {
  const Rig rig(Content::front, shaped({9, 14, 170}), at(Quality::step, 0.01, Codec::ans));
  rig.indexed_target();
  const auto bodies = download(rig.scratch.stored, rig.grid.blocks);
  Words coded;
  for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
    EXPECT_EQ(bodies[block].entry, rig.header.entry(block));
    EXPECT_EQ(bodies[block].start, rig.body_start(block));
    if (rig.header.entry(block) != empty_entry) coded.push_back(block);
  }
  const Control control = download(rig.scratch.control, 1)[0];
  EXPECT_EQ(download(rig.scratch.sorted.coded, control.coded_count), coded);
  EXPECT_GT(control.uncoded_count, 0);
  EXPECT_EQ(control.coded_count + control.uncoded_count, rig.grid.blocks);
}

TEST_P(Stages, AnsEntropyDecoder) {
  for_each_ans_case([](const Rig& rig, const AnsKernels& kernels) {
    entropy_decode(rig.launcher, rig.machine, rig.indexed_target(), {false}, kernels.groups(),
                   kernels.tables());
    for (uint32_t block = 0; block < rig.grid.blocks; ++block)
      OracleBlock(rig, block).expect_groups_in(kernels.groups(), block);
  });
}

TEST_P(Stages, AnsInverseTransformAndOutliers) {
  for_each_ans_case([](const Rig& rig, const AnsKernels& kernels) {
    const Target target = rig.indexed_target();
    uint32_t has_outliers = 0;
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const OracleBlock given(rig, block);
      given.upload_to(kernels.groups(), block, {given.body[0], 0});
      has_outliers |= given.header.lists;
    }
    upload(&rig.scratch.control->has_outliers, &has_outliers, 1);
    reconstruct_groups(rig.launcher, rig.machine, target, kernels.groups(), kernels.matrices());
    apply_outliers(rig.launcher, rig.machine, target);
    EXPECT_TRUE(same_bits(to_host<float>(rig.device_samples), decoded(rig.stream, {}, rig.options)))
        << (has_outliers != 0 ? "outliers, if the cases without any pass" : "inverse transform");
  });
}

TEST_P(Stages, PublishedTransformAndQuantizer) {
  for (const Shape& shape : {shaped({32, 32, 41}), shaped({70, 100})}) {
    const Rig rig(Content::waves, shape, at(Quality::step, 0.05));
    const Buffer counts(size_t(4) * rig.grid.blocks), masks(size_t(4) * block_lines * rig.grid.blocks);
    const SparseLevels levels = {counts.as<uint32_t>(), masks.as<uint32_t>(), rig.scratch.levels};
    quantize_levels(rig.launcher, rig.machine, rig.source(), levels);
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const auto expected = std::make_unique<Levels>();
      ASSERT_TRUE(reference::quantize_block(rig.field_at(rig.samples.data()), Basis::padded_wavelet, 0.05,
                                            block, *expected));
      Words expected_masks(block_lines);
      std::vector<int32_t> values;
      for (int i = 0; i < block_samples; ++i) {
        const int32_t level = expected->line[i / side][i % side];
        expected_masks[i / side] |= uint32_t(level != 0) << i % side;
        if (level != 0) values.push_back(level);
      }
      ASSERT_EQ(download(levels.masks + block * block_lines, block_lines), expected_masks) << "forward";
      ASSERT_EQ(
          download(levels.values + size_t(block) * block_samples, download(levels.counts + block, 1)[0]),
          values)
          << "forward";
    }
    reconstruct_levels(rig.launcher, rig.machine, rig.indexed_target(), levels);
    EXPECT_TRUE(same_bits(to_host<float>(rig.device_samples), decoded(rig.stream, {}, rig.options)))
        << "inverse";
  }
}

}  // namespace
}  // namespace undula::gpu::stage_test
