// Stage: coder, value part `pfor`. Twin: reference_cpu/published/values/pfor.cpp.
//
// Both directions touch up to a vector past the end of their bytes and of their values.
#pragma once

#include "core/packed/widths.hpp"
#include "fast_cpu/published/bytes.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

using published::Pfor;

// Returns the mask of the values that need more than `value_bytes`.
HWY_INLINE auto wider_than(uint32_t value_bytes, const int32_t* values) {
  return Abs(LoadU(ints, values)) > Set(ints, int32_t(published::largest_of_width(value_bytes)));
}

// Chooses the layout. It also sets the vector after the values to zero, as `write_pfor` expects.
HWY_INLINE Pfor choose_pfor_layout(int32_t* values, uint32_t count, uint32_t flag_unit) {
  StoreU(Zero(ints), ints, values + count);
  Ints over[3] = {Zero(ints), Zero(ints), Zero(ints)};
  // A true lane of a mask is -1, so subtracting the masks counts them.
  for (uint32_t i = 0; i < count; i += width) {
    UNDULA_UNROLL
    for (uint32_t k = 0; k < 3; ++k) over[k] = over[k] - VecFromMask(ints, wider_than(k + 1, values + i));
  }
  const auto total = [](Ints counts) HWY_ATTR { return uint32_t(GetLane(SumOfLanes(ints, counts))); };
  return published::shortest_pfor(count, {total(over[0]), total(over[1]), total(over[2])}, flag_unit);
}

// Returns the end of what it wrote.
HWY_NOINLINE inline uint8_t* write_pfor(uint8_t* out, Pfor layout, const int32_t* values) {
  std::memset(out, 0, layout.flag_bytes());
  uint8_t* const lows = out + layout.flag_bytes();
  if (layout.low == 1) {
    for (uint32_t i = 0; i < layout.count; i += width) {
      StoreU(TruncateTo(bytes, BitCast(words, LoadU(ints, values + i))), bytes, lows + i);
    }
  } else {
    // Each store is a whole word, and the next one overwrites its surplus bytes.
    for (size_t i = 0; i < layout.count; ++i) store_word(lows + i * layout.low, values[i]);
  }
  uint8_t* patches = out + layout.patches_start();
  for (uint32_t i = 0; layout.low < layout.high && i < layout.count; i += width) {
    const uint32_t flags = bits_of(ints, wider_than(layout.low, values + i));
    out[i / 8] |= flags << i % 8;
    for (uint32_t rest = flags; rest != 0; rest &= rest - 1) {
      store_word(patches, uint32_t(values[i + __builtin_ctz(rest)]) >> 8 * layout.low);
      patches += layout.high - layout.low;
    }
  }
  return patches;
}

// Returns the end of what it read, or null if the values do not fit the bytes up to `end`.
HWY_NOINLINE inline const uint8_t* read_pfor(const uint8_t* in, const uint8_t* end, Pfor layout,
                                             int32_t* values) {
  if (!layout.is_valid() || end - in < int64_t(layout.patches_start())) return nullptr;
  const uint8_t* const lows = in + layout.flag_bytes();
  if (layout.low == 1) {
    for (uint32_t i = 0; i < layout.count; i += width) {
      const auto low_bytes = BitCast(hn::FixedTag<int8_t, width>(), LoadU(bytes, lows + i));
      StoreU(PromoteTo(ints, low_bytes), ints, values + i);
    }
  } else {
    for (size_t i = 0; i < layout.count; ++i) {
      values[i] = published::sign_extended(load_word(lows + i * layout.low), layout.low);
    }
  }
  const uint8_t* patches = in + layout.patches_start();
  for (uint32_t byte = 0; byte < layout.flag_bytes(); ++byte) {
    for (uint32_t rest = in[byte]; rest != 0; rest &= rest - 1) {
      const uint32_t i = 8 * byte + __builtin_ctz(rest);
      if (i >= layout.count || end - patches < int64_t(layout.high - layout.low)) return nullptr;
      const uint32_t low_bits = values[i] & ((1U << 8 * layout.low) - 1);
      values[i] = published::sign_extended(load_word(patches) << 8 * layout.low | low_bits, layout.high);
      patches += layout.high - layout.low;
    }
  }
  return patches;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
