"""The inverse line transforms of docs/format.md, along the last axis and in binary64."""

from enum import Enum

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
GAIN = 1.149604398860241
LIFTS = [(0.443506852043971, 0.882911075530934), (-0.052980118572961, -1.586134342059924)]


class Kind(Enum):
    """The kinds of coded block, by their transform."""

    DCT = 0
    WAVELET = 2
    POLYNOMIALS = 3
    LAPPED = 4


def inverse_dct(lines: Values) -> Values:
    n = lines.shape[-1]
    k, j = np.ogrid[:n, :n]
    basis = np.sqrt(np.where(k == 0, 1, 2) / n) * np.cos(np.pi * (2 * j + 1) * k / (2 * n))
    return np.asarray(lines @ basis)


def inverse_polynomials(lines: Values) -> Values:
    n = lines.shape[-1]
    basis = np.full((1, n), n**-0.5)
    for _ in range(n - 1):
        # Every root lies between the ends, so a falling factor keeps the sign at j = 0, where the value may be tiny.
        raised = basis[-1] * ((n - 1) / 2 - np.arange(n))
        raised -= basis @ raised @ basis
        basis = np.vstack([basis, raised / np.linalg.norm(raised)])
    return np.asarray(lines @ basis)


def inverse_wavelet(lines: Values) -> Values:
    lines = lines.copy()
    for n in 2, 4, 8, 16, 32:
        even, odd = lines[..., : n // 2] / GAIN, lines[..., n // 2 : n] * GAIN
        k = np.arange(n // 2)
        for update, predict in LIFTS:
            even -= update * (odd[..., np.maximum(k - 1, 0)] + odd)
            odd -= predict * (even + even[..., np.minimum(k + 1, n // 2 - 1)])
        lines[..., 0:n:2], lines[..., 1:n:2] = even, odd
    return lines


def window(i: NDArray[np.int64], overlap: int) -> Values:
    return np.asarray(np.sin(np.pi / 2 * np.sin(np.pi / 2 * (i + 0.5) / (2 * overlap)) ** 2))


def inverse_lapped(item: Values, axis: int) -> None:
    """Applies the lapped transform in place, along one axis of a whole item."""
    lines = np.moveaxis(item, axis, -1)
    length = lines.shape[-1]
    odd = 2 * np.arange(32) + 1
    dct_four = np.cos(np.pi * np.outer(odd, odd) / 128) / 4
    for first in range(0, length, 32):
        tile = lines[..., first : first + 32]
        tile[...] = tile @ dct_four if first + 32 < length else inverse_dct(tile)
    for face in range(32, length, 32):
        overlap = min(16, length - face)
        k = np.arange(overlap)
        keep, mix = window(overlap + k, overlap), window(overlap - 1 - k, overlap)
        after, before = lines[..., face + k], lines[..., face - 1 - k]
        lines[..., face + k] = keep * after - mix * before
        lines[..., face - 1 - k] = keep * before + mix * after


def inverse(block: Values, lengths: NDArray[np.int64], axis: int, kind: Kind) -> None:
    """Applies a block transform in place. `lengths` has the length of each line along the axis."""
    lines = np.moveaxis(block, axis, -1)
    for n in set(lengths.flat) - {0}:
        transform = {
            Kind.DCT: inverse_dct,
            Kind.WAVELET: inverse_wavelet if n == 32 else inverse_dct,
            Kind.POLYNOMIALS: inverse_polynomials,
        }[kind]
        lines[lengths == n, :n] = transform(lines[lengths == n, :n])
