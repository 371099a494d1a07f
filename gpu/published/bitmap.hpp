// `bitmap` and `bitmap-line`, whose significance is the flat masks.
#pragma once

#include "gpu/published/line_widths.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE Masks write_flat_masks(const EncodeSlot& local) {
  const Masks masks = local.quad(thread());
  prefetch_all<quad_threads>(local.values, local.count);
  view_as<Masks>(local.body)[thread()] = masks;
  return masks;
}

// A body in the stream is aligned to a word only.
UNDULA_DEVICE Masks read_flat_masks(const DecodeSlot& local) {
  Masks masks;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) masks.at[i] = local.body[4 * thread() + i];
  view_as<Masks>(local.masks)[thread()] = masks;
  return masks;
}

constexpr uint32_t bitmap_values_start = mask_bytes + 4;

struct BitmapEncoder {
  static constexpr int threads = quad_threads;
  struct Shared {
    uint32_t bits_by_wave[threads / 32];
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    write_flat_masks(local);
    uint32_t bits = 0;
    for_each_value<threads>(local, [&](uint32_t, int32_t value) { bits |= abs(value); });
    bits = wave_or(bits);
    if (lane() == 0) shared.bits_by_wave[wave_index()] = bits;
    barrier();
    const uint32_t width = width_of(wave_or(lane() * lanes() < threads ? shared.bits_by_wave[lane()] : 0));
    if (thread() == 0) local.body[block_lines] = width;
    for_each_value<threads>(local, [&](uint32_t i, int32_t value) {
      store_bytes(local.bytes() + (bitmap_values_start + i * width), value, width);
    });
    const uint32_t end = bitmap_values_start + local.count * width;
    pad_to_word(local.bytes(), end);
    return size_of(end);
  }
};

struct BitmapDecoder {
  static constexpr int threads = quad_threads;
  using Shared = ScanShared<threads>;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    if (local.size < bitmap_values_start) return malformed;
    const uint32_t width = local.body[block_lines];
    const uint32_t count = workgroup_exclusive_sum_once(shared, count_marked(read_flat_masks(local))).total;
    if (width < 1 || width > max_width || !local.ends_at(bitmap_values_start + count * width))
      return malformed;
    fill_values<threads>(local, count, [&](uint32_t i) {
      return sign_extended(load_bytes(local.bytes() + (bitmap_values_start + i * width), width), width);
    });
    return count;
  }
};

struct BitmapLineEncoder {
  static constexpr int threads = quad_threads;
  using Shared = LineWidthShared;

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    return size_of(
        write_line_widths<WidthTable::every_line>(shared, local, write_flat_masks(local), mask_bytes));
  }
};

struct BitmapLineDecoder {
  static constexpr int threads = quad_threads;
  using Shared = LineWidthShared;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    if (local.size < mask_bytes) return malformed;
    return read_line_widths<WidthTable::every_line>(shared, local, read_flat_masks(local), mask_bytes);
  }
};

}  // namespace undula::gpu::coders
