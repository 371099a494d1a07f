#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

// The oracle's block kernels. They decline nothing.
const BlockKernels& kernels();

}  // namespace undula::reference
