title: A 2D image of the Overthrust model
description: >
  Six shots on land, in a section of the SEG/EAGE Overthrust model. Its rock is faster than Marmousi's, so a 12 Hz source
  gives waves about as many cells long as 8 Hz does there.
kind: imaging
backend: cpu
survey: {model: overthrust, shape: 186x800, cell: 25, frequency: 12, shots: 6, steps: 1400, every: 4}
image_stride: 2
sweep:
  - {codec: quadtree, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: ans, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: ans, transform: lapped, step: [0.0005, 0.0015, 0.005, 0.015]}
  - {codec: cvx, step: [0.0002, 0.0006, 0.002, 0.006]}
  - {codec: fewer-steps, every: [8, 9, 10, 12]}
figures: [gradient_error, gradient_images, laplacian_images]
