// The stages that all published coders share: load, 9/7 transform and quantizer, and their inverses.
#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

// False if the block is not representable and must be stored raw. Ranks 2 and 3.
bool quantize_block(const Field& field, double step, uint32_t block, Levels& levels);

void reconstruct_block(const Field& window, double step, uint32_t block, const Levels& levels);

}  // namespace undula::reference
