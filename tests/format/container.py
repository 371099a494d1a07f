"""The checksums, the header and the blocks of a stream, from docs/format.md alone."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from reader import SIDE, Levels, Reader, require
from transforms import Values

OCTREE, QUADTREE, ANS = 7, 8, 10
BLOCK = (SIDE, SIDE, SIDE)
Samples = NDArray[Any]


def term(word: int, position: int) -> int:
    mixed = (word + (position + 1) * 0x9E3779B1) % 2**32
    mixed = (mixed ^ mixed >> 16) * 0x85EBCA6B % 2**32
    mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35 % 2**32
    return mixed ^ mixed >> 16


def checksum(data: bytes, seed: int = 0) -> int:
    return (seed + sum(term(int(word), i) for i, word in enumerate(np.frombuffer(data, "<u4")))) % 2**32


class Header:
    def __init__(self, stream: Reader) -> None:
        require(stream.take(4) == b"\x89UND", "not an Undula stream")
        self.version = stream.unsigned(1)
        require(self.version in (1, 2), "a later version")
        self.dtype = np.dtype({1: "<f4", 2: "<f8"}[stream.unsigned(1)])
        self.codec, axes, self.checksum = stream.unsigned(1), stream.unsigned(1), stream.unsigned(4)
        require(self.codec in (OCTREE, QUADTREE, ANS), "another codec")
        self.rank, self.centre_one, self.centre_rest = (stream.signed(1) for _ in range(3))
        flags = stream.unsigned(1)
        require(flags <= (7 if self.version == 2 else 0), "an unknown flag")
        self.lapped, self.components = bool(flags & 1), bool(flags & 2)
        step, self.bound = stream.binary64(), stream.binary64()
        _, metadata_bytes = stream.unsigned(8), stream.unsigned(4)
        self.shape = tuple(stream.unsigned(8) for _ in range(axes))
        metadata = stream.take(metadata_bytes)
        length = 4 * metadata[0] if flags & 4 else 0
        if length and metadata[1] & 4:
            length += 4 * int.from_bytes(metadata[length - 4 : length], "little")
        self.restoration = metadata[:length]
        stream.align(4)
        limit = 126 if self.dtype.itemsize == 4 else 1022
        self.exponent = min(max(math.frexp(step)[1] - 1, -limit), limit)
        self.working_step = float(np.float32(math.ldexp(step, -self.exponent)))

    def rounded(self, values: Values | float) -> Samples:
        largest = float(np.finfo(self.dtype).max)
        return np.asarray(np.clip(values, -largest, largest), self.dtype)

    def sample(self, data: bytes) -> Samples:
        return np.frombuffer(data, self.dtype).reshape(())


def cut(numbers: Levels, sides: tuple[int, ...]) -> Levels:
    """Cuts into pieces with these sides, in raster order, with -1 past the edges."""
    padded = np.pad(numbers, [(0, -n % side) for n, side in zip(numbers.shape, sides, strict=True)], constant_values=-1)
    split = padded.reshape([n for total, side in zip(padded.shape, sides, strict=True) for n in (total // side, side)])
    return split.transpose([*range(0, split.ndim, 2), *range(1, split.ndim, 2)]).reshape(-1, *sides)


def items_of(header: Header) -> Levels:
    """Returns, for each item, the number in the array of each of its samples."""
    numbers = np.arange(math.prod(header.shape)).reshape([n for n in header.shape if n != 1] or [1])
    if header.components:
        numbers = np.moveaxis(numbers, -1, 0)
    return numbers.reshape(-1, *numbers.shape[-header.rank :]) if numbers.size else numbers.reshape(0)


def blocks_of(header: Header) -> Iterator[Levels]:
    """Yields, for each block, the number in the array of each of its samples, or -1 where it has none."""
    for item in items_of(header):
        pieces = cut(item, (SIDE,) * header.rank)
        yield from cut(pieces.reshape(-1), (SIDE**3,)).reshape(-1, *BLOCK)
