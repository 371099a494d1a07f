// The stages that all published coders share: load, 9/7 transform and quantizer, and their inverses.
#pragma once

#include "core/block_kernels.hpp"
#include "fast_cpu/transform.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Bit i of a line's mask is set where its level i is not 0. Lines are numbered as in `Levels`.
struct alignas(64) Masks {
  uint32_t line[block_lines];
};

// The lines of a bundle, among those of `Levels`.
struct LineNumbers {
  int64_t first, pitch;

  static LineNumbers of(int rank, int chunk, int b) {
    const int64_t a = int64_t(chunk) * width;
    return rank == 3 ? LineNumbers{a * side + b, side} : LineNumbers{int64_t(b) * side + a, 1};
  }
  int64_t operator[](int lane) const { return first + lane * pitch; }
};

HWY_INLINE void quantize_bundle(const Bundle& bundle, float to_steps, LineNumbers lines, Masks& masks,
                                Levels& levels) {
  alignas(64) int32_t turned[side][width];
  Ints zeros = Zero(ints);
  for (int r = side - 1; r >= 0; --r) {
    const Ints level = ConvertTo(ints, Load(floats, bundle.at[r]) * Set(floats, to_steps));
    Store(level, ints, turned[r]);
    zeros = zeros + zeros - VecFromMask(ints, level == Zero(ints));
  }
  const Words found = Not(BitCast(words, zeros));
  if (!any_set(found)) return;
  alignas(64) uint32_t own[width];
  Store(found, words, own);
  for (int lane = 0; lane < width; ++lane) masks.line[lines[lane]] = own[lane];
  for (int r = 0; r < side; r += width) {
    transpose(turned[r], width, &levels.line[lines.first][r], lines.pitch * side);
  }
}

// Leaves the lines whose mask is 0 as they are. False declines the block.
template <class Sample>
bool quantize_block(const BlockView& block, double step, Spectrum& spectrum, Masks& masks, Levels& levels) {
  const Conversion<Sample> conversion = {Scaling<Sample>::of(step), 0};
  if (!forward_transform(block, conversion, Basis::padded_wavelet, 1, spectrum)) return false;
  masks = {};
  for_each_live(spectrum, [&](int chunk, int b) HWY_ATTR {
    quantize_bundle(spectrum.bundle[chunk][b], conversion.scaling.to_steps,
                    LineNumbers::of(block.rank, chunk, b), masks, levels);
  });
  return true;
}

// A source says whether some lines `are_zero`, and can `read` a line, by calling take(r, levels from r on).
template <class Source>
HWY_INLINE void dequantize(const BlockView& block, const Source& source, float step, Spectrum& spectrum) {
  spectrum.clear_live();
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; b < (block.rank == 3 ? side : block.slices); ++b) {
      const LineNumbers lines = LineNumbers::of(block.rank, chunk, b);
      if (source.are_zero(lines)) continue;
      alignas(64) float turned[width][side];
      for (int lane = 0; lane < width; ++lane) {
        source.read(lines[lane], [&](int r, Ints levels) HWY_ATTR {
          Store(ConvertTo(floats, levels) * Set(floats, step), floats, &turned[lane][r]);
        });
      }
      for (int r = 0; r < side; r += width) {
        transpose(&turned[0][r], side, spectrum.bundle[chunk][b].at[r], width);
      }
      spectrum.live[chunk] |= 1U << b;
    }
  }
}

template <class Sample, class Source>
void reconstruct_block(const BlockView& block, double step, const Source& source, Spectrum& spectrum) {
  const Conversion<Sample> conversion = {Scaling<Sample>::of(step), 0};
  dequantize(block, source, conversion.scaling.step, spectrum);
  inverse_transform(block, Basis::padded_wavelet, spectrum,
                    [&](int z, const Plane& plane) HWY_ATTR { store_slice(block, z, conversion, plane); });
}

// A source of levels for `dequantize`.
struct DenseLevels {
  const Levels& levels;

  HWY_INLINE bool are_zero(LineNumbers lines) const {
    Ints bits = Zero(ints);
    for (int lane = 0; lane < width; ++lane) {
      read(lines[lane], [&](int, Ints some) HWY_ATTR { bits = bits | some; });
    }
    return !any_set(BitCast(words, bits));
  }

  template <class Take>
  HWY_INLINE void read(int64_t line, Take take) const {
    UNDULA_UNROLL
    for (int r = 0; r < side; r += width) take(r, LoadU(ints, &levels.line[line][r]));
  }
};

// A block as masks and nonzero levels, line after line. It is also a source for `dequantize`.
struct SparseLevels {
  Masks masks;
  uint16_t start[block_lines];  // of each line, among the values
  alignas(64) int32_t values[block_samples + width];

  HWY_INLINE bool are_zero(LineNumbers lines) const {
    uint32_t bits = 0;
    UNDULA_UNROLL
    for (int lane = 0; lane < width; ++lane) bits |= masks.line[lines[lane]];
    return bits == 0;
  }

  template <class Take>
  HWY_INLINE void read(int64_t line, Take take) const {
    const int32_t* next = values + start[line];
    UNDULA_UNROLL
    for (int r = 0; r < side; r += width) {
      const uint32_t bits = masks.line[line] >> r & all_lanes;
      take(r, IfThenElseZero(RebindMask(ints, lanes_of(bits)), spread(LoadU(ints, next), bits)));
      next += count_ones(bits);
    }
  }

  // Places the values of `count` lines from value `at` on, and gives their number.
  HWY_INLINE uint32_t place_lines(int first, int count, uint32_t at) {
    uint32_t end = at;
    for (int line = first; line < first + count; ++line) {
      start[line] = uint16_t(end);
      end += count_ones(masks.line[line]);
    }
    return end - at;
  }

  // The values become the nonzero levels of `count` lines. Gives their number.
  HWY_INLINE uint32_t gather(const Levels& levels, int first, int count) {
    int32_t* next = values;
    for (int base = first; base < first + count; base += side) {
      for (uint32_t rest = occupied_lines(base); rest != 0; rest &= rest - 1) {
        const int line = base + __builtin_ctz(rest);
        const uint32_t mask = masks.line[line];
        UNDULA_UNROLL
        for (int r = 0; r < side; r += width) {
          StoreU(packed(LoadU(ints, &levels.line[line][r]), mask >> r & all_lanes), ints, next);
          next += count_ones(mask >> r & all_lanes);
        }
      }
    }
    return uint32_t(next - values);
  }

  // Bit i is line `first + i`.
  HWY_INLINE uint32_t occupied_lines(int first) const {
    uint32_t empty = 0;
    UNDULA_UNROLL
    for (int i = 0; i < side; i += width) {
      empty |= bits_of(words, Load(words, masks.line + first + i) == Zero(words)) << i;
    }
    return ~empty;
  }
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
