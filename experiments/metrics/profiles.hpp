// Where the error lies: in space, in size and in wavenumber. Large arrays are sampled by evenly spaced lines.
#pragma once

#include "experiments/fields/array.hpp"
#include "experiments/runner/finding.hpp"

namespace undula::experiments {

// The first and last axes, through the middle of the others: a vertical section of a wavefield. At most 512
// samples along each, around the centre.
Exhibit central_slice(const Array& array);

// The rest take packed binary32 on the host.

// The share of all errors in each of 161 bins, which span 8 times `rms_error` to either side of zero. Errors
// beyond them are left out.
Exhibit error_histogram(const Array& original, const Array& decoded, double rms_error);

// RMS amplitude along the last axis, from 0 to half a cycle per sample, under a Hann window. White noise
// gives its RMS everywhere. The original's comes first, then the error's.
std::array<Exhibit, 2> spectra(const Array& original, const Array& decoded);

// The RMS error at each of the 32 positions in a block along the last axis, where seams would show.
Exhibit seam_profile(const Array& original, const Array& decoded);

}  // namespace undula::experiments
