"""Plans, which keep their working memory from one call to the next."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _core
from ._quality import ArrayKeywords, ArraySettings
from ._window import Index, Window, window_of

MEASURE_RMS = -1.0


def make_encoder(shape: tuple[int, ...], dtype: np.dtype[Any], options: _core.Options, device: int) -> _core.Plan:
    part_type = "f32" if dtype.char in "fF" else "f64"
    return _core.Plan(shape, part_type, dtype.kind == "c", options, device)


def encode_on_gpu(plan: _core.Plan, array: Any, rms: float = MEASURE_RMS) -> Any:
    """Waits for the stream, and gives it as a new array of the samples' library."""
    room = _arrays.allocator_beside(array)((plan.max_stream_bytes,), "uint8")
    call = _arrays.Call()
    plan.encode_into(call.source(array), call.target(room, "out"), call.stream, False, rms)
    return _arrays.trimmed(room, plan.wait())


def decode(plan: _core.Plan, data: Any, out: Any, part: Window, *, may_enqueue: bool) -> Any:
    def write(target: Any) -> None:
        call = _arrays.Call()
        samples = call.target(target, "out")
        plan.decode(call.bytes(data), samples, part.begin, part.end, call.stream, may_enqueue)

    return _arrays.write_to(out, part.shape, write)


class Plan:
    """Compresses and decompresses arrays of one shape and type, with the keywords of `undula.compress`.

    A call with `out`, whose two arrays are both on a GPU, only enqueues its work on the current stream of their
    library. `wait` then gives its result. Every other call has finished when it returns.
    """

    def __init__(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = "float32",
        *,
        backend: str | None = "auto",
        threads: int | None = 0,
        **settings: Unpack[ArrayKeywords],
    ) -> None:
        self.shape = _arrays.shape_of(shape)
        self.dtype = _arrays.dtype_of(dtype, complex_too=True)
        self._settings = ArraySettings(**settings)
        self._machine = backend, threads
        self._whole = window_of(None, self.shape)
        self._by_device: dict[int, _core.Plan] = {}
        self._settings.options(backend, threads)
        # A plan for the host takes no memory until it is used.
        self._last = make_encoder(self.shape, self.dtype, self._settings.options(threads=threads), -1)
        self.max_stream_bytes = self._last.max_stream_bytes
        """No stream of this plan is longer."""

    def _plan_for(self, first: Any, second: Any) -> _core.Plan:
        device = _arrays.device_of(first)
        if device < 0:
            device = _arrays.device_of(second)
        if device not in self._by_device:
            options = self._settings.options(*self._machine, on_gpu=device >= 0)
            self._by_device[device] = make_encoder(self.shape, self.dtype, options, device)
        self._last = self._by_device[device]
        return self._last

    def compress(self, array: Any, out: Any = None) -> Any:
        """Gives the stream as `undula.compress` does, or writes it to the start of `out` and gives `out`.

        `out` is an array of uint8 with one axis. `wait` gives the stream's length, or raises if it did not fit.
        """
        plan = self._plan_for(array, out)
        if out is None:
            on_gpu = _arrays.device_of(array) >= 0
            return encode_on_gpu(plan, array) if on_gpu else plan.encode(_arrays.Call().source(array))
        call = _arrays.Call()
        samples = call.source(array)
        room = call.target(out if hasattr(out, "__dlpack__") else np.frombuffer(out, np.uint8), "out")
        plan.encode_into(samples, room, call.stream, True, MEASURE_RMS)
        return out

    def decompress(self, stream: Any, window: Index | None = None, out: Any = None) -> Any:
        """As `undula.decompress`, for a stream of this plan. Bytes after the stream are ignored."""
        data = _arrays.stream_bytes(stream)
        part = self._whole if window is None else window_of(window, self.shape)
        target = _arrays.allocator_beside(data)(part.shape, self.dtype.name) if out is None else out
        return decode(self._plan_for(target, data), data, target, part, may_enqueue=out is not None)

    def wait(self) -> int:
        """Waits for the last call and raises what went wrong in it. After `compress`, gives the stream's length."""
        return self._last.wait()
