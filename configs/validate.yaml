title: Every backend against the oracle
description: >
  Each row codes one field with the oracle and with another backend, and compares the RMS, the quantized
  levels, each coded block, the whole stream, the oracle's stream as the backend decodes it, and a window of
  that. Any difference fails the run and is located.
kind: validation
report: false
variables:
  size: 512  # of the large cube
  ragged: 70x45x133  # tests/check-gpu --small also shrinks these three
  plane: 301x517
  around_window: 75x80x101
data:
  - {name: ragged, formula: shells, shape: $ragged}
  - {name: window, formula: shells, shape: $around_window, window: "3:-5,1:-14,5:-3", seed: 1}
  - {name: plane, formula: shells, shape: $plane}
  - {name: doubles, formula: shells, shape: 33x65x40, dtype: f64, amplitude: 1.1}
  - {name: not finite, formula: shells, shape: 66x40x70, non_finite: true}
  - {name: batch, formula: shells, shape: 3x34x40x36}
  - {name: components, formula: shells, shape: 40x36x34x3}
  - {name: thin, formula: shells, shape: 2x3x700}
  - {name: line, formula: shells, shape: 100003}
  - {name: line of doubles, formula: shells, shape: 3001, dtype: f64}
  - {name: one sample, formula: noise, shape: 1x1x1}
  - {name: noise, formula: noise, shape: 33x33x33}
  - {name: tiny, formula: shells, shape: 40x33x35, amplitude: 1e-36}
  - {name: huge, formula: shells, shape: 40x33x35, amplitude: 1e35}
  - {name: zeros, formula: noise, shape: 40x33x35, amplitude: 0}
  - {name: cube, formula: shells, shape: [$size, $size, $size]}
sweep:
  - name: codecs
    data: [ragged, plane]
    codecs: [zline, segrle, bitmap, bitmap-line, twolevel, octree-line, octree, quadtree, octree-ans, ans]
    scale: 0.125
    step: 1e-5
  - name: targets
    data: [ragged, plane, doubles, not finite]
    codecs: ans
    snr: 45
    max_error: [0.01, 0]
    ratio: 12
    transforms: [auto, best, lapped]
  - {name: targets, data: ragged, codecs: ans, snr: 45, transforms: dct}
  - name: transforms
    data: [ragged, plane]
    codecs: ans
    step: 0.05
    transforms: [wavelet, best, lapped]
  - name: edges
    data: [window, doubles, not finite, batch, components, thin, line, line of doubles, one sample, noise, tiny,
           huge, zeros]
    codecs: [zline, octree, ans]
    scale: 0.05
    transforms: [auto, lapped]
  - name: halo
    data: [ragged, plane]
    codecs: [octree, quadtree, ans]
    step: 0.05
    transforms: [auto, lapped]
    halo: [4, 5]
  - name: variants
    data: [ragged, plane]
    codecs: [octree, quadtree, ans]
    step: 0.05
    transforms: [auto, lapped]
    backends: gpu
    tuning: {slab_planes: 8, batch_blocks: 3, copy_threads: 64, copy_lookup: [1, 2]}
  - name: variants
    data: ragged
    codecs: ans
    snr: 45
    transforms: dct
    backends: gpu
    tuning: {slab_planes: 8}
  - name: variants
    data: [doubles, plane]
    codecs: [zline, twolevel, ans]
    step: 0.05
    backends: gpu
    tuning: {slab_planes: 8, copy_threads: [32, 256]}
  - name: plain coder
    data: ragged
    codecs: twolevel
    step: [0.05, 1e-5]
    backends: gpu
    tuning: {plain_coder: 1}
  - name: casts
    data: [ragged, not finite, tiny]
    codecs: [binary16, bfloat16, fp8]
  - name: large
    data: cube
    codecs: [zline, octree, ans]
    transforms: [auto, lapped]
    scale: 0.125
