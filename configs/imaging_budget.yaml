title: A budget, beside the best constant step
description: >
  The 2D migration with budgets that differ a hundredfold, in bytes for each shot, and with constant steps that
  bracket them. A budget knows only the number of snapshots beforehand.
kind: imaging
backend: cpu
survey: {shape: 160x416, shots: 2, steps: 2000, every: 8}
refinements: 0
image_stride: 2
sweep:
  - {codec: store, budget: [50000, 150000, 500000, 1500000, 5000000]}
  - {codec: store, step: [1.0e-9, 1.0e-8, 1.0e-7, 1.0e-6, 3.0e-6, 1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 0.001, 0.003, 0.01, 0.03]}
figures: gradient_error
