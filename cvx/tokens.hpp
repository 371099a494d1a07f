// A block as run-length tokens: those of `zline`, but with unrounded floats, and two for groups of eight.
#pragma once

#include <vector>

#include "core/header.hpp"

namespace undula::cvx {

// Empty if the tokens take more room than the coefficients, or cannot hold them.
std::vector<std::byte> write_tokens(std::span<const float> coefficients, float mulfac);

struct TokensRead {
  size_t bytes;
  bool all_zero;
};

// Fills the coefficients from the first tokens. Throws if those end early or run past the block.
TokensRead read_tokens(Bytes tokens, float mulfac, std::span<float> coefficients);

}  // namespace undula::cvx
