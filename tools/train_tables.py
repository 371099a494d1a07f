"""Trains the fixed rANS tables of `ans` on generated fields, and prints frequencies.hpp.

The committed tables are part of the stream format. Other tables need a new block kind.

    python tools/train_tables.py > core/ans/frequencies.hpp
"""

import textwrap
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# As in format.hpp, choices.hpp and rans.hpp.
CONTEXTS = 40
TOKENS = 70
SLOTS = 1024
ROUNDING = 0.42
SPARSE_ROUNDING = 0.3
LAST_SPARSE_CONTEXT = 6
SKIP_THRESHOLD = 5

BLOCKS = 480
SMOOTH_BLOCKS = 240
# For each block: octaves from its RMS down to the step, bin centres, and weight. Most use is at 15 to 60 dB;
# fine steps and the published quantizer only need to fill the contexts that nothing else reaches.
TRIALS = [(-1, 3, True, 2.0)] * 2 + [(3, 8, True, 1.0)] * 2 + [(8, 29, True, 0.1)] * 4 + [(-1, 3, False, 0.1)]
SMOOTH_TRIALS = [(4, 20, True, 1.0)] * 6


def dct_matrix() -> Floats:
    k, j = np.mgrid[:32, :32]
    matrix: Floats = np.cos(np.pi * (2 * j + 1) * k / 64) / 4
    matrix[0] /= np.sqrt(2)
    return matrix


