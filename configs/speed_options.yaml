title: What each option costs on the GPU
description: >
  The RMS pass of a scale, each transform, and the kernels for 64 KB of LDS
  (slab_planes=8), each beside the default. Two stages stand in for the limits of the memory: energy, of the RMS
  pass, reads the volume once, and the coder of ans, on a field of zeros, writes it once.
variables: {size: 512, repeats: 101}
data:
  - {snapshot: [late, early], shape: [$size, $size, $size]}
  - {name: zeros, formula: noise, shape: [$size, $size, $size], amplitude: 0}
sweep:
  - name: rms pass
    data: late
    codecs: [octree, ans]
    same_error:
      - {codec: octree, mulfac: 8}
      - {codec: octree, mulfac: 8, by: scale}
    backends: gpu
    repeats: $repeats
  - name: transforms
    data: late
    codecs: ans
    same_error:
      - {codec: octree, mulfac: 8}
      - {codec: octree, mulfac: 8, by: snr}
      - {codec: octree, mulfac: 8, by: max_error}
    transforms: [dct, wavelet, best, lapped]
    backends: gpu
    repeats: $repeats
  - {name: fill, data: zeros, codecs: [octree, ans], step: 1, backends: gpu}
  - name: lds
    data: [late, early]
    codecs: [octree, ans]
    same_error: {codec: octree, mulfac: 8}
    backends: gpu
    repeats: $repeats
    tuning: {slab_planes: [32, 8]}
figures:
  - {type: throughput, title: The RMS pass, where: {sweep: rms pass}}
  - {type: throughput, title: Transforms, where: {sweep: transforms}}
  - {type: throughput, title: Large and small LDS, where: {sweep: lds}}
