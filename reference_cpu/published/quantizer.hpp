// Stage: the published quantizer, with the load and the transform before it. All published coders share it.
#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

// Returns false if the block is not representable and must be stored raw. The rank is 2 or 3.
bool quantize_block(const Field& field, Basis basis, double step, uint32_t block, Levels& levels);

void reconstruct_block(const Field& window, Basis basis, double step, uint32_t block, const Levels& levels);

}  // namespace undula::reference
