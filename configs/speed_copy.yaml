title: Filling and copying blocks
description: >
  Workgroup size (copy_threads) and block look-up (copy_lookup: 1 once per wave, 2 once per thread) of the
  kernels that fill empty blocks and copy payloads. The early snapshot is mostly empty; noise at a step of
  1e-12 is stored raw. For zstdgpu, workgroups of 64 instead of 32 cut the time to 0.60 on a Radeon 7900 XTX and
  0.67 on an RTX 4080, and a look-up per wave to 0.29 on the Radeon, with no change on NVIDIA.
variables: {size: 512}
data:
  - {snapshot: early, shape: [$size, $size, $size]}
  - {name: raw, formula: noise, shape: [$size, $size, $size]}
sweep:
  - data: early
    codecs: octree
    mulfac: 8
    backends: gpu
    tuning: &groups {copy_threads: [32, 64, 128, 256], copy_lookup: [1, 2]}
  - data: raw
    codecs: octree
    step: 1e-12
    backends: gpu
    tuning: *groups
figures: [stages]
