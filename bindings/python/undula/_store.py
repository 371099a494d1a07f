"""The snapshot store."""

import math
import numbers
import operator
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _core
from ._quality import ArrayKeywords, ArraySettings, decoder_options, small_integer
from ._window import Index, window_of

Path = str | os.PathLike[str]


def _amount(value: float | None, keyword: str, least: int) -> int | None:
    """A size or a count, which may be typed as 2e9."""
    if value is None:
        return None
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{keyword} must be a number, not {value!r}")
    if not least <= value < 2**63:
        raise ValueError(f"{keyword} must be a finite number of at least {least}, not {value}")
    return math.floor(value)


def _request(
    options: _core.Options, path: Path | None, memory: float | None, device_memory: float | None
) -> _core.StoreRequest:
    name = b"" if path is None else os.fsencode(path)
    if path is not None and (not name or b"\0" in name):
        raise ValueError(f"{path!r} is not a path")
    return _core.StoreRequest(options, name, _amount(memory, "memory", 0), _amount(device_memory, "device_memory", 0))


class Store:
    """Keeps the snapshots of a solver's forward run, and gives them back in any order.

    Give one quality of `undula.compress`, or a budget. Here `scale` is relative to the largest RMS so far.

    dtype          float32 or float64; by default that of the first snapshot
    budget, count  the `count` snapshots of the run take at most `budget` bytes, at the best quality that fits
    path           every snapshot also goes to this file, which replaces an earlier store there
    memory         bytes for streams on the host; by default there is no limit, or with a path none are kept
    device_memory  bytes for streams on the GPU; by default a tenth of its memory, or with a path none are kept
    group          snapshots in one stream; by default 32 planes, or one volume

    A call on GPU arrays only enqueues its work, on the current stream of their library.
    """

    def __init__(
        self,
        shape: Sequence[int],
        dtype: DTypeLike | None = None,
        *,
        budget: float | None = None,
        count: int | None = None,
        path: Path | None = None,
        memory: float | None = None,
        device_memory: float | None = None,
        group: int | None = None,
        backend: str | None = "auto",
        threads: int | None = 0,
        **settings: Unpack[ArrayKeywords],
    ) -> None:
        wanted = ArraySettings(**settings)
        has_quality = budget is None or bool(wanted.given_qualities())
        options = (wanted if has_quality else replace(wanted, scale=1)).options(backend, threads)
        request = _request(options, path, memory, device_memory)
        request.has_quality = has_quality
        request.budget = _amount(budget, "budget", 1) or 0
        request.count = _amount(count, "count", 1) or 0
        request.group = small_integer(group, "group")
        name = "float32" if dtype is None else _arrays.dtype_of(dtype, complex_too=False).name
        self._adopt(_core.Store(_arrays.shape_of(shape), name, request))
        self._request_without_type = request if dtype is None else None

    @classmethod
    def open(
        cls,
        path: Path,
        *,
        memory: float | None = None,
        device_memory: float | None = None,
        backend: str | None = "auto",
        threads: int | None = 0,
    ) -> Self:
        """Opens a store's file. Any number of stores may read it; the first `append` makes this one its only writer."""
        os.stat(path)  # raises FileNotFoundError and its like
        store = cls.__new__(cls)
        store._adopt(_core.Store(_request(decoder_options(backend, threads), path, memory, device_memory)))
        return store

    def _adopt(self, core: _core.Store) -> None:
        self._core = core
        self.shape = tuple(core.shape)
        """Of one snapshot."""
        self.dtype = np.dtype("float32" if core.type == "f32" else "float64")
        self._request_without_type = None
        self._allocate: _arrays.Allocator | None = None

    def _take_type_of(self, snapshot: Any, request: _core.StoreRequest) -> None:
        """The store starts as one of float32, so that its file is claimed and its settings are checked at once."""
        dtype = snapshot.dtype if _arrays.device_of(snapshot) >= 0 else _arrays.as_numpy(snapshot).dtype
        if _arrays.dtype_of(dtype, complex_too=False) != self.dtype:
            self._core.flush()  # raises if the store is closed
            self._core.close()
            self._adopt(_core.Store(self.shape, _arrays.dtype_of(dtype, complex_too=False).name, request))
            self._request_without_type = request

    def append(self, snapshot: Any, rms: float | None = None) -> None:
        """Stores a snapshot. Under a scale, `rms` stands for its own RMS: an MPI code gives that of the whole grid."""
        if self._request_without_type is not None:
            self._take_type_of(snapshot, self._request_without_type)
        call = _arrays.Call()
        self._core.append(call.source(snapshot), 0.0 if rms is None else float(rms), call.stream)
        if self._allocate is None:
            self._request_without_type = None
            self._allocate = _arrays.allocator_beside(snapshot)

    def _position(self, index: int) -> int:
        position, size = operator.index(index), len(self)
        if not -size <= position < size:
            raise IndexError(f"there is no snapshot {position} in a store of {size}")
        return position % size

    def read(self, index: int, out: Any = None, window: Index | None = None) -> Any:
        """Gives a snapshot, or a window of it, in `out` or else in a new array where the first snapshot was."""
        position, part = self._position(index), window_of(window, self.shape)

        def write(target: Any) -> None:
            call = _arrays.Call()
            self._core.read(position, call.target(target, "out"), part.begin, part.end, call.stream)

        if out is None:
            out = (self._allocate or np.empty)(part.shape, self.dtype.name)
        return _arrays.write_to(out, part.shape, write)

    def correlate(self, index: int, other: Any, image: Any, weight: float = 1) -> None:
        """Adds `weight * snapshot * other` to the image, and leaves it alone where the snapshot is zero."""
        call = _arrays.Call()
        target = call.target(image, "the image")
        self._core.correlate(self._position(index), call.source(other), target, float(weight), call.stream)

    def flush(self) -> None:
        """Returns once all enqueued work is done and the disk has every snapshot."""
        self._core.flush()

    def close(self) -> None:
        """Flushes the store and frees its memory. If the flush fails, the store stays open."""
        self._core.close()

    @property
    def nbytes(self) -> int:
        """The size of all that is stored. It waits for the GPU."""
        return self._core.bytes()

    def __len__(self) -> int:
        return self._core.size()

    def __getitem__(self, index: int) -> Any:
        return self.read(index)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<undula.Store of {len(self)} snapshots of {self.shape} {self.dtype}>"
