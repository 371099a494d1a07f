// Each stage of the lapped transform on the GPU against the oracle's, so that a failure names its stage.
#include "gpu/lapped/stages.hpp"
#include "reference_cpu/kernels.hpp"
#include "reference_cpu/lapped/slices.hpp"
#include "tests/gpu/parity.hpp"
#include "tests/gpu/stage_rig.hpp"

namespace undula::gpu::stage_test {
namespace {

// The spectra of a whole array, in the oracle's layout on the host and in the GPU's on the device.
class BothSpectra {
 public:
  explicit BothSpectra(const Grid& grid)
      : layout_(lapped::Spectra{}.for_encoding(grid, lapped::whole_region(grid))),
        values_(layout_.count() * block_lines),
        masks_(layout_.count()),
        device_values_(to_device(values_)),
        device_masks_(to_device(masks_)) {}

  lapped::Spectra host() { return at(values_.data(), masks_.data()); }
  lapped::Spectra device() const {
    return at(device_values_.as<float>(), device_masks_.as<lapped::PatchMask>());
  }

  void upload_host() const {
    std::vector<float> values(values_.size());
    for (size_t i = 0; i < values.size(); ++i) values[device_place(i)] = values_[i];
    upload(device().values, values.data(), values.size());
    upload(device().masks, masks_.data(), masks_.size());
  }

  // One side may have a patch of zeros that the other leaves out.
  void expect_equal() const {
    const auto values = to_host<float>(device_values_);
    const auto masks = to_host<lapped::PatchMask>(device_masks_);
    size_t nonzero = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const int bit = lapped::patch_bit(int(i / side % side), int(i % side));
      const float expected = (masks_[i / block_lines] >> bit & 1) != 0 ? values_[i] : 0;
      ASSERT_EQ((masks[i / block_lines] >> bit & 1) != 0 ? values[device_place(i)] : 0, expected)
          << "spectrum " << i / block_lines << ", coefficient " << i % block_lines;
      nonzero += expected != 0 ? 1 : 0;
    }
    EXPECT_GT(nonzero, 0);
  }

 private:
  lapped::Spectra at(float* values, lapped::PatchMask* masks) const {
    lapped::Spectra spectra = layout_;
    spectra.values = values;
    spectra.masks = masks;
    return spectra;
  }

  // The GPU keeps each patch of 4 by 8 coefficients together.
  static size_t device_place(size_t i) {
    const size_t ky = i / side % side, kx = i % side;
    return i - i % block_lines + 128 * (ky / 4) + 32 * (kx / 8) + 8 * (ky % 4) + kx % 8;
  }

  lapped::Spectra layout_;
  std::vector<float> values_;
  std::vector<lapped::PatchMask> masks_;
  Buffer device_values_, device_masks_;
};

struct LappedRig : Rig {
  AnsKernels kernels{machine, grid, scratch};
  BothSpectra spectra{grid};
  lapped::Span blocks = {0, grid.blocks};

  explicit LappedRig(const Shape& extents)
      : Rig(fields::Content::waves, extents, parity_test::with(Transform::lapped, at(Quality::step, 0.05))) {
    Control control = {};
    control.coding = coding();
    upload(scratch.control, &control, 1);
  }

  LappedPass pass() const { return {source().gate(), spectra.device(), &kernels.matrices()->dct}; }

  void transform_slices_by_oracle() {
    const lapped::Spectra host = spectra.host();
    for (uint32_t slice = host.slices.first; slice < host.slices.end; ++slice)
      reference::forward_slice(field_at(samples.data()), coding(), {0, slice, host.rows}, host, nullptr);
  }

  void decode_blocks_by_oracle() {
    for (uint32_t block = 0; block < grid.blocks; ++block) {
      reference::lapped_kernels().decode(field_at(samples.data()), header.quantization, block, body(block),
                                         spectra.host(), nullptr);
    }
  }
};

// The arrays have every rank, whole and short tiles, and no empty block.
template <class Test>
void for_each_lapped_case(Test test) {
  for (const Shape& shape : {shaped({37, 50, 41}), shaped({70, 100}), shaped({2100})}) {
    SCOPED_TRACE(shape_text(shape));
    LappedRig rig(shape);
    test(rig);
  }
}

UNDULA_GPU_SUITE(LappedStages);

TEST_P(LappedStages, ForwardSlices) {
  for_each_lapped_case([](LappedRig& rig) {
    uint32_t* const flags = &rig.scratch.control->lapped_flags;
    if (rig.grid.rank == 1) {
      forward_lines(rig.launcher, rig.pass(), rig.source().field, flags);
    } else {
      forward_slices(rig.launcher, rig.machine, rig.pass(), rig.source().field, flags);
    }
    rig.transform_slices_by_oracle();
    rig.spectra.expect_equal();
  });
}

TEST_P(LappedStages, ForwardBlocksAndQuantizer) {
  for_each_lapped_case([](LappedRig& rig) {
    rig.transform_slices_by_oracle();
    rig.spectra.upload_host();
    forward_blocks(rig.launcher, rig.pass(), rig.source(), BlockResult::levels, rig.kernels.groups());
    for (uint32_t block = 0; block < rig.grid.blocks; ++block)
      OracleBlock(rig, block).expect_groups_in(rig.kernels.groups(), block);
  });
}

TEST_P(LappedStages, EntropyEncoder) {
  for_each_lapped_case([](const LappedRig& rig) {
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const OracleBlock given(rig, block);
      given.upload_to(rig.kernels.groups(), block, {given.early_header(), given.rans_start});
    }
    entropy_encode(rig.launcher, rig.machine, rig.source(), rig.batch(), rig.kernels.groups(),
                   rig.kernels.tables());
    for (uint32_t block = 0; block < rig.grid.blocks; ++block)
      ASSERT_EQ(download(rig.staged_body(block), rig.header.entry(block)), rig.body(block)) << block;
  });
}

TEST_P(LappedStages, EntropyDecoder) {
  for_each_lapped_case([](const LappedRig& rig) {
    entropy_decode(rig.launcher, rig.machine, rig.indexed_target(),
                   ans::Grouping::of(ans::lapped_kind, rig.grid.rank), rig.kernels.groups(),
                   rig.kernels.tables());
    for (uint32_t block = 0; block < rig.grid.blocks; ++block)
      OracleBlock(rig, block).expect_groups_in(rig.kernels.groups(), block);
  });
}

TEST_P(LappedStages, DequantizerAndInverseBlocks) {
  for_each_lapped_case([](LappedRig& rig) {
    for (uint32_t block = 0; block < rig.grid.blocks; ++block) {
      const OracleBlock given(rig, block);
      given.upload_to(rig.kernels.groups(), block, {given.body[0], 0});
    }
    inverse_blocks(rig.launcher, rig.machine, rig.pass(), rig.source().field, rig.blocks,
                   rig.kernels.groups(), nullptr);
    rig.decode_blocks_by_oracle();
    rig.spectra.expect_equal();
  });
}

TEST_P(LappedStages, InverseSlices) {
  for_each_lapped_case([](LappedRig& rig) {
    rig.decode_blocks_by_oracle();
    rig.spectra.upload_host();
    const SliceOutput output = {.window = rig.source().field, .items = {0, 1}};
    if (rig.grid.rank == 1) {
      inverse_lines(rig.launcher, rig.pass(), output);
    } else {
      inverse_slices(rig.launcher, rig.machine, rig.pass(), output, {});
    }
    EXPECT_TRUE(same_bits(to_host<float>(rig.device_samples), decoded(rig.stream, {}, rig.options)));
  });
}

}  // namespace
}  // namespace undula::gpu::stage_test
