#pragma once

#include "core/block_kernels.hpp"

namespace undula::api {

// The SIMD kernels, with the oracle's level coders for the published codecs that they lack. Null where no
// SIMD target runs.
const BlockKernels* cpu_kernels();

}  // namespace undula::api
