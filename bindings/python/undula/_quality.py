"""The settings that every entry point takes under the same names."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict

from . import _core

# In the order of their numbers in the C interface and in the HDF5 filter, from 1.
QUALITIES = ("scale", "step", "snr", "max_error")


class Keywords(TypedDict, total=False):
    """Exactly one of the four qualities, and optionally how to code."""

    scale: float | None
    step: float | None
    snr: float | None
    max_error: float | None
    codec: str
    transform: str
    block_rank: int


@dataclass(frozen=True, kw_only=True)
class Settings:
    scale: float | None = None
    step: float | None = None
    snr: float | None = None
    max_error: float | None = None
    codec: str = "auto"
    transform: str = "auto"
    block_rank: int = 0

    def quality(self) -> tuple[str, float]:
        given = [name for name in QUALITIES if getattr(self, name) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "none"
            raise ValueError(f"give exactly one of scale, step, snr and max_error, not {found}")
        return given[0], float(getattr(self, given[0]))

    def options(self, backend: str = "auto", threads: int = 0, *, on_gpu: bool = False) -> _core.Options:
        common = _core.decoder_options(backend, threads, on_gpu)
        return _core.encoder_options(common, *self.quality(), self.codec, self.transform, self.block_rank)

    def check(self, shape: Sequence[int]) -> None:
        """Raise what compressing an array of this shape would."""
        _core.resolve(shape, self.options())

    def to_json(self) -> dict[str, float | int | str]:
        """The settings that are not at their defaults."""
        name, value = self.quality()
        others = [field for field in fields(Settings) if field.name not in QUALITIES]
        changed = [field.name for field in others if getattr(self, field.name) != field.default]
        return {name: value} | {key: getattr(self, key) for key in changed}
