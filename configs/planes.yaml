title: Small 2D snapshots
description: >
  Planes of the size that 2D imaging uses. Each is only a few blocks, so a stream's fixed costs weigh far more than
  they do in a volume.
data:
  - {name: small, snapshot: [early, late], shape: 160x416}
  - {name: large, snapshot: [1400, 3000], shape: 320x832}
sweep:
  - {name: curves, codecs: [ans, quadtree, cvx], scale: [0.006, 0.02, 0.06, 0.2, 0.6], transforms: [auto, lapped],
     <<: &cpu {backends: cpu, repeats: 0}}
  - {name: curves, codecs: zfp, scale: [0.02, 0.06, 0.2, 0.6, 2], <<: *cpu}
  - {name: curves, codecs: [sz3, sperr-psnr], scale: [0.002, 0.006, 0.02, 0.06, 0.12], <<: *cpu}
  - {name: 40 dB, codecs: [ans, quadtree, cvx, zfp, sz3, sperr, sperr-psnr], snr: 40, <<: *cpu}
figures:
  - {type: rate_distortion, where: {sweep: curves}}
  - {type: rate_difference, where: {sweep: curves}, baseline: ans lapped}
