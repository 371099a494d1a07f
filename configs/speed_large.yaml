title: Speed and scratch memory on a large volume
description: >
  The late snapshot and white noise, each repeated twice along every axis. The column scratch_bytes is the
  plan's working memory.
variables: {size: 512}
data:
  - {name: late, snapshot: late, shape: [$size, $size, $size], tile: 2}
  - {name: noise, formula: noise, shape: [$size, $size, $size], tile: 2}
sweep:
  - data: late
    codecs: [octree, ans]
    same_error: {codec: octree, mulfac: 8}
    transforms: [auto, lapped]
    backends: gpu
  - data: noise
    codecs: [octree, ans]
    step: [0.125, 1e-6]
    backends: gpu
    repeats: 3
show: [scratch_bytes, raw_bytes]
figures: [throughput]
