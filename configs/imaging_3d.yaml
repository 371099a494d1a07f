title: What compression does to a 3D image
description: >
  Reverse-time migration of one shot on the GPU, with the forward field stored every 12 ms. The uncompressed run
  that the others are compared with needs 13 GB of device memory, and the whole study 20 GB.
kind: imaging
backend: gpu
survey: {shape: 160x320x320, steps: 1600, every: 8}
refinements: 2
image_stride: 2
sweep:
  - {codec: octree, step: [5.0e-6, 2.0e-5, 8.0e-5, 3.0e-4]}
  - {codec: ans, step: [1.0e-5, 4.0e-5, 1.6e-4, 6.0e-4]}
  - {codec: ans, transform: lapped, step: [1.0e-5, 4.0e-5, 1.6e-4, 6.0e-4]}
  - {codec: store, scale: [0.1, 0.3, 0.8, 1, 3]}
  - {codec: bitcomp-sparse, max_error: [8.0e-6, 3.2e-5, 1.28e-4, 5.12e-4]}
  - {codec: binary16}
  - {codec: fewer-steps, every: [16, 18, 20]}
figures: [gradient_error, gradient_images, laplacian_images]
