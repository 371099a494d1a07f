"""The section "Outlier lists" of docs/format.md."""

from itertools import pairwise

import numpy as np
from container import BLOCK, Header, Samples
from reader import SIDE, Reader, require

MASK_CORNERS, VERBATIM_SAMPLES = 30, 31  # their bits in the block header


class OutlierList:
    def __init__(self, header: Header, bit: int, body: Reader) -> None:
        self.header, self.bit = header, bit
        count, payload_bits = body.unsigned(2), body.unsigned(2)
        self.missing_value = body.take(header.dtype.itemsize if bit == MASK_CORNERS else 0)
        k = (SIDE**3 // count).bit_length() - 1
        highs = np.flatnonzero(body.bits(32 * -(-(count + (32767 >> k)) // 32))) - np.arange(count)
        entry_bits = k + payload_bits
        packed = body.unsigned(4 * -(-count * entry_bits // 32))
        self.entries = []
        for i, high in enumerate(highs.tolist()):
            payload, low = divmod(packed >> i * entry_bits & (1 << entry_bits) - 1, 1 << k)
            self.entries.append((high << k | low, payload))
        rises = all(earlier[0] < later[0] for earlier, later in pairwise(self.entries))
        require(rises or not header.lapped, "the positions of a list do not rise")

    def apply(self, samples: Samples) -> None:
        header = self.header
        unit = float(header.rounded(1.75 * header.bound))
        corners = np.zeros(BLOCK, np.int64)
        for position, payload in self.entries:
            point = position // 1024, position % 32, position // 32 % 32
            if self.bit == MASK_CORNERS:
                corners[point] += 1
            elif self.bit == VERBATIM_SAMPLES:
                samples[point] = header.sample(payload.to_bytes(header.dtype.itemsize, "little"))
            else:
                samples[point] = header.rounded(float(samples[point]) + (-1) ** payload * (payload // 2 + 1) * unit)
        if self.bit == MASK_CORNERS:
            samples[corners.cumsum(0).cumsum(1).cumsum(2) % 2 == 1] = header.sample(self.missing_value)
