"""Restarts a 2D wave solver from compressed checkpoints, and prints how far each run is off 300 steps later.

A checkpoint holds either the last two fields, or the last field and its difference from the one before.
"""

import sys
from typing import Any

import numpy as np
import undula
from numpy.typing import NDArray

Field = NDArray[Any]
COURANT = np.linspace(0.15, 0.3, 200, dtype=np.float32)[:, None] ** 2


def advance(before: Field, now: Field, steps: range) -> tuple[Field, Field]:
    """The source is a Ricker wavelet with a period of 83 steps, as that of 8 Hz has at 1.5 ms."""
    for step in steps:
        around = sum(np.roll(now, shift, axis) for shift in (-1, 1) for axis in (0, 1))
        before, now = now, 2 * now - before + COURANT * (around - 4 * now)
        phase = (np.pi * (step / 83 - 1.2)) ** 2
        now[90, 100] += (1 - 2 * phase) * np.exp(-phase)
    return before, now


def through_a_store(fields: list[Field], snr: float) -> tuple[list[Field], float]:
    with undula.Store(fields[0].shape, snr=snr) as store:
        for field in fields:
            store.append(field)
        return [store[0], store[1]], 2 * fields[0].nbytes / store.nbytes


rest = np.zeros((200, 200), np.float32)
before, now = advance(rest, rest, range(400))
exact = advance(before, now, range(400, 700))[1]


def error_after_restart(before: Field, now: Field) -> float:
    return float(np.linalg.norm(advance(before, now, range(400, 700))[1] - exact) / np.linalg.norm(exact))


for snr in (40, 60, 80):
    both, both_ratio = through_a_store([before, now], snr)
    (field, difference), difference_ratio = through_a_store([now, now - before], snr)
    errors = error_after_restart(*both), error_after_restart(field - difference, field)
    print(f"{snr} dB: two fields {errors[0]:.3%} at ratio {both_ratio:.0f};", end=" ")
    print(f"field and difference {errors[1]:.3%} at ratio {difference_ratio:.0f}")
    if errors[1] > 3 * 10 ** (-snr / 20):
        sys.exit("the restart from a difference is off by more than three times the checkpoint's error")
