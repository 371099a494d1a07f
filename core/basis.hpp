// The line transforms of a block. Forward they run along y, x and z in that order, and back along z, x and y.
// Rank 2 leaves out z, and rank 1 also y.
#pragma once

#include <cstdint>

namespace undula {

enum class Basis : uint8_t {
  padded_wavelet,  // the published transform: every line is 32 long, with zeros past the edge
  wavelet,         // the wavelet for full lines, and the DCT at its true length for shorter ones
  dct,
  polynomial,
};

enum class Direction : uint8_t { forward, inverse };

}  // namespace undula
