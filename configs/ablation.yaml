title: Where the bytes of ans are saved
description: >
  From octree to ans, one change at a time, each at octree's error for mulfac 8: a byte histogram coder, the
  context model, reconstruction at bin centres, the DCT, and the better transform for each block. Last, the lapped
  transform takes the place of those two.
variables: {size: 512}
data:
  - {snapshot: [early, late], shape: [$size, $size, $size]}
sweep:
  - {name: published, codecs: octree, mulfac: 8, repeats: 0}
  - {name: + byte rANS, codecs: octree-ans, mulfac: 8, repeats: 0}
  - name: + context model
    codecs: ans
    same_error: &error {codec: octree, mulfac: 8}
    transforms: wavelet
    bin_centres: false
    repeats: 0
  - {name: + bin centres, codecs: ans, same_error: *error, transforms: wavelet, repeats: 0}
  - {name: + DCT, codecs: ans, same_error: *error, transforms: dct, repeats: 0}
  - {name: + choice per block, codecs: ans, same_error: *error, transforms: best, repeats: 0}
  - {name: lapped instead, codecs: ans, same_error: *error, transforms: lapped, repeats: 0}
figures: {type: ablation, main: true}
