title: What compression does to a 2D image
description: >
  Reverse-time migration of six shots, with the forward field stored every 12 ms. Each codec keeps one absolute
  step or bound for the whole run; the source's peak is 1. The store's step follows the largest RMS so far, and it
  codes 32 planes as a volume. Ratios are total bytes over total bytes.
kind: imaging
backend: cpu
survey: {shape: 160x416, shots: 6, steps: 2000, every: 8}
image_stride: 2
sweep:
  - {codec: quadtree, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: ans, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: ans, transform: lapped, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: store, scale: [0.03, 0.1, 0.3, 1]}
  - {codec: cvx, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: zfp, max_error: [0.001, 0.002, 0.004, 0.008]}
  - {codec: binary16}
  - {codec: fewer-steps, every: [15, 16, 17, 18, 20]}
figures: [gradient_error, gradient_images, laplacian_images]
