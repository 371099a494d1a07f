"""Turns a downloaded file into the float32 .npy file that the configs read. This needs NumPy, and for NetCDF h5py."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def ibm_traces(content: bytes) -> NDArray[np.float64]:
    """Reads a big-endian SEG-Y file of IBM floats, which has no extended headers."""
    file_header_bytes, trace_header_words = 3600, 60
    length = int.from_bytes(content[3220:3222], "big")
    traces = np.frombuffer(content, ">u4", offset=file_header_bytes).reshape(-1, trace_header_words + length)
    words = traces[:, trace_header_words:].astype(np.int64)
    sign, exponent, fraction = 1 - 2 * (words >> 31), (words >> 24 & 127) - 64, words & 0xFFFFFF
    return np.asarray(np.ldexp(sign * fraction.astype(np.float64), 4 * exponent - 24))


def array_of(content: bytes, conversion: Mapping[str, Any]) -> NDArray[Any]:
    match conversion:
        case {"format": "raw", "shape": shape}:
            return np.asarray(np.frombuffer(content, "<f4").reshape(shape))
        case {"format": "segy", "shape": [traces, samples]}:
            return ibm_traces(content)[:traces, :samples]
        case {"format": "netcdf", "variable": name}:
            import h5py

            with h5py.File(io.BytesIO(content)) as file:
                return np.asarray(file[name][0])
    raise ValueError(f"there is no conversion {conversion}")


def npy_of(content: bytes, conversion: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(array_of(content, conversion), "<f4"))
    return file.getvalue()
