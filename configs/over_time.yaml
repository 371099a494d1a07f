title: Ratio over a simulation
description: >
  As the waves fill the grid, fewer blocks are empty. Every snapshot is at unit RMS and mulfac 8. At step 100 the
  source is still firing.
variables:
  size: 512
  steps: [100, 400, 700, 1000, 1300, 1600, 1900, 2200, 2500, 2800, 3100]
data:
  - {snapshot: $steps, shape: [$size, $size, $size]}
sweep:
  - {codecs: [zline, octree], mulfac: 8, repeats: 0}
  - {codecs: ans, same_error: {codec: octree, mulfac: 8}, transforms: [dct, best, lapped], repeats: 0}
figures: [ratio_over_time]
