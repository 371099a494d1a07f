"""SPERR in its PSNR mode. The setting is the RMS error to aim for."""

import hdf5_filter
import hdf5plugin
import numpy as np

decode = hdf5_filter.decode


def encode(array: hdf5_filter.Array, setting: float) -> bytes:
    hdf5_filter.require_plane_or_volume(array)
    psnr = 20 * np.log10((float(array.max()) - float(array.min())) / setting)
    if not psnr > 0:
        raise NotImplementedError("the error to aim for is not below the range of the samples")
    return hdf5_filter.encode(array, hdf5plugin.Sperr(peak_signal_to_noise_ratio=psnr, swap=True))
