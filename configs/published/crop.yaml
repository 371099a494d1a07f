title: The published rate-distortion curve
description: >
  A 128^3 crop of the early snapshot, at unit RMS, from the origin that the port's OCTREE_PFOR_THROUGHPUT.md gives:
  z 0, y 192, x 192. The same crop of the late snapshot, and the one below it, show how much the curve depends on
  what a crop holds.
variables: {size: 512, crop: "0:128,192:320,192:320", deeper: "128:256,192:320,192:320"}
data:
  - {name: crop, snapshot: early, shape: [$size, $size, $size], window: $crop, unit_rms: true}
  - {name: late crop, snapshot: late, shape: [$size, $size, $size], window: $crop, unit_rms: true}
  - {name: deeper crop, snapshot: early, shape: [$size, $size, $size], window: $deeper, unit_rms: true}
sweep:
  codecs: [zline, octree]
  mulfac: [1, 2, 5, 10, 20, 40, 80]
  repeats: 0
figures: [rate_distortion]
claims:
  - {number: 11, text: Ratio of octree at mulfac 1, published: 166,
     <<: &crop {tolerance: 0.1, shape: 128x128x128, basis: unpublished},
     column: published_ratio, where: {data: crop, codec: octree, value: 1},
     note: "The crop's position is the published one, but its snapshot is ours. The less of a crop the waves fill,
       the higher its ratio and the lower its error; the figure has two more crops."}
  - {number: 11, text: Relative error of octree at mulfac 1, published: 0.132, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 1}}
  - {number: 11, text: Ratio of octree at mulfac 2, published: 98, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 2}}
  - {number: 11, text: Relative error of octree at mulfac 2, published: 0.0822, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 2}}
  - {number: 11, text: Ratio of octree at mulfac 5, published: 53, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 5}}
  - {number: 11, text: Relative error of octree at mulfac 5, published: 0.0425, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 5}}
  - {number: 11, text: Ratio of octree at mulfac 10, published: 35, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 10}}
  - {number: 11, text: Relative error of octree at mulfac 10, published: 0.0251, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 10}}
  - {number: 11, text: Ratio of octree at mulfac 20, published: 25, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 20}}
  - {number: 11, text: Relative error of octree at mulfac 20, published: 0.0145, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 20}}
  - {number: 11, text: Ratio of octree at mulfac 40, published: 18, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 40}}
  - {number: 11, text: Relative error of octree at mulfac 40, published: 0.00813, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 40}}
  - {number: 11, text: Ratio of octree at mulfac 80, published: 14, <<: *crop,
     column: published_ratio, where: {data: crop, codec: octree, value: 80}}
  - {number: 11, text: Relative error of octree at mulfac 80, published: 0.00446, <<: *crop,
     column: relative_error, where: {data: crop, codec: octree, value: 80}}
