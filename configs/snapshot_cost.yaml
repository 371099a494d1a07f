title: What snapshots cost the solver
description: >
  The benchmark simulation on the GPU, saving its field every few steps. Streams stay in device memory; the plain
  copy goes to pinned host memory. Steps and bounds are in units of the field's RMS at the first step, and are set
  for about octree's error at mulfac 8.
kind: snapshot-cost
variables: {size: 512}
simulation: {shape: [$size, $size, $size], first_step: 2400}
every: [4, 8]
snapshots: 4
repeats: 3
sweep:
  - {codec: octree, step: 0.125}
  - {codec: ans, step: 0.3}
  - {codec: ans, transform: lapped, step: 0.3}
  - {codec: bitcomp-sparse, max_error: 0.125}
  - {codec: host-copy}
figures: snapshot_cost
