// What the `ans` encoder decides. None of it binds a decoder, but every backend must decide alike, so
// whatever a decision sums over a block is an integer. docs/ans.md gives the reasons.
#pragma once

#include "core/ans/format.hpp"
#include "core/block_sample.hpp"
#include "core/layout.hpp"

namespace undula::ans {

// ---- Block statistics

// Whether the errors may have to be as small as the rounding of binary32 around a large mean.
UNDULA_SHARED bool may_need_last_digits(const Settings& settings) {
  return settings.quality == Quality::max_error || (settings.quality == Quality::snr && settings.value > 120);
}

// An array of zeros has no energy, so under an SNR or a scale its stream is lossless. Neither of those asks
// for the signs of the zeros, which would make every block raw.
UNDULA_SHARED bool may_drop_signs_of_zeros(const Settings& settings) {
  return settings.quality == Quality::snr || settings.quality == Quality::scale;
}

// The range of a block's finite samples. A block without any has low > high.
template <class Sample>
struct Range {
  Sample low, high;

  UNDULA_SHARED static bool may_have_offset(const Coding& coding) {
    return sizeof(Sample) == 8 || may_need_last_digits(coding.settings);
  }

  // A block far from zero has its midrange taken off, or binary32 would spend its digits on the mean.
  UNDULA_SHARED Sample offset(const Coding& coding) const {
    if (!may_have_offset(coding)) return 0;
    const Sample middle = low / 2 + high / 2;
    const bool far = abs(middle) > 2 * (high - low) && abs(middle) > 64 * coding.quantization.step;
    return low <= high && far ? middle : 0;
  }

  // Whether a block that is not constant must skip the transform. The samples themselves tell whether it has
  // only zeros, since the energy is also 0 for binary64 samples whose squares underflow.
  UNDULA_SHARED bool must_be_raw(const Coding& coding) const {
    return coding.lossless && !(low >= 0 && high <= 0 && may_drop_signs_of_zeros(coding.settings));
  }

  // Returns false if a transform could overflow, which would look like a missing sample. The levels of such a
  // block would not be representable anyway.
  UNDULA_SHARED bool fits(const Scaling<Sample>& scaling, Sample offset) const {
    return low > high || max(high - offset, offset - low) * scaling.down < Sample(0x1p80);
  }
};

// ---- Mode decision

// Estimates the rate plus the distortion of one coefficient as log2(1 + 8 steps^2), in units of 1/1024. The
// bits of a float stand in for its logarithm.
UNDULA_SHARED uint32_t coefficient_cost(float coefficient, float to_steps) {
  const float steps = fmin(abs(coefficient) * to_steps, 0x1p30F);
  return (bits_as<uint32_t>(fma(steps, steps, 0.125F)) - bits_as<uint32_t>(0.125F)) >> 13;
}

// The kind of block that a transform other than `best` gives.
UNDULA_SHARED Kind kind_for(Transform transform) {
  return transform == Transform::wavelet ? wavelet_kind : dct_kind;
}

// Chooses a block's transform under `best`. A backend drives it like this:
//
//   while (!decision.done) decision.record(the block's cost under the transform of decision.next);
//
// It tries the wavelet, the DCT and the polynomials in turn. The polynomials take twice as long, and are left
// out where the DCT wins by far, because such a block oscillates.
struct ModeDecision {
  uint32_t samples;
  bool done = false;
  Kind next = wavelet_kind;
  Kind best = wavelet_kind;
  uint32_t least_cost = 0xFFFFFFFF;
  uint32_t wavelet_cost = 0;

  // A decision that is done from the start unless the transform is `best`.
  UNDULA_SHARED static ModeDecision start(Transform transform, uint32_t samples) {
    if (transform == Transform::best) return {.samples = samples};
    return {.samples = samples, .done = true, .best = kind_for(transform)};
  }

  // Returns true if the kind that was tried is the best so far.
  UNDULA_SHARED bool record(uint32_t cost) {
    const Kind tried = next;
    if (tried == wavelet_kind) wavelet_cost = cost;
    // The estimate flatters the wavelet in sparse blocks, whose few levels lie scattered over its groups, and
    // the polynomials where a spectrum is flatter than their tables expect.
    if (tried == wavelet_kind) cost += min(cost / 4, 256 * samples);
    if (tried == polynomial_kind) cost += cost / 16;
    done = tried == polynomial_kind || (tried == dct_kind && cost <= wavelet_cost / 8 * 5);
    next = tried == wavelet_kind ? dct_kind : polynomial_kind;
    if (cost > least_cost) return false;
    best = tried;
    least_cost = cost;
    return true;
  }
};

// ---- Quantizer

UNDULA_SHARED bool reaches_step(float coefficient, float to_steps) {
  return abs(coefficient) * to_steps >= 1;
}

// Under a bound, the fewer of a block's coefficients reach a step, the smaller is the error that the step
// leaves, and the larger the step can be before corrections cost more than it saves.
UNDULA_SHARED uint32_t multiplier_code_for(uint32_t reaching, uint32_t samples) {
  const uint32_t rarity = samples / (reaching + 1);
  return rarity < 6 ? 0 : rarity < 16 ? 1 : rarity < 48 ? 2 : 3;
}

// A dead-zone quantizer: level = sign(c) floor(|c| / step + rounding). Rounding down a little more often than
// up saves more bits than it adds error.
struct Quantizer {
  float to_steps, rounding;
  uint32_t skip_threshold;  // a group whose tokens add up to no more than this is coded as all zero

