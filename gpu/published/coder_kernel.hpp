// The two kernels that run any published coder, with one workgroup per block. They find the block's data, and
// deal with the blocks that are raw, skipped or malformed.
//
// A coder is a struct with `threads`, `Shared`, optionally `min_workgroups`, and one of these functions:
//
//   static StagedSize encode(Shared&, const BlockToEncode&);
//   static uint32_t decode(Shared&, const BlockToDecode&);  // Returns the number of values, or `malformed`.
//
// All threads make the call, and only the result of thread 0 counts.
#pragma once

#include "core/published/format.hpp"
#include "gpu/batch.hpp"
#include "gpu/published/workgroup.hpp"

namespace undula::gpu::coders {

using namespace published;

// Most coders give each thread a quad of four lines, whose masks it moves in one 16-byte access.
constexpr int quad_threads = block_lines / 4;
using QuadMasks = Quad<uint32_t>;

// This stands for the count or the length of something malformed. It is larger than any true one, and stays
// so without overflow when an offset within a body is added.
constexpr uint32_t malformed = 1 << 22;

UNDULA_DEVICE uint32_t count_marked(QuadMasks masks) {
  return count_ones(masks.at[0]) + count_ones(masks.at[1]) + count_ones(masks.at[2]) +
         count_ones(masks.at[3]);
}

struct BlockToEncode {
  uint32_t count;  // the number of values; if it is 0, the quantizer has not written the masks
  uint32_t tiles;  // the number of tiles, for rank 2
  const uint32_t* masks;
  int32_t* values;
  uint32_t* body;

  UNDULA_DEVICE uint8_t* bytes() const { return view_as<uint8_t>(body); }
  UNDULA_DEVICE uint32_t mask(uint32_t line) const { return count == 0 ? 0 : masks[line]; }
  UNDULA_DEVICE QuadMasks quad(uint32_t index) const {
    return count == 0 ? QuadMasks{} : view_as<QuadMasks>(masks)[index];
  }
};

struct BlockToDecode {
  uint32_t size;   // the body's length in bytes, which is a multiple of 4 from 4 up to the codec's bound
  uint32_t tiles;  // the number of tiles, for rank 2
  const uint32_t* body;
  uint32_t* masks;
  int32_t* values;
  uint32_t* payloads;  // the whole batch's scratch for byte rANS

  UNDULA_DEVICE const uint8_t* bytes() const { return view_as<uint8_t>(body); }
  // Returns true if only padding follows byte `end`.
  UNDULA_DEVICE bool ends_at(uint32_t end) const { return round_up(end, 4) == size; }
};

// Calls use(i, value) for the block's values, across the workgroup.
template <int Threads, class Use>
UNDULA_DEVICE void for_each_value(const BlockToEncode& block, Use use) {
  const auto load = [&](uint32_t i) { return block.values[i]; };
  for_each_index<Threads>(block.count, load, use);
}

// Sets the block's values to load(0), load(1) and so on, across the workgroup.
template <int Threads, class Load>
UNDULA_DEVICE void fill_values(const BlockToDecode& block, uint32_t count, Load load) {
  for_each_index<Threads>(count, load, [&](uint32_t i, int32_t value) { block.values[i] = value; });
}

// Returns the size of a body that waits in scratch to be packed, whether or not it was staged in LDS first.
// `container_bytes` are those of the body that do not count as payload.
UNDULA_DEVICE StagedSize staged_size(uint32_t body_bytes, uint32_t container_bytes = 0) {
  return {divide_up(body_bytes, 4U), body_bytes - container_bytes};
}

UNDULA_DEVICE uint32_t tiles_of(const Grid& grid, uint32_t block) {
  return grid.rank == 2 ? uint32_t(slice_count(grid, place_of(grid, block))) : 0;
}

template <class Coder>
struct EncodeKernel {
  static constexpr int threads = Coder::threads;
  static constexpr int min_workgroups = min_workgroups_of<Coder>;
  using Shared = typename Coder::Shared;
  EncodeBatch batch;
  SparseLevels levels;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const size_t local = workgroup_index();
    const uint32_t count = wave_uniform(levels.counts[local]);
    StagedSize size = {raw_entry, 0};
    if (count != raw_block) {
      size = Coder::encode(shared, {.count = count,
                                    .tiles = tiles_of(batch.grid, batch.first + workgroup_index()),
                                    .masks = levels.masks + local * block_lines,
                                    .values = levels.values + local * block_samples,
                                    .body = batch.bodies + local * max_coded_words});
    }
    if (thread() == 0) batch.sizes[local] = size;
  }
};

template <class Coder>
struct DecodeKernel {
  static constexpr int threads = Coder::threads;
  static constexpr int min_workgroups = min_workgroups_of<Coder>;
  using Shared = typename Coder::Shared;
  DecodeBatch batch;
  SparseLevels levels;
  uint32_t max_words;

  UNDULA_DEVICE void operator()(Shared& shared) const {
    const size_t local = workgroup_index();
    const StoredBody body = batch.bodies[local];
    uint32_t count = malformed;
    if (body.words > 0 && body.words <= max_words) {
      count = Coder::decode(shared, {.size = 4 * body.words,
                                     .tiles = tiles_of(batch.grid, batch.first + workgroup_index()),
                                     .body = batch.stream + body.start,
                                     .masks = levels.masks + local * block_lines,
                                     .values = levels.values + local * block_samples,
                                     .payloads = batch.payloads});
    }
    if (thread() != 0) return;
    levels.counts[local] = count < malformed ? count : skipped_block;
    if (count >= malformed && body.words > 0) atomic_max(batch.fault, malformed_block);
  }
};

}  // namespace undula::gpu::coders
