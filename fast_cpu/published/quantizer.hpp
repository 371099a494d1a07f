// Stage: the published quantizer, with the load and the transform before it. All published coders share it.
// Twin: reference_cpu/published/quantizer.cpp.
#pragma once

#include "core/block_kernels.hpp"
#include "fast_cpu/transform.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Bit i of a line's mask is set where its level i is not 0. Lines are numbered as in `Levels`.
struct alignas(64) Masks {
  uint32_t line[block_lines];
};

// This maps the lanes of a bundle to the numbers that their lines have in `Levels`.
struct LineNumbers {
  int64_t first, pitch;

  static LineNumbers of(int rank, int chunk, int b) {
    const int64_t a = int64_t(chunk) * width;
    return rank == 3 ? LineNumbers{a * side + b, side} : LineNumbers{int64_t(b) * side + a, 1};
  }
  int64_t operator[](int lane) const { return first + lane * pitch; }
};

// This is a block between the transform and a coder. It has a mask for each line, and a list of the values,
// which are the nonzero levels, line after line.
struct SparseLevels {
  Masks masks;
  uint16_t start[block_lines];  // Only a decoder sets where each line's values start.
  alignas(64) int32_t values[block_samples + width];

  // Returns a mask in which bit i says whether line `first + i` is occupied.
  HWY_INLINE uint32_t occupied_lines(int first) const {
    uint32_t empty = 0;
    UNDULA_UNROLL
    for (int i = 0; i < side; i += width) {
      empty |= bits_of(words, Load(words, masks.line + first + i) == Zero(words)) << i;
    }
    return ~empty;
  }

  // Sets `start` for `count` lines whose values begin at index `at`, and returns the number of their values.
  HWY_INLINE uint32_t place_lines(int first, int count, uint32_t at) {
    uint32_t end = at;
    for (int line = first; line < first + count; ++line) {
      start[line] = uint16_t(end);
      end += count_ones(masks.line[line]);
    }
    return end - at;
  }
};

// This reads a spectrum after `quantize_block`. Each bundle then holds its lines one after another, in steps.
// Only the coefficients that the masks mark have a meaning.
struct QuantizedLines {
  const Spectrum& spectrum;
  int rank;

  HWY_INLINE const float* operator[](uint32_t line) const {
    const uint32_t a = rank == 3 ? line / side : line % side;
    const uint32_t b = rank == 3 ? line % side : line / side;
    return spectrum.bundle[a / width][b].at[a % width * chunks];
  }
};

// Scales a bundle to steps, sets the masks of its lines, and transposes it as far as any line has a value.
HWY_INLINE void quantize_bundle(Bundle& bundle, float to_steps, LineNumbers lines, Masks& masks) {
  Bundle steps;
  Words found = Zero(words);
  UNDULA_UNROLL
  for (int r = side - 1; r >= 0; --r) {
    const Floats chunk_values = Load(floats, bundle.at[r]) * Set(floats, to_steps);
    Store(chunk_values, floats, steps.at[r]);
    // A true lane of a mask is -1, so this shifts `found` left and appends one bit.
    found = found + found - BitCast(words, VecFromMask(floats, Abs(chunk_values) >= Set(floats, 1)));
  }
  alignas(64) uint32_t own[width];
  Store(found, words, own);
  uint32_t any = 0;
  UNDULA_UNROLL
  for (int lane = 0; lane < width; ++lane) {
    masks.line[lines[lane]] = own[lane];
    any |= own[lane];
  }
  for (int r = 0; r < side && any >> r != 0; r += width)
    transpose(steps.at[r], width, bundle.at[r / width], side);
}

// Returns false to decline the block.
template <class Sample>
bool quantize_block(const BlockView& block, double step, Spectrum& spectrum, Masks& masks) {
  const Conversion<Sample> conversion = {Scaling<Sample>::of(step), 0};
  if (!forward_transform(block, conversion, Basis::padded_wavelet, 1, spectrum)) return false;
  std::memset(&masks, 0, sizeof masks);
  for_each_significant(spectrum, [&](int chunk, int b) HWY_ATTR {
    quantize_bundle(spectrum.bundle[chunk][b], conversion.scaling.to_steps,
                    LineNumbers::of(block.rank, chunk, b), masks);
  });
  return true;
}

