"""A NumPy index as a window of a stream."""

import operator
from dataclasses import dataclass
from types import EllipsisType
from typing import SupportsIndex

Part = slice | SupportsIndex | EllipsisType
Index = Part | tuple[Part, ...] | list[slice]


@dataclass(frozen=True)
class Window:
    begin: list[int]
    end: list[int]
    shape: tuple[int, ...]  # without the axes that an integer picks from


def _one_part_per_axis(index: Index, axes: int) -> list[Part]:
    if isinstance(index, list) and not all(isinstance(part, slice) for part in index):
        raise TypeError("a window is a tuple of slices and integers, not a list of positions")
    parts: list[Part] = list(index) if isinstance(index, tuple | list) else [index]
    gaps = [position for position, part in enumerate(parts) if part is Ellipsis]
    missing = axes - len(parts) + len(gaps)
    if len(gaps) > 1 or missing < 0:
        raise IndexError(f"the window {index!r} does not fit an array of {axes} axes")
    gap = gaps[0] if gaps else len(parts)
    return [*parts[:gap], *[slice(None)] * missing, *parts[gap + 1 :]]


def _range_of(part: Part, length: int) -> tuple[int, int]:
    if isinstance(part, slice):
        begin, end, step = part.indices(length)
        if step != 1:
            raise ValueError(f"the slices of a window have step 1, not {step}")
        return begin, max(begin, end)
    if isinstance(part, bool) or not isinstance(part, SupportsIndex):
        raise TypeError(f"a window is made of slices and integers, not {part!r}")
    position = operator.index(part)
    if not -length <= position < length:
        raise IndexError(f"index {position} is outside an axis of length {length}")
    return position % length, position % length + 1


def window_of(index: Index | None, shape: tuple[int, ...]) -> Window:
    parts = _one_part_per_axis(... if index is None else index, len(shape))
    ranges = [_range_of(part, length) for part, length in zip(parts, shape, strict=True)]
    kept = [end - begin for part, (begin, end) in zip(parts, ranges, strict=True) if isinstance(part, slice)]
    return Window([begin for begin, _ in ranges], [end for _, end in ranges], tuple(kept))
