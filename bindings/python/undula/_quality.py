"""The settings that every entry point takes under the same names."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypedDict

from . import _core

# In the order of their numbers in the C interface and in the HDF5 filter, from 1.
QUALITIES = ("scale", "step", "snr", "max_error")


class Keywords(TypedDict, total=False):
    """Exactly one of the qualities, and optionally how to code. None takes the default."""

    scale: float | None
    step: float | None
    snr: float | None
    max_error: float | None
    codec: str | None
    transform: str | None
    block_rank: int | None
    missing: float | None
    idempotent: bool


class ArrayKeywords(Keywords, total=False):
    ratio: float | None


def _name(value: object, keyword: str) -> str:
    if value is None or isinstance(value, str):
        return value or "auto"
    raise TypeError(f"{keyword} must be a name, not {value!r}")


def small_integer(value: Any, keyword: str) -> int:
    """An integer of any library as a C int. None gives 0, which takes the default."""
    if value is not None and not hasattr(value, "__index__"):
        raise TypeError(f"{keyword} must be a whole number, not {value!r}")
    number = 0 if value is None else operator.index(value)
    if abs(number) >= 2**31:
        raise ValueError(f"{keyword} cannot be {number}")
    return number


def decoder_options(backend: str | None, threads: int | None, *, on_gpu: bool = False) -> _core.Options:
    return _core.decoder_options(_name(backend, "backend"), small_integer(threads, "threads"), on_gpu)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a chunk in HDF5 or Zarr."""

    qualities: ClassVar[tuple[str, ...]] = QUALITIES
    is_chunk: ClassVar[bool] = True

    scale: float | None = None
    step: float | None = None
    snr: float | None = None
    max_error: float | None = None
    codec: str | None = "auto"
    transform: str | None = "auto"
    block_rank: int | None = 0
    missing: float | None = None
    idempotent: bool = False

    def given_qualities(self) -> list[str]:
        return [name for name in self.qualities if getattr(self, name) is not None]

    def quality(self) -> tuple[str, float]:
        given = self.given_qualities()
        if len(given) != 1:
            names = f"{', '.join(self.qualities[:-1])} and {self.qualities[-1]}"
            raise ValueError(f"give exactly one of {names}, not {' and '.join(given) or 'none'}")
        return given[0], float(getattr(self, given[0]))

    def coding(self) -> tuple[str, str, int]:
        """The codec, the transform and the block rank, as plain values."""
        return (
            _name(self.codec, "codec"),
            _name(self.transform, "transform"),
            small_integer(self.block_rank, "block_rank"),
        )

    def options(
        self, backend: str | None = "auto", threads: int | None = 0, *, on_gpu: bool = False, fill_value: Any = None
    ) -> _core.Options:
        """The array's fill value is a marker too, unless it is 0, which is as likely to be a live sample."""
        name, value = self.quality()
        options = _core.encoder_options(decoder_options(backend, threads, on_gpu=on_gpu), name, value, *self.coding())
        markers = [float(marker) for marker in (self.missing, fill_value or None) if marker is not None]
        return _core.with_markers(options, markers, self.is_chunk, bool(self.idempotent))

    def check(self, shape: Sequence[int]) -> None:
        """Raise what compressing an array of this shape would."""
        _core.resolve(shape, self.options())

    def to_json(self) -> dict[str, float | int | str]:
        """The settings that are not at their defaults."""
        name, value = self.quality()
        coding: tuple[str | int, ...] = self.coding()
        others = zip(("codec", "transform", "block_rank"), coding, strict=True)
        settings: dict[str, float | int | str] = {name: value}
        settings |= {key: setting for key, setting in others if setting not in ("auto", 0)}
        if self.missing is not None and math.isfinite(self.missing):
            settings["missing"] = float(self.missing)
        return settings | ({"idempotent": True} if self.idempotent else {})


@dataclass(frozen=True, kw_only=True)
class ArraySettings(Settings):
    """The settings of a whole array, which unlike a chunk of one can also be given a ratio."""

    qualities: ClassVar[tuple[str, ...]] = (*QUALITIES, "ratio")
    is_chunk: ClassVar[bool] = False

    ratio: float | None = None
