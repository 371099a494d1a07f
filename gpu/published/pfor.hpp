// PFOR values. A wave takes a range of them, one to a lane; a ballot gives the exception bits, and places
// the patches. Lanes hold `Batch` values at a time, to have that many loads in flight.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

// `begin` is a multiple of the wave's width.
struct Range {
  uint32_t begin, end;
};

template <uint32_t Batch>
UNDULA_DEVICE Range wave_share(uint32_t count, uint32_t wave, uint32_t waves) {
  const uint32_t step = Batch * lanes();
  const uint32_t share = divide_up(count, waves * step) * step;
  return {wave * share, lesser((wave + 1) * share, count)};
}

// Calls `use(i, loaded)` in all lanes: the values from i on, a wave's width apart, and 0 past the end.
template <uint32_t Batch, class Use>
UNDULA_DEVICE void for_each_in_range(const int32_t* values, Range range, Use use) {
  UNDULA_KEEP_LOOP
  for (uint32_t first = range.begin; first < range.end; first += Batch * lanes()) {
    const uint32_t own = first + lane();
    const int32_t* const at = values + own;
    int32_t loaded[Batch];
    UNDULA_UNROLL
    for (uint32_t k = 0; k < Batch; ++k) loaded[k] = own + k * lanes() < range.end ? at[k * lanes()] : 0;
    use(own, loaded);
  }
}

UNDULA_DEVICE WideCounts wave_total(WideCounts wide) {
  const uint32_t pair = wave_sum(wide.over_one | wide.over_two << 16);
  return {pair & 0xFFFF, pair >> 16, pair >> 16 == 0 ? 0 : wave_sum(wide.over_three)};
}

template <uint32_t Batch>
UNDULA_DEVICE WideCounts count_wide(const int32_t* values, Range range) {
  WideCounts wide = {};
  for_each_in_range<Batch>(values, range, [&](uint32_t, const int32_t(&loaded)[Batch]) {
    uint32_t bits = 0;
    UNDULA_UNROLL
    for (const int32_t value : loaded) bits |= magnitude(value);
    if (bits <= largest_of_width(1)) return;
    UNDULA_UNROLL
    for (const int32_t value : loaded) wide.add(magnitude(value));
  });
  return wave_total(wide);
}

struct OneByte {
  static constexpr uint32_t value = 1;
};

struct AnyWidth {
  uint32_t value;
};

// Nearly all blocks have a low part of one byte, and get a copy of the loop in which that is a constant.
template <class Loop>
UNDULA_DEVICE void with_low_width(uint32_t low, Loop loop) {
  if (low == 1) {
    loop(OneByte());
  } else {
    loop(AnyWidth{low});
  }
}

// `exceptions` counts those before the range.
template <uint32_t Batch>
UNDULA_DEVICE void write_pfor(uint8_t* out, Pfor layout, const int32_t* values, Range range,
                              uint32_t exceptions) {
  const uint32_t flag_bits = lane() % 8 == 0 ? 8 * layout.flag_bytes() : 0;
  const uint32_t patch_bytes = layout.high - layout.low;
  uint32_t patches = layout.patches_start() + exceptions * patch_bytes;
  with_low_width(layout.low, [&](auto width) {
    const uint32_t low = width.value;
    for_each_in_range<Batch>(values, range, [&](uint32_t own, const int32_t(&loaded)[Batch]) {
      uint8_t* const lows = out + (layout.flag_bytes() + own * low);
      uint8_t* const flags = out + own / 8;
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Batch; ++k) {
        const uint32_t step = k * lanes();
        if (own + step < range.end) store_bytes(lows + step * low, loaded[k], low);
        const bool wide = magnitude(loaded[k]) > largest_of_width(low);
        const WaveMask votes = ballot(wide);
        if (own + step < flag_bits) flags[step / 8] = uint8_t(votes >> lane());
        if (votes == 0) continue;
        const uint32_t patch = patches + count_below(votes) * patch_bytes;
        if (wide) store_bytes(out + patch, uint32_t(loaded[k]) >> 8 * low, patch_bytes);
        patches += count_ones(votes) * patch_bytes;
      }
    });
  });
}

// The exception bits that are set before value `begin`, and in all.
template <class Unit>
UNDULA_DEVICE Scanned count_flags(const uint8_t* in, Pfor layout, uint32_t begin) {
  uint32_t pair = 0;
  UNDULA_KEEP_LOOP
  for (uint32_t i = lane(); i < layout.flag_bytes() / sizeof(Unit); i += lanes()) {
    pair += count_ones(uint32_t(view_as<Unit>(in)[i])) * (8 * sizeof(Unit) * i < begin ? 0x10001 : 1);
  }
  pair = wave_sum(pair);
  return {pair >> 16, pair & 0xFFFF};
}

template <uint32_t Batch>
UNDULA_DEVICE void unpack_pfor(const uint8_t* in, Pfor layout, int32_t* values, Range range,
                               uint32_t exceptions) {
  const uint32_t patch_bytes = layout.high - layout.low;
  const uint32_t flagged_end = patch_bytes > 0 ? range.end : 0;
  uint32_t patches = layout.patches_start() + exceptions * patch_bytes;
  with_low_width(layout.low, [&](auto width) {
    const uint32_t low = width.value;
    UNDULA_KEEP_LOOP
    for (uint32_t first = range.begin; first < range.end; first += Batch * lanes()) {
      const uint32_t own = first + lane();
      const uint8_t* const lows = in + (layout.flag_bytes() + own * low);
      const uint8_t* const flags = in + own / 8;
      int32_t* const out = values + own;
      uint32_t bits[Batch], flag_bytes[Batch];
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Batch; ++k) {
        const uint32_t step = k * lanes();
        bits[k] = own + step < range.end ? load_bytes(lows + step * low, low) : 0;
        flag_bytes[k] = own + step < flagged_end ? flags[step / 8] : 0;
      }
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Batch; ++k) {
        int32_t value = sign_extended(bits[k], low);
        const bool wide = (flag_bytes[k] & 1U << lane() % 8) != 0;
        if (const WaveMask votes = ballot(wide); votes != 0) {
          const uint32_t patch = patches + count_below(votes) * patch_bytes;
          if (wide)
            value = sign_extended(bits[k] | load_bytes(in + patch, patch_bytes) << 8 * low, layout.high);
          patches += count_ones(votes) * patch_bytes;
        }
        if (own + k * lanes() < range.end) out[k * lanes()] = value;
      }
    }
  });
}

// Returns the length of the three streams, or `malformed` if they do not fit `room`. `Unit` is the type
// that the exception bits are padded and aligned to.
template <class Unit, uint32_t Batch>
UNDULA_DEVICE uint32_t read_pfor(const uint8_t* in, uint32_t room, Pfor layout, int32_t* values,
                                 Range range) {
  if (!layout.is_valid() || layout.patches_start() > room) return malformed;
  const Scanned exceptions = count_flags<Unit>(in, layout, range.begin);
  if (layout.bytes(exceptions.total) > room) return malformed;
  unpack_pfor<Batch>(in, layout, values, range, exceptions.before);
  return layout.bytes(exceptions.total);
}

}  // namespace undula::gpu::coders
