"""Past one machine: chunked arrays to Zarr with one step for all chunks, and experiments on a cluster."""

from ._dask_array import to_zarr
from ._dask_sweep import run_sweep

__all__ = ["run_sweep", "to_zarr"]
