"""The block header and the levels of an `ans` body, from docs/format.md alone. Blocks are indexed [z, y, x]."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np
from rans import SLOTS, RansStream, Table
from reader import Levels, Mask, require
from transforms import Kind

CONTEXTS = 40
NO_LANES = 7
LARGEST_TOKEN = 69
LARGEST_SHORT_TOKEN = 21
TOKENS = [0, *(sign * size for size in range(1, LARGEST_TOKEN + 1) for sign in (1, -1))]
ESCAPE = len(TOKENS)


def frequency_rows(folder: str, name: str, length: int) -> list[list[int]]:
    source = re.sub("//.*", "", (Path(__file__).parents[2] / "core" / folder / "frequencies.hpp").read_text())
    array = source.split(f" {name}[")[1].split("=")[1].split(";")[0]
    rows = ast.literal_eval(array.strip().replace("{", "[").replace("}", "]"))
    return [row + [0] * (length - len(row)) for row in rows]


CONTEXT_TABLES, LAPPED_CONTEXT_TABLES = (
    [[0, *accumulate(row)] for row in frequency_rows(folder, name, CONTEXTS)]
    for folder, name in [("ans", "context_frequencies"), ("lapped", "lapped_context_frequencies")]
)
TOKEN_TABLES = [
    [0, *accumulate(row[abs(token)] for token in TOKENS), SLOTS]
    for row in frequency_rows("ans", "token_frequencies", LARGEST_TOKEN + 1)
]


class BlockHeader:
    def __init__(self, word: int) -> None:
        def bits(first: int, count: int) -> int:
            return word >> first & (1 << count) - 1

        self.kind = Kind(bits(0, 4))
        self.log_lanes = bits(4, 3)
        self.last_a, self.last_b, self.last_r = bits(7, 3), bits(10, 3), bits(13, 3)
        self.peak_context = bits(16, 6)
        self.multiplier_code = bits(22, 4)
        self.has_offset = bits(26, 1)
        self.odd_half_words = bits(27, 1)
        self.lists = [bit for bit in range(28, 32) if bits(bit, 1)]


# ---- Tokens


def extra_bit_count(token: int) -> int:
    return abs(token) // 2 - 5 if abs(token) >= 16 else 0


def level_of(token: int, extra: int) -> int:
    if abs(token) < 16:
        return token
    magnitude = ((2 + token % 2) << extra_bit_count(token)) + extra
    return magnitude if token > 0 else -magnitude


def decode_pending(stream: RansStream, symbols: dict[int, int]) -> dict[int, int]:
    """Takes the three rounds that give the pending lanes their levels."""
    tokens = {
        lane: stream.decode_bypass(lane, 8) - LARGEST_TOKEN if symbol == ESCAPE else TOKENS[symbol]
        for lane, symbol in symbols.items()
    }
    require(max(tokens.values()) <= LARGEST_TOKEN, "an escape holds no token")
    stream.renormalize()
    lows = {lane: stream.decode_bypass(lane, min(extra_bit_count(token), 15)) for lane, token in tokens.items()}
    stream.renormalize()
    highs = {lane: stream.decode_bypass(lane, max(extra_bit_count(token) - 15, 0)) for lane, token in tokens.items()}
    stream.renormalize()
    return {lane: level_of(token, highs[lane] << 15 | lows[lane]) for lane, token in tokens.items()}


def decode_round(stream: RansStream, tables: dict[int, Table]) -> dict[int, int]:
    """Each lane that has a table decodes one level."""
    levels, pending = {}, {}
    for lane, table in tables.items():
        symbol = stream.peek(lane, table)
        if symbol == ESCAPE or abs(TOKENS[symbol]) > LARGEST_SHORT_TOKEN:
            pending[lane] = stream.decode(lane, table)
            continue
        token = TOKENS[symbol]
        bits = stream.advance(lane, table, symbol, extra_bit_count(token))
        levels[lane] = level_of(token, bits if token > 0 else (1 << extra_bit_count(token)) - 1 - bits)
    stream.renormalize()
    return levels | decode_pending(stream, pending) if pending else levels


# ---- Groups and contexts


class Groups:
    """The groups of one block. `present` is indexed [a, b, r], and `contexts` is indexed [section, A, B, R]."""

    def __init__(self, header: BlockHeader, present: Mask, rank: int) -> None:
        self.header, self.present = header, present
        self.flat = header.kind == Kind.LAPPED and rank < 3
        self.sides = (4, 1, 4) if self.flat else (4, 4, 4)
        self.contexts = np.zeros((4, 8, 8, 8), np.int64)

    def context_table(self, number: int) -> Table:
        if self.header.kind != Kind.LAPPED:
            return CONTEXT_TABLES[number]
        return LAPPED_CONTEXT_TABLES[80 + number if self.flat else number]

    def token_table(self, context: int) -> Table:
        return TOKEN_TABLES[40 + context if self.header.kind == Kind.POLYNOMIALS else context]

    def stored_sections(self) -> Iterator[tuple[int, int]]:
        """Yields each section whose contexts are stored, with the number of values that B takes there."""
        if not self.flat:
            yield 0, self.header.last_b + 1
            return
        slices = int(self.present[0, :, 0].sum())
        require(self.header.log_lanes <= 4 and 8 * self.header.last_b < slices, "flat groups do not fit the header")
        for section in range(self.header.last_b + 1):
            yield section, min(slices - 8 * section, 8)

    def decode_contexts(self, stream: RansStream) -> None:
        columns = self.header.last_r + 1
        for section, rows in self.stored_sections():
            contexts = self.contexts[section]
            for a in range(self.header.last_a + 1):
                tables = contexts[a - 1] if a > 0 else np.full((8, 8), 40 + self.header.peak_context)
                for numbers in stream.run(rows * columns):
                    for lane, number in numbers.items():
                        place = divmod(number, columns)
                        contexts[a][place] = stream.decode(lane, self.context_table(tables[place]))
                    stream.renormalize()

    def first_cell(self, section: int, group: Levels) -> Levels:
        return group * self.sides + (0, 8 * section, 0)

    def cell_contexts(self, section: int, group: Levels) -> Levels:
        """Returns the contexts of a group's cells, by position."""
        contexts = self.contexts[section]
        own = contexts[tuple(group)]
        sixteenths = np.full(self.sides, 16 * own + 8)
        for axis in (0, 2) if self.flat else (0, 1, 2):
            before, after = (group + side * np.eye(3, dtype=np.int64)[axis] for side in (-1, 1))
            has_next = after.max() < 8 and self.present[tuple(self.first_cell(section, after))]
            slope = (contexts[tuple(after)] if has_next else own) - (
                contexts[tuple(before)] if before.min() >= 0 else own
            )
            sixteenths += slope * (2 * np.indices(self.sides)[axis] - 3) - abs(slope)
        return np.asarray(np.clip(sixteenths // 16, 0, CONTEXTS - 1).reshape(-1))

    def decode_levels(self, stream: RansStream, cube: Levels) -> None:
        for section, *place in np.argwhere(self.contexts)[::-1]:
            contexts = self.cell_contexts(section, np.array(place))
            first = self.first_cell(section, np.array(place))
            cells = [tuple(first + offset) for offset in np.ndindex(self.sides)]
            for positions in stream.run(len(cells)):
                tables = {
                    lane: self.token_table(contexts[position])
                    for lane, position in positions.items()
                    if self.present[cells[position]]
                }
                for lane, level in decode_round(stream, tables).items():
                    cube[cells[positions[lane]]] = level


def read_levels(data: bytes, header: BlockHeader, present: Mask, rank: int) -> Levels:
    levels = np.zeros(present.shape, np.int64)
    if header.log_lanes == NO_LANES:
        return levels
    stream = RansStream(data, 1 << header.log_lanes, header.odd_half_words)
    as_cube = (1, 2, 0) if rank == 3 else (1, 0, 2)
    groups = Groups(header, present.transpose(as_cube), rank)
    groups.decode_contexts(stream)
    groups.decode_levels(stream, levels.transpose(as_cube))
    stream.require_end()
    return levels
