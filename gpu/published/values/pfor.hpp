// Value part `pfor`. Twin: reference_cpu/published/values/pfor.cpp.
//
// A wave takes a range of the values, one per lane. A ballot over the exceptions yields their flags, and
// places their patches. Each lane holds `Loads` values at a time, to have that many loads in flight.
#pragma once

#include "core/packed/widths.hpp"
#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

// These are the values that one wave takes. `begin` is a multiple of the wave's width.
struct ValueRange {
  uint32_t begin, end;
};

template <uint32_t Loads>
UNDULA_DEVICE ValueRange wave_share(uint32_t count, uint32_t wave, uint32_t waves) {
  const uint32_t per_pass = Loads * lanes();
  const uint32_t share = divide_up(count, waves * per_pass) * per_pass;
  return {wave * share, min((wave + 1) * share, count)};
}

// Calls use(i, loaded) in all lanes. `loaded` has the values from i on, a wave's width apart, and 0 past the
// end.
template <uint32_t Loads, class Use>
UNDULA_DEVICE void for_each_in_range(const int32_t* values, ValueRange range, Use use) {
  UNDULA_KEEP_LOOP
  for (uint32_t first = range.begin; first < range.end; first += Loads * lanes()) {
    const uint32_t own = first + lane();
    const int32_t* const at = values + own;
    int32_t loaded[Loads];
    UNDULA_UNROLL
    for (uint32_t k = 0; k < Loads; ++k) loaded[k] = own + k * lanes() < range.end ? at[k * lanes()] : 0;
    use(own, loaded);
  }
}

// No count exceeds 2^15, so two of them share one sum.
UNDULA_DEVICE WideCounts wave_total(WideCounts wide) {
  const uint32_t pair = wave_sum(wide.over_one | wide.over_two << 16);
  return {pair & 0xFFFF, pair >> 16, pair >> 16 == 0 ? 0 : wave_sum(wide.over_three)};
}

// Values of more than two bytes are rare, and are counted in a second pass where there are any.
template <uint32_t Loads>
UNDULA_DEVICE WideCounts count_wide(const int32_t* values, ValueRange range) {
  uint32_t over_one = 0, bits = 0;
  for_each_in_range<Loads>(values, range, [&](uint32_t, const int32_t(&loaded)[Loads]) {
    UNDULA_UNROLL
    for (const int32_t value : loaded) {
      bits |= abs(value);
      over_one += (largest_of_width(1) - abs(value)) >> 31;  // The difference wraps if the value is wider.
    }
  });
  if (!wave_any(bits > largest_of_width(2))) return {wave_sum(over_one), 0, 0};
  WideCounts wide = {};
  for_each_in_range<1>(values, range, [&](uint32_t, const int32_t(&loaded)[1]) { wide.add(abs(loaded[0])); });
  return wave_total(wide);
}

// These are the lengths in bytes of a value's low bytes and of a patch.
struct PforWidths {
  uint32_t low, patch;
};

// Calls loop(widths). In nearly all blocks both widths are 1, and those get a copy of the loop in which the
// compiler knows that.
template <class Loop>
UNDULA_DEVICE void with_widths(Pfor layout, Loop loop) {
  struct OneByteEach {
    UNDULA_DEVICE operator PforWidths() const { return {1, 1}; }
  };
  if (layout.low == 1 && layout.high <= 2) {
    loop(OneByteEach());
  } else {
    loop(PforWidths{layout.low, layout.high - layout.low});
  }
}

// Writes the flags, low bytes and patches of a range. `exceptions` counts those before the range.
template <uint32_t Loads>
UNDULA_DEVICE void write_pfor(uint8_t* out, Pfor layout, const int32_t* values, ValueRange range,
                              uint32_t exceptions) {
  // Every eighth lane writes a byte of flags.
  const uint32_t flag_bits = lane() % 8 == 0 ? 8 * layout.flag_bytes() : 0;
  uint8_t* const patches = out + layout.patches_start();
  with_widths(layout, [&](auto given) {
    const PforWidths widths = given;
    for_each_in_range<Loads>(values, range, [&](uint32_t own, const int32_t(&loaded)[Loads]) {
      uint8_t* const lows = out + (layout.flag_bytes() + own * widths.low);
      uint8_t* const flags = out + own / 8;
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Loads; ++k) {
        const uint32_t ahead = k * lanes();
        if (own + ahead < range.end) store_bytes(lows + ahead * widths.low, loaded[k], widths.low);
        const bool wide = abs(loaded[k]) > largest_of_width(widths.low);
        const WaveMask votes = ballot(wide);
        if (own + ahead < flag_bits) flags[ahead / 8] = uint8_t(votes >> lane());
        if (votes == 0) continue;
        uint8_t* const patch = patches + (exceptions + count_below(votes)) * widths.patch;
        if (wide) store_bytes(patch, uint32_t(loaded[k]) >> 8 * widths.low, widths.patch);
        exceptions += count_ones(votes);
      }
    });
  });
}

