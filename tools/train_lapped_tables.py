"""Trains the context tables of lapped blocks on generated fields, and prints their header.

Lapped blocks share their token tables with the DCT. The committed tables are part of the stream format.

    python tools/train_lapped_tables.py > core/lapped/frequencies.hpp
"""

from collections.abc import Iterator

import numpy as np
from train_tables import (
    CONTEXTS,
    ROUNDING,
    SKIP_THRESHOLD,
    Floats,
    Integers,
    context_frequencies,
    contexts_of,
    count_contexts,
    print_table,
    random_field,
    tokens_of,
)

FIELDS = 160
# For each field: octaves from its RMS down to the step, and weight.
TRIALS = [(-2, 2, 2.0)] * 2 + [(2, 6, 1.0), (6, 29, 0.1)]


def lapped_matrix() -> Floats:
    """Takes the 64 samples around a tile to its 32 coefficients: the MDCT with the Vorbis window."""
    k, j = np.mgrid[:32, :64]
    window = np.sin(np.pi / 2 * np.sin(np.pi / 2 * (j + 0.5) / 32) ** 2)
    matrix: Floats = window * np.cos(np.pi * (j - 15.5) * (k + 0.5) / 32) / 4
    return matrix


def volume_cubes(random: np.random.Generator) -> Iterator[Floats]:
    """Three fields of waves to each power law, since the lapped transform is mostly chosen for waves."""
    matrix = lapped_matrix()
    for number in range(FIELDS):
        field = random_field(random, (64, 64, 64), number % 4 != 3)
        yield np.tensordot(matrix, matrix @ field @ matrix.T, 1)


def plane_cubes(random: np.random.Generator) -> Iterator[Floats]:
    """The cube (a, b, r) of a run of 4 by 8 tiles."""
    matrix = lapped_matrix()
    for number in range(FIELDS):
        field = random_field(random, (160, 288), number % 4 != 3)
        tiles = np.lib.stride_tricks.sliding_window_view(field, (64, 64))[::32, ::32]
        yield (matrix @ tiles.reshape(32, 64, 64) @ matrix.T).swapaxes(0, 1)


def flat_groups(tokens: Integers) -> Integers:
    """Regroups cubes of cells into flat groups, and scales their tokens up to 64 cells as the encoder does."""
    return 4 * tokens.reshape(8, 8, 8, 4, 4, 4).transpose(0, 1, 4, 2, 3, 5).reshape(8, 32, 8, 16)


def count(random: np.random.Generator, cubes: Iterator[Floats], flat: bool) -> Floats:
    counts = np.zeros((2 * CONTEXTS, CONTEXTS))
    for cube in cubes:
        for least, most, weight in TRIALS:
            tokens = tokens_of(np.abs(cube) / cube.std() * 2 ** random.uniform(least, most), ROUNDING)
            count_contexts(contexts_of(flat_groups(tokens) if flat else tokens, SKIP_THRESHOLD), weight, counts)
    return counts


def main() -> None:
    random = np.random.default_rng(2)
    sets = count(random, volume_cubes(random), flat=False), count(random, plane_cubes(random), flat=True)
    rows = [context_frequencies(row, table) for counts in sets for table, row in enumerate(counts)]
    print("// Written by tools/train_lapped_tables.py. Part of the stream format: these numbers never change.")
    print('#pragma once\n\n#include "core/ans/format.hpp"\n\nnamespace undula::ans {\n\n// clang-format off')
    print_table("lapped_context_frequencies[2 * context_tables_per_set][context_count]", rows)
    print("// clang-format on\n\n}  // namespace undula::ans")


if __name__ == "__main__":
    main()
