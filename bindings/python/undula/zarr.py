"""The codec for Zarr 3. Readers find it by its name, `undula`, without importing this module."""

import asyncio
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.registry import register_codec

from ._arrays import native_samples
from ._chunks import calling_object, compress_chunk, refuse_delta
from ._codec import decompress, info
from ._quality import Settings

__all__ = ["Undula"]

_PARTIAL_WRITE = (
    "a partial write compresses the rest of its chunk again, so the errors add up; "
    "write whole chunks, or give Undula(max_error=..., idempotent=True)"
)
# Zarr gives each read or write of a batch of chunks a task of its own. A partial write decodes before it encodes.
_decoded: ContextVar[tuple[NDBuffer | None, ...]] = ContextVar("_decoded", default=())


def _keeps_old_samples(chunks: list[tuple[NDBuffer | None, ArraySpec]]) -> bool:
    """A shard's edge chunks are decoded even if every sample is then replaced, and a few may be equal by chance."""
    for old, (new, spec) in zip(_decoded.get(), chunks, strict=False):
        if old is not None and new is not None:
            before = old.as_numpy_array()
            size = np.where(np.isfinite(before) & (before != spec.fill_value), abs(before), 0)
            written = size > size.max() / 10  # Padding of zeros does not decode to exact zeros.
            if 100 * np.count_nonzero(written & (before == new.as_numpy_array())) > np.count_nonzero(written):
                return True
    return False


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
        """Refuses at the array's creation what would fail when it is written."""
        native_samples(np.empty(0, array_spec.dtype.to_native_dtype()))
        return self

    def validate(self, *, shape: tuple[int, ...], dtype: Any, chunk_grid: Any) -> None:
        """A codec must suit the chunks, which may be the planes of a volume. An irregular grid has no one shape."""
        if hasattr(chunk_grid, "chunk_shape"):
            self.check(chunk_grid.chunk_shape)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size of a stream depends on its samples")

    async def decode(self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]) -> Iterable[NDBuffer | None]:
        chunks = tuple(await super().decode(chunks_and_specs))
        _decoded.set(chunks)
        return chunks

    async def encode(self, chunks_and_specs: Iterable[tuple[NDBuffer | None, ArraySpec]]) -> Iterable[Buffer | None]:
        if (pipeline := calling_object("encode_batch", "array_array_codecs")) is not None:
            refuse_delta(pipeline.array_array_codecs, self)
        chunks = list(chunks_and_specs)
        if not (self.idempotent or self.max_error == 0 or "_has_warned" in vars(self)) and _keeps_old_samples(chunks):
            vars(self)["_has_warned"] = True
            warnings.warn(_PARTIAL_WRITE, stacklevel=1)
        return await super().encode(chunks)

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        samples = chunk_data.as_numpy_array().astype(chunk_spec.dtype.to_native_dtype(), copy=False)
        # Some filters, such as FixedScaleOffset, flatten the chunk.
        stream = await asyncio.to_thread(compress_chunk, samples.reshape(chunk_spec.shape), self, chunk_spec.fill_value)
        return chunk_spec.prototype.buffer.from_bytes(stream)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        stream = chunk_data.as_numpy_array()
        samples = np.empty(chunk_spec.shape, chunk_spec.dtype.to_native_dtype())
        # Release 1 stored a flattened chunk as it came.
        out = samples.reshape(-1) if len(info(stream).shape) == 1 else samples
        await asyncio.to_thread(decompress, stream, out=out, threads=1)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(samples)


register_codec("undula", Undula)
