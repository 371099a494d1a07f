// What the encoder decides under the lapped transform. None of it binds a decoder, but every backend must
// decide alike. docs/ans.md gives the reasons.
#pragma once

#include "core/ans/choices.hpp"

namespace undula::lapped {

// How samples become the working values of the slice stage, and those become steps.
//
// A search tries many steps on spectra that were made once, so the working values go by the coding's
// `transform_step`. A decoder's working values differ from these only by a power of two.
template <class Sample>
struct Working {
  Scaling<Sample> scaling;  // `step` and `to_steps` are those of the stream's step
  // The slice stage prunes twice. After the transform along y, it zeroes a band of 4 rows over 32 columns if
  // none of its values exceeds this threshold. Those 32 columns are centred on a face. After the transform
  // along x, it does the same to each patch. A tenth of a step drops six sevenths of a filled wavefield, and
  // adds 0.3% to the squared error. A search measures its error on the spectra, so it prunes only zeros.
  float threshold;

  UNDULA_SHARED static Working of(const Coding& coding) {
    Scaling<Sample> scaling = Scaling<Sample>::of(coding.transform_step);
    const double scaled = coding.quantization.step * double(scaling.down);
    scaling.to_steps = float(1 / scaled);
    scaling.step = float(scaled);
    return {scaling, is_searched(coding.settings.quality) ? 0.0F : 0.1F * scaling.step};
  }
};

// What the block stage needs of that, in the same form for both sample types.
struct Units {
  float to_steps, step;
  double up;

  UNDULA_SHARED static Units of(const Coding& coding, SampleType type) {
    return type == SampleType::f32 ? from(Working<float>::of(coding).scaling)
                                   : from(Working<double>::of(coding).scaling);
  }

  template <class Sample>
  UNDULA_SHARED static Units from(Scaling<Sample> scaling) {
    return {scaling.to_steps, scaling.step, scaling.up};
  }
};

// The step in a decoder's working values.
UNDULA_SHARED float decoder_step(const Quantization& quantization, SampleType type) {
  return type == SampleType::f32 ? Scaling<float>::of(quantization.step).step
                                 : Scaling<double>::of(quantization.step).step;
}

// From this working value up, the levels around it cannot be representable, and a transform might overflow.
constexpr float too_large = 0x1p60F;

// What the slice stage has met. A missing sample counts as zero in the transform.
enum SliceFlags : uint32_t { met_missing = 1, met_too_large = 2 };

// A lapped block holds parts of its neighbours, so it cannot be stored raw. If a block's levels are not
// representable, if its body reaches this length, or if the stream would be longer than the raw samples, the
// encoder gives up the transform for the whole stream.
constexpr uint32_t word_limit = max_coded_words - 2048;

// What it then codes instead. A step that was found for an SNR holds only under its own transform.
UNDULA_SHARED Coding fallback(Coding coding, SampleType type) {
  if (coding.settings.quality == Quality::snr) return coding_at(coding.settings, type, 0);
  coding.lapped = false;
  return coding;
}

// Whether the encoder must decode what it has quantized: to find its outliers, or to measure an error.
UNDULA_SHARED bool compares_samples(const Coding& coding, SampleType type, Measure measure) {
  if (measure == Measure::error) return !ans::error_from_coefficients(coding, type);
  return measure != Measure::cost && coding.quantization.bound > 0;
}

// Whether any pass of an encoder with these settings may do that. Its scratch is sized by this.
UNDULA_SHARED bool may_compare_samples(const Settings& settings) {
  return settings.quality == Quality::max_error ||
         (settings.quality == Quality::snr && settings.value > ans::max_snr_from_coefficients);
}

// What stands for the measure of a block that makes the encoder give up. The fallback for an SNR has no
// error.
UNDULA_SHARED double measure_if_given_up(Measure measure) { return measure == Measure::error ? 0 : 0x1p62; }

// The choice between the lapped transform and the block transforms compares `ans::coefficient_cost` over a
// sample of the blocks: all of a small array's, one in 16 of a larger one's, and from 4,096 blocks up one
// in 32.
UNDULA_SHARED BlockSample sample_for_choice(uint32_t blocks) {
  return BlockSample::of(blocks, blocks >= 4096 ? 32 : clamp(blocks / 32, 1U, 16U));
}

// The lapped transform must win by a margin, because the cost is only an estimate.
UNDULA_SHARED bool wins(double lapped_cost, double block_cost) { return lapped_cost < 0.97 * block_cost; }

}  // namespace undula::lapped
