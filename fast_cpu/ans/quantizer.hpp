// Stage: quantizer. It turns the coefficients of an `ans` block into contexts and levels, and back.
// Twin: reference_cpu/ans/quantizer.cpp.
#pragma once

#include "core/sums.hpp"
#include "fast_cpu/ans/contexts.hpp"
#include "fast_cpu/transform.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Returns the sum of term(coefficients) over the significant bundles.
template <class Term>
HWY_INLINE uint32_t sum_over(const Spectrum& spectrum, Term term) {
  Words sums = Zero(words);
  for_each_significant(spectrum, [&](int chunk, int b) HWY_ATTR {
    for (const float* row : spectrum.bundle[chunk][b].at) sums = sums + term(Load(floats, row));
  });
  return GetLane(SumOfLanes(words, sums));
}

inline uint32_t choose_multiplier_code(const Spectrum& spectrum, float to_steps, uint32_t samples) {
  const uint32_t reaching = sum_over(spectrum, [&](Floats coefficients) HWY_ATTR {
    const auto reaches = Abs(coefficients) * Set(floats, to_steps) >= Set(floats, 1);
    return IfThenElseZero(RebindMask(words, reaches), Set(words, 1));
  });
  return ans::multiplier_code_for(reaching, samples);
}

// This is `ans::Quantizer::steps`.
template <class D>
HWY_INLINE hn::Vec<D> steps_of(D tag, const ans::Quantizer& quantizer, hn::Vec<D> coefficients) {
  return MulAdd(Abs(coefficients), Set(tag, quantizer.to_steps), Set(tag, quantizer.rounding));
}

// A line passes through eight groups, and each of them has four of its cells. For group g along r, this adds
// the tokens of those cells to sums[g / 4][g % 4], with a lane for each line of the bundle.
HWY_INLINE void add_tokens(const Bundle& bundle, ans::Quantizer quantizer, Ints (&sums)[2][4]) {
  UNDULA_UNROLL
  for (int g = 0; g < side / 4; ++g) {
    Floats steps[4];
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) steps[i] = steps_of(floats, quantizer, Load(floats, bundle.at[4 * g + i]));
    UNDULA_UNROLL
    for (const Floats value : steps) {
      sums[g / 4][g % 4] = sums[g / 4][g % 4] + token_of(ConvertTo(ints, value), value);
    }
  }
}

// A group reaches over this many bundles along b.
template <bool Flat>
constexpr int group_depth = Flat ? 1 : 4;

// Finds the contexts of the groups that start in the bundle `first_b`.
template <bool Flat>
HWY_INLINE void find_contexts_in_bundles(const BlockView& block, const Spectrum& spectrum, int chunk,
                                         int first_b, ans::Quantizer quantizer, Groups& groups) {
  Ints sums[2][4];
  UNDULA_UNROLL
  for (int g = 0; g < side / 4; ++g) sums[g / 4][g % 4] = Zero(ints);
  for (int b = first_b; b < first_b + group_depth<Flat>; ++b) {
    if (spectrum.is_significant(chunk, b)) add_tokens(spectrum.bundle[chunk][b], quantizer, sums);
  }
  UNDULA_UNROLL
  for (int half = 0; half < 2; ++half) {
    // The four lines of a group are in adjacent lanes. Transposing puts them in the same lane of four
    // vectors, so each lane of `total` is the sum of one group.
    transpose_quads(sums[half]);
    const Ints total = sums[half][0] + sums[half][1] + sums[half][2] + sums[half][3];
    alignas(64) int32_t totals[width];
    Store(total, ints, totals);
    for (uint32_t rest = bits_of(ints, total > Zero(ints)); rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctz(rest);
      const int group = grouping<Flat>.group(chunk * width + lane, first_b, 16 * half + 4 * (lane % 4));
      groups.contexts[group] =
          quantizer.context_of(totals[lane], count_ones(present_cells<Flat>(block, group)));
    }
  }
}

template <bool Flat = false>
HWY_NOINLINE void find_contexts(const BlockView& block, const Spectrum& spectrum, ans::Quantizer quantizer,
                                Groups& groups) {
  std::memset(groups.contexts, 0, grouping<Flat>.count());
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; b < side; b += group_depth<Flat>) {
      if ((spectrum.significant[chunk] >> b & ((1U << group_depth<Flat>)-1)) != 0)
        find_contexts_in_bundles<Flat>(block, spectrum, chunk, b, quantizer, groups);
    }
  }
  groups.find_significant(grouping<Flat>.count());
}

