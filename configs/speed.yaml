title: Speed on the GPU
description: >
  Whole calls with the checksum, on data that is on the device, with the step given, at octree's error for
  mulfac 8. Bitcomp runs at the same measured error.
variables: {size: 512, small: 256, plane: 8192, repeats: 101}  # fewer repeats would end before the clocks have risen
data:
  - {snapshot: [late, early], shape: [$size, $size, $size]}
  - {name: window, snapshot: late, shape: [$size, $size, $size], window: "5:-7,7:-5,3:-9"}
  - {name: small, snapshot: late, shape: [$small, $small, $small]}
  - {name: plane, snapshot: late, shape: [$plane, $plane]}
sweep:
  - name: snapshots
    data: [late, early]
    codecs: [octree, ans, bitcomp, bitcomp-sparse]
    same_error: {codec: octree, mulfac: 8}
    transforms: [auto, lapped]
    backends: gpu
    repeats: $repeats
  - name: finer
    data: late
    codecs: ans
    same_error: {codec: octree, mulfac: 8, finer: 10}
    transforms: [auto, lapped]
    backends: gpu
    repeats: $repeats
  - name: shapes
    data: [small, window]
    codecs: [octree, ans]
    same_error: {codec: octree, mulfac: 8}
    transforms: [auto, lapped]
    backends: gpu
    repeats: $repeats
  - name: plane
    data: plane
    codecs: [quadtree, ans]
    same_error: {codec: quadtree, mulfac: 8}
    transforms: [auto, lapped]
    backends: gpu
    repeats: $repeats
  - name: targets
    data: late
    codecs: ans
    same_error:
      - {codec: octree, mulfac: 8, by: snr}
      - {codec: octree, mulfac: 8, by: max_error}
    transforms: [dct, lapped]
    backends: gpu
    repeats: $repeats
figures:
  - throughput
  - {type: ratio_speed, where: {sweep: snapshots}}
  - {type: stages, where: {codec: [octree, quadtree, ans]}}
