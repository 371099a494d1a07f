// Codes a block's coefficients as run-length tokens. They are the tokens of `zline`, with two differences. A
// float is stored without rounding, and two more tokens hold eight levels each, of 16 or of 24 bits.
#pragma once

#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

// Returns no bytes if the tokens would take more room than the coefficients, or cannot hold them.
std::vector<std::byte> write_tokens(std::span<const float> coefficients, float mulfac);

struct TokensRead {
  size_t bytes;
  bool all_zero;
};

// Fills the coefficients from the start of `tokens`. Throws if the tokens end early or run past the block.
TokensRead read_tokens(Bytes tokens, float mulfac, std::span<float> coefficients);

}  // namespace undula::cvx
