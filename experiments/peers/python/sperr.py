"""SPERR in its pointwise mode. The setting is the bound."""

import hdf5_filter
import hdf5plugin

decode = hdf5_filter.decode


def encode(array: hdf5_filter.Array, setting: float) -> bytes:
    hdf5_filter.require_plane_or_volume(array)
    # Without `swap` the filter takes the slowest axis for the fastest, which scrambles all but cubes.
    return hdf5_filter.encode(array, hdf5plugin.Sperr(absolute=setting, swap=True))
