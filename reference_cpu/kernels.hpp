#pragma once

#include "core/block_kernels.hpp"

namespace undula::reference {

// The oracle's kernels for one family of codecs. They decline nothing.
const BlockKernels& kernels(Family family);

}  // namespace undula::reference
