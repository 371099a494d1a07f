title: Beside zfp, SZ3 and SPERR
description: >
  Crops of the early and the late snapshot, 64x128x128 under the source. Every byte of our streams counts; for zfp,
  SZ3 and SPERR, the bytes of one HDF5 chunk.
data:
  - {name: wave_early, snapshot: early, <<: &crop {shape: 256x256x256, window: "0:64,64:192,64:192", unit_rms: true}}
  - {name: wave_late, snapshot: late, <<: *crop}
sweep:
  - {codecs: [ans, octree], scale: [0.006, 0.02, 0.06, 0.2, 0.6], transforms: [auto, lapped], repeats: 0}
  - {codecs: zfp, scale: [0.02, 0.06, 0.2, 0.6, 2], repeats: 0}
  - {codecs: [sz3, sperr-psnr], scale: [0.002, 0.006, 0.02, 0.06, 0.12], repeats: 0}
figures:
  - {type: rate_distortion, main: true}
  - {type: rate_difference, baseline: ans lapped}
