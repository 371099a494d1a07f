"""Comparing rate-distortion curves."""

import math
from collections.abc import Sequence

import numpy as np

from .results import Row, Values, numbers


def curve(rows: Sequence[Row]) -> tuple[Values, Values]:
    """SNR in dB, rising, and the logarithm of the stream's size. Lossless points have no place on it."""
    snr, size = numbers(rows, "snr_db"), numbers(rows, "stream_bytes")
    finite = np.isfinite(snr)
    distinct, first = np.unique(snr[finite], return_index=True)
    return distinct, np.log(size[finite][first])


def relative_size(rows: Sequence[Row], baseline: Sequence[Row]) -> float:
    """The geometric mean of size over the baseline's size, at equal SNR, where both curves have points.

    This is Bjontegaard's average, with straight lines between the points. NaN if the curves do not overlap.
    """
    (snr, size), (base_snr, base_size) = curve(rows), curve(baseline)
    if min(snr.size, base_snr.size) < 2:
        return math.nan
    low, high = max(snr[0], base_snr[0]), min(snr[-1], base_snr[-1])
    if low >= high:
        return math.nan
    edges = np.linspace(low, high, 257)
    middles = (edges[:-1] + edges[1:]) / 2
    return math.exp(np.mean(np.interp(middles, snr, size) - np.interp(middles, base_snr, base_size)))


def total_ratio(rows: Sequence[Row]) -> float:
    """Of a run: total bytes over total bytes."""
    return float(numbers(rows, "raw_bytes").sum() / numbers(rows, "stream_bytes").sum())
