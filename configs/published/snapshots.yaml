title: The published ratios on wavefields
description: >
  The published snapshots are not public, so ours are calibrated on the baseline: early and late are the time
  steps at which zline comes nearest 36.8 and 26. Nothing else is fitted. Claims count bytes as the port does
  (published_ratio); the column ratio counts every byte of our streams.
variables: {size: 512}
data:
  - {snapshot: [early, late], shape: [$size, $size, $size]}
sweep:
  - name: coders
    codecs: [zline, segrle, bitmap, bitmap-line, twolevel, octree-line, octree, cvx, octree-ans]
    mulfac: 8
    repeats: 0
  - {name: coders, codecs: ans, same_error: {codec: octree, mulfac: 8}, repeats: 0}
  - {name: finer, codecs: [octree-line, octree], mulfac: [30, 100], repeats: 0, details: []}
show: [published_ratio, time_step]
figures:
  - type: bytes
    caption: >
      zline pays 3,080 bytes for a block before its first value, which caps its ratio at 42.6. segrle and cvx
      code the same run-length tokens without that floor.
claims:
  - {number: 1, text: "Ratio of zline, early snapshot", published: 36.8, tolerance: 0.003, shape: 512x512x512,
     column: published_ratio, where: {sweep: coders, data: early, codec: zline}, basis: calibration}
  - {number: 1, text: "Ratio of octree-line, early snapshot", published: 244, tolerance: 0.1, shape: 512x512x512,
     column: published_ratio, where: {sweep: coders, data: early, codec: octree-line}, basis: calibrated_data,
     note: "Ours includes up to 3 bytes of padding a block, which the published figure leaves out."}
  - {number: 2, text: "Ratio of zline, late snapshot", published: 26, tolerance: 0.003, shape: 512x512x512,
     column: published_ratio, where: {sweep: coders, data: late, codec: zline}, basis: calibration}
  - {number: 2, text: "Ratio of octree-line, late snapshot", published: 60, tolerance: 0.1, shape: 512x512x512,
     column: published_ratio, where: {sweep: coders, data: late, codec: octree-line}, basis: calibrated_data}
  - {number: 4, text: "Ratio of octree over octree-line, early snapshot", published: [1.056, 1.104], tolerance: 0.01,
     shape: 512x512x512, column: published_ratio, where: {sweep: coders, data: early, codec: octree},
     over: {codec: octree-line}, basis: unpublished, note: The published step is not stated.}
  - {number: 4, text: "Ratio of octree over octree-line, late snapshot", published: [1.056, 1.104], tolerance: 0.01,
     shape: 512x512x512, column: published_ratio, where: {sweep: coders, data: late, codec: octree},
     over: {codec: octree-line}, basis: unpublished,
     note: "PFOR gains where values of one and two bytes mix, and the published step is not stated. The rows of
       the sweep 'finer' have more such values."}
  - {number: 5, text: The port's coders decode to the same field, column: decoded_hash,
     where: {sweep: coders, data: late, codec: octree},
     equals: {codec: [zline, segrle, bitmap, bitmap-line, twolevel, octree-line]}}
