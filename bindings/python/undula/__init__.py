"""Lossy compression of seismic wavefields, on CPUs and GPUs.

The modules `undula.hdf5`, `undula.zarr`, `undula.numcodecs` and `undula.dask` are imported on their own.
"""

import os

from . import _core
from ._codec import Info, compress, decompress, info
from ._core import StreamError

__all__ = ["Info", "StreamError", "__version__", "compress", "decompress", "info"]
__version__: str = _core.version

# A forked child lacks OpenMP's idle threads, and would wait for them for ever.
os.register_at_fork(before=_core.release_threads)
