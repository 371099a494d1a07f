// The configs of all architectures, and the choice among them.
#pragma once

#include "gpu/platform/config/gfx942.hpp"
#include "gpu/platform/config/gfx950.hpp"
#include "gpu/platform/config/sm_80.hpp"
#include "gpu/platform/config/sm_90.hpp"
#include "gpu/platform/runtime.hpp"

namespace undula::gpu {

// The wave width tells the vendor and the size of LDS the generation, also of a GPU that is newer than this
// list.
inline const Config& config_for(const DeviceInfo& device) {
  if (device.wave_width == gfx942.wave_width) return device.lds_bytes >= gfx950.lds_bytes ? gfx950 : gfx942;
  return device.lds_bytes >= sm_90.lds_bytes ? sm_90 : sm_80;
}

#ifdef __HIP__
constexpr bool builds_for_amd = true;
#else
constexpr bool builds_for_amd = false;
#endif

// An AMD build leaves out the kernels that only sm_90 takes.
constexpr bool builds_sm_90_kernels = !builds_for_amd;
// LDS that is kept for each wave must allow for the narrowest that this build can meet.
constexpr int min_wave_width = builds_for_amd ? gfx942.wave_width : sm_90.wave_width;

}  // namespace undula::gpu
