// This file defines the vector types of one instruction set, and the shuffles that all stages share.
//
// Code in this folder must mind two things:
// - target.cpp and lapped/slices.cpp are compiled once per instruction set, without -m flags. Only what
//   stands between HWY_BEFORE_NAMESPACE and HWY_AFTER_NAMESPACE may use the set, so the linker never picks a
//   copy of a shared inline function that another processor cannot run. Lambdas there need HWY_ATTR.
// - Highway's operations have no prefix, because the compiler finds them through their arguments' namespace.
#pragma once

#include <hwy/highway.h>

#include <cstring>
#include <limits>

#include "core/geometry.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A vector has `width` lanes of 32 bits, and a row of 32 values takes `chunks` vectors. AVX-512 also uses 8
// lanes here. A mask then fits a byte, and a significant line makes only 7 others go through the transform.
constexpr int width = HWY_MAX_BYTES >= 32 ? 8 : 4;
constexpr int chunks = side / width;
constexpr uint32_t all_lanes = (1U << width) - 1;

template <class T>
using Tag = hn::FixedTag<T, size_t(4) * width / sizeof(T)>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int lanes_in = 4 * width / int(sizeof(T));

using Floats = Vector<float>;
using Ints = Vector<int32_t>;
using Words = Vector<uint32_t>;
using WordMask = hn::Mask<Tag<uint32_t>>;

// Highway takes a tag as the first argument of an operation, to tell it the type and the number of lanes.
constexpr Tag<float> floats;
constexpr Tag<int32_t> ints;
constexpr Tag<uint32_t> words;
constexpr hn::FixedTag<float, 4> quad;
constexpr hn::FixedTag<uint16_t, width> halves;
constexpr hn::FixedTag<uint8_t, width> bytes;

// The loops over all samples fill AVX-512's registers by using wide vectors, each of which is `wide_factor`
// vectors side by side. On other instruction sets, a wide vector is an ordinary one.
constexpr int wide_factor = HWY_MAX_BYTES >= 64 ? 2 : 1;
constexpr int wide = wide_factor * width;
constexpr int wide_chunks = side / wide;

template <class T>
using WideTag = hn::FixedTag<T, size_t(wide_factor) * lanes_in<T>>;
using WideFloats = hn::Vec<WideTag<float>>;
constexpr WideTag<float> wide_floats;

// The two halves of a wide vector need not be adjacent in memory. `upper` is unused if `wide_factor` is 1.
template <class Float>
struct WideAddress {
  Float *lower, *upper;

  HWY_INLINE WideAddress operator+(int64_t offset) const { return {lower + offset, upper + offset}; }
};

template <class Float>
WideAddress(Float*, Float*) -> WideAddress<Float>;

template <class D, class Float>
HWY_INLINE hn::Vec<D> load_wide(D tag, WideAddress<Float> from) {
  if constexpr (wide_factor == 1) {
    return Load(tag, from.lower);
  } else {
    return Combine(tag, Load(hn::Half<D>(), from.upper), Load(hn::Half<D>(), from.lower));
  }
}

template <class D>
HWY_INLINE void store_wide(hn::Vec<D> vector, D tag, WideAddress<float> to) {
  if constexpr (wide_factor == 1) {
    Store(vector, tag, to.lower);
  } else {
    Store(LowerHalf(hn::Half<D>(), vector), hn::Half<D>(), to.lower);
    Store(UpperHalf(hn::Half<D>(), vector), hn::Half<D>(), to.upper);
  }
}

// Adds the two halves of a wide vector.
template <class D>
HWY_INLINE Floats sum_of_halves(D /*tag*/, hn::Vec<D> vector) {
  if constexpr (wide_factor == 1) {
    return vector;
  } else {
    return LowerHalf(hn::Half<D>(), vector) + UpperHalf(hn::Half<D>(), vector);
  }
}

// Returns the mask as an integer, in which bit i is lane i. `lanes_of` is the inverse.
template <class D>
HWY_INLINE uint32_t bits_of(D tag, hn::Mask<D> mask) {
  uint8_t bits[8];
  StoreMaskBits(tag, mask, bits);
  return MaxLanes(D()) > 8 ? bits[0] | bits[1] << 8 : bits[0];
}

HWY_INLINE WordMask lanes_of(uint32_t bits) {
  alignas(32) static constexpr uint32_t lane_bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
  return TestBit(Set(words, bits), Load(words, lane_bits));
}

template <class V>
HWY_INLINE auto are_finite(V numbers) {
  const hn::DFromV<V> tag;
  return Abs(numbers) < Set(tag, std::numeric_limits<hn::TFromV<V>>::infinity());
}

HWY_INLINE bool any_set(Words vector) { return !AllTrue(words, vector == Zero(words)); }

