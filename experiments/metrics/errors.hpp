// How far a decoded array is from its original.
#pragma once

#include "core/geometry.hpp"

namespace undula::experiments {

// Sums over pairs of samples. A pair with a NaN or an infinity is left out if both are the same kind of
// non-number, and otherwise makes every error infinite.
struct Errors {
  // Wider than binary64, so that the squares of any binary64 samples fit.
  long double signal_energy = 0, error_energy = 0;
  double largest_error = 0;
  double lowest = __builtin_inf(), highest = -__builtin_inf();  // of the original
  uint64_t finite = 0, mismatched = 0;

  // Takes one more piece of packed samples in host memory.
  void add(const void* original, SampleType original_type, const void* decoded, SampleType decoded_type,
           uint64_t count);
  void add(const Errors& other);

  double rms() const;             // of the original
  double relative_error() const;  // norm of the error over norm of the original
  double snr_db() const;
  double psnr_db() const;  // range of the original over the RMS of the error
  double max_error() const;
};

}  // namespace undula::experiments
