"""zfp in its fixed-accuracy mode. The setting is a pointwise bound."""

import hdf5_filter
import hdf5plugin

decode = hdf5_filter.decode


def encode(array: hdf5_filter.Array, setting: float) -> bytes:
    return hdf5_filter.encode(array, hdf5plugin.Zfp(accuracy=setting))
