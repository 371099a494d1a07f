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

// On Intel processors, a product with a subnormal operand or result takes over a hundred cycles. The bits of
// a subnormal are its magnitude in units of 2^-149, so the next two functions convert it as an integer, with
// the same result.
HWY_NOINLINE inline void load_tiny_values(Rows<float> rows, const Scaling<float>& scaling, Plane& plane) {
  const Floats least_normal = Set(floats, std::numeric_limits<float>::min());
  const Floats per_unit = Set(floats, float(double(scaling.down) * 0x1p-149));
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; x += width) {
      const Floats loaded = LoadU(floats, rows[y] + x);
      const Floats sample = IfThenZeroElse(Abs(loaded) < Set(floats, scaling.negligible), loaded);
      const auto subnormal = Abs(sample) < least_normal;
      const Floats from_units =
          CopySignToAbs(ConvertTo(floats, BitCast(ints, Abs(sample))) * per_unit, sample);
      const Floats product = IfThenZeroElse(subnormal, sample) * Set(floats, scaling.down);
      Store(IfThenElse(subnormal, from_units, product), floats, plane.chunk[x / width].at[y]);
    }
  }
}

HWY_NOINLINE inline void store_tiny_values(const Plane& plane, const Scaling<float>& scaling,
                                           Rows<float> rows) {
  const Floats to_units = Set(floats, float(double(scaling.up) * 0x1p149));
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; x += width) {
      // Adding zero turns -0 into +0.
      const Floats value = Load(floats, plane.chunk[x / width].at[y]) + Zero(floats);
      const Floats units = Abs(value) * to_units;
      const auto subnormal = units < Set(floats, 0x1p23F);
      const Floats from_units =
          CopySignToAbs(BitCast(floats, NearestInt(IfThenElseZero(subnormal, units))), value);
      const Floats product = IfThenZeroElse(subnormal, value) * Set(floats, scaling.up);
      StoreU(IfThenElse(subnormal, from_units, product), floats, rows[y] + x);
    }
  }
}

// Each row is read from its end. A hardware prefetcher then runs on into the block before, which is already
// cached, and not into the next block, which would be evicted before its turn.
template <class Sample>
HWY_NOINLINE void load_values(Rows<Sample> rows, const Conversion<Sample>& conversion, Plane& plane,
                              Prefetch& prefetch) {
  if constexpr (sizeof(Sample) == 4) {
    if (conversion.is_tiny()) return load_tiny_values(rows, conversion.scaling, plane);
  }
  const WideTag<Sample> tag;
  const hn::Rebind<float, WideTag<Sample>> narrow;
  constexpr int per_vector = wide_factor * lanes_in<Sample>;
  const auto offset = Set(tag, conversion.offset);
  const auto negligible = Set(tag, conversion.scaling.negligible);
  const auto down = Set(tag, conversion.scaling.down);
  for (int first = 0; first < side; first += width) {
    prefetch.portion();
    for (int y = first; y < first + width; ++y) {
      UNDULA_UNROLL
      for (int x = side - per_vector; x >= 0; x -= per_vector) {
        const auto sample = LoadU(tag, rows[y] + x) - offset;
        // Masking first keeps subnormals, which are slow, away from the multiplier.
        const auto value = IfThenZeroElse(Abs(sample) < negligible, sample) * down;
        if constexpr (sizeof(Sample) == 4) {
          store_wide(value, tag, wide_address<Sample>(plane, y, x));
        } else {
          store_wide(DemoteTo(narrow, value), narrow, wide_address<Sample>(plane, y, x));
        }
      }
    }
  }
}

template <class Sample>
HWY_INLINE void load_slice(const BlockView& block, int z, const Conversion<Sample>& conversion, Plane& plane,
                           Prefetch& prefetch) {
  Tile<Sample> tile;
  load_values(read_slice(block.field, block.slice[z], conversion.offset, tile), conversion, plane, prefetch);
}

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

// The values and the offset must be finite.
template <class Sample>
HWY_NOINLINE void store_values(const Plane& plane, const Conversion<Sample>& conversion, Rows<Sample> rows,
                               Prefetch& prefetch) {
  if constexpr (sizeof(Sample) == 4) {
    if (conversion.is_tiny()) return store_tiny_values(plane, conversion.scaling, rows);
  }
  const WideTag<Sample> tag;
  const hn::Rebind<float, WideTag<Sample>> narrow;
  const auto offset = Set(tag, conversion.offset);
  const auto up = Set(tag, conversion.scaling.up);
  const auto largest = Set(tag, std::numeric_limits<Sample>::max());
  const auto lowest = Set(tag, std::numeric_limits<Sample>::lowest());
  for (int first = 0; first < side; first += width) {
    prefetch.portion();
    for (int y = first; y < first + width; ++y) {
      UNDULA_UNROLL
      for (int x = 0; x < side; x += wide_factor * lanes_in<Sample>) {
        const auto value = widened(tag, load_wide(narrow, wide_address<Sample>(plane, y, x)));
        StoreU(Min(Max(MulAdd(value, up, offset), lowest), largest), tag, rows[y] + x);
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
