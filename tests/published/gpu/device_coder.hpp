// The GPU coders, called with the oracle's types.
#pragma once

#include "gpu/platform/configs.hpp"
#include "gpu/published/coders.hpp"
#include "tests/emulator/gpu_test.hpp"
#include "tests/published/samples.hpp"

namespace undula::samples {

// Returns the grid of a batch of items, each of which is one block.
inline Grid grid_of(const Coder& coder, size_t blocks, int tiles) {
  const Shape volumes = {4, {blocks, side, side, side}}, planes = {3, {blocks, side, uint64_t(side) * tiles}};
  return make_grid(coder.rank == 3 ? volumes : planes, coder.rank);
}

class DeviceLevels {
 public:
  explicit DeviceLevels(size_t blocks)
      : counts_(4 * blocks), masks_(4 * blocks * block_lines), values_(4 * blocks * block_samples) {}

  gpu::SparseLevels view() const {
    return {counts_.as<uint32_t>(), masks_.as<uint32_t>(), values_.as<int32_t>()};
  }

  void set_count(size_t local, uint32_t count) const { upload(view().counts + local, std::vector{count}); }

  void set(size_t local, const Levels& levels, int tiles) const {
    std::vector<uint32_t> masks(block_lines);
    std::vector<int32_t> values;
    for (int i = 0; i < tiles * block_lines; ++i) {
      if (levels.line[i / side][i % side] == 0) continue;
      masks[i / side] |= 1U << i % side;
      values.push_back(levels.line[i / side][i % side]);
    }
    set_count(local, values.size());
    if (values.empty()) return;
    upload(view().masks + local * block_lines, masks);
    upload(view().values + local * block_samples, values);
  }

  // Returns null for a skipped block.
  std::unique_ptr<Levels> get(size_t local) const {
    const uint32_t count = download(view().counts + local, 1)[0];
    if (count == gpu::skipped_block) return nullptr;
    auto levels = std::make_unique<Levels>();
    if (count == 0) return levels;
    const auto masks = download(view().masks + local * block_lines, block_lines);
    const auto values =
        download(view().values + local * block_samples, std::min<size_t>(count, block_samples));
    size_t next = 0;
    for (int line = 0; line < block_lines; ++line) {
      for (uint32_t rest = masks[line]; rest != 0; rest &= rest - 1)
        levels->line[line][lowest_one(rest)] = values.at(next++);
    }
    EXPECT_EQ(next, count);
    return levels;
  }

 private:
  template <class T>
  static void upload(T* to, const std::vector<T>& values) {
    gpu::copy(to, values.data(), values.size() * sizeof(T), nullptr);
    gpu::synchronize(nullptr);
  }

  template <class T>
  static std::vector<T> download(const T* from, size_t count) {
    std::vector<T> values(count);
    gpu::copy(values.data(), from, count * sizeof(T), nullptr);
    gpu::synchronize(nullptr);
    return values;
  }

  gpu::Buffer counts_, masks_, values_;
};

struct DeviceBodies {
  std::vector<uint32_t> words;
  std::vector<gpu::StagedSize> sizes;

  Body body(size_t local) const {
    const auto start = words.begin() + std::ptrdiff_t(local * max_coded_words);
    return {start, start + std::min(sizes[local].entry, max_coded_words)};
  }
};

inline DeviceBodies encode_on_device(const Coder& coder, const DeviceLevels& levels, uint32_t blocks,
                                     int tiles, const gpu::Tuning& tuning = {}) {
  const gpu::Buffer bodies(size_t(4) * blocks * max_coded_words), sizes(blocks * sizeof(gpu::StagedSize));
  const gpu::EncodeBatch batch = {grid_of(coder, blocks, tiles), 0, blocks, bodies.as<uint32_t>(),
                                  sizes.as<gpu::StagedSize>()};
  gpu::encode_levels(coder.codec, batch, levels.view(), tuning, nullptr);
  return {gpu::to_host<uint32_t>(bodies), gpu::to_host<gpu::StagedSize>(sizes)};
}

// The stream has a word before the bodies, so that they are not aligned, and none after. Returns the fault.
inline uint32_t decode_on_device(const Coder& coder, const std::vector<Body>& bodies, int tiles,
                                 const DeviceLevels& levels) {
  Body stream = {0};
  std::vector<gpu::StoredBody> places;
  for (const Body& body : bodies) {
    places.push_back({stream.size(), uint32_t(body.size()), uint32_t(body.size())});
    stream.insert(stream.end(), body.begin(), body.end());
  }
  const gpu::Buffer words = gpu::to_device(stream), stored = gpu::to_device(places);
  const gpu::Buffer payloads(row_of(coder.codec).parts.byte_rans ? 4 * bodies.size() * max_coded_words : 0);
  const gpu::Buffer fault = gpu::to_device(std::vector<uint32_t>{gpu::no_fault});
  const gpu::DecodeBatch batch = {grid_of(coder, bodies.size(), tiles),
                                  0,
                                  uint32_t(bodies.size()),
                                  words.as<uint32_t>(),
                                  stored.as<gpu::StoredBody>(),
                                  fault.as<uint32_t>(),
                                  payloads.as<uint32_t>()};
  const gpu::Tuning tuning = {.slab_planes = gpu::config_for(gpu::device_info()).slab_planes};
  gpu::decode_levels(coder.codec, batch, levels.view(), tuning, nullptr);
  return gpu::to_host<uint32_t>(fault)[0];
}

}  // namespace undula::samples
