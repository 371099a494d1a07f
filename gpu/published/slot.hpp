// The frame around every coder: one group of threads to a block.
//
// A coder is a struct with `threads`, `Shared`, and one of
//   static StagedSize encode(Shared&, const EncodeSlot&)
//   static uint32_t decode(Shared&, const DecodeSlot&)    the number of nonzero levels, or `malformed`
// All threads make the call, and the result of thread 0 counts.
#pragma once

#include "core/published/format.hpp"
#include "gpu/batch.hpp"
#include "gpu/prefix_sum.hpp"

namespace undula::gpu::coders {

using namespace published;

// Four lines to a thread, which is one 16-byte access to their masks.
constexpr int quad_threads = block_lines / 4;
using Masks = Quad<uint32_t>;

// As a count or a length, larger than any true one, also after an offset within a body is added.
constexpr uint32_t malformed = 1 << 22;

UNDULA_DEVICE uint32_t thread() { return uint32_t(thread_index()); }
UNDULA_DEVICE uint32_t lane() { return uint32_t(lane_index()); }
UNDULA_DEVICE uint32_t lanes() { return uint32_t(wave_width()); }

// After a shuffle the compiler knows that the whole wave agrees, so what follows from the index stays in
// scalar registers and its branches need no check for divergence.
UNDULA_DEVICE uint32_t own_wave() { return uint32_t(wave_uniform(shuffle(wave_index(), 0))); }

UNDULA_DEVICE uint32_t count_marked(Masks masks) {
  return count_ones(masks.at[0]) + count_ones(masks.at[1]) + count_ones(masks.at[2]) +
         count_ones(masks.at[3]);
}

template <class To, class From>
UNDULA_DEVICE auto* view_as(From* pointer) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<From>, const To, To>*>(pointer);
}

template <int Threads, class T>
UNDULA_DEVICE void prefetch_all(const T* start, uint32_t count) {
  constexpr uint32_t per_cache_line = 128 / sizeof(T);
  UNDULA_KEEP_LOOP
  for (uint32_t i = thread() * per_cache_line; i < count; i += Threads * per_cache_line) prefetch(start + i);
}

struct EncodeSlot {
  uint32_t count;
  uint32_t tiles;  // rank 2 only
  const uint32_t* masks;
  int32_t* values;
  uint32_t* body;

  UNDULA_DEVICE uint8_t* bytes() const { return view_as<uint8_t>(body); }
  UNDULA_DEVICE uint32_t mask(uint32_t line) const { return count == 0 ? 0 : masks[line]; }
  UNDULA_DEVICE Masks quad(uint32_t index) const {
    return count == 0 ? Masks{} : view_as<Masks>(masks)[index];
  }
};

struct DecodeSlot {
  uint32_t size;   // of the body in bytes: a multiple of 4, from 4 to the codec's bound
  uint32_t tiles;  // rank 2 only
  const uint32_t* body;
  uint32_t* masks;
  int32_t* values;
  uint32_t* payloads;  // of the whole batch

  UNDULA_DEVICE const uint8_t* bytes() const { return view_as<uint8_t>(body); }
  UNDULA_DEVICE bool ends_at(uint32_t end) const { return round_up(end, 4) == size; }
};

UNDULA_DEVICE StagedSize size_of(uint32_t body_bytes, uint32_t container_bytes = 0) {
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
      size = Coder::encode(shared, {count, tiles_of(batch.grid, batch.first + workgroup_index()),
                                    levels.masks + local * block_lines, levels.values + local * block_samples,
                                    batch.bodies + local * max_coded_words});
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
      count = Coder::decode(shared, {4 * body.words, tiles_of(batch.grid, batch.first + workgroup_index()),
                                     batch.stream + body.start, levels.masks + local * block_lines,
                                     levels.values + local * block_samples, batch.payloads});
    }
    if (thread() != 0) return;
    levels.counts[local] = count < malformed ? count : skipped_block;
    if (count >= malformed && body.words > 0) atomic_max(batch.fault, malformed_block);
  }
};

}  // namespace undula::gpu::coders
