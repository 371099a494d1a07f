// The line transforms of a block. Forward they run along y, x and z in that order, and back along z, x and y.
// Rank 2 leaves out z, and rank 1 also y.
#pragma once

#include <cstdint>

namespace undula {

enum class Basis : uint8_t {
  padded_wavelet,  // the published transform
  wavelet,         // the wavelet for full lines, and the DCT at its true length for shorter ones
  dct,
  polynomial,
};

// The published codecs take every line at a length of 32, with zeros past the edge. `ans` takes its true
// length.
constexpr bool pads_lines(Basis basis) { return basis == Basis::padded_wavelet; }

enum class Direction : uint8_t { forward, inverse };

}  // namespace undula
