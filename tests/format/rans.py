"""The section "rANS streams" of docs/format.md."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
from reader import require

SLOTS = 1024
STATE_FLOOR = 2**15
Table = list[int]  # the start of each symbol, and then 1,024


class RansStream:
    def __init__(self, data: bytes, lanes: int, odd_half_words: int) -> None:
        self.lanes = lanes
        self.states: list[int] = np.frombuffer(data[-4 * lanes :], "<u4").tolist()
        self.half_words: list[int] = np.frombuffer(data[: len(data) - 4 * lanes - 2 * odd_half_words], "<u2").tolist()
        require(not self.half_words or min(self.states) >= STATE_FLOOR, "a state is under the floor")

    def peek(self, lane: int, table: Table) -> int:
        return bisect_right(table, self.states[lane] % SLOTS) - 1

    def decode(self, lane: int, table: Table) -> int:
        symbol = self.peek(lane, table)
        self.advance(lane, table, symbol, 0)
        return symbol

    def advance(self, lane: int, table: Table, symbol: int, bit_count: int) -> int:
        """Passes a symbol, and returns the value of the bits that share its round."""
        rest, slot = divmod(self.states[lane], SLOTS)
        rest, bits = divmod(rest, 1 << bit_count)
        self.states[lane] = (table[symbol + 1] - table[symbol]) * rest + slot - table[symbol]
        return bits

    def decode_bypass(self, lane: int, count: int) -> int:
        self.states[lane], bits = divmod(self.states[lane], 1 << count)
        return bits

    def renormalize(self) -> None:
        if self.half_words:
            lanes = [lane for lane, state in enumerate(self.states) if state < STATE_FLOOR]
            require(len(lanes) <= len(self.half_words), "the half words run out")
            for lane in reversed(lanes):
                self.states[lane] = self.states[lane] * 65536 + self.half_words.pop()

    def run(self, count: int) -> Iterator[dict[int, int]]:
        """Yields, for each round of a run, the number of the symbol that each lane decodes."""
        for first in reversed(range(0, count, self.lanes)):
            yield dict(enumerate(range(first, min(first + self.lanes, count))))

    def require_end(self) -> None:
        require(not self.half_words, "half words are left over")
