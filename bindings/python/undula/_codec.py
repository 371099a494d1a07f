"""compress, decompress and info."""

import contextlib
import math
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from . import _arrays, _core, _plan
from ._quality import ArrayKeywords, ArraySettings, decoder_options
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


class _GpuPlans:
    """The GPU plans that were used last. Making one takes several times as long as a call."""

    MOST = 4

    def __init__(self) -> None:
        self._idle: dict[Hashable, _core.Plan] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def borrowed(self, key: Hashable, make: Callable[[], _core.Plan]) -> Iterator[_core.Plan]:
        with self._lock:
            plan = self._idle.pop(key, None)
        try:
            plan = plan or make()
        except MemoryError:
            with self._lock:
                self._idle.clear()
            plan = make()
        yield plan
        with self._lock:
            self._idle[key] = plan
            while len(self._idle) > self.MOST:
                del self._idle[next(iter(self._idle))]


_gpu_plans = _GpuPlans()


def _compress_on_gpu(array: Any, device: int, settings: ArraySettings, backend: str | None, threads: int | None) -> Any:
    options = settings.options(backend, threads, on_gpu=True)
    name, value = settings.quality()
    rms = _plan.MEASURE_RMS
    # A scale of 1 with a given RMS writes the same stream as that step, so one plan serves all steps.
    if name == "step" and 1e-100 < value < math.inf:
        settings, rms = replace(settings, step=None, scale=1), value
        options = settings.options(on_gpu=True)
    shape, dtype = _arrays.shape_of(array.shape), _arrays.dtype_of(array.dtype, complex_too=True)
    key = shape, dtype, device, settings.quality(), settings.coding(), settings.missing, settings.idempotent
    with _gpu_plans.borrowed(key, lambda: _plan.make_encoder(shape, dtype, options, device)) as plan:
        return _plan.encode_on_gpu(plan, array, rms)


def compress(
    array: Any, *, backend: str | None = "auto", threads: int | None = 0, **settings: Unpack[ArrayKeywords]
) -> Any:
    """Compress a float32, float64, complex64 or complex128 array, at exactly one quality.

    scale      the step is this times the array's RMS
    step       an absolute step
    snr        20 log10(norm of array / norm of error) is at least this
    max_error  no sample is off by more than this; 0 is lossless
    ratio      the best quality whose stream takes at most the array's bytes over this

    `missing` names a marker such as -9999, which returns exactly and counts as no signal.

    A host array gives `bytes`. A CuPy or PyTorch array on a GPU is compressed there, and gives a uint8 array
    of the same library on the same GPU.
    """
    wanted = ArraySettings(**settings)
    if (device := _arrays.device_of(array)) >= 0:
        return _compress_on_gpu(array, device, wanted, backend, threads)
    options = wanted.options(backend, threads)
    samples = _arrays.native_samples(array, complex_too=True)
    return _plan.make_encoder(samples.shape, samples.dtype, options, -1).encode(samples)


def _inspect(data: Any) -> tuple[_core.Header, Info]:
    call = _arrays.Call()
    header = _core.inspect(call.bytes(data), call.stream)
    fields = header.describe()
    return header, Info(tuple(fields[0]), np.dtype(fields[1]), *fields[2:])


def info(stream: Any) -> Info:
    """Read and verify a stream's header and index, but none of its blocks."""
    return _inspect(_arrays.stream_bytes(stream))[1]


def decompress(
    stream: Any, window: Index | None = None, out: Any = None, *, backend: str | None = "auto", threads: int | None = 0
) -> Any:
    """Decompress a stream, or a window of it such as `numpy.s_[10:20, :, 7]`, which reads only its blocks.

    The samples go to `out`, of any strides and on the host or a GPU, or else to a new array where the stream
    is. Raises StreamError for a damaged stream; `out` may then be partly written.
    """
    data = _arrays.stream_bytes(stream)
    header, known = _inspect(data)
    part = window_of(window, known.shape)
    if out is None:
        out = _arrays.allocator_beside(data)(part.shape, known.dtype.name)
    elif isinstance(out, np.ndarray) and out.dtype.newbyteorder("=") != known.dtype:
        raise ValueError(f"out holds {out.dtype}, but the stream holds {known.dtype}")
    device = max(_arrays.device_of(out), _arrays.device_of(data))
    options = decoder_options(backend, threads, on_gpu=device >= 0)
    if device < 0:
        return _plan.decode(_core.Plan(header, options, device), data, out, part, may_enqueue=False)
    key = known.shape, known.dtype, device, known.codec, header.layout
    with _gpu_plans.borrowed(key, lambda: _core.Plan(header, options, device)) as plan:
        return _plan.decode(plan, data, out, part, may_enqueue=False)
