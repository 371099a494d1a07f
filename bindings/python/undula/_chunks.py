"""What the codecs for Zarr and numcodecs share."""

import inspect
from collections.abc import Iterable
from typing import Any

from . import _arrays, _plan
from ._quality import Settings


def compress_chunk(chunk: Any, settings: Settings, fill_value: Any = None) -> bytes:
    """Zarr works on several chunks at once, so each takes one thread."""
    samples = _arrays.native_samples(chunk)
    options = settings.options(threads=1, fill_value=fill_value)
    return _plan.make_encoder(samples.shape, samples.dtype, options, -1).encode(samples)


def calling_object(method: str, attribute: str) -> Any:
    """The object with this attribute whose method of this name has led here, or None.

    Zarr tells a codec nothing of the filters before it, so it can only look at its callers.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == method and hasattr(frame.f_locals.get("self"), attribute):
            return frame.f_locals["self"]
        frame = frame.f_back
    return None


def refuse_delta(filters: Iterable[Any] | None, settings: Settings) -> None:
    if settings.max_error != 0 and any(type(earlier).__name__ == "Delta" for earlier in filters or ()):
        raise ValueError("a Delta filter before undula would add up the errors of all samples; leave it out")
