title: The published speeds
description: >
  The published times are from AMD GPUs. On any other GPU ours are shown beside them, and confirm nothing.
variables: {size: 512, small: 256, crop: "0:128,192:320,192:320"}
data:
  - {snapshot: [early, late], shape: [$size, $size, $size]}
  - {name: crop, snapshot: early, shape: [$size, $size, $size], window: $crop, unit_rms: true}
  - {name: small, snapshot: late, shape: [$small, $small, $small]}
  - {name: large, snapshot: late, shape: [$size, $size, $size], tile: 2}
  - {name: sines, formula: sines, shape: [$size, $size, $size], wavenumbers: 0.078125}
sweep:
  - {name: coders, data: [early, late, crop], codecs: [zline, octree-line, octree], mulfac: 8, backends: gpu}
  - {name: coders, data: sines, codecs: [zline, octree-line], scale: 0.05, backends: gpu}
  - {name: twolevel, data: small, codecs: twolevel, mulfac: 8, backends: gpu,
     tuning: {plain_coder: [1, 0], slab_planes: [0, 8]}}
  - {name: sizes, data: [small, late, large], codecs: zline, scale: 0.125, backends: gpu}
figures:
  - {type: throughput, where: {sweep: coders}}
claims:
  - number: 4
    text: Encode time of octree over octree-line
    published: [1.01, 1.03]
    column: encode_ms
    where: {sweep: coders, data: late, codec: octree}
    over: {codec: octree-line}
    <<: &pfor {hardware: MI355X, needs_amd: true, tolerance: 0.02, shape: 512x512x512, basis: unpublished}
  - {number: 4, text: Decode time of octree over octree-line, published: 1, <<: *pfor,
     column: decode_ms, where: {sweep: coders, data: late, codec: octree}, over: {codec: octree-line}}
  - number: 6
    text: "Decode speed of octree-line over zline, early snapshot"
    published: [1.6, 1.9]
    column: decode_gbs
    where: {sweep: coders, data: early, codec: octree-line}
    over: {codec: zline}
    <<: &amd {hardware: MI355X, needs_amd: true, tolerance: 0.1, shape: 512x512x512, basis: calibrated_data}
  - {number: 6, text: "Decode speed of octree-line over zline, late snapshot", published: [1.6, 1.9], <<: *amd,
     column: decode_gbs, where: {sweep: coders, data: late, codec: octree-line}, over: {codec: zline}}
  - {number: 6, text: "Decode speed of octree-line over zline, sines", published: 1.56, <<: *amd, basis: published,
     column: decode_gbs, where: {data: sines, codec: octree-line}, over: {codec: zline}}
  - {number: 6, text: "Decode speed of octree over zline, crop", published: [1.8, 2.0], <<: *amd,
     basis: unpublished, shape: 128x128x128, column: decode_gbs, where: {data: crop, codec: octree}, over: {codec: zline}}
  - {number: 7, text: "Encode speed of octree-line over zline, early snapshot", published: [0.91, 0.95], <<: *amd,
     column: encode_gbs, where: {sweep: coders, data: early, codec: octree-line}, over: {codec: zline}}
  - {number: 7, text: "Encode speed of octree-line over zline, late snapshot", published: [0.91, 0.95], <<: *amd,
     column: encode_gbs, where: {sweep: coders, data: late, codec: octree-line}, over: {codec: zline}}
  - {number: 7, text: "Encode speed of octree over zline, crop", published: [0.80, 1.03], <<: *amd,
     basis: unpublished, shape: 128x128x128, column: encode_gbs, where: {data: crop, codec: octree}, over: {codec: zline}}
  - {number: 8, text: Time of the plain two-level coder over the optimized one, published: [2.5, 5.3], <<: *amd,
     basis: unpublished, shape: 256x256x256, column: encode_us_coder, over: {plain_coder: 0},
     where: {sweep: twolevel, plain_coder: 1, slab_planes: 0},
     note: "The plain kernel is not published. Ours is the optimized one with every technique but the wave scans left out."}
  - {number: 8, text: "The same, with values staged in 64 KB of LDS", published: [2.5, 5.3], <<: *amd,
     basis: unpublished, shape: 256x256x256, column: encode_us_coder, over: {plain_coder: 0},
     where: {sweep: twolevel, plain_coder: 1, slab_planes: 8}}
  - {number: 8, text: "Optimized two-level coder, microseconds", published: 14, <<: *amd,
     shape: 256x256x256, column: encode_us_coder, where: {sweep: twolevel, plain_coder: 0, slab_planes: 0},
     note: "That both coders write the same bytes is a row of validate.yaml."}
  - {number: 9, text: "Transform alone, GB/s", published: [2300, 2400], <<: *amd,
     column: encode_gbs_transform, where: {sweep: coders, data: late, codec: octree},
     note: Our stage also quantizes and writes the masks.}
  - {number: 10, text: "zline encode at 256^3, ms", published: 0.14, <<: *amd, hardware: MI300X,
     shape: 256x256x256, column: encode_ms, where: {sweep: sizes, data: small}, note: With the RMS pass.}
  - {number: 10, text: "zline encode at 512^3, ms", published: 0.72, <<: *amd, hardware: MI300X,
     column: encode_ms, where: {sweep: sizes, data: late}}
  - {number: 10, text: "zline encode at 1024^3, ms", published: 5.4, <<: *amd, hardware: MI300X,
     shape: 1024x1024x1024, column: encode_ms, where: {sweep: sizes, data: large}}
