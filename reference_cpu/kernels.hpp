#pragma once

#include "core/lapped/kernels.hpp"

namespace undula::reference {

// The oracle's kernels for one family of codecs. They decline nothing.
const BlockKernels& kernels(Family family);

const lapped::Kernels& lapped_kernels();

}  // namespace undula::reference
