title: Speed on the GPU, in the calls that solvers make
description: >
  Whole calls on the late snapshot, at octree's error for mulfac 8: packed and inside a halo, on a grid whose sides are
  no multiples of 32, on a small grid, and with an SNR or a bound in place of the step. White noise is the worst case.
variables: {size: 512, small: 256, ragged: "15:-16,5:-6,25:-26", backend: gpu}
data:
  - {name: late, snapshot: late, shape: [$size, $size, $size]}
  - {name: ragged, snapshot: late, shape: [$size, $size, $size], window: $ragged}
  - {name: small, snapshot: late, shape: [$small, $small, $small]}
  - {name: noise, formula: noise, shape: [$size, $size, $size]}
sweep:
  - name: halo
    data: late
    halo: [0, 4, 5]
    <<: &step
      codecs: [ans, octree]
      same_error: {codec: octree, mulfac: 8}
      transforms: [dct, lapped]
      backends: $backend
      repeats: 101
  - {name: ragged, data: ragged, halo: 4, <<: *step}
  - {name: small, data: small, <<: *step}
  - name: targets
    data: late
    codecs: ans
    same_error:
      - {codec: octree, mulfac: 8, by: snr}
      - {codec: octree, mulfac: 8, by: max_error}
    transforms: [auto, dct]
    backends: $backend
    repeats: 101
  - {name: targets, data: late, codecs: ans, snr: 40, ratio: 100, backends: $backend}
  - {name: noise, data: noise, codecs: [octree, ans], step: 0.125, transforms: [dct, lapped], backends: $backend}
show: [lapped]
figures:
  - throughput
  - stages
