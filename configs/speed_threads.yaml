title: Scaling with threads, beside CvxCompress
description: Whole calls with the RMS pass, on the late snapshot, at octree's error for mulfac 8.
variables: {size: 256, threads: [1, 2, 4, 8, 16]}
data:
  - {snapshot: late, shape: [$size, $size, $size]}
sweep:
  codecs: [cvxcompress, octree, ans]
  same_error: {codec: octree, scale: 0.125, by: scale}
  transforms: [auto, lapped]
  backends: cpu
  threads: $threads
figures: [scaling]
