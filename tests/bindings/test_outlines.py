"""Round and ragged outlines of missing samples: what they cost, and the mask that holds them."""

import struct
import subprocess

import numpy as np
import pytest
import undula
from places import PROGRAM

MARKER = np.float32(-9999)


def front(shape):
    """A wave whose stream is short, so that an outline counts for much."""
    axes = np.indices(shape, sparse=True)
    radius = np.sqrt(9 + sum((axis - 0.3 * side) ** 2 for axis, side in zip(axes, shape, strict=True)))
    return (np.sin(0.9 * radius) / np.sqrt(radius)).astype("f4")


def outside(outline, shape):
    axes = [(axis + 0.5) / side * 2 - 1 for axis, side in zip(np.indices(shape, sparse=True), shape, strict=True)]
    if outline == "ragged":
        return axes[-1] > 0.5 + 6 / shape[-1] * np.random.default_rng(3).normal(size=(*shape[:-1], 1))
    return np.broadcast_to(sum(axis**2 for axis in (axes if outline == "ball" else axes[-2:])) > 0.9, shape)


def has_mask(stream):
    flags, axes = stream[15], stream[7]
    return bool(flags & 4 and stream[44 + 8 * axes + 1] & 4)


def assert_quality(back, clean, gaps, quality):
    error = (back - clean)[~gaps].astype("f8")
    assert np.abs(error).max() <= quality.get("max_error", np.inf)
    assert np.linalg.norm(error) <= 10 ** (-quality.get("snr", 0) / 20) * np.linalg.norm(clean[~gaps].astype("f8"))


@pytest.mark.parametrize("quality", [{"snr": 40}, {"max_error": 0.003}])
@pytest.mark.parametrize("outline", ["ball", "ragged"])
@pytest.mark.parametrize("shape", [(64, 96, 96), (600, 214), (32, 32, 32)])
def test_an_outline_that_changes_along_every_axis_costs_at_most_twice_the_clean_field(shape, outline, quality):
    clean, gaps = front(shape), outside(outline, shape)
    stream = undula.compress(np.where(gaps, MARKER, clean), missing=MARKER, **quality)
    assert len(stream) <= 2 * len(undula.compress(clean, **quality))
    back = undula.decompress(stream)
    assert np.array_equal(back == MARKER, gaps)
    assert_quality(back, clean, gaps, quality)


def test_a_large_array_is_filled_in_tiles(tmp_path):
    shape = (129, 256, 512)
    clean, gaps = front(shape), outside("ball", shape)
    np.save(tmp_path / "in.npy", np.where(gaps, MARKER, clean))
    for words in ("compress in.npy a.und --snr 30 --missing -9999", "decompress a.und out.npy"):
        subprocess.run([PROGRAM, *words.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "a.und").stat().st_size <= 2 * len(undula.compress(clean, snr=30))
    back = np.load(tmp_path / "out.npy")
    assert np.array_equal(back == MARKER, gaps)
    assert_quality(back, clean, gaps, {"snr": 30})


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(40, 50, 60), (40, 1, 70, 1), (2, 35, 40, 45), (50, 60, 3), (70, 40, 10), (40000,)])
def test_a_window_has_its_part_of_the_mask_and_other_gaps_keep_their_bits(shape, dtype):
    random = np.random.default_rng(1)
    clean = front(shape).astype(dtype)
    gaps = outside("ball", shape) | (random.random(shape) < 0.03)
    samples = np.where(gaps, MARKER, clean)
    samples.flat[[5, samples.size // 2]] = np.inf, np.nan
    given = np.asfortranarray(samples)
    stream = undula.compress(given, max_error=0.01, missing=MARKER)
    assert has_mask(stream)
    assert given.tobytes() == samples.tobytes()
    assert stream == undula.compress(samples, max_error=0.01, missing=MARKER, backend="reference", threads=1)
    back = undula.decompress(stream)
    assert np.array_equal(back == MARKER, samples == MARKER)
    np.testing.assert_allclose(back, samples, rtol=0, atol=0.01)
    for _ in range(10):
        window = tuple(slice(*np.sort(random.choice(side + 1, 2, replace=False))) for side in shape)
        assert undula.decompress(stream, window).tobytes() == back[window].tobytes()


@pytest.mark.parametrize("marker", [MARKER, np.nan])
def test_the_gaps_return_where_filling_them_does_not_pay(marker):
    samples = np.random.default_rng(1).normal(size=(96, 64, 64)).astype("f4")
    samples[32:64] = marker
    before = samples.copy()
    stream = undula.compress(samples, step=1e-3, missing=marker)
    assert not has_mask(stream)
    np.testing.assert_array_equal(samples, before)
    np.testing.assert_allclose(undula.decompress(stream), samples, rtol=0, atol=5e-3)


def test_a_scale_and_a_ratio_count_neither_the_gaps_nor_what_fills_them():
    clean, gaps = front((40, 64, 64)), outside("ball", (40, 64, 64))
    samples = np.where(gaps, MARKER, clean)
    stream = undula.compress(samples, scale=0.1, missing=MARKER)
    assert has_mask(stream)
    assert undula.info(stream).step == pytest.approx(0.1 * np.sqrt(np.mean(clean[~gaps].astype("f8") ** 2)), rel=1e-5)
    assert 0.97 * samples.nbytes / 50 <= len(undula.compress(samples, ratio=50, missing=MARKER)) <= samples.nbytes / 50


def sealed(stream, preamble_bytes):
    """Gives the stream with a header checksum that suits its changed bytes."""
    stream[8:12] = bytes(4)
    words = np.frombuffer(bytes(stream[:preamble_bytes]), "<u4")
    mixed = words + np.arange(1, words.size + 1, dtype="u4") * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ mixed >> 13) * np.uint32(0xC2B2AE35)
    stream[8:12] = struct.pack("<I", int((mixed ^ mixed >> 16).sum(dtype="u4")))
    return stream


def test_a_changed_mask_under_a_valid_checksum_is_refused_or_decodes_within_the_array():
    shape = (20, 30, 30)
    stream = undula.compress(np.where(outside("ball", shape), MARKER, front(shape)), snr=40, missing=MARKER)
    assert has_mask(stream)
    start = 44 + 8 * len(shape)
    end = start + struct.unpack_from("<I", stream, 40)[0]
    assert sealed(bytearray(stream), end + 4) == stream
    refusals = 0
    for position in range(start, end):
        changed = bytearray(stream)
        changed[position] ^= 1 << position % 8
        around = np.zeros((22, 32, 32), "f4")
        try:
            undula.decompress(sealed(changed, end + 4), out=around[1:-1, 1:-1, 1:-1])
        except undula.StreamError:
            refusals += 1
        around[1:-1, 1:-1, 1:-1] = 0
        assert not around.any()
    assert refusals > 0
