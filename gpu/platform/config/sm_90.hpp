// The H100 and H200. These values were measured on an H100.
#pragma once

#include "gpu/platform/config/config.hpp"

namespace undula::gpu {

constexpr Config sm_90 = {
    .name = "sm_90",
    .wave_width = 32,
    .lds_bytes = size_t(227) << 10,
    .slab_planes = 32,
    .staged_slices = 20,       // as many as fit beside a whole block
    .min_blocks_to_stage = 8,  // staging leaves little cache for other loads, which costs a small volume more
    .stores_whole_sectors = true,
    .lds_token_tables = 24,  // they serve levels of up to about a thousand
};

}  // namespace undula::gpu
