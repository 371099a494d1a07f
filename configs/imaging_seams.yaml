title: Block faces in a migrated image
description: >
  The survey of imaging_2d under the DCT and under the lapped transform, with steps that give both the same total ratio
  on Marmousi. After a Laplacian filter, the faces of the DCT's blocks become flat false reflectors.
kind: imaging
backend: cpu
survey: {shape: 160x416, shots: 6, steps: 2000, every: 8}
# With this tolerance both keep the images of their highest ratio.
tolerance: 1
refinements: 0
sweep:
  - {codec: ans, transform: dct, step: [0.0005, 0.0015, 0.005]}
  - {codec: ans, transform: lapped, step: [0.0000718, 0.000355, 0.00202]}
figures: [laplacian_images]
