title: Speed on the CPU, beside CvxCompress
description: >
  Whole calls with the RMS pass, on the late snapshot, at octree's error for mulfac 8. Times on a shared
  machine vary, so compare only within one run.
variables: {size: 256, threads: 2}
data:
  - {snapshot: late, shape: [$size, $size, $size]}
sweep:
  codecs: [cvxcompress, octree, ans]
  same_error: {codec: octree, scale: 0.125, by: scale}
  transforms: [auto, lapped]
  backends: cpu
  threads: $threads
  repeats: 21
figures: [throughput]
