#pragma once

namespace undula::fast {

// No wavelet coefficient of a line exceeds the line's norm by more than this: it bounds the norms of the rows
// of the transform's matrix. The DCT's rows have norm 1.
constexpr float wavelet_gain = 1.18F;

}  // namespace undula::fast
