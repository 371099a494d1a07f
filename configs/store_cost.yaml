title: What the snapshot store costs the solver
description: >
  The whole benchmark simulation, alone and with a snapshot every eight steps in each layer of a store. The times
  include the store's allocations and its flush. The file lies in $TMPDIR.
kind: store-cost
variables: {size: 512, where: gpu}
backend: $where
simulation: {shape: [$size, $size, $size]}
every: 8
scale: 0.03
repeats: 3
