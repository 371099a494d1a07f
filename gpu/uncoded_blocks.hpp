// Copies the blocks that need no coder: the empty, the constant and the raw ones.
// Twin: cpu_pipeline/uncoded_blocks.cpp.
#pragma once

#include "core/packed/ans_body.hpp"
#include "gpu/block_io.hpp"
#include "gpu/dispatch.hpp"

namespace undula::gpu {

// Thirty-two threads make the call, one for each column of slice z.
template <class Sample>
UNDULA_DEVICE void fill_slice_of(const Target& target, uint32_t local, int z) {
  const StoredBody stored = target.batch.bodies[local];
  const uint32_t* body = target.batch.stream + stored.start;
  const Place place = place_of(target.batch.grid, target.batch.first + local);
  const auto column = view_column<Sample>(target.window, place, z, minor_index());
  if (stored.entry != raw_entry) {
    const Sample sample = stored.entry == empty_entry ? 0 : ans::read_sample<Sample>(body + 1);
    const auto value = [&](int) { return sample; };
    return column.is_whole() ? store_whole_column(column, value) : store_any_column(column, value);
  }
  if (column.first >= column.last) return;
  const RawColumn raw = raw_column(target.batch.grid, place, z, minor_index());
  for (int y = column.first; y < column.last; ++y) {
    store_streaming(&column[y],
                    ans::read_sample<Sample>(body + (raw.start + y * raw.stride) * (sizeof(Sample) / 4)));
  }
}

UNDULA_DEVICE void fill_slice(const Target& target, uint32_t local, int z) {
  if (target.window.type == SampleType::f32) return fill_slice_of<float>(target, local, z);
  fill_slice_of<double>(target, local, z);
}

// Copies a batch's raw blocks into scratch, so that packing does not need the input. This workgroup of 1,024
// threads takes every `stride`-th block from `first` on.
template <class Sample>
UNDULA_DEVICE void stage_raw_blocks(const Field& field, const EncodeBatch& batch, uint32_t* staged,
                                    uint32_t first, uint32_t stride) {
  const auto is_raw = [&](uint32_t local) { return batch.sizes[local].entry == raw_entry; };
  bool any_raw = false;
  for (uint32_t local = first + thread_index() * stride; local < batch.count; local += block_lines * stride)
    any_raw = any_raw || is_raw(local);
  if (!barrier_any(any_raw)) return;
  for (uint32_t local = first; local < batch.count; local += stride) {
    if (!is_raw(local)) continue;
    const Place place = place_of(batch.grid, batch.first + local);
    const auto column = view_column<Sample>(field, place, major_index(), minor_index());
    if (column.last == 0) continue;
    const RawColumn raw = raw_column(batch.grid, place, major_index(), minor_index());
    Sample* to = reinterpret_cast<Sample*>(staged) + size_t(local) * block_samples + raw.start;
    for (int y = 0; y < column.last; ++y) to[y * raw.stride] = load_constant(&column[y]);
  }
}

}  // namespace undula::gpu
