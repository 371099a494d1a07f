"""A Dask array to Zarr. A step per chunk would spend most bytes on the chunks where least happens."""

import math
from dataclasses import replace
from typing import Any, Unpack

import dask.array
import numpy as np
import zarr
from dask.base import compute
from dask.delayed import delayed
from numpy.typing import NDArray

from . import _core
from ._arrays import native_samples
from ._chunks import compress_chunk
from ._codec import decompress
from ._quality import Keywords, Settings
from ._zarr_draft import new_array
from .zarr import Undula

_MOST_PASSES = 12
_CLOSE_DB = 0.1


def _norm(samples: NDArray[Any]) -> tuple[float, int]:
    """The 2-norm of finite samples, at any amplitude, and their number."""
    values = samples.astype(np.float64)
    peak = float(np.abs(values).max(initial=0))
    return (peak * math.sqrt(np.square(values / peak).sum()) if peak > 0 else 0.0), values.size


def _is_live(samples: NDArray[Any], settings: Settings) -> NDArray[np.bool_]:
    markers = _core.markers(settings.options(), f"f{8 * samples.itemsize}")
    live: NDArray[np.bool_] = np.isfinite(samples) & ~np.isin(samples, markers)
    return live


def _signal_norm(samples: NDArray[Any], settings: Settings) -> tuple[float, int]:
    return _norm(samples[_is_live(samples, settings)])


def _error_norm(samples: NDArray[Any], chunk: tuple[int, ...], settings: Settings) -> tuple[float, int]:
    """Zarr pads an edge chunk with the fill value before it is coded, and so does this."""
    padded = np.zeros(chunk, samples.dtype)
    part = tuple(slice(length) for length in samples.shape)
    padded[part] = samples
    decoded = decompress(compress_chunk(padded, settings), part, threads=1)
    live = _is_live(samples, settings)
    return _norm(decoded[live].astype(np.float64) - samples[live])


def _over_chunks(array: Any, measure: Any, *arguments: object) -> tuple[float, int]:
    parts = compute(*(delayed(measure)(chunk, *arguments) for chunk in array.to_delayed().flat))
    return math.hypot(*(norm for norm, _ in parts)), sum(count for _, count in parts)


def _step_for_snr(array: Any, coding: Settings, allowed_norm: float, first_step: float) -> float:
    """The largest step tried whose error is allowed, or 0. Each try is one pass over the array."""
    good, bad, step = 0.0, math.inf, first_step
    for _ in range(_MOST_PASSES):
        if not 0 < step < math.inf:
            break
        error, _ = _over_chunks(array, _error_norm, array.chunksize, replace(coding, step=step))
        spare_db = 20 * math.log10(allowed_norm / error) if error > 0 else 20.0
        good, bad = (step, bad) if spare_db >= 0 else (good, step)
        if 0 <= spare_db <= _CLOSE_DB or bad < 1.01 * good:
            break
        # The error of a sparse field grows more slowly than the step: by about 4.5 dB when that doubles.
        step *= 2 ** ((spare_db - _CLOSE_DB / 2) / 4.5)
        if not good < step < bad:
            step = math.sqrt(good) * math.sqrt(bad)
    return good


def _for_all_chunks(array: Any, settings: Settings) -> Settings:
    """Turns the two qualities that depend on the whole array into its step."""
    name, value = settings.quality()
    if name in ("step", "max_error"):
        return settings
    norm, count = _over_chunks(array, _signal_norm, settings)
    rms = norm / math.sqrt(max(count, 1))
    coding = replace(settings, scale=None, snr=None)
    step = value * rms
    if name == "snr":
        coding = replace(coding, codec="ans")
        share = 10 ** (-value / 20)
        step = _step_for_snr(array, coding, share * norm, share * rms * math.sqrt(12))
    return replace(coding, step=step) if 0 < step < math.inf else Settings(max_error=0)


def to_zarr(array: Any, store: Any, *, overwrite: bool = False, **settings: Unpack[Keywords]) -> Any:
    """Write a Dask array as a Zarr array, which is returned. Every quality holds for the whole array.

    `scale` takes one more pass over the array and `snr` several, so persist an array that is costly to compute.
    With `overwrite`, what the store holds stays until the new array is whole, so it may be that array's source.
    """
    array = dask.array.asarray(array)
    native_samples(np.empty(0, array.dtype))
    chunk = tuple(max(length, 1) for length in array.chunksize)
    wanted = Settings(**settings)
    wanted.check(chunk)
    # Tasks write without locks, so each must own whole chunks of the store.
    array = array.rechunk(chunk)
    serializer = Undula(**vars(_for_all_chunks(array, wanted)))
    layout: dict[str, Any] = {"shape": array.shape, "chunks": chunk, "dtype": array.dtype, "fill_value": 0}
    layout |= {"serializer": serializer, "compressors": None}
    with new_array(store, layout, overwrite=overwrite) as (draft, place):
        dask.array.store(array, draft, lock=False)
    return zarr.open_array(place)
