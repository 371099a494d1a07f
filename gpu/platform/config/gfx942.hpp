// The MI200 (gfx90a) and MI300 (gfx942) series. No AMD GPU has timed these values.
#pragma once

#include "gpu/platform/config/config.hpp"

namespace undula::gpu {

// A whole block needs 133 KB of LDS, so the transforms take eight planes at a time.
constexpr Config gfx942 = {
    .name = "gfx942", .wave_width = 64, .lds_bytes = size_t(64) << 10, .slab_planes = 8};

}  // namespace undula::gpu
