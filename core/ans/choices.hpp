// What the `ans` encoder decides. None of it binds a decoder, and all of it is the same on every backend:
// whatever is summed over a block is an integer.
#pragma once

#include "core/ans/block.hpp"
#include "core/layout.hpp"

namespace undula::ans {

// level = sign(c) floor(|c| / step + rounding). Rounding down a little more often than up saves more bits
// than it adds error.
struct Quantizer {
  float to_steps, rounding;
  uint32_t faint;  // a group whose tokens add up to no more than this costs more than it is worth

  UNDULA_SHARED static Quantizer of(const Settings& settings, float stream_to_steps, uint32_t stretch) {
    return {stream_to_steps / stretch_factor(stretch), settings.bin_centres ? 0.42F : 0.0F,
            settings.bin_centres ? 5U : 0U};
  }

  static constexpr int last_sparse_class = 6;

  // For the levels of a group once it has its class. Among many zeros a 1 costs more, so fewer round up.
  UNDULA_SHARED Quantizer in_class(int group_class) const {
    return {to_steps, group_class <= last_sparse_class ? lesser(rounding, 0.3F) : rounding, faint};
  }

  // Must be `representable`, or the block is raw.
  UNDULA_SHARED float steps(float coefficient) const {
    return fused(magnitude(coefficient), to_steps, rounding);
  }
  UNDULA_SHARED int32_t level(float coefficient) const {
    return truncate(__builtin_copysignf(steps(coefficient), coefficient));
  }

  // From the sum of a group's unsigned tokens, and the number of its cells that lie within the block's edges.
  // Classes are half an octave of magnitude apart up to a mean of 16, and an octave apart from there.
  UNDULA_SHARED int class_of(uint32_t token_sum, uint32_t cells) const {
    const uint32_t sum = cells == group_size || token_sum == 0 ? token_sum : token_sum * group_size / cells;
    const int shift = bit_length(sum | 2) - 2;
    const int fine = greater(2 * shift + int(sum >> shift) - 2, 1);
    const int coarse = lesser(10 + int(sum / 128), class_count - 1);
    return sum <= faint ? 0 : sum < 1024 ? fine : coarse;
  }
};

// A lane costs about two bytes, and its symbols are a serial chain: so each gets 64 to 128 of them,
// as long as there are lanes.
UNDULA_SHARED uint32_t lane_shift_for(uint32_t live_groups) {
  if (live_groups == 0) return no_lanes;
  return lesser(bit_length((live_groups - 1) / 2), 6);
}

// A coded body must be shorter than this, or the block is raw. The cap leaves a coder room to notice late.
UNDULA_SHARED uint32_t word_limit(uint32_t raw_words) { return lesser(raw_words, max_coded_words - 2048); }

// The finite samples' range.
template <class Sample>
struct Range {
  Sample low, high;

  UNDULA_SHARED static bool may_have_offset(const Coding& coding) {
    return sizeof(Sample) == 8 || coding.settings.quality == Quality::max_error;
  }

  // Far from zero, binary32 working values would spend their digits on the mean.
  UNDULA_SHARED Sample offset(const Coding& coding) const {
    if (!may_have_offset(coding)) return 0;
    const Sample middle = low / 2 + high / 2;
    const bool far =
        magnitude(middle) > 2 * (high - low) && magnitude(middle) > 64 * coding.quantization.step;
    return low <= high && far ? middle : 0;
  }

  // False if a transform could overflow, which would look like a gap. No such block is representable.
  UNDULA_SHARED bool fits(const Scaling<Sample>& scaling, Sample offset) const {
    return low > high || greater(high - offset, offset - low) * scaling.down < Sample(0x1p80);
  }
};

// Rate plus distortion of one coefficient, roughly: log2(1 + 8 steps^2) in 1,024ths, read off a float's bits.
UNDULA_SHARED uint32_t coefficient_cost(float coefficient, float to_steps) {
  const float steps = __builtin_fminf(magnitude(coefficient) * to_steps, 0x1p30F);
  return (bits_as<uint32_t>(fused(steps, steps, 0.125F)) - bits_as<uint32_t>(0.125F)) >> 13;
}

// Of a transform other than `best`.
UNDULA_SHARED Kind kind_for(Transform transform) {
  return transform == Transform::wavelet ? wavelet_kind : dct_kind;
}

// `best` tries the wavelet and then the DCT. The polynomials take twice as long, and are left out where the
// DCT wins by far: such a block oscillates.
struct Contest {
  uint32_t samples;
  Kind next = wavelet_kind;
  Kind best = wavelet_kind;
  uint32_t least = 0xFFFFFFFF;
  uint32_t wavelet_cost = 0;

