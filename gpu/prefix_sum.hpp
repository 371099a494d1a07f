// Prefix sums over the threads of a workgroup. Every thread of the workgroup makes the call.
#pragma once

#include "gpu/platform/device.hpp"

namespace undula::gpu {

template <int Threads>
struct ScanShared {
  uint32_t wave_totals[Threads / 32];
};

struct Scanned {
  uint32_t before;  // the sum over the threads under this one
  uint32_t total;
};

// This version has only one barrier, so the caller must pass another before `shared` is written again.
template <int Threads>
UNDULA_DEVICE Scanned workgroup_exclusive_sum_once(ScanShared<Threads>& shared, uint32_t value) {
  const uint32_t through = wave_inclusive_sum(value);
  const int lane = lane_index(), wave = wave_index();
  if (lane == wave_width() - 1 || thread_index() == Threads - 1) shared.wave_totals[wave] = through;
  barrier();
  const uint32_t total = lane * wave_width() < Threads ? shared.wave_totals[lane] : 0;
  const uint32_t before_wave = wave_sum(lane < wave ? total : 0);
  return {before_wave + through - value, wave_sum(total)};
}

// This version ends in a barrier, so `shared` is free on return.
template <int Threads>
UNDULA_DEVICE Scanned workgroup_exclusive_sum(ScanShared<Threads>& shared, uint32_t value) {
  const Scanned scanned = workgroup_exclusive_sum_once(shared, value);
  barrier();
  return scanned;
}

}  // namespace undula::gpu