// Lists the values of `count` lines, and returns their number.
HWY_INLINE uint32_t gather_values(QuantizedLines lines, int first, int count, SparseLevels& sparse) {
  int32_t* next = sparse.values;
  for (int base = first; base < first + count; base += side) {
    for (uint32_t rest = sparse.occupied_lines(base); rest != 0; rest &= rest - 1) {
      const int line = base + __builtin_ctz(rest);
      const uint32_t mask = sparse.masks.line[line];
      UNDULA_UNROLL
      for (int r = 0; r < side; r += width) {
        StoreU(BitCast(ints, compress_lanes(Load(floats, lines[line] + r), mask >> r & all_lanes)), ints,
               next);
        next += count_ones(mask >> r & all_lanes);
      }
    }
  }
  // The list holds the bits of floats so far. Converting them only now leaves out all the zeros.
  for (int32_t* at = sparse.values; at < next; at += width) {
    Store(ConvertTo(ints, BitCast(floats, Load(ints, at))), ints, at);
  }
  return uint32_t(next - sparse.values);
}

// The next two functions convert to and from `Levels`, for the codecs that run the oracle's coder.
inline void copy_levels(QuantizedLines lines, const Masks& masks, Levels& levels) {
  for (int line = 0; line < block_lines; ++line) {
    UNDULA_UNROLL
    for (int r = 0; r < side; r += width) {
      const bool any = (masks.line[line] >> r & all_lanes) != 0;
      StoreU(any ? ConvertTo(ints, Load(floats, lines[line] + r)) : Zero(ints), ints, &levels.line[line][r]);
    }
  }
}

inline void list_levels(const Levels& levels, SparseLevels& sparse) {
  int32_t* next = sparse.values;
  for (int line = 0; line < block_lines; ++line) {
    sparse.start[line] = uint16_t(next - sparse.values);
    uint32_t mask = 0;
    UNDULA_UNROLL
    for (int r = 0; r < side; r += width) {
      const Ints chunk_values = LoadU(ints, &levels.line[line][r]);
      const uint32_t bits = bits_of(ints, chunk_values == Zero(ints)) ^ all_lanes;
      StoreU(compress_lanes(chunk_values, bits), ints, next);
      next += count_ones(bits);
      mask |= bits << r;
    }
    sparse.masks.line[line] = mask;
  }
}

// Dequantizes `width` levels of each line of a bundle, from level r on.
HWY_INLINE void dequantize_square(const SparseLevels& sparse, LineNumbers lines, int r, float step,
                                  Bundle& bundle) {
  alignas(64) float square[width][width];
  UNDULA_UNROLL
  for (int lane = 0; lane < width; ++lane) {
    const uint32_t mask = sparse.masks.line[lines[lane]];
    const int32_t* const first =
        sparse.values + sparse.start[lines[lane]] + count_ones(mask & ((1U << r) - 1));
    const Floats chunk_values = ConvertTo(floats, LoadU(ints, first)) * Set(floats, step);
    const uint32_t bits = mask >> r & all_lanes;
    Store(IfThenElseZero(RebindMask(floats, lanes_of(bits)), expand_lanes(chunk_values, bits)), floats,
          square[lane]);
  }
  transpose(square[0], width, bundle.at[r], width);
}

HWY_NOINLINE inline void dequantize(const BlockView& block, const SparseLevels& sparse, float step,
                                    Spectrum& spectrum) {
  spectrum.clear_significant();
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; b < (block.rank == 3 ? side : block.slices); ++b) {
      const LineNumbers lines = LineNumbers::of(block.rank, chunk, b);
      uint32_t any = 0;
      UNDULA_UNROLL
      for (int lane = 0; lane < width; ++lane) any |= sparse.masks.line[lines[lane]];
      if (any == 0) continue;
      spectrum.significant[chunk] |= 1U << b;
      clear(spectrum.bundle[chunk][b]);
      for (int r = 0; r < side && any >> r != 0; r += width) {
        dequantize_square(sparse, lines, r, step, spectrum.bundle[chunk][b]);
      }
    }
  }
}

template <class Sample>
void reconstruct_block(const BlockView& block, double step, const SparseLevels& sparse, Spectrum& spectrum) {
  const Conversion<Sample> conversion = {Scaling<Sample>::of(step), 0};
  dequantize(block, sparse, conversion.scaling.step, spectrum);
  inverse_transform(block, Basis::padded_wavelet, spectrum,
                    [&](int z, const Plane& plane, Prefetch& prefetch)
                        HWY_ATTR { store_slice(block, z, conversion, plane, prefetch); });
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