// These are the permutations for `compress_lanes` and `expand_lanes`, one for each mask. Highway has no
// Expand before version 1.0.5, and its Compress copies a table to the stack under GCC.
struct LaneOrders {
  uint8_t compressing[256][8], expanding[256][8];
};

inline constexpr LaneOrders lane_orders = [] {
  LaneOrders orders = {};
  for (int bits = 0; bits < 256; ++bits) {
    uint8_t count = 0;
    for (uint8_t lane = 0; lane < 8; ++lane) {
      if ((bits >> lane & 1) == 0) continue;
      orders.compressing[bits][count] = lane;
      orders.expanding[bits][lane] = count++;
    }
  }
  return orders;
}();

template <class V>
HWY_INLINE V reordered(V vector, const uint8_t* order) {
  return TableLookupLanes(vector, IndicesFromVec(hn::DFromV<V>(), PromoteTo(ints, LoadU(bytes, order))));
}

// Moves the lanes that `bits` names to the front. The other lanes of the result are arbitrary.
template <class V>
HWY_INLINE V compress_lanes(V vector, uint32_t bits) {
  return reordered(vector, lane_orders.compressing[bits]);
}

// Moves the first lanes to those that `bits` names. The other lanes of the result are arbitrary.
template <class V>
HWY_INLINE V expand_lanes(V vector, uint32_t bits) {
  return reordered(vector, lane_orders.expanding[bits]);
}

// Transposes the 4x4 matrix that every four adjacent lanes of the rows form.
template <class V>
HWY_INLINE void transpose_quads(V (&rows)[4]) {
  const hn::DFromV<V> tag;
  const V low_even = InterleaveLower(tag, rows[0], rows[2]);
  const V low_odd = InterleaveLower(tag, rows[1], rows[3]);
  const V high_even = InterleaveUpper(tag, rows[0], rows[2]);
  const V high_odd = InterleaveUpper(tag, rows[1], rows[3]);
  rows[0] = InterleaveLower(tag, low_even, low_odd);
  rows[1] = InterleaveUpper(tag, low_even, low_odd);
  rows[2] = InterleaveLower(tag, high_even, high_odd);
  rows[3] = InterleaveUpper(tag, high_even, high_odd);
}

// Transposes `width` rows of `width` numbers. A vector is loaded as two halves from different rows, which
// saves the shuffles between its halves. The numbers are shuffled as integers, because recent Intel cores
// have a second unit for that.
template <class T>
HWY_INLINE void transpose(const T* from, int64_t from_pitch, T* to, int64_t to_pitch) {
  const hn::FixedTag<T, 4> four;
  UNDULA_UNROLL
  for (int column = 0; column < width; column += 4) {
    Words rows[4];
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) {
      const T* const row = from + i * from_pitch + column;
      if constexpr (lanes_in<T> == 4) {
        rows[i] = BitCast(words, LoadU(four, row));
      } else {
        rows[i] = BitCast(words, Combine(Tag<T>(), LoadU(four, row + 4 * from_pitch), LoadU(four, row)));
      }
    }
    transpose_quads(rows);
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) StoreU(BitCast(Tag<T>(), rows[i]), Tag<T>(), to + (column + i) * to_pitch);
  }
}

// A bundle holds `width` lines side by side, so at[i] is a vector with element i of each line. A cache line
// of padding keeps the same element of neighbouring bundles out of the same cache set.
struct alignas(64) Bundle {
  float at[side][width];
  float padding[16];
};

// A plane holds one slice, as bundles of its columns. Value (y, x) is chunk[x / width].at[y][x % width].
struct Plane {
  Bundle chunk[chunks];
};

// Returns the address of the values of row y from x on, as many as a wide vector of `Sample` has lanes.
template <class Sample, class AnyPlane>
HWY_INLINE auto wide_address(AnyPlane& plane, int y, int x) {
  const int upper = x + (wide_factor - 1) * lanes_in<Sample>;
  return WideAddress{&plane.chunk[x / width].at[y][x % width],
                     &plane.chunk[upper / width].at[y][upper % width]};
}

HWY_INLINE void clear(Bundle& bundle) {
  UNDULA_UNROLL
  for (int i = 0; i < side; i += wide_factor) Store(Zero(wide_floats), wide_floats, bundle.at[i]);
}

// Returns the sum of the squares of each line. It only serves to prove bounds, so its order is free.
HWY_INLINE Floats line_energies(const Bundle& bundle) {
  WideFloats sums[4] = {Zero(wide_floats), Zero(wide_floats), Zero(wide_floats), Zero(wide_floats)};
  UNDULA_UNROLL
  for (int i = 0; i < side / wide_factor; ++i) {
    const WideFloats value = Load(wide_floats, bundle.at[i * wide_factor]);
    sums[i % 4] = MulAdd(value, value, sums[i % 4]);
  }
  return sum_of_halves(wide_floats, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
