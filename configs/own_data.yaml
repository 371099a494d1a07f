# Copy this next to a .npy file of your own, name the file below, and give the copy to `undula run`.
title: My field
data: my_field.npy
sweep:
  codecs: [auto, ans, zfp, sz3, sperr]
  scale: [0.003, 0.01, 0.03, 0.1, 0.3]
figures: [rate_distortion, rate_difference, slices, histogram, spectrum]
