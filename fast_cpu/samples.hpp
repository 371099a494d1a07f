// Stage: load and store. It turns the samples of a slice into working values and back, as `Scaling` in
// core/quantizer.hpp does for one sample. Twin: reference_cpu/block_io.cpp, and its callers' use of
// `Scaling`.
#pragma once

#include <limits>

#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

template <class Sample>
struct Conversion {
  Scaling<Sample> scaling;
  Sample offset;

  // Returns true if the step is so small that a subnormal sample may not be negligible.
  bool is_tiny() const { return sizeof(Sample) == 4 && offset == 0 && scaling.up < 0x1p-85F; }
};

template <class D, class V>
HWY_INLINE hn::Vec<D> widened(D tag, V numbers) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(hn::TFromV<V>)) {
    return numbers;
  } else {
    return PromoteTo(tag, numbers);
  }
}

// Loads as many numbers as a vector of `Wide` holds, and converts them to that type.
template <class Wide, class D = Tag<Wide>, class Narrow>
HWY_INLINE hn::Vec<D> load_as(const Narrow* from) {
  return widened(D(), LoadU(hn::Rebind<Narrow, D>(), from));
}

// This is `Scaling::load` for a wide vector of samples.
//
// On Intel processors, a product with a subnormal operand or result takes over a hundred cycles. So
// negligible samples are masked first. The bits of a subnormal are its magnitude in units of 2^-149, and with
// `Tiny`, this function and the next convert it as an integer, with the same result.
template <bool Tiny, class Sample>
HWY_INLINE auto to_values(hn::Vec<WideTag<Sample>> loaded, Scaling<Sample> scaling) {
  const WideTag<Sample> tag;
  const auto sample = IfThenZeroElse(Abs(loaded) < Set(tag, scaling.negligible), loaded);
  const auto down = Set(tag, scaling.down);
  if constexpr (sizeof(Sample) == 8) {
    return DemoteTo(hn::Rebind<float, WideTag<Sample>>(), sample * down);
  } else if constexpr (Tiny) {
    const auto subnormal = Abs(sample) < Set(tag, std::numeric_limits<float>::min());
    const auto units = ConvertTo(tag, BitCast(WideTag<int32_t>(), Abs(sample)));
    const auto from_units = CopySignToAbs(units * Set(tag, float(double(scaling.down) * 0x1p-149)), sample);
    return IfThenElse(subnormal, from_units, IfThenZeroElse(subnormal, sample) * down);
  } else {
    return sample * down;
  }
}

// This is `Scaling::store` for as many values as a wide vector has samples. They and the offset must be
// finite.
template <bool Tiny, class Sample, class V>
HWY_INLINE hn::Vec<WideTag<Sample>> to_samples(V values, Conversion<Sample> conversion) {
  using Limits = std::numeric_limits<Sample>;
  const WideTag<Sample> tag;
  const auto up = Set(tag, conversion.scaling.up);
  if constexpr (Tiny) {
    const auto value = values + Zero(tag);  // Adding zero turns -0 into +0.
    const auto units = Abs(value) * Set(tag, float(double(conversion.scaling.up) * 0x1p149));
    const auto subnormal = units < Set(tag, 0x1p23F);
    const auto from_units = CopySignToAbs(BitCast(tag, NearestInt(IfThenElseZero(subnormal, units))), value);
    return IfThenElse(subnormal, from_units, IfThenZeroElse(subnormal, value) * up);
  } else {
    const auto sample = MulAdd(widened(tag, values), up, Set(tag, conversion.offset));
    return Min(Max(sample, Set(tag, Limits::lowest())), Set(tag, Limits::max()));
  }
}

// Returns the sum of the squares of the values, in no fixed order.
//
// Each row is read from its end. A hardware prefetcher then runs on into the block before, which is already
// cached, and not into the next block, which would be evicted before its turn.
template <class Sample, bool Tiny = false>
HWY_NOINLINE float load_values(Rows<Sample> rows, Conversion<Sample> conversion, Plane& plane,
                               Prefetch& prefetch) {
  if constexpr (sizeof(Sample) == 4 && !Tiny) {
    if (conversion.is_tiny()) return load_values<Sample, true>(rows, conversion, plane, prefetch);
  }
  const WideTag<Sample> tag;
  const hn::Rebind<float, WideTag<Sample>> narrow;
  constexpr int per_vector = wide_factor * lanes_in<Sample>;
  hn::Vec<decltype(narrow)> squares[2] = {Zero(narrow), Zero(narrow)};
  for (int first = 0; first < side; first += width) {
    prefetch.portion();
    for (int y = first; y < first + width; ++y) {
      UNDULA_UNROLL
      for (int x = side - per_vector; x >= 0; x -= per_vector) {
        const auto values =
            to_values<Tiny>(LoadU(tag, rows[y] + x) - Set(tag, conversion.offset), conversion.scaling);
        store_wide(values, narrow, wide_address<Sample>(plane, y, x));
        squares[x / per_vector % 2] = MulAdd(values, values, squares[x / per_vector % 2]);
      }
    }
  }
  return GetLane(SumOfLanes(narrow, squares[0] + squares[1]));
}

template <class Sample, bool Tiny = false>
HWY_NOINLINE void store_values(const Plane& plane, Conversion<Sample> conversion, Rows<Sample> rows,
                               Prefetch& prefetch) {
  if constexpr (sizeof(Sample) == 4 && !Tiny) {
    if (conversion.is_tiny()) return store_values<Sample, true>(plane, conversion, rows, prefetch);
  }
  for (int first = 0; first < side; first += width) {
    prefetch.portion();
    for (int y = first; y < first + width; ++y) {
      UNDULA_UNROLL
      for (int x = 0; x < side; x += wide_factor * lanes_in<Sample>) {
        const auto values =
            load_wide(hn::Rebind<float, WideTag<Sample>>(), wide_address<Sample>(plane, y, x));
        StoreU(to_samples<Tiny>(values, conversion), WideTag<Sample>(), rows[y] + x);
      }
    }
  }
}

template <class Sample>
HWY_INLINE void store_slice(const BlockView& block, int z, const Conversion<Sample>& conversion,
                            const Plane& plane, Prefetch& prefetch) {
  const SliceView& view = block.slice[z];
  if (view.in_place)
    return store_values(plane, conversion, rows_in_place<Sample>(block.field, view), prefetch);
  Tile<Sample> tile;
  store_values(plane, conversion, tile.rows(), prefetch);
  write_slice(block.field, view, tile);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
