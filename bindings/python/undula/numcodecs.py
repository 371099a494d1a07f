"""The codec for numcodecs and Zarr's format 2. Readers find it by its id, `undula`, without importing this."""

from typing import Any, Unpack

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ndarray_copy
from numcodecs.registry import register_codec

from ._chunks import calling_object, compress_chunk, refuse_delta
from ._codec import decompress
from ._quality import Keywords, Settings

__all__ = ["Undula"]


class Undula(Codec):  # type: ignore[misc]
    """`snr` and `scale` hold per chunk; `max_error` and `step` do not."""

    codec_id = "undula"

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        checked = Settings(**settings)
        checked.options()
        # The base class takes the public attributes for the codec's configuration.
        for name, value in checked.to_json().items():
            setattr(self, name, value)

    def get_config(self) -> Any:
        """Zarr asks for this when it saves an array's metadata, which is the one time that the filters are in sight."""
        if (metadata := calling_object("to_buffer_dict", "filters")) is not None:
            refuse_delta(metadata.filters, Settings(**vars(self)))
        return super().get_config()

    def encode(self, buf: Any) -> bytes:
        """Callers take the decoded array as bare memory, so the stream holds the samples in memory order."""
        samples = np.asarray(buf)
        if not samples.dtype.isnative:
            raise TypeError("numcodecs does not record a byte order: use this machine's, or undula.zarr")
        if samples.flags.f_contiguous and not samples.flags.c_contiguous:
            samples = samples.T
        return compress_chunk(samples, Settings(**vars(self)))

    def decode(self, buf: Any, out: Any = None) -> Any:
        samples = decompress(buf, threads=1)
        return samples.reshape(-1) if out is None else ndarray_copy(samples.reshape(-1), out)


register_codec(Undula)
