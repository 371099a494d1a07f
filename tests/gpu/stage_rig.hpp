// Runs single stages of the GPU backend, each on the oracle's output of the stage before.
#pragma once

#include "core/packed/ans_body.hpp"
#include "gpu/ans/codec.hpp"
#include "gpu/pipeline.hpp"
#include "reference_cpu/ans/entropy.hpp"
#include "tests/api/support.hpp"
#include "tests/emulator/gpu_test.hpp"
#include "tests/support/fields.hpp"

namespace undula::gpu::stage_test {

using namespace api_test;
using Words = std::vector<uint32_t>;

template <class T>
std::vector<T> download(const T* from, size_t count) {
  std::vector<T> values(count);
  copy(values.data(), from, count * sizeof(T), nullptr);
  synchronize(nullptr);
  return values;
}

template <class T>
void upload(T* to, const T* from, size_t count) {
  copy(to, from, count * sizeof(T), nullptr);
  synchronize(nullptr);
}

// One array of a single batch, with the oracle's stream of it and a GPU plan's scratch.
struct Rig {
  Shape shape;
  std::vector<float> samples;
  api::Options options;
  Stream stream = encoded(shape, samples, options);
  Header header = api::inspect(stream);
  Request request = {
      .shape = shape, .blocking = {}, .settings = api::resolve(shape, options).settings, .tuning = {}};
  Grid grid = make_grid(shape);
  Machine machine = machine_for(request);
  Scratch scratch{SampleType::f32, grid, machine.tuning.batch_blocks};
  Launcher launcher = Launcher::running(nullptr);
  Buffer device_samples = to_device(samples), device_stream = to_device(stream);

  Rig(fields::Content content, const Shape& extents, api::Options wanted)
      : shape(extents),
        samples(fields::make<float>(content, extents)),
        options(by_oracle(std::move(wanted))) {}

  static api::Options by_oracle(api::Options options) {
    options.backend = api::Backend::reference;
    return options;
  }

  Field field_at(const void* data) const {
    return make_field(shape, 0, SampleType::f32, data, nullptr, whole(shape));
  }

  Coding coding() const {
    Coding result = direct_coding(request.settings, SampleType::f32, 0);
    result.lapped = is_lapped();
    return result;
  }

  bool is_lapped() const { return request.settings.lapping == Lapping::always; }

  Source source() const {
    return {.field = field_at(device_samples.data()),
            .first = 0,
            .count = grid.blocks,
            .purpose = Purpose::encode_at_host_step,
            .coding = coding(),
            .control = scratch.control,
            .measures = scratch.measures};
  }

  EncodeBatch batch() const { return {grid, 0, grid.blocks, scratch.bodies, scratch.sizes}; }
  uint32_t* staged_body(uint32_t block) const { return scratch.bodies + size_t(block) * max_coded_words; }

  // Reads the index of the oracle's stream, for a decoder that writes over the device's samples.
  Target indexed_target() const {
    Outcome* outcome = &scratch.control->outcome;
    const DecodeBatch batch = {grid,           0, grid.blocks, device_stream.as<uint32_t>(), scratch.stored,
                               &outcome->fault};
    const Target target = {field_at(device_samples.data()), batch, scratch.sorted, scratch.control};
    read_index(launcher, target,
               {IndexPass::walk, header_words_for(request), is_lapped(), false, stream.size(),
                scratch.record_starts, scratch.stored, outcome});
    return target;
  }

  // Where a block's body starts in the oracle's stream, in words.
  uint64_t body_start(uint32_t block) const {
    uint64_t word = header.records_offset() / 4 + 1;
    for (uint32_t i = 0; i < block; ++i) word += record_words(grid, header.type, i, header.entry(i));
    return word;
  }

  Words body(uint32_t block) const {
    Words words(header.entry(block));
    std::memcpy(words.data(), &stream[4 * body_start(block)], 4 * words.size());
    return words;
  }
};

// What the oracle's stages made of a coded `ans` block, read back from its body.
struct OracleBlock {
  Words body;
  ans::BlockHeader header = ans::header_of(body[0]);
  uint32_t rans_start =
      ans::find_parts(body.data(), body.size(), 1, header.kind == ans::lapped_kind).rans_start;
  std::unique_ptr<reference::Groups> groups = std::make_unique<reference::Groups>();

  OracleBlock(const Rig& rig, uint32_t block) : body(rig.body(block)) {
    groups->grouping = ans::Grouping::of(header.kind, rig.grid.rank);
    reference::entropy_decode({rig.grid, block}, header, std::span(body).subspan(rans_start), *groups);
  }

  // The header as the quantizer leaves it, without the fields of the entropy coder.
  uint32_t early_header() const {
    ans::BlockHeader early = {};
    early.kind = header.kind;
    early.multiplier_code = header.multiplier_code;
    early.has_offset = header.has_offset;
    early.lists = header.lists;
    return ans::word_of(early);
  }

  void upload_to(const GroupedLevels& device, uint32_t block, GroupedBlock summary) const {
    upload(device.blocks + block, &summary, 1);
    const int count = groups->grouping.count();
    upload(device.contexts + block * count, groups->contexts, count);
    upload(device.levels + size_t(block) * block_samples, groups->levels, block_samples);
  }

  void expect_groups_in(const GroupedLevels& device, uint32_t block) const {
    const int count = groups->grouping.count(), size = groups->grouping.size();
    ASSERT_THAT(download(device.contexts + block * count, count),
                testing::ElementsAreArray(groups->contexts, count));
    const auto levels = download(device.levels + size_t(block) * block_samples, block_samples);
    for (int group = 0; group < count; ++group) {
      if (groups->contexts[group] == 0) continue;
      ASSERT_TRUE(
          std::equal(&groups->level(group, 0), &groups->level(group, 0) + size, &levels[size * group]))
          << "the levels of group " << group;
    }
  }
};

}  // namespace undula::gpu::stage_test
