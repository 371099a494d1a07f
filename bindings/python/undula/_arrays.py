"""Arrays of NumPy, CuPy, PyTorch and other DLPack libraries, as the extension module takes them."""

import contextlib
import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's kinds of GPU memory (CUDA, ROCm, CUDA managed), and its number for the default stream of each.
_DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}
# DLPack's number for "the consumer works on the producer's own stream, so nothing need wait".
_SAME_STREAM = -1

Allocator = Callable[[tuple[int, ...], str], Any]


def device_of(array: Any) -> int:
    """The number of the GPU that holds the array, or -1."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return -1
    kind, number = array.__dlpack_device__()
    return int(number) if int(kind) in _DEFAULT_STREAMS else -1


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


def _current_stream(array: Any) -> int | None:
    """The stream on which the array's library works on the current GPU, if that library is known."""
    if cupy := _library(array, "cupy", "ndarray"):
        return int(cupy.cuda.get_current_stream().ptr)
    if torch := _library(array, "torch", "Tensor"):
        return int(torch.cuda.current_stream().cuda_stream)
    return None


def _capsule(array: Any, stream: int | None) -> object:
    """A DLPack capsule, which serves one call. Only a versioned one can hold a read-only array."""
    array = _detached(array)
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # the library is older than version 1 of DLPack
        return array.__dlpack__(stream=stream)


class Call:
    """The arrays of one call. It works on the current stream of its first GPU array, and the others wait there."""

    def __init__(self) -> None:
        self.device = -1
        self.stream = 0

    def _on_gpu(self, array: Any, device: int) -> object:
        with _its_device(array):
            own = _current_stream(array)
            if self.device < 0:
                self.device, self.stream = device, own or 0
            if own == self.stream:
                return _capsule(array, _SAME_STREAM)
            return _capsule(array, self.stream or _DEFAULT_STREAMS[int(array.__dlpack_device__()[0])])

    def source(self, array: Any) -> object:
        """Samples to be read."""
        device = device_of(array)
        return self._on_gpu(array, device) if device >= 0 else native_samples(array, complex_too=True)

    def target(self, array: Any, name: str) -> object:
        """An array to be written. `numpy.asarray` may copy, so any other library's is reached through DLPack."""
        if (device := device_of(array)) >= 0:
            return self._on_gpu(array, device)
        # Anything else, such as a list or an HDF5 data set, would be copied and never see the samples.
        if not hasattr(array, "__dlpack__"):
            raise TypeError(f"{name} must be an array in memory, not a {type(array).__name__}")
        if hasattr(array, "__array__") and not as_numpy(array).flags.writeable:
            raise ValueError(f"{name} is read-only")
        if not isinstance(array, np.ndarray):
            return _capsule(array, None)
        if not is_native(array):
            raise ValueError(f"{name} must be aligned, and in this machine's byte order")
        return np.asarray(array)

    def bytes(self, stream: Any) -> object:
        """A stream, as `stream_bytes` gives it."""
        device = device_of(stream)
        return self._on_gpu(stream, device) if device >= 0 else stream


def as_numpy(array: Any) -> NDArray[Any]:
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("a stream holds no mask: use array.filled(numpy.nan)")
    if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        return np.from_dlpack(array)
    return np.asarray(_detached(array))


def is_native(array: NDArray[Any]) -> bool:
    return bool(array.dtype.isnative and array.flags.aligned)


def check_type(dtype: np.dtype[Any], *, complex_too: bool) -> None:
    if dtype.char in ("fdFD" if complex_too else "fd"):
        return
    if dtype.kind == "c" and not complex_too:
        raise TypeError(f"{dtype} is not taken here: give the real and the imaginary part as a last axis of 2")
    others = ", or complex64 or complex128" if complex_too else ""
    raise TypeError(f"the samples must be float32 or float64{others}, not {dtype}: convert them with astype")


def native_samples(array: Any, *, complex_too: bool = False) -> NDArray[Any]:
    """The samples in this machine's byte order and alignment; a copy only where they are not."""
    samples = as_numpy(array)
    check_type(samples.dtype, complex_too=complex_too)
    # DLPack counts strides in samples, and a complex field of a record can lie half a sample off.
    if is_native(samples) and (
        samples.dtype.kind == "f" or not any(step % samples.itemsize for step in samples.strides)
    ):
        return samples
    return samples.astype(samples.dtype.newbyteorder("="))


def dtype_of(dtype: Any, *, complex_too: bool) -> np.dtype[Any]:
    """A sample type of NumPy or PyTorch, or its name."""
    name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    try:
        result: np.dtype[Any] = np.dtype(name).newbyteorder("=")
    except TypeError:
        raise TypeError(f"the samples must be float32 or float64, not {dtype}") from None
    check_type(result, complex_too=complex_too)
    return result


def shape_of(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    if min(extents, default=0) < 0:
        raise ValueError(f"the shape {extents} has a negative length")
    return extents


def stream_bytes(stream: Any) -> Any:
    """A stream as a row of bytes, on the host or on a GPU."""
    if device_of(stream) >= 0:
        if len(stream.shape) != 1 or not str(stream.dtype).endswith("uint8"):
            raise TypeError("a stream on a GPU must be an array of uint8 with one axis")
        return stream
    if hasattr(stream, "__dlpack__"):
        stream = np.ascontiguousarray(as_numpy(stream))
    return np.frombuffer(stream, np.uint8)


def _empty_of_torch(torch: Any, device: Any, shape: tuple[int, ...], dtype: str) -> Any:
    return torch.empty(shape, dtype=getattr(torch, dtype), device=device)


def _empty_of_cupy(cupy: Any, device: Any, shape: tuple[int, ...], dtype: str) -> Any:
    with device:
        return cupy.empty(shape, dtype)


def _refuse_to_allocate(kind: str, _shape: tuple[int, ...], _dtype: str) -> Any:
    raise TypeError(f"cannot allocate beside a {kind}: wrap it by cupy.from_dlpack or torch.from_dlpack")


def allocator_beside(array: Any) -> Allocator:
    """Makes new arrays of the same library and on the same GPU as `array`, without keeping that alive."""
    if device_of(array) < 0:
        return np.empty
    if torch := _library(array, "torch", "Tensor"):
        return functools.partial(_empty_of_torch, torch, array.device)
    if cupy := _library(array, "cupy", "ndarray"):
        return functools.partial(_empty_of_cupy, cupy, array.device)
    return functools.partial(_refuse_to_allocate, type(array).__name__)


def write_to(out: Any, shape: tuple[int, ...], write: Callable[[Any], None]) -> Any:
    """Calls write(array) for `out` itself, or for a stand-in if `out` is byte-swapped or misaligned. Returns `out`."""
    if hasattr(out, "__dlpack__") and tuple(getattr(out, "shape", shape)) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, but {shape} is decompressed")
    if isinstance(out, np.ndarray) and not is_native(as_numpy(out)) and out.flags.writeable:
        native = np.empty(shape, out.dtype.newbyteorder("="))
        write(native)
        out[...] = native
    else:
        write(out)
    return out


def trimmed(room: Any, length: int) -> Any:
    """The first bytes of a GPU buffer as a copy, since a view would keep the whole worst case alive."""
    with _its_device(room):
        return room[:length].clone() if hasattr(room, "clone") else room[:length].copy()
