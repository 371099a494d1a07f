// What a user asks for, and the constants that encoders and decoders derive from it.
#pragma once

#include "core/geometry.hpp"

namespace undula {

// The values are stored in streams, but for `cvx`, which has a container of its own.
enum class Codec : uint8_t {
  zline = 1,
  segrle = 2,
  bitmap = 3,
  bitmap_line = 4,
  twolevel = 5,
  octree_line = 6,
  octree = 7,
  quadtree = 8,
  octree_ans = 9,
  ans = 10,
  cvx = 255,
};

// The C interface, the HDF5 filter and the store's file hold these numbers, so the order is fixed.
enum class Quality : uint8_t { scale, step, snr, max_error, ratio };

// Whether the step comes from a `StepSearch`.
UNDULA_SHARED constexpr bool is_searched(Quality quality) {
  return quality == Quality::snr || quality == Quality::ratio;
}

// The first three transform each block alone. `best` chooses for each block. The store's file holds these
// numbers, so the order is fixed.
enum class Transform : uint8_t { dct, wavelet, best, lapped };

// Whether a stream takes the lapped transform.
enum class Lapping : uint8_t { never, always, if_smaller };

// A request with every `auto` resolved.
struct Settings {
  Codec codec = Codec::ans;
  Quality quality = Quality::step;
  double value = 1;                      // of the quality
  Transform transform = Transform::dct;  // of `ans`, for a stream that is not lapped
  bool bin_centres = true;               // false quantizes as the published coders always do
  Lapping lapping = Lapping::never;      // of `ans`
};

// What a header tells a decoder about the numbers in its blocks.
struct Quantization {
  double step;
  double bound;  // the pointwise bound, or 0
  // `ans` reconstructs a magnitude of 1, and any larger one, this many 256ths of a step above its integer.
  int8_t centre_one, centre_rest;
};

// Everything a block encoder needs besides its samples.
struct Coding {
  Settings settings;
  Quantization quantization;
  bool lossless;  // `ans` only: every block is empty, constant or raw, but see `ans::Range::must_be_raw`
  bool lapped;
  double transform_step;  // what the lapped transform scales its working values by; see `lapped::Working`
};

// What a pass over the blocks finds for each, before the stream is written.
enum class Measure : uint8_t {
  cost,   // the estimate of `ans::coefficient_cost`, for the choice of transform
  error,  // the squared error, for an SNR
  bytes,  // the length of its record, for a ratio
};

// Smaller steps tell no more samples apart, and larger ones zero every sample.
UNDULA_SHARED double usable_step(double step, SampleType type) {
  return type == SampleType::f32 ? clamp(step, 0x1p-200, 0x1p+160) : clamp(step, 0x1p-1074, 0x1p+1023);
}

UNDULA_SHARED Coding coding_at(const Settings& settings, SampleType type, double step) {
  const bool centred = settings.bin_centres;
  const double bound = settings.quality == Quality::max_error ? settings.value : 0;
  const Quantization quantization = {usable_step(step, type), bound, int8_t(centred ? 2 : 0),
                                     int8_t(centred ? 13 : 0)};
  return {.settings = settings,
          .quantization = quantization,
          .lossless = step == 0,
          .lapped = settings.lapping == Lapping::always && step != 0,
          .transform_step = quantization.step};
}

// The sum of the squares of the finite samples, and their number.
struct Energy {
  double sum;
  uint64_t count;
};

UNDULA_SHARED double root_mean_square(Energy energy) {
  return energy.count == 0 ? 0 : __builtin_sqrt(energy.sum / double(energy.count));
}

// The coding of a quality that takes no search. Only `scale` reads the RMS; if that is zero, or its squares
// lie past the range of binary64, the step is 0, so nothing is lost.
UNDULA_SHARED Coding direct_coding(const Settings& settings, SampleType type, double rms) {
  // With every level significant, this step leaves about 5% of the samples to correct, which costs least.
  if (settings.quality == Quality::max_error) return coding_at(settings, type, 1.7 * settings.value);
  if (settings.quality != Quality::scale) return coding_at(settings, type, settings.value);
  return coding_at(settings, type, is_finite(rms) && rms > 0x1p-520 ? settings.value * rms : 0);
}

}  // namespace undula