def wavelet_matrix() -> Floats:
    low = [0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938, 0.037828455506995]
    high = [0.78848561640566, -0.41809227322221, -0.040689417609558, 0.064538882628938]
    matrix = np.eye(32)
    for n in (32, 16, 8, 4, 2):
        padded = np.pad(matrix[:n], ((4, 4), (0, 0)), mode="reflect")
        for half, taps in enumerate((low, high)):
            shifted = (taps[abs(j)] * padded[4 + half + j :: 2][: n // 2] for j in range(1 - len(taps), len(taps)))
            matrix[half * n // 2 : (half + 1) * n // 2] = sum(shifted)
    return matrix


def polynomial_matrix() -> Floats:
    points = np.linspace(-1, 1, 32)
    rows = np.full((1, 32), 32**-0.5)
    while len(rows) < 32:
        row = points * rows[-1]
        for _ in range(2):
            row -= rows.T @ (rows @ row)
        rows = np.vstack([rows, row / np.linalg.norm(row)])
    return rows


def random_field(random: np.random.Generator, shape: tuple[int, ...], waves: bool) -> Floats:
    """Band-limited waves in a few directions, or a power law; under an envelope of random contrast."""
    axes = np.meshgrid(*(np.fft.fftfreq(n) * random.uniform(0.7, 1.4) for n in shape), indexing="ij", sparse=True)
    radius = np.sqrt(sum(axis**2 for axis in axes)) + 1e-3

    def noise(spectrum: Floats) -> Floats:
        field: Floats = np.fft.ifftn(np.fft.fftn(random.standard_normal(shape)) * spectrum).real
        return field / float(field.std())

    if waves:
        peak = (radius / random.uniform(0.04, 0.2)) ** 2
        cosines = [sum(random.standard_normal() * axis for axis in axes) / radius for _ in range(3)]
        beams = sum((cosine / np.abs(cosine).max()) ** (2 * random.integers(1, 12)) for cosine in cosines)
        field = noise(peak * np.exp(-peak) * (beams + 0.02))
    else:
        field = noise(radius ** -random.uniform(0, 3.5))
    return field * np.exp(random.uniform(0, 1.5) * noise(np.exp(-((radius / 0.03) ** 2))))


def smooth_field(random: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """A few long plane waves, some of which also grow or fade along their way."""
    axes = np.meshgrid(*(np.arange(n) for n in shape), indexing="ij", sparse=True)
    reach = 10 ** random.uniform(-2.7, -0.9)
    field = np.zeros(shape)
    for _ in range(random.integers(1, 8)):
        phase = sum(reach * random.standard_normal() * axis for axis in axes)
        field += np.cos(phase + random.uniform(0, 7)) * np.exp(random.uniform(0, 2) * np.sin(phase / 3))
    return field


def transformed(field: Floats, matrix: Floats) -> Floats:
    """The cube (a, b, r) of a run of tiles, or of a corner of a volume."""
    if field.ndim == 3:
        return np.tensordot(matrix, matrix @ field[:32, :32, :32] @ matrix.T, 1)
    tiles = field.reshape(len(field) // 32, 32, -1, 32).swapaxes(1, 2)
    return (matrix @ tiles.reshape(32, 32, 32) @ matrix.T).swapaxes(0, 1)


def smooth_cubes(random: np.random.Generator) -> Iterator[Floats]:
    """Under the polynomials: as many runs of tiles as volumes."""
    matrix = polynomial_matrix()
    for number in range(SMOOTH_BLOCKS):
        field = smooth_field(random, (32, 32, 32) if number % 2 == 0 else (32, 1024))
        yield transformed(field - field.mean(), matrix)


def coefficient_cubes(random: np.random.Generator) -> Iterator[Floats]:
    """Two volumes to a run of tiles, and half the power laws under the wavelet."""
    dct, wavelet = dct_matrix(), wavelet_matrix()
    for number in range(BLOCKS):
        waves = number % 2 == 0
        matrix = wavelet if number % 4 == 1 else dct
        yield transformed(random_field(random, (128, 256) if number % 3 == 0 else (48, 48, 48), waves), matrix)


def tokens_of(steps: Floats, rounding: float) -> Integers:
    """By group (a, b, r) and position."""
    size = np.minimum(steps + rounding, 2**31 - 1).astype(np.int64)
    extra = np.maximum(np.frexp(size)[1] - 2, 0)
    tokens = np.where(size < 16, size, 2 * extra + 8 + (size >> extra))
    return tokens.reshape(8, 4, 8, 4, 8, 4).transpose(0, 2, 4, 1, 3, 5).reshape(8, 8, 8, 64)


def contexts_of(tokens: Integers, skip_threshold: int) -> Integers:
    total = tokens.sum(-1)
    shift = np.maximum(np.frexp(total)[1] - 2, 0)
    small = np.maximum(2 * shift + (total >> shift) - 2, 1)
    large = np.minimum(18 + (total - 1024) // 128, CONTEXTS - 1)
    return np.where(total <= skip_threshold, 0, np.where(total < 1024, small, large))


def quantize(steps: Floats, bin_centres: bool) -> tuple[Integers, Integers]:
    """The contexts and tokens that the encoder gives coefficients of these sizes."""
    if not bin_centres:
        tokens = tokens_of(steps, 0)
        return contexts_of(tokens, 0), tokens
    tokens = tokens_of(steps, ROUNDING)
    contexts = contexts_of(tokens, SKIP_THRESHOLD)
    return contexts, np.where(contexts[..., None] <= LAST_SPARSE_CONTEXT, tokens_of(steps, SPARSE_ROUNDING), tokens)


def tables_of(contexts: Integers) -> Integers:
    """By group and position, as the format gives them."""
    sixteenths = 16 * contexts[..., None] + 8
    for axis in range(3):
        after, before = (np.take(contexts, np.arange(8) + shift, axis, mode="clip") for shift in (1, -1))
        slope = (after - before)[..., None]
        sixteenths = sixteenths + slope * (2 * (np.arange(64) >> (4 - 2 * axis) & 3) - 3) - np.abs(slope)
    return np.clip(sixteenths // 16, 0, CONTEXTS - 1)


def count_contexts(contexts: Integers, weight: float, counts: Floats) -> None:
    """Adds each context that a block stores to the counts of its table."""
    if not contexts.any():
        return
    box = contexts[tuple(slice(axis.max() + 1) for axis in contexts.nonzero())]
    tables = np.concatenate([np.full_like(box[:1], CONTEXTS + box.max()), box[:-1]])
    np.add.at(counts, (tables, box), weight)


def count_symbols(
    random: np.random.Generator, cubes: Iterator[Floats], trials: list[tuple[int, int, bool, float]]
) -> tuple[Floats, Floats]:
    token_counts = np.zeros((CONTEXTS, TOKENS))
    context_counts = np.zeros((2 * CONTEXTS, CONTEXTS))
    for cube in cubes:
        for least, most, bin_centres, weight in trials:
            steps = np.abs(cube) / cube.std() * 2 ** random.uniform(least, most)
            contexts, tokens = quantize(steps, bin_centres)
            if not contexts.any():
                continue
            pairs = (tables_of(contexts) * TOKENS + tokens)[contexts > 0].ravel()
            token_counts += weight * np.bincount(pairs, minlength=token_counts.size).reshape(CONTEXTS, TOKENS)
            count_contexts(contexts, weight, context_counts)
    return token_counts, context_counts


def share_slots(counts: Floats, least: Integers, price: Integers) -> Integers:
    """Gives each slot to the symbol that gains most; a unit of frequency takes `price` slots."""
    frequencies = least.copy()
    while (left := SLOTS - int(frequencies @ price)) > 0:
        gain = counts * np.log1p(1 / np.maximum(frequencies, 1)) / price
        frequencies[np.argmax(np.where((frequencies > 0) & (price <= left), gain, -1))] += 1
    return frequencies


def token_frequencies(counts: Floats) -> Integers:
    """Of each sign of each token. The rarest get none, and the escape takes the slots that are left."""
    price = np.array([1] + [2] * (TOKENS - 1) + [1])
    kept = counts / price[:-1] > counts.sum() / (6 * SLOTS)
    with_escape = np.append(counts * kept, counts[~kept].sum())
    return share_slots(with_escape, np.append(kept, True).astype(np.int64), price)[:-1]


def context_frequencies(counts: Floats, table: int) -> Integers:
    """A weak prior around the table shapes the tables that few groups reach."""
    prior = 2 * 0.5 ** np.abs(np.arange(CONTEXTS) - table % CONTEXTS)
    ones = np.ones(CONTEXTS, np.int64)
    return share_slots(counts + prior, ones, ones)


def print_table(declaration: str, rows: list[Integers]) -> None:
    print(f"constexpr uint16_t {declaration} = {{")
    for row in rows:
        numbers = ", ".join(str(number) for number in np.trim_zeros(row, "b"))
        print(textwrap.fill(f"{{{numbers}}},", 110, initial_indent="    ", subsequent_indent="     "))
    print("};\n")


def main() -> None:
    random = np.random.default_rng(1)
    token_counts, context_counts = count_symbols(random, coefficient_cubes(random), TRIALS)
    # The others fill the tables that smooth fields do not reach.
    smooth_counts = count_symbols(random, smooth_cubes(random), SMOOTH_TRIALS)[0]
    smooth_counts += 200 * token_counts / token_counts.sum(1, keepdims=True)
    token_rows = [token_frequencies(row) for row in (*token_counts, *smooth_counts)]
    print("// Written by tools/train_tables.py. Part of the stream format: these numbers never change.")
    print('#pragma once\n\n#include "core/ans/format.hpp"\n\nnamespace undula::ans {\n\n// clang-format off')
    print_table("token_frequencies[token_tables][max_token + 1]", token_rows)
    context_rows = [context_frequencies(row, table) for table, row in enumerate(context_counts)]
    print_table("context_frequencies[context_tables_per_set][context_count]", context_rows)
    print("// clang-format on\n\n}  // namespace undula::ans")


if __name__ == "__main__":
    main()
