// This constant has a file of its own so that a test can check it without Highway.
#pragma once

namespace undula::fast {

// No wavelet coefficient of a line exceeds the line's norm by more than this factor, which bounds the norms
// of the rows of the transform's matrix. The rows of the DCT and of the polynomials have a norm of 1.
constexpr float wavelet_gain = 1.18F;

}  // namespace undula::fast
