// Where the error lies: in space, in size and in wavenumber. Large arrays are sampled by evenly spaced lines.
#pragma once

#include "experiments/arrays/array.hpp"
#include "experiments/support/result.hpp"

namespace undula::experiments {

// Cuts along the first and last axes, through the middle of the others, which is a vertical section of a
// wavefield. The slice has at most 512 samples along each axis, around the centre.
Attachment central_slice(const Array& array);

// The other functions take packed binary32 on the host.

// Gives the share of all errors in each of 161 bins, which span 8 times `rms_error` to either side of zero.
// Errors beyond them are left out.
Attachment error_histogram(const Array& original, const Array& decoded, double rms_error);

// Gives the RMS amplitude along the last axis, from 0 to half a cycle per sample, under a Hann window. White
// noise gives its RMS everywhere. The original's comes first, then the error's.
std::array<Attachment, 2> spectra(const Array& original, const Array& decoded);

// Gives the RMS error at each of the 32 positions in a block along the last axis, where seams would show.
Attachment seam_profile(const Array& original, const Array& decoded);

}  // namespace undula::experiments
