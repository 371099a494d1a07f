"""The codec for Zarr 3. Readers find it by its name, `undula`, without importing this module."""

import asyncio
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.registry import register_codec

from ._arrays import native_samples
from ._codec import compress, decompress
from ._quality import Settings

__all__ = ["Undula"]


@dataclass(frozen=True, kw_only=True)
class Undula(Settings, ArrayBytesCodec):
    """An array's `serializer`. `snr` and `scale` hold per chunk; `max_error` and `step` do not."""

    is_fixed_size = False

    def __post_init__(self) -> None:
        self.options()

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data["configuration"])

    def to_dict(self) -> dict[str, Any]:
        return {"name": "undula", "configuration": self.to_json()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        """Refuses at the array's creation what would fail, or lose the samples, when it is written."""
        native_samples(np.empty(0, array_spec.dtype.to_native_dtype()))
        # The padding of a chunk counts toward its RMS, so a marker such as -9999 would drown the samples beside it.
        if self.quality()[0] in ("snr", "scale") and 0 < abs(array_spec.fill_value) < np.inf:
            raise ValueError(
                "snr and scale would count the fill value as signal: make it 0 or NaN, or give max_error or step"
            )
        return self

    def validate(self, *, shape: tuple[int, ...], dtype: Any, chunk_grid: Any) -> None:
        """A codec must suit the chunks, which may be the planes of a volume. An irregular grid has no one shape."""
        if hasattr(chunk_grid, "chunk_shape"):
            self.check(chunk_grid.chunk_shape)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size of a stream depends on its samples")

    # Zarr works on several chunks at once, so each takes one thread.
    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        samples = chunk_data.as_numpy_array().astype(chunk_spec.dtype.to_native_dtype(), copy=False)
        settings: dict[str, Any] = self.to_json()
        stream = await asyncio.to_thread(compress, samples, threads=1, **settings)
        return chunk_spec.prototype.buffer.from_bytes(stream)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        samples = np.empty(chunk_spec.shape, chunk_spec.dtype.to_native_dtype())
        await asyncio.to_thread(decompress, chunk_data.as_numpy_array(), out=samples, threads=1)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(samples)


register_codec("undula", Undula)
