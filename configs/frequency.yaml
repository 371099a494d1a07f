title: A source near the grid's limit
description: >
  The same two moments of a simulation with sources of 8 and of 12 Hz. At 12 Hz the shortest waves in the water are
  under three cells long, so the field has less redundancy and every ratio is lower.
variables: {size: 256, steps: [700, 1500]}
data:
  - {name: 8 Hz, snapshot: $steps, shape: [$size, $size, $size]}
  - {name: 12 Hz, snapshot: $steps, shape: [$size, $size, $size], frequency: 12}
sweep:
  - {codecs: [ans, octree, cvx], snr: [32, 40, 50], transforms: [dct, lapped], repeats: 0}
figures: [rate_distortion]
