"""Lossy compression of seismic wavefields, on CPUs and GPUs.

The modules `undula.hdf5`, `undula.zarr`, `undula.numcodecs` and `undula.dask` are imported on their own.
"""

import os

from . import _core
from ._codec import Info, compress, decompress, info
from ._core import StreamError
from ._library import get_include, get_library
from ._plan import Plan
from ._store import Store

__all__ = [
    "Info",
    "Plan",
    "Store",
    "StreamError",
    "__version__",
    "compress",
    "decompress",
    "get_include",
    "get_library",
    "info",
]
__version__: str = _core.version

# A forked child lacks OpenMP's idle threads, and would wait for them for ever.
os.register_at_fork(before=_core.release_threads)
