"""The HDF5 filter, for h5py. Importing this module is enough to read filtered data sets."""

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

h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))


def compression(
    *,
    scale: float | None = None,
    step: float | None = None,
    snr: float | None = None,
    max_error: float | None = None,
    codec: str = "auto",
) -> dict[str, Any]:
    """Keywords for h5py's `create_dataset`. `snr` and `scale` hold per chunk; `max_error` and `step` do not."""
    settings = Settings(scale=scale, step=step, snr=snr, max_error=max_error, codec=codec)
    name, value = settings.quality()
    low, high = struct.unpack("<II", struct.pack("<d", value))
    values = (QUALITIES.index(name) + 1, low, high, settings.options().codec_number)
    return {"compression": FILTER_ID, "compression_opts": values}
