#pragma once

#include "gpu/plan.hpp"
#include "gpu/platform/configs.hpp"

namespace undula::gpu {

// Checks the request's tuning, and fills in the defaults of the device's config.
Tuning resolve_tuning(const Request& request, const Grid& grid, const DeviceInfo& device);

}  // namespace undula::gpu
