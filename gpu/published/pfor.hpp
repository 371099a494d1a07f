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
  return {wave * share, min((wave + 1) * share, count)};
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

// Values of more than two bytes are rare, and are counted in a second pass where there are any.
template <uint32_t Batch>
UNDULA_DEVICE WideCounts count_wide(const int32_t* values, Range range) {
  uint32_t over_one = 0, bits = 0;
  for_each_in_range<Batch>(values, range, [&](uint32_t, const int32_t(&loaded)[Batch]) {
    UNDULA_UNROLL
    for (const int32_t value : loaded) {
      bits |= abs(value);
      over_one += (largest_of_width(1) - abs(value)) >> 31;
    }
  });
  if (!wave_any(bits > largest_of_width(2))) return {wave_sum(over_one), 0, 0};
  WideCounts wide = {};
  for_each_in_range<1>(values, range, [&](uint32_t, const int32_t(&loaded)[1]) { wide.add(abs(loaded[0])); });
  return wave_total(wide);
}

// The bytes of a value's low part and of a patch.
struct Parts {
  uint32_t low, patch;
};

// Nearly all blocks have parts of one byte, and get a copy of the loop in which that is a constant.
template <class Loop>
UNDULA_DEVICE void with_parts(Pfor layout, Loop loop) {
  struct Bytes {
    UNDULA_DEVICE operator Parts() const { return {1, 1}; }
  };
  if (layout.low == 1 && layout.high <= 2) {
    loop(Bytes());
  } else {
    loop(Parts{layout.low, layout.high - layout.low});
  }
}

// `exceptions` counts those before the range.
template <uint32_t Batch>
UNDULA_DEVICE void write_pfor(uint8_t* out, Pfor layout, const int32_t* values, Range range,
                              uint32_t exceptions) {
  const uint32_t flag_bits = lane() % 8 == 0 ? 8 * layout.flag_bytes() : 0;
  uint8_t* const patches = out + layout.patches_start();
  with_parts(layout, [&](auto widths) {
    const Parts parts = widths;
    for_each_in_range<Batch>(values, range, [&](uint32_t own, const int32_t(&loaded)[Batch]) {
      uint8_t* const lows = out + (layout.flag_bytes() + own * parts.low);
      uint8_t* const flags = out + own / 8;
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Batch; ++k) {
        const uint32_t step = k * lanes();
        if (own + step < range.end) store_bytes(lows + step * parts.low, loaded[k], parts.low);
        const bool wide = abs(loaded[k]) > largest_of_width(parts.low);
        const WaveMask votes = ballot(wide);
        if (own + step < flag_bits) flags[step / 8] = uint8_t(votes >> lane());
        if (votes == 0) continue;
        uint8_t* const patch = patches + (exceptions + count_below(votes)) * parts.patch;
        if (wide) store_bytes(patch, uint32_t(loaded[k]) >> 8 * parts.low, parts.patch);
        exceptions += count_ones(votes);
      }
    });
  });
}

// The exception bits that are set before value `begin`, and in all.
template <class Unit>
UNDULA_DEVICE Scanned count_flags(const uint8_t* in, Pfor layout, uint32_t begin) {
  uint32_t pair = 0;
  constexpr uint32_t unit = sizeof(Unit);
  for (uint32_t i = lane(); i < layout.flag_bytes() / unit; i += lanes()) {
    pair += count_ones(uint32_t(view_as<Unit>(in)[i])) * (8 * unit * i < begin ? 0x10001 : 1);
  }
  pair = wave_sum(pair);
  return {pair >> 16, pair & 0xFFFF};
}

// The values from `own` on, a wave's width apart. Advances `exceptions`.
template <uint32_t Batch>
UNDULA_DEVICE void unpack_batch(const uint8_t* in, Pfor layout, Parts parts, uint32_t own, uint32_t end,
                                uint32_t& exceptions, int32_t (&values)[Batch]) {
  const uint8_t* const lows = in + (layout.flag_bytes() + own * parts.low);
  const uint8_t* const flags = in + own / 8;
  const uint32_t flagged_end = layout.low < layout.high ? end : 0;
  uint32_t bits[Batch], flagged[Batch], any = 0;
  UNDULA_UNROLL
  for (uint32_t k = 0; k < Batch; ++k) {
    const uint32_t step = k * lanes();
    bits[k] = own + step < end ? load_bytes(lows + step * parts.low, parts.low) : 0;
    flagged[k] = (own + step < flagged_end ? flags[step / 8] : 0) & 1U << lane() % 8;
    values[k] = sign_extended(bits[k], parts.low);
    any |= flagged[k];
  }
  if (!wave_any(any != 0)) return;
  UNDULA_UNROLL
  for (uint32_t k = 0; k < Batch; ++k) {
    const WaveMask votes = ballot(flagged[k] != 0);
    const uint8_t* const patch =
        in + (layout.patches_start() + (exceptions + count_below(votes)) * parts.patch);
    const uint32_t high = flagged[k] != 0 ? load_bytes(patch, parts.patch) << 8 * parts.low : 0;
    if (flagged[k] != 0) values[k] = sign_extended(bits[k] | high, parts.low + parts.patch);
    exceptions += count_ones(votes);
  }
}

template <uint32_t Batch>
UNDULA_DEVICE void unpack_pfor(const uint8_t* in, Pfor layout, int32_t* values, Range range,
                               uint32_t exceptions) {
  with_parts(layout, [&](auto widths) {
    UNDULA_KEEP_LOOP
    for (uint32_t first = range.begin; first < range.end; first += Batch * lanes()) {
      const uint32_t own = first + lane();
      int32_t* const out = values + own;
      int32_t unpacked[Batch];
      unpack_batch(in, layout, widths, own, range.end, exceptions, unpacked);
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Batch; ++k) {
        if (own + k * lanes() < range.end) out[k * lanes()] = unpacked[k];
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
