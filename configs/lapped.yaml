title: The lapped transform, beside the DCT and Bitcomp
description: >
  Whole calls on the GPU with the step given, at octree's error for mulfac 8. Bitcomp runs at the same measured error.
variables: {size: 512, backend: gpu}
data:
  - {snapshot: [late, early], shape: [$size, $size, $size]}
sweep:
  codecs: [ans, octree, bitcomp, bitcomp-sparse]
  same_error: {codec: octree, mulfac: 8}
  transforms: [dct, lapped]
  backends: $backend
  repeats: 101
figures:
  - ratio_speed
  - {type: ablation, title: Ratio over that of the DCT, where: {codec: ans}}
  - {type: stages, where: {codec: ans}}
