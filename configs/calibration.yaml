title: The early and late snapshots
description: >
  The published snapshots are not public. Ours are the two time steps at which zline, at mulfac 8 and counted
  as the port counts, comes nearest the published 36.8 and 26. No other coder has a say in them. ans runs at
  octree's error, once with a searched step and once with that SNR as its target.
variables: {size: 512}
data:
  - {snapshot: [early, late], shape: [$size, $size, $size]}
sweep:
  - {codecs: [zline, octree-line, octree], mulfac: 8, repeats: 0}
  - codecs: ans
    same_error:
      - {codec: octree, mulfac: 8}
      - {codec: octree, mulfac: 8, by: snr}
    transforms: [dct, best, lapped]
    repeats: 0
show: [published_ratio, time_step, model]
figures: [ablation]
