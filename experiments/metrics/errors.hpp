// How far a decoded array is from its original.
#pragma once

#include <string>

#include "experiments/arrays/array.hpp"
#include "experiments/arrays/sums.hpp"

namespace undula::experiments {

// The sums are wider than binary64, so that the squares of any binary64 samples fit. A mismatch makes every
// error infinite.
struct Errors : ErrorSums<long double> {
  using ErrorSums::add;
  // Takes one more piece of packed samples in host memory.
  void add(const void* original, SampleType original_type, const void* decoded, SampleType decoded_type,
           uint64_t count);

  double rms() const;             // of the original
  double relative_error() const;  // norm of the error over norm of the original
  double snr_db() const;
  double psnr_db() const;  // range of the original over the RMS of the error
  double max_error() const;
};

// Both run where the arrays lie, except that binary64 samples are always compared on the host.
Errors compare(const Array& original, const Array& decoded);
std::string hash_of(const Array& array);

}  // namespace undula::experiments
