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
from transforms import Kind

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


CLASS_TABLES = [[0, *accumulate(row)] for row in frequency_rows("context_frequencies", 40)]
TOKEN_TABLES = [
    [0, *accumulate(row[abs(token)] for token in TOKENS), SLOTS]
    for row in frequency_rows("token_frequencies", LARGEST_TOKEN + 1)
]


def extra_bit_count(token: int) -> int:
    return abs(token) // 2 - 5 if abs(token) >= 16 else 0


def level_of(token: int, extra: int) -> int:
    if abs(token) < 16:
        return token
    magnitude = ((2 + token % 2) << extra_bit_count(token)) + extra
    return magnitude if token > 0 else -magnitude


class RansStream:
    def __init__(self, data: bytes, lanes: int, odd: int) -> None:
        self.lanes = lanes
        self.states: list[int] = np.frombuffer(data[-4 * lanes :], "<u4").tolist()
        self.halves: list[int] = np.frombuffer(data[: len(data) - 4 * lanes - 2 * odd], "<u2").tolist()

    def take(self, lane: int, table: Table) -> int:
        rest, slot = divmod(self.states[lane], SLOTS)
        symbol = bisect_right(table, slot) - 1
        self.states[lane] = (table[symbol + 1] - table[symbol]) * rest + slot - table[symbol]
        return symbol

    def take_bits(self, lane: int, count: int) -> int:
        self.states[lane], bits = divmod(self.states[lane], 1 << count)
        return bits

    def take_token(self, lane: int, table: Table) -> tuple[int | None, int | None]:
        """The token, or None for an escape; and its extra bits, or None if the lane is pending."""
        rest, slot = divmod(self.states[lane], SLOTS)
        symbol = bisect_right(table, slot) - 1
        if symbol == ESCAPE or abs(TOKENS[symbol]) >= 22:
            self.take(lane, table)
            return (None if symbol == ESCAPE else TOKENS[symbol]), None
        token = TOKENS[symbol]
        extras = 1 << extra_bit_count(token)
        rest, bits = divmod(rest, extras)
        self.states[lane] = rest * SLOTS + slot
        self.take(lane, table)
        return token, bits if token > 0 else extras - 1 - bits

    def refill(self) -> None:
        if self.halves:
            lanes = [lane for lane, state in enumerate(self.states) if state < 2**15]
            require(len(lanes) <= len(self.halves), "the half words run out")
            for lane in reversed(lanes):
                self.states[lane] = self.states[lane] * 65536 + self.halves.pop()

    def run(self, count: int) -> Iterator[dict[int, int]]:
        """For each step, the number of the symbol that each lane takes."""
        for first in reversed(range(0, count, self.lanes)):
            yield dict(enumerate(range(first, min(first + self.lanes, count))))

    def pending_levels(self, pending: dict[int, int | None]) -> dict[int, int]:
        tokens = {
            lane: self.take_bits(lane, 8) - LARGEST_TOKEN if token is None else token for lane, token in pending.items()
        }
        require(max(tokens.values()) <= LARGEST_TOKEN, "an escape holds no token")
        self.refill()
        lows = {lane: self.take_bits(lane, min(extra_bit_count(token), 15)) for lane, token in tokens.items()}
        self.refill()
        highs = {lane: self.take_bits(lane, max(extra_bit_count(token) - 15, 0)) for lane, token in tokens.items()}
        self.refill()
        return {lane: level_of(token, highs[lane] << 15 | lows[lane]) for lane, token in tokens.items()}

    def levels(self, tables: dict[int, Table]) -> dict[int, int]:
        """The lanes that are named take a level, each from its table."""
        levels, pending = {}, {}
        for lane, table in tables.items():
            token, extra = self.take_token(lane, table)
            if token is None or extra is None:
                pending[lane] = token
            else:
                levels[lane] = level_of(token, extra)
        self.refill()
        return levels | self.pending_levels(pending) if pending else levels


@dataclass
class Head:
    word: int

    def bits(self, first: int, count: int = 1) -> int:
        return self.word >> first & (1 << count) - 1

    @property
    def kind(self) -> Kind:
        return Kind(self.bits(0, 4))


def read_classes(stream: RansStream, head: Head) -> Levels:
    classes = np.zeros((8, 8, 8), np.int64)
    layers, rows, columns = (head.bits(first, 3) + 1 for first in (7, 10, 13))
    for layer in range(layers):
        tables = classes[layer - 1] if layer > 0 else np.full((8, 8), 40 + head.bits(16, 6))
        for numbers in stream.run(rows * columns):
            for lane, number in numbers.items():
                place = divmod(number, columns)
                classes[layer][place] = stream.take(lane, CLASS_TABLES[tables[place]])
            stream.refill()
    return classes


def table_numbers(classes: Levels, present: Mask, group: Levels) -> Levels:
    """Of the cells of one group, by position, before the polynomials' 40 is added."""
    own = classes[tuple(group)]
    sixteenths = np.full((4, 4, 4), 16 * own + 8)
    for axis, p in zip(np.eye(3, dtype=np.int64), np.indices((4, 4, 4)), strict=True):
        before, after = group - axis, group + axis
        class_before = classes[tuple(before)] if before.min() >= 0 else own
        class_after = classes[tuple(after)] if after.max() < 8 and present[tuple(4 * after)] else own
        slope = class_after - class_before
        sixteenths += slope * (2 * p - 3) - abs(slope)
    return np.asarray(np.clip(sixteenths // 16, 0, 39).reshape(64))


def read_levels(data: bytes, head: Head, present: Mask, rank: int) -> Levels:
    levels = np.zeros(present.shape, np.int64)
    if head.bits(4, 3) == 7:
        return levels
    stream = RansStream(data, 1 << head.bits(4, 3), head.bits(27))
    classes = read_classes(stream, head)
    order = (1, 2, 0) if rank == 3 else (1, 0, 2)
    cube, present = levels.transpose(order), present.transpose(order)
    first_table = 40 if head.kind == Kind.POLYNOMIALS else 0
    for group in np.argwhere(classes)[::-1]:
        numbers = first_table + table_numbers(classes, present, group)
        a, b, r = 4 * group
        for positions in stream.run(64):
            cells = {lane: (a + p // 16, b + p // 4 % 4, r + p % 4) for lane, p in positions.items()}
            tables = {lane: TOKEN_TABLES[numbers[p]] for lane, p in positions.items() if present[cells[lane]]}
            for lane, level in stream.levels(tables).items():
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
