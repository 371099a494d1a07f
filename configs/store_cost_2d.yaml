title: What the snapshot store costs a 2D solver
description: As store_cost, for planes of the size of Marmousi.
kind: store-cost
variables: {where: gpu}
backend: $where
simulation: {shape: 401x1601, steps: 3000}
every: 8
scale: 0.03
repeats: 3
