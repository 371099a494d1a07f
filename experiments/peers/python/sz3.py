"""SZ3. The setting is a pointwise bound."""

import hdf5_filter
import hdf5plugin

decode = hdf5_filter.decode


def encode(array: hdf5_filter.Array, setting: float) -> bytes:
    if array.squeeze().ndim > 4:
        raise NotImplementedError("it takes at most four axes")
    return hdf5_filter.encode(array, hdf5plugin.SZ3(absolute=setting))
