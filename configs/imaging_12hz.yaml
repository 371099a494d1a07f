title: A 2D image from a 12 Hz source
description: >
  The survey of imaging_2d with a source near the grid's limit. Its higher frequencies need a snapshot every 7.5 ms.
kind: imaging
backend: cpu
survey: {shape: 160x416, frequency: 12, shots: 6, steps: 2000, every: 5}
image_stride: 2
sweep:
  - {codec: quadtree, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: ans, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: ans, transform: lapped, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: cvx, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: fewer-steps, every: [10, 11, 12, 14]}
figures: [gradient_error, laplacian_images]
