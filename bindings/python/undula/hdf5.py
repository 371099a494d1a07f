"""The HDF5 filter, for h5py and xarray. Importing this module is enough to read filtered data sets."""

import contextlib
import ctypes
import importlib
import importlib.util
import os
import struct
from pathlib import Path
from typing import Any

import h5py

from ._quality import QUALITIES, Settings

__all__ = ["FILTER_ID", "PLUGIN_PATH", "compression"]

FILTER_ID = 389
"""From HDF5's range for testing, 256 to 511: it is not registered with The HDF Group."""

PLUGIN_PATH = str(Path(__file__).parent / "plugin")
"""The folder to put in HDF5_PLUGIN_PATH for other programs, such as h5dump."""

_IDEMPOTENT_BIT = 256


def _offer_to_netcdf4() -> None:
    """xarray reads through netCDF4 by default, and that package's wheel has an HDF5 library of its own."""
    if importlib.util.find_spec("netCDF4") is None:
        return
    # A broken netCDF4, or one without HDF5, reads no filtered file anyway.
    with contextlib.suppress(ImportError, OSError, AttributeError):
        extension = importlib.import_module("netCDF4._netCDF4")
        ctypes.CDLL(extension.__file__).H5PLprepend(os.fsencode(PLUGIN_PATH))


h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))
_offer_to_netcdf4()


def compression(
    *,
    scale: float | None = None,
    step: float | None = None,
    snr: float | None = None,
    max_error: float | None = None,
    codec: str = "auto",
    missing: float | None = None,
    idempotent: bool = False,
) -> dict[str, Any]:
    """Keywords for h5py's `create_dataset`. `snr` and `scale` hold per chunk; `max_error` and `step` do not.

    `missing` becomes the fill value, which the filter takes as the marker of missing samples.
    """
    settings = Settings(scale=scale, step=step, snr=snr, max_error=max_error, codec=codec)
    name, value = settings.quality()
    low, high = struct.unpack("<II", struct.pack("<d", value))
    values = (QUALITIES.index(name) + 1, low, high, settings.options().codec_number + idempotent * _IDEMPOTENT_BIT)
    if missing == 0:
        raise ValueError("0 cannot be the marker in HDF5, where it is the fill value of every data set without one")
    return {"compression": FILTER_ID, "compression_opts": values} | ({} if missing is None else {"fillvalue": missing})
