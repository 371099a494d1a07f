// Turns a plan's choices into a kernel's template arguments, and launches it.
#pragma once

#include "gpu/platform/device.hpp"
#include "gpu/stages.hpp"

namespace undula::gpu {

// `name` is the stage, and `variant` says which of its kernels this is. UNDULA_DEBUG=2 prints both.
template <class Kernel>
void run(const Launcher& launcher, const char* name, const char* variant, const Kernel& kernel,
         uint32_t workgroups) {
  launcher.stage([&] { return Stage{name, variant, workgroups, Kernel::threads, lds_bytes_of<Kernel>, 0}; },
                 [&] { launch(kernel, workgroups, launcher.queue()); });
}

template <template <class> class Kernel, class... Arguments>
void run_for_type(const Launcher& launcher, const char* name, SampleType type, uint32_t workgroups,
                  const Arguments&... arguments) {
  if (type == SampleType::f32) return run(launcher, name, "f32", Kernel<float>{arguments...}, workgroups);
  run(launcher, name, "f64", Kernel<double>{arguments...}, workgroups);
}

// A transform kernel takes the config whose use of LDS it follows as a template argument. A GPU may run the
// kernel of any config that fits its LDS: an H100 takes those of gfx950 where its own paths do not apply, and
// those of gfx942 when it is tuned to eight planes. sm_80 needs none of its own.
template <const Config& Architecture>
struct LdsPlan {
  static constexpr int planes = Architecture.slab_planes;
  static constexpr int staged_slices = Architecture.staged_slices;
  static constexpr bool stores_whole_sectors = Architecture.stores_whole_sectors;
  static constexpr int token_tables = Architecture.lds_token_tables;
};

using SmallLds = LdsPlan<gfx942>;
using LargeLds = LdsPlan<gfx950>;
using Sm90Lds = LdsPlan<sm_90>;

// A block's transform fills a compute unit, so one persistent workgroup on each unit works through the batch.
template <template <class, class> class Kernel, class Sample, class... Arguments>
void run_on_slabs(const Launcher& launcher, const char* name, const Machine& machine, uint32_t blocks,
                  const Arguments&... arguments) {
  const uint32_t workgroups = min(blocks, machine.compute_units);
  if (machine.has_large_lds()) {
    return run(launcher, name, "whole block in LDS", Kernel<Sample, LargeLds>{arguments...}, workgroups);
  }
  run(launcher, name, "8 planes in LDS", Kernel<Sample, SmallLds>{arguments...}, workgroups);
}

template <template <class, class> class Kernel, class... Arguments>
void run_transform(const Launcher& launcher, const char* name, const Machine& machine, SampleType type,
                   uint32_t blocks, const Arguments&... arguments) {
  if (type == SampleType::f32)
    return run_on_slabs<Kernel, float>(launcher, name, machine, blocks, arguments...);
  run_on_slabs<Kernel, double>(launcher, name, machine, blocks, arguments...);
}

// Launches a fill or a copy with `threads` threads in all, in workgroups of the tuned size.
template <template <int> class Kernel, class... Arguments>
void run_copy(const Launcher& launcher, const char* name, const Tuning& tuning, uint32_t threads,
              const Arguments&... arguments) {
  const char* variant = tuning.copy_lookup == 1 ? "look-up per wave" : "look-up per thread";
  const uint32_t workgroups = divide_up(threads, uint32_t(tuning.copy_threads));
  if (tuning.copy_threads == 32) return run(launcher, name, variant, Kernel<32>{arguments...}, workgroups);
  if (tuning.copy_threads == 64) return run(launcher, name, variant, Kernel<64>{arguments...}, workgroups);
  if (tuning.copy_threads == 128) return run(launcher, name, variant, Kernel<128>{arguments...}, workgroups);
  run(launcher, name, variant, Kernel<256>{arguments...}, workgroups);
}

}  // namespace undula::gpu
