// The A100, and any later NVIDIA GPU with less shared memory than an H100. None has timed these values.
#pragma once

#include "gpu/platform/config/config.hpp"

namespace undula::gpu {

constexpr Config sm_80 = {
    .name = "sm_80", .wave_width = 32, .lds_bytes = size_t(163) << 10, .slab_planes = 32};

}  // namespace undula::gpu
