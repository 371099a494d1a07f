title: Beside CvxCompress, zfp, SZ3 and SPERR
description: >
  Two crops of wavefields, and the public fields of data/fetch.py. Each bound is a thousandth of the field's
  range. Every byte of our streams counts; for zfp, SZ3 and SPERR, the bytes of one HDF5 chunk.
data:
  - {name: wave_early, snapshot: early, <<: &crop {shape: 256x256x256, window: "0:64,64:192,64:192", unit_rms: true}}
  - {name: wave_late, snapshot: late, <<: *crop}
  - dataset: fields/penobscot.npy
  - dataset: fields/forge_das.npy
  - dataset: fields/vorticity.npy
  - dataset: fields/cesm_precipitation.npy
  - dataset: fields/cesm_temperature.npy
sweep:
  - name: curves
    data: &volumes [wave_early, wave_late, vorticity]
    codecs: [zline, segrle, bitmap, bitmap-line, twolevel, octree-line, octree, octree-ans, cvx, cvxcompress]
    scale: &scales [0.002, 0.006, 0.02, 0.06, 0.2, 0.6]
    <<: &plain {backends: cpu, repeats: 0, details: []}
  - {name: curves, data: [penobscot, forge_das, cesm_precipitation, cesm_temperature],
     codecs: [zline, quadtree, cvx, cvxcompress], scale: *scales, <<: *plain}
  - {name: curves, codecs: ans, transforms: [best, lapped], scale: *scales, <<: *plain}
  - {name: curves, codecs: [sz3, sperr, sperr-psnr], scale: [0.0005, 0.002, 0.006, 0.02, 0.06, 0.2], <<: *plain}
  - {name: curves, codecs: zfp, scale: [0.006, 0.02, 0.06, 0.2, 0.6, 2], <<: *plain}
  - {name: curves, codecs: [fp8, bfloat16, binary16], <<: *plain}
  - {name: 40 dB, codecs: [ans, cvxcompress, zfp, sz3, sperr, sperr-psnr], snr: 40, <<: *plain}
  - {name: bound, data: wave_early, max_error: 0.0135, <<: &bounded {codecs: [ans, zfp, sz3, sperr], <<: *plain}}
  - {name: bound, data: wave_late, max_error: 0.0139, <<: *bounded}
  - {name: bound, data: penobscot, max_error: 45.7, <<: *bounded}
  - {name: bound, data: forge_das, max_error: 2.91, <<: *bounded}
  - {name: bound, data: vorticity, max_error: 4.32e-7, <<: *bounded}
  - {name: bound, data: cesm_precipitation, max_error: 1.18e-9, <<: *bounded}
  - {name: bound, data: cesm_temperature, max_error: 0.0988, <<: *bounded}
  - name: errors
    data: wave_late
    <<: &errors {codecs: [ans, cvxcompress, zfp, sz3, sperr], snr: 40, backends: cpu, repeats: 0}
  - {name: errors, data: penobscot, details: [histogram, spectrum], <<: *errors}
figures:
  - type: rate_distortion
    title: Our codecs
    where: {sweep: curves, data: *volumes,
            codec: [zline, segrle, bitmap, bitmap-line, twolevel, octree-line, octree, octree-ans, cvx, ans]}
  - type: rate_distortion
    title: Beside the peers
    where: {sweep: curves, codec: [octree, quadtree, ans, cvxcompress, zfp, sz3, sperr-psnr, fp8, bfloat16, binary16]}
  - {type: rate_difference, where: {sweep: curves}, baseline: ans}
  - slices
  - histogram
  - spectrum
