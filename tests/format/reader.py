"""Reads little-endian fields, and checks every read."""

import struct

import numpy as np
from numpy.typing import NDArray

SIDE = 32
Levels = NDArray[np.int64]
Mask = NDArray[np.bool_]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def take(self, count: int) -> bytes:
        require(self.position + count <= len(self.data), "a field reaches past the end")
        self.position += count
        return self.data[self.position - count : self.position]

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def signed(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little", signed=True)

    def binary64(self) -> float:
        return float(struct.unpack("<d", self.take(8))[0])

    def bits(self, count: int) -> Mask:
        """Reads whole bytes as bits, each byte from its lowest bit."""
        return np.unpackbits(np.frombuffer(self.take(count // 8), np.uint8), bitorder="little").astype(bool)

    def align(self, size: int) -> None:
        self.take(-self.position % size)

    def require_end(self) -> None:
        require(self.position == len(self.data), "bytes are left over")
