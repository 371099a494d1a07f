title: The published ratios on formulas
description: These fields are formulas, so they are the published ones at any setting.
data:
  # sin(40 x / 512) sin(40 y / 512) sin(40 z / 512)
  - {name: sines, formula: sines, shape: 512x512x512, wavenumbers: 0.078125}
  # sin(10 pi z / 320)
  - {name: layers, formula: sines, shape: 320x416x352, wavenumbers: [0.09817477042468103, 0, 0]}
sweep:
  - {data: sines, codecs: [zline, octree-line], scale: 0.05, repeats: 0}
  - {data: layers, codecs: cvx, scale: 0.01, repeats: 0}
show: [published_api_ratio, stream_bytes]
figures: []
claims:
  - {number: 3, text: Ratio of octree-line through the API, published: 213.0, tolerance: 0.005,
     column: published_api_ratio, where: {data: sines, codec: octree-line}}
  - {number: 3, text: Ratio of zline through the API, published: 36.8, tolerance: 0.005,
     column: published_api_ratio, where: {data: sines, codec: zline}}
  - {number: 12, text: Bytes of the cvx stream, published: 178789, hardware: any CPU, tolerance: 0.005,
     column: stream_bytes, where: {data: layers, codec: cvx}}
  - {number: 12, text: Ratio of cvx, published: 1048.35, hardware: any CPU, tolerance: 0.005,
     column: ratio, where: {data: layers, codec: cvx}}
  - {number: 12, text: Relative error of cvx, published: 1.66e-4, hardware: any CPU, tolerance: 0.005,
     column: relative_error, where: {data: layers, codec: cvx}}
