// Blocks that need no coder: raw ones are copied and empty ones filled, a row at a time.
#pragma once

#include "core/geometry.hpp"

namespace undula::cpu {

// `samples` holds the whole block, x fastest, without padding.
void gather_raw(const Field& field, uint32_t block, std::byte* samples);
void scatter_raw(const Field& window, uint32_t block, const std::byte* samples);

// Whether `block` continues the rows of the block before it.
bool continues_rows(const Grid& grid, uint32_t block);
// Each of the `blocks` from `first` on continues the rows of the one before.
void fill_zeros(const Field& window, uint32_t first, uint32_t blocks);

}  // namespace undula::cpu
