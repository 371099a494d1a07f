"""Arrays of NumPy, CuPy, PyTorch and other DLPack libraries, as the extension module takes them."""

import contextlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's kinds of GPU memory (CUDA, ROCm, CUDA managed), and its number for the default stream of each.
# The library that owns an array then makes that stream, on which Undula works, wait for its own.
_DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}


def on_gpu(array: Any) -> bool:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return False
    return int(array.__dlpack_device__()[0]) in _DEFAULT_STREAMS


def _detached(array: Any) -> Any:
    """PyTorch exports no tensor that takes part in a gradient."""
    return array.detach() if getattr(array, "requires_grad", False) else array


def _library(array: Any, name: str, kind: str) -> Any:
    """The module `name` if the array is of its class `kind`, else None. Imports nothing."""
    module = sys.modules.get(name)
    return module if module is not None and isinstance(array, getattr(module, kind)) else None


def _its_device(array: Any) -> Any:
    """A context in which the array's GPU is current: both libraries export and allocate only there."""
    if torch := _library(array, "torch", "Tensor"):
        return torch.cuda.device(array.device)
    return array.device if _library(array, "cupy", "ndarray") else contextlib.nullcontext()


def view(array: Any) -> object:
    """A GPU array as a DLPack capsule, which serves one call; any other as it is."""
    if not on_gpu(array):
        return array
    with _its_device(array):
        return _detached(array).__dlpack__(stream=_DEFAULT_STREAMS[int(array.__dlpack_device__()[0])])


def as_numpy(array: Any) -> NDArray[Any]:
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("a stream holds no mask: use array.filled(numpy.nan)")
    return np.asarray(_detached(array))


def native_samples(array: Any) -> NDArray[Any]:
    """The samples in this machine's byte order and alignment; a copy only where they are not."""
    samples = as_numpy(array)
    if samples.dtype.kind != "f" or samples.dtype.itemsize not in (4, 8):
        raise TypeError(f"the samples must be float32 or float64, not {samples.dtype}: convert them with astype")
    return np.require(samples, samples.dtype.newbyteorder("="), "A")


def stream_bytes(stream: Any) -> Any:
    """A stream as a row of bytes, on the host or on a GPU."""
    if on_gpu(stream):
        if len(stream.shape) != 1 or not str(stream.dtype).endswith("uint8"):
            raise TypeError("a stream on a GPU must be an array of uint8 with one axis")
        return stream
    if hasattr(stream, "__dlpack__"):
        stream = np.ascontiguousarray(as_numpy(stream))
    return np.frombuffer(stream, np.uint8)


def empty_beside(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """A new array of the same library and on the same device as `array`."""
    if not on_gpu(array):
        return np.empty(shape, dtype)
    if torch := _library(array, "torch", "Tensor"):
        return array.new_empty(shape, dtype=getattr(torch, dtype))
    if cupy := _library(array, "cupy", "ndarray"):
        with _its_device(array):
            return cupy.empty(shape, dtype)
    raise TypeError(
        f"cannot allocate beside a {type(array).__name__}: wrap it by cupy.from_dlpack or torch.from_dlpack"
    )


def trimmed(room: Any, length: int) -> Any:
    """The first bytes of a GPU buffer as a copy, since a view would keep the whole worst case alive."""
    with _its_device(room):
        return room[:length].clone() if hasattr(room, "clone") else room[:length].copy()