// Counts the flags that are set before value `begin`, and in all. They are read in units of type `Unit`.
template <class Unit>
UNDULA_DEVICE Scanned count_flags(const uint8_t* in, Pfor layout, uint32_t begin) {
  uint32_t pair = 0;
  constexpr uint32_t unit = sizeof(Unit);
  // The low half of `pair` counts all flags, and the high half those before `begin`.
  for (uint32_t i = lane(); i < layout.flag_bytes() / unit; i += lanes()) {
    pair += count_ones(uint32_t(view_as<Unit>(in)[i])) * (8 * unit * i < begin ? 0x10001 : 1);
  }
  pair = wave_sum(pair);
  return {pair >> 16, pair & 0xFFFF};
}

// Reads the values from `own` on, a wave's width apart, and adds their exceptions to `exceptions`.
template <uint32_t Loads>
UNDULA_DEVICE void unpack_loads(const uint8_t* in, Pfor layout, PforWidths widths, uint32_t own, uint32_t end,
                                uint32_t& exceptions, int32_t (&values)[Loads]) {
  const uint8_t* const lows = in + (layout.flag_bytes() + own * widths.low);
  const uint8_t* const flags = in + own / 8;
  const uint32_t flagged_end = layout.low < layout.high ? end : 0;
  uint32_t bits[Loads], flagged[Loads], any = 0;
  UNDULA_UNROLL
  for (uint32_t k = 0; k < Loads; ++k) {
    const uint32_t ahead = k * lanes();
    bits[k] = own + ahead < end ? load_bytes(lows + ahead * widths.low, widths.low) : 0;
    flagged[k] = (own + ahead < flagged_end ? flags[ahead / 8] : 0) & 1U << lane() % 8;
    values[k] = sign_extended(bits[k], widths.low);
    any |= flagged[k];
  }
  if (!wave_any(any != 0)) return;
  UNDULA_UNROLL
  for (uint32_t k = 0; k < Loads; ++k) {
    const WaveMask votes = ballot(flagged[k] != 0);
    const uint8_t* const patch =
        in + (layout.patches_start() + (exceptions + count_below(votes)) * widths.patch);
    const uint32_t high = flagged[k] != 0 ? load_bytes(patch, widths.patch) << 8 * widths.low : 0;
    if (flagged[k] != 0) values[k] = sign_extended(bits[k] | high, widths.low + widths.patch);
    exceptions += count_ones(votes);
  }
}

template <uint32_t Loads>
UNDULA_DEVICE void unpack_pfor(const uint8_t* in, Pfor layout, int32_t* values, ValueRange range,
                               uint32_t exceptions) {
  with_widths(layout, [&](auto given) {
    UNDULA_KEEP_LOOP
    for (uint32_t first = range.begin; first < range.end; first += Loads * lanes()) {
      const uint32_t own = first + lane();
      int32_t* const out = values + own;
      int32_t unpacked[Loads];
      unpack_loads(in, layout, given, own, range.end, exceptions, unpacked);
      UNDULA_UNROLL
      for (uint32_t k = 0; k < Loads; ++k) {
        if (own + k * lanes() < range.end) out[k * lanes()] = unpacked[k];
      }
    }
  });
}

// Reads a range of the values. Returns the length of the flags, low bytes and patches of all values, or
// `malformed` if that exceeds `room`. `Unit` is the type that the flags are padded and aligned to.
template <class Unit, uint32_t Loads>
UNDULA_DEVICE uint32_t read_pfor(const uint8_t* in, uint32_t room, Pfor layout, int32_t* values,
                                 ValueRange range) {
  if (!layout.is_valid() || layout.patches_start() > room) return malformed;
  const Scanned exceptions = count_flags<Unit>(in, layout, range.begin);
  if (layout.bytes(exceptions.total) > room) return malformed;
  unpack_pfor<Loads>(in, layout, values, range, exceptions.before);
  return layout.bytes(exceptions.total);
}

}  // namespace undula::gpu::coders