  UNDULA_SHARED static Quantizer of(const Settings& settings, float stream_to_steps,
                                    uint32_t multiplier_code) {
    return {stream_to_steps / step_multiplier(multiplier_code), settings.bin_centres ? 0.42F : 0.0F,
            settings.bin_centres ? 5U : 0U};
  }

  static constexpr int last_sparse_context = 6;

  // The quantizer for a group whose context is known. Among many zeros a 1 costs more, so fewer round up.
  UNDULA_SHARED Quantizer in_context(int context) const {
    return {to_steps, context <= last_sparse_context ? min(rounding, 0.3F) : rounding, skip_threshold};
  }

  // The magnitude of the level before it is rounded down. A block is stored raw unless all of these are
  // `representable`.
  UNDULA_SHARED float steps(float coefficient) const { return fma(abs(coefficient), to_steps, rounding); }
  UNDULA_SHARED int32_t level(float coefficient) const {
    return truncate(__builtin_copysignf(steps(coefficient), coefficient));
  }

  // A group's context follows from the sum of its unsigned tokens, scaled up if the block's edges leave the
  // group fewer than 64 cells. Contexts are half an octave of magnitude apart up to a mean token of 16. Above
  // that a token is itself a logarithm, and contexts are an octave apart.
  UNDULA_SHARED int context_of(uint32_t token_sum, uint32_t cells) const {
    const uint32_t sum = cells == group_size || token_sum == 0 ? token_sum : token_sum * group_size / cells;
    const int octave = bit_length(sum | 2) - 2;
    const int fine = max(2 * octave + int(sum >> octave) - 2, 1);
    const int coarse = min(10 + int(sum / 128), context_count - 1);
    return sum <= skip_threshold ? 0 : sum < 1024 ? fine : coarse;
  }
};

// ---- Entropy coder

// A lane costs about two bytes, and its symbols form a serial chain. So each lane gets 64 to 128 symbols, for
// as long as there are lanes left. A lapped block has half the bytes to spread that cost over, so it gives
// its lanes twice as many.
UNDULA_SHARED uint32_t log_lanes_for(uint32_t significant_groups, uint32_t kind, Grouping grouping) {
  if (significant_groups == 0) return no_lanes;
  const uint32_t groups_per_lane = (kind == lapped_kind ? 256 : 128) / grouping.size();
  return min(bit_length((significant_groups - 1) / groups_per_lane), grouping.flat ? 4 : 6);
}

// A coded body must be shorter than this, or the block is stored raw. The margin under `max_coded_words` lets
// a coder write on for a while before it notices.
UNDULA_SHARED uint32_t word_limit(uint32_t raw_words) { return min(raw_words, max_coded_words - 2048); }

// ---- Outliers

// The encoder's check of a decoded sample under a pointwise bound.
template <class Sample>
struct Bound {
  static constexpr uint32_t uncorrectable = 0xFFFFFFFF;

  Sample limit, unit;

  UNDULA_SHARED static Bound of(double bound) {
    // The limit stays under the bound however its conversion to binary32 rounds.
    const Sample limit = sizeof(Sample) == 8 ? Sample(bound)
                         : bound < 0x1p-125  ? Sample(max(bound - 0x1p-149, 0.0))
                                             : Sample(min(bound * (1 - 0x1p-23), double(__FLT_MAX__)));
    return {limit, correction_unit<Sample>(bound)};
  }

  // The comparison is strict, because the difference itself is rounded.
  UNDULA_SHARED bool holds(Sample sample, Sample decoded) const { return abs(sample - decoded) < limit; }

  // Returns the payload that brings a decoded sample within the bound. If there is none, it returns
  // `uncorrectable`, and the sample is stored verbatim.
  UNDULA_SHARED uint32_t correction(Sample sample, Sample decoded) const {
    const Sample units = abs(sample - decoded) / unit;
    if (!(units < 32767)) return uncorrectable;
    const uint32_t payload = 2 * (max(uint32_t(units + Sample(0.5)), 1U) - 1) + (sample < decoded ? 1 : 0);
    return holds(sample, corrected(decoded, payload, unit)) ? payload : uncorrectable;
  }
};

// ---- The error that the search for an SNR counts

// The DCT and the lapped transform are orthonormal, so the search may take a block's error from its
// coefficients. Up to 60 dB, a worst-case allowance for the rounding of the transforms then costs under 0.07
// dB.
constexpr double max_snr_from_coefficients = 60;

UNDULA_SHARED bool error_from_coefficients(const Coding& coding, SampleType type) {
  const bool orthonormal =
      coding.lapped || (coding.settings.transform == Transform::dct && type == SampleType::f32);
  return orthonormal && coding.settings.value <= max_snr_from_coefficients;
}

// Line (a, b) adds its squared errors along r with this function. `tree_sum` then joins the lines, which are
// numbered 32 a + b.
UNDULA_SHARED float add_error(float sum, float coefficient, float decoded) {
  return fma(coefficient - decoded, coefficient - decoded, sum);
}

// Turns a squared error of working values into one of samples.
UNDULA_SHARED double in_samples(float working_error, double up) { return double(working_error) * up * up; }

}  // namespace undula::ans
