title: Ratio against throughput, beside the CPU peers
description: >
  At CvxCompress's error for a scale of 0.06, with each codec's setting given. zfp, SZ3 and SPERR run on one thread,
  so all do.
data:
  - dataset: fields/wave_late.npy
sweep:
  codecs: [octree, ans, cvxcompress, zfp, sz3, sperr]
  same_error: {codec: cvx, scale: 0.06}
  backends: cpu
  threads: 1
figures: [ratio_speed]
