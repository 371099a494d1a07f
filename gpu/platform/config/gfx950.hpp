// The MI350 series. No AMD GPU has timed these values.
#pragma once

#include "gpu/platform/config/config.hpp"

namespace undula::gpu {

constexpr Config gfx950 = {
    .name = "gfx950", .wave_width = 64, .lds_bytes = size_t(160) << 10, .slab_planes = 32};

}  // namespace undula::gpu
