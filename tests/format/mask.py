"""The mask of missing samples in a restoration, from docs/format.md alone."""

import math
from collections import defaultdict

import numpy as np
from reader import Mask, Reader, require


class Bits:
    def __init__(self, data: bytes) -> None:
        self.data = Reader(data)
        self.low, self.high, self.value = 0, 2**32 - 1, int.from_bytes(self.data.take(4), "big")
        self.probabilities: dict[object, int] = defaultdict(lambda: 32768)

    def read(self, *context: object) -> bool:
        probability = self.probabilities[context]
        middle = self.low + (self.high - self.low) * probability // 65536
        bit = self.value <= middle
        self.low, self.high = (self.low, middle) if bit else (middle + 1, self.high)
        self.probabilities[context] += (65536 - probability) // 16 if bit else -(probability // 16)
        while self.low >> 24 == self.high >> 24:
            self.low, self.high = self.low * 256 % 2**32, (self.high * 256 + 255) % 2**32
            self.value = (self.value * 256 + self.data.unsigned(1)) % 2**32
        return bit


def read_edges(bits: Bits, above: list[int], length: int) -> list[int]:
    edges: list[int] = []
    while True:
        parity, least = len(edges) % 2, edges[-1] + 1 if edges else 0
        predicted = next((edge for edge in above[parity::2] if edge >= least), length)
        kind = parity, predicted == length
        digits = 0
        while bits.read("longer", kind, digits):
            digits += 1
        folded = min(digits, 1)
        for digit in range(digits - 2, -1, -1):
            folded = 2 * folded + bits.read("digit", kind, digit)
        edge = predicted - (folded + 1) // 2 if folded % 2 else predicted + folded // 2
        require(least <= edge <= length, "an edge lies outside its row")
        if edge == length:
            return edges
        edges.append(edge)


def read_mask(data: bytes, shape: tuple[int, ...]) -> Mask:
    sides, length = [side for side in shape if side != 1], 1
    while sides and length < 16:
        length *= sides.pop()
    plane_rows = sides[-1] if sides else 1
    bits, repeated = Bits(data), False
    rows: list[list[int]] = []
    turns = np.zeros((math.prod(sides), length), bool)
    for number in range(len(turns)):
        repeated = number >= plane_rows and bits.read("repeat", repeated)
        rows.append(rows[-plane_rows] if repeated else read_edges(bits, rows[-1] if rows else [], length))
        turns[number, rows[-1]] = True
    return np.logical_xor.accumulate(turns, axis=1).reshape(shape)