  UNDULA_SHARED bool is_over() const { return next == constant_kind; }

  // Takes the cost of the `next` kind. True if that is the best so far.
  UNDULA_SHARED bool record(uint32_t cost) {
    const Kind tried = next;
    if (tried == wavelet_kind) wavelet_cost = cost;
    // The estimate flatters the wavelet in sparse blocks, whose few levels lie scattered over its groups, and
    // the polynomials where a spectrum is flatter than their tables expect.
    if (tried == wavelet_kind) cost += lesser(cost / 4, 256 * samples);
    if (tried == polynomial_kind) cost += cost / 16;
    const bool goes_on = tried == dct_kind && cost > wavelet_cost / 8 * 5;
    next = tried == wavelet_kind ? dct_kind : goes_on ? polynomial_kind : constant_kind;
    if (cost > least) return false;
    best = tried;
    least = cost;
    return true;
  }
};

// Under a bound, the fewer coefficients reach a step, the smaller the error that a step leaves, and the
// larger it can be before corrections cost more than it saves.
UNDULA_SHARED bool reaches_step(float coefficient, float to_steps) {
  return magnitude(coefficient) * to_steps >= 1;
}

UNDULA_SHARED uint32_t stretch_for(uint32_t reaching, uint32_t samples) {
  const uint32_t rarity = samples / (reaching + 1);
  return rarity < 6 ? 0 : rarity < 16 ? 1 : rarity < 48 ? 2 : 3;
}

// The encoder's check of a decoded sample under a pointwise bound.
template <class Sample>
struct Bound {
  static constexpr uint32_t needs_patch = 0xFFFFFFFF;

  Sample limit, unit;

  UNDULA_SHARED static Bound of(double bound) {
    // Under the bound however the conversion rounds.
    const Sample limit = sizeof(Sample) == 8 ? Sample(bound)
                         : bound < 0x1p-125  ? Sample(greater(bound - 0x1p-149, 0.0))
                                             : Sample(lesser(bound * (1 - 0x1p-23), double(__FLT_MAX__)));
    return {limit, correction_unit<Sample>(bound)};
  }

  // Strict, because the difference itself is rounded.
  UNDULA_SHARED bool holds(Sample sample, Sample decoded) const {
    return magnitude(sample - decoded) < limit;
  }

  // The payload that brings a decoded sample within the bound, or `needs_patch`.
  UNDULA_SHARED uint32_t correction(Sample sample, Sample decoded) const {
    const Sample units = magnitude(sample - decoded) / unit;
    if (!(units < 32767)) return needs_patch;
    const uint32_t payload =
        2 * (greater(uint32_t(units + Sample(0.5)), 1U) - 1) + (sample < decoded ? 1 : 0);
    return holds(sample, corrected(decoded, payload, unit)) ? payload : needs_patch;
  }
};

// The search for an SNR may take a block's error from its coefficients, as the DCT is orthonormal. Up to
// 60 dB, a worst-case allowance for the transforms' rounding then costs under 0.07 dB.
UNDULA_SHARED bool error_from_coefficients(const Settings& settings, SampleType type) {
  return settings.transform == Transform::dct && type == SampleType::f32 && settings.value <= 60;
}

// That error: line (a, b) adds its squares along r in binary32, and `fold` joins the lines, each
// numbered 32 a + b.
UNDULA_SHARED float add_error(float sum, float coefficient, float decoded) {
  return fused(coefficient - decoded, coefficient - decoded, sum);
}

UNDULA_SHARED double in_samples(float working_error, double up) { return double(working_error) * up * up; }

}  // namespace undula::ans