// Quantizes the significant groups. A bundle runs along a and a group along r, so the values are transposed.
template <bool Flat = false>
HWY_NOINLINE void find_levels(const Spectrum& spectrum, ans::Quantizer quantizer, Groups& groups) {
  const hn::FixedTag<int32_t, 4> int_quad;
  for (int i = 0; i < groups.significant_count; ++i) {
    const ans::Cell corner = grouping<Flat>.cell(groups.significant[i], 0);
    const ans::Quantizer in_context = quantizer.in_context(groups.contexts[groups.significant[i]]);
    const int chunk = corner.a / width;
    for (int64_t b = 0; b < group_depth<Flat>; ++b) {
      const Bundle& bundle = spectrum.bundle[chunk][corner.b + b];
      const bool significant = spectrum.is_significant(chunk, int(corner.b + b));
      hn::Vec<decltype(quad)> rows[4];
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) {
        rows[r] = significant ? Load(quad, &bundle.at[corner.r + r][corner.a % width]) : Zero(quad);
      }
      transpose_quads(rows);
      UNDULA_UNROLL
      for (int64_t a = 0; a < 4; ++a) {
        const auto levels = ConvertTo(int_quad, CopySignToAbs(steps_of(quad, in_context, rows[a]), rows[a]));
        Store(levels, int_quad, groups.levels<Flat>(i) + 4 * (group_depth<Flat> * a + b));
      }
    }
  }
}

// This is `ans::Dequantizer` for the magnitudes of levels.
template <class D>
HWY_INLINE hn::Vec<D> dequantized(D tag, const ans::Dequantizer& dequantizer, hn::Vec<D> magnitude) {
  return IfThenElse(magnitude > Set(tag, 1), magnitude + Set(tag, dequantizer.rest),
                    magnitude * Set(tag, dequantizer.one)) *
         Set(tag, dequantizer.step);
}

template <bool Flat = false>
HWY_NOINLINE void dequantize(Groups& groups, ans::Dequantizer dequantizer, Spectrum& spectrum) {
  const hn::FixedTag<int32_t, 4> int_quad;
  spectrum.clear_significant();
  for (int i = 0; i < groups.significant_count; ++i) {
    const ans::Cell corner = grouping<Flat>.cell(groups.significant[i], 0);
    const int chunk = corner.a / width;
    // The first group that lies in these bundles clears them.
    const bool is_first = !spectrum.is_significant(chunk, corner.b);
    spectrum.significant[chunk] |= ((1U << group_depth<Flat>)-1) << corner.b;
    for (int64_t b = 0; b < group_depth<Flat>; ++b) {
      Bundle& bundle = spectrum.bundle[chunk][corner.b + b];
      if (is_first) clear(bundle);
      hn::Vec<decltype(quad)> rows[4];
      UNDULA_UNROLL
      for (int64_t a = 0; a < 4; ++a) {
        const auto levels =
            ConvertTo(quad, Load(int_quad, groups.levels<Flat>(i) + 4 * (group_depth<Flat> * a + b)));
        rows[a] = CopySign(dequantized(quad, dequantizer, Abs(levels)), levels);
      }
      transpose_quads(rows);
      UNDULA_UNROLL
      for (int r = 0; r < 4; ++r) Store(rows[r], quad, &bundle.at[corner.r + r][corner.a % width]);
    }
  }
}

// Returns the squared error of each line of a bundle, added along r. `contexts` points at the first group
// that the bundle passes through. Lanes 4 to 7 lie in the next groups along a, whose numbers are 64 higher.
HWY_INLINE Floats line_errors(const Bundle& bundle, const uint8_t* contexts, ans::Quantizer quantizer,
                              ans::Dequantizer dequantizer) {
  Floats sums = Zero(floats);
  for (int g = 0; g < side / 4; ++g) {
    const uint32_t significant =
        (contexts[g] != 0 ? 0x0F : 0) | (width > 4 && contexts[64 + g] != 0 ? 0xF0 : 0);
    const auto coded = RebindMask(floats, lanes_of(significant));
    const Floats rounding =
        IfThenElse(FirstN(floats, 4), Set(floats, quantizer.in_context(contexts[g]).rounding),
                   Set(floats, quantizer.in_context(contexts[width > 4 ? 64 + g : g]).rounding));
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) {
      Floats error = Abs(Load(floats, bundle.at[4 * g + i]));
      if (significant != 0) {
        const Floats magnitude = Trunc(MulAdd(error, Set(floats, quantizer.to_steps), rounding));
        error = error - IfThenElseZero(coded, dequantized(floats, dequantizer, magnitude));
      }
      sums = MulAdd(error, error, sums);
    }
  }
  return sums;
}

// Adds up a number for each line of a block. That of line (a, b) is chunk[a / width].at[b][a % width].
HWY_NOINLINE inline float sum_of_lines(const Plane& terms) {
  // `tree_sum` needs the lines in the order 32 a + b.
  float lines[block_lines];
  for (int64_t a = 0; a < side; a += width) {
    for (int b = 0; b < side; b += width)
      transpose(terms.chunk[a / width].at[b], width, &lines[side * a + b], side);
  }
  return tree_sum(lines);
}

// Returns the block's squared error, in working values. `errors` has that of each line whose bundle is not
// significant.
template <bool Flat = false>
HWY_NOINLINE float coefficient_error(const Spectrum& spectrum, const Groups& groups, ans::Quantizer quantizer,
                                     ans::Dequantizer dequantizer, Plane&& errors = {}) {
  for_each_significant(spectrum, [&](int chunk, int b) HWY_ATTR {
    const uint8_t* const contexts = groups.contexts + grouping<Flat>.group(chunk * width, b, 0);
    Store(line_errors(spectrum.bundle[chunk][b], contexts, quantizer, dequantizer), floats,
          errors.chunk[chunk].at[b]);
  });
  return sum_of_lines(errors);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
