title: Rate and distortion on wavefields
description: The early and late snapshots over a range of steps, and where the error lies at one of them.
variables: {size: 512}
data:
  - {snapshot: [early, late], shape: [$size, $size, $size]}
sweep:
  - {name: curves, codecs: [zline, octree, cvx, octree-ans, ans], mulfac: [1, 3, 8, 25, 80], repeats: 0, details: []}
  - {name: curves, codecs: ans, transforms: lapped, mulfac: [1, 3, 8, 25, 80], repeats: 0, details: []}
  - {name: curves, codecs: [fp8, bfloat16, binary16], repeats: 0, details: []}
  - {name: same error, codecs: [zline, octree, ans], same_error: {codec: octree, mulfac: 8}, data: early,
     transforms: [auto, lapped], details: []}
  - {name: same error, codecs: [zline, octree, ans], same_error: {codec: octree, mulfac: 8}, data: late,
     transforms: [auto, lapped], details: [slices, histogram, spectrum]}
figures:
  - {type: rate_distortion, where: {sweep: curves}}
  - {type: rate_difference, where: {sweep: curves}, baseline: octree}
  - {type: slices, where: {codec: [octree, ans]}}
  - {type: histogram, where: {codec: [octree, ans]}}
  - {type: spectrum, where: {codec: [octree, ans]}}
  - {type: throughput, where: {sweep: same error}}
