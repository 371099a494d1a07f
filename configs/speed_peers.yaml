title: Ratio against throughput, beside the CPU peers
description: >
  At CvxCompress's error for a scale of 0.06. CvxCompress always measures the RMS, so our codecs do too; zfp, SZ3 and
  SPERR are given their setting. Those three run on one thread, so all do.
data:
  - {name: wave_late, snapshot: late, shape: 256x256x256, window: "0:64,64:192,64:192", unit_rms: true}
sweep:
  codecs: [ans, octree, octree-ans, zline, cvx, cvxcompress, zfp, sz3, sperr-psnr]
  same_error: {codec: cvx, scale: 0.06, by: scale}
  transforms: [auto, lapped]
  backends: cpu
  threads: 1
  repeats: 41
figures: [ratio_speed]
