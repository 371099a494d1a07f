"""The body of `ans`, from docs/format.md alone. Blocks are indexed [z, y, x]."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from reader import SIDE, Levels, Mask, Reader, require

SLOTS = 1024
LARGEST_TOKEN = 69
TOKENS = [0, *(sign * size for size in range(1, LARGEST_TOKEN + 1) for sign in (1, -1))]
ESCAPE = len(TOKENS)
Table = list[int]  # the first slot of each symbol, and then 1,024


def frequency_rows(name: str, length: int) -> list[list[int]]:
    source = re.sub("//.*", "", (Path(__file__).parents[2] / "core/ans/frequencies.hpp").read_text())
    array = source.split(f"{name}[")[1].split("=")[1].split(";")[0]
    rows = ast.literal_eval(array.strip().replace("{", "[").replace("}", "]"))
    return [row + [0] * (length - len(row)) for row in rows]


CLASS_TABLES = [[0, *accumulate(row)] for row in frequency_rows("class_frequencies", 40)]
TOKEN_TABLES = [
    [0, *accumulate(row[abs(token)] for token in TOKENS), SLOTS]
    for row in frequency_rows("token_frequencies", LARGEST_TOKEN + 1)
]


def plain_bits(count: int) -> Table:
    return list(range(0, SLOTS + 1, SLOTS >> count))


class RansStream:
    def __init__(self, data: bytes, lanes: int, odd: int) -> None:
        self.lanes = lanes
        self.states: list[int] = np.frombuffer(data[-4 * lanes :], "<u4").tolist()
        self.halves: list[int] = np.frombuffer(data[: len(data) - 4 * lanes - 2 * odd], "<u2").tolist()

    def step(self, tables: dict[int, Table]) -> dict[int, int]:
        """The lanes that are named take a symbol, each from its table."""
        symbols = {}
        for lane, table in tables.items():
            rest, slot = divmod(self.states[lane], SLOTS)
            symbol = symbols[lane] = bisect_right(table, slot) - 1
            self.states[lane] = (table[symbol + 1] - table[symbol]) * rest + slot - table[symbol]
        if self.halves:
            for lane in reversed([lane for lane, state in enumerate(self.states) if state < 2**15]):
                self.states[lane] = self.states[lane] * 65536 + self.halves.pop()
        return symbols

    def run(self, count: int) -> Iterator[dict[int, int]]:
        """For each step, the number of the symbol that each lane takes."""
        for first in reversed(range(0, count, self.lanes)):
            yield dict(enumerate(range(first, min(first + self.lanes, count))))

    def levels(self, tables: dict[int, Table]) -> dict[int, int]:
        symbols = self.step(tables)
        tokens = {lane: TOKENS[symbol] for lane, symbol in symbols.items() if symbol != ESCAPE}
        escapes = {lane: plain_bits(8) for lane in symbols if lane not in tokens}
        if not escapes and all(abs(token) < 16 for token in tokens.values()):
            return tokens
        tokens |= {lane: value - LARGEST_TOKEN for lane, value in self.step(escapes).items()}
        counts = {lane: abs(token) // 2 - 5 for lane, token in tokens.items() if abs(token) >= 16}
        sizes = {lane: (2 + tokens[lane] % 2) << count for lane, count in counts.items()}
        for shift in 0, 10, 20:
            tables = {lane: plain_bits(min(count - shift, 10)) for lane, count in counts.items() if count > shift}
            for lane, bits in self.step(tables).items():
                sizes[lane] += bits << shift
        return tokens | {lane: size if tokens[lane] > 0 else -size for lane, size in sizes.items()}


@dataclass
class Head:
    word: int

    def bits(self, first: int, count: int = 1) -> int:
        return self.word >> first & (1 << count) - 1


def read_classes(stream: RansStream, head: Head) -> Levels:
    classes = np.zeros((8, 8, 8), np.int64)
    layers, rows, columns = (head.bits(first, 3) + 1 for first in (7, 10, 13))
    for layer in range(layers):
        tables = classes[layer - 1] if layer > 0 else np.full((8, 8), 40 + head.bits(16, 6))
        for numbers in stream.run(rows * columns):
            places = {lane: divmod(number, columns) for lane, number in numbers.items()}
            for lane, symbol in stream.step({lane: CLASS_TABLES[tables[at]] for lane, at in places.items()}).items():
                classes[layer][places[lane]] = symbol
    return classes


def read_levels(data: bytes, head: Head, present: Mask, rank: int) -> Levels:
    levels = np.zeros(present.shape, np.int64)
    if head.bits(4, 3) == 7:
        return levels
    stream = RansStream(data, 1 << head.bits(4, 3), head.bits(27))
    classes = read_classes(stream, head)
    order = (1, 2, 0) if rank == 3 else (1, 0, 2)
    cube, present = levels.transpose(order), present.transpose(order)
    for a, b, r in np.argwhere(classes)[::-1]:
        table = TOKEN_TABLES[classes[a, b, r]]
        for positions in stream.run(64):
            cells = {lane: (4 * a + p // 16, 4 * b + p // 4 % 4, 4 * r + p % 4) for lane, p in positions.items()}
            for lane, level in stream.levels({lane: table for lane, cell in cells.items() if present[cell]}).items():
                cube[cells[lane]] = level
    require(not stream.halves, "half words are left over")
    return levels


@dataclass
class PointList:
    gap_sample: bytes
    entries: list[tuple[tuple[int, int, int], int]]  # (z, y, x) and payload


def read_list(body: Reader, gap_bytes: int) -> PointList:
    count, payload_bits = body.unsigned(2), body.unsigned(2)
    gap_sample = body.take(gap_bytes)
    k = (SIDE**3 // count).bit_length() - 1
    highs = np.flatnonzero(body.bits(32 * -(-(count + (32767 >> k)) // 32))) - np.arange(count)
    packed = body.unsigned(4 * -(-count * (k + payload_bits) // 32))
    entries = []
    for i, high in enumerate(highs.tolist()):
        payload, low = divmod(packed >> i * (k + payload_bits) & (1 << k + payload_bits) - 1, 1 << k)
        position = high << k | low
        entries.append(((position // 1024, position % 32, position // 32 % 32), payload))
    return PointList(gap_sample, entries)
