title: A first look
description: Three codecs and the lapped transform on a small generated field. It takes a few seconds.
data:
  - {formula: shells, shape: 64x64x96}
sweep:
  codecs: [zline, octree, ans]
  scale: [0.02, 0.125, 0.5]
  transforms: [auto, lapped]
  repeats: 3
figures: [rate_distortion, slices]
