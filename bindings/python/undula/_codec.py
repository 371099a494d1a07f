"""compress, decompress and info."""

import math
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _core
from ._quality import Keywords, Settings
from ._window import Index, window_of


@dataclass(frozen=True)
class Info:
    """What a stream says of itself."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    codec: str
    step: float
    max_error: float
    """The bound that was asked for, or 0."""
    stream_bytes: int
    """The true length; bytes after it are ignored."""
    payload_bytes: int
    """The coded blocks alone, without header, index or checksums."""

    @property
    def ratio(self) -> float:
        return math.prod(self.shape) * self.dtype.itemsize / self.stream_bytes


def compress(array: Any, *, backend: str = "auto", threads: int = 0, **settings: Unpack[Keywords]) -> Any:
    """Compress a float32 or float64 array of up to 8 axes, at exactly one quality.

    scale      the step is this times the array's RMS
    step       an absolute step
    snr        20 log10(norm of array / norm of error) is at least this
    max_error  no sample is off by more than this; 0 is lossless

    A host array gives `bytes`. A CuPy or PyTorch array on a GPU is compressed there, and gives a uint8 array
    of the same library on the same GPU.
    """
    on_gpu = _arrays.on_gpu(array)
    options = Settings(**settings).options(backend, threads, on_gpu=on_gpu)
    if not on_gpu:
        return _core.encode(_arrays.native_samples(array), options)
    room, length = _core.encode_on_gpu(
        _arrays.view(array), options, lambda size: _arrays.empty_beside(array, (size,), "uint8"), _arrays.view
    )
    return _arrays.trimmed(room, length)


def info(stream: Any) -> Info:
    """Read and verify a stream's header and index, but none of its blocks."""
    header = _core.inspect(_arrays.view(_arrays.stream_bytes(stream)))
    return Info(tuple(header[0]), np.dtype(f"f{header[1]}"), *header[2:])


def _host_target(out: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    target = _arrays.as_numpy(out)
    if target.dtype.newbyteorder("=") != dtype:
        raise ValueError(f"out holds {target.dtype}, but the stream holds {dtype}")
    if not target.flags.writeable:
        raise ValueError("out is read-only")
    return target


def _check_out(out: Any, shape: tuple[int, ...]) -> None:
    # Anything else, such as a list or an HDF5 data set, would be copied and never see the samples.
    if not hasattr(out, "__dlpack__"):
        raise TypeError(f"out must be an array in memory, not a {type(out).__name__}")
    if tuple(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, but {shape} is decompressed")


def decompress(
    stream: Any, window: Index | None = None, out: Any = None, *, backend: str = "auto", threads: int = 0
) -> Any:
    """Decompress a stream, or a window of it such as `numpy.s_[10:20, :, 7]`, which reads only its blocks.

    The samples go to `out`, of any strides and on the host or a GPU, or else to a new array where the stream
    is. Raises StreamError for a damaged stream; `out` may then be partly written.
    """
    data = _arrays.stream_bytes(stream)
    header = info(data)
    part = window_of(window, header.shape)
    if out is None:
        out = _arrays.empty_beside(data, part.shape, header.dtype.name)
    _check_out(out, part.shape)
    options = _core.decoder_options(backend, threads, _arrays.on_gpu(data) or _arrays.on_gpu(out))
    if _arrays.on_gpu(out):
        _core.decode(_arrays.view(data), _arrays.view(out), part.begin, part.end, options)
        return out
    target = _host_target(out, header.dtype)
    direct = target.dtype.isnative and target.flags.aligned
    samples = target if direct else np.empty(part.shape, header.dtype)
    _core.decode(_arrays.view(data), samples, part.begin, part.end, options)
    if not direct:
        target[...] = samples
    return out
