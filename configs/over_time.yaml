title: Ratio over a simulation
description: As the waves fill the grid, fewer blocks are empty. Every snapshot is at unit RMS and mulfac 8.
variables:
  size: 512
  steps: [300, 600, 900, 1200, 1500, 1800, 2100, 2400, 2700, 3000]
data:
  - {snapshot: $steps, shape: [$size, $size, $size]}
sweep:
  - {codecs: [zline, octree], mulfac: 8, repeats: 0}
  - {codecs: ans, same_error: {codec: octree, mulfac: 8}, repeats: 0}
figures: [ratio_over_time]
