"""Damaged streams: where the damage is, and what can be saved."""

import re
from pathlib import Path

import numpy as np
import pytest
import traces as t


def waves(shape):
    return np.sin(sum((0.1 + 0.05 * axis) * along for axis, along in enumerate(np.indices(shape)))).astype("f4")


def listed(message, shape):
    """The mask of the regions that a message names."""
    mask = np.zeros(shape, bool)
    for region in re.findall(r"\[([\d:, ]+)\]", message):
        mask[tuple(slice(*map(int, ends.split(":"))) for ends in region.split(","))] = True
    return mask


def damage(stream, fraction):
    at = int(len(stream) * fraction)
    Path("bad.und").write_bytes(stream[:at] + bytes([stream[at] ^ 16]) + stream[at + 1 :])


@pytest.mark.parametrize("transform", ["dct", "lapped"])
@pytest.mark.parametrize("shape", [(70, 100, 90), (400, 1, 700), (150000,), (2, 40, 70, 40), (70, 40, 100, 3)])
def test_all_is_saved_but_what_is_listed(undula, shape, transform):
    np.save("in.npy", waves(shape))
    stream = undula.stream("in.npy", "--max-error", 0.01, "--transform", transform)
    undula("decompress", "stream.und", "whole.npy", "--salvage")
    whole = np.load("whole.npy")
    damage(stream, 0.6)
    named = listed(undula.attempt("decompress", "bad.und", "out.npy").stderr, shape)
    Path("cut.und").write_bytes(stream[: len(stream) * 3 // 4])
    for name in ("cut.und", "bad.und"):
        result = undula.attempt("decompress", name, "out.npy", "--salvage")
        assert result.returncode == 1
        saved, lost = np.load("out.npy"), listed(result.stderr, shape)
        assert np.array_equal(np.isnan(saved), lost)
        assert np.array_equal(saved[~lost], whole[~lost])
        assert 0 < lost.mean() < 0.75
    assert np.array_equal(named, lost)


def test_a_window_has_its_part_of_the_loss(undula):
    np.save("in.npy", waves((70, 64, 64)))
    Path("cut.und").write_bytes(undula.stream("in.npy", "--step", 0.01)[:-4])
    undula("decompress", "cut.und", "out.npy", "--salvage", "--window", ":64")
    result = undula.attempt("decompress", "cut.und", "out.npy", "--salvage", "--window", "60:,40:,:50")
    assert "[64:70, 40:64, 32:50]" in result.stderr
    assert np.array_equal(np.isnan(np.load("out.npy")), listed(result.stderr, (70, 64, 64))[60:, 40:, :50])


def test_segy_keeps_its_headers(undula):
    Path("in.sgy").write_bytes(t.segy(t.waves(300, 200)))
    damage(undula.stream("in.sgy", "--max-error", 0), 0.99)
    assert undula.attempt("decompress", "bad.und", "out.sgy", "--salvage").returncode == 1
    original, saved = (np.fromfile(name, ">f4", offset=3600).reshape(300, -1) for name in ("in.sgy", "out.sgy"))
    assert 0 < np.isnan(saved).mean() < 0.5
    assert np.array_equal(saved[~np.isnan(saved)], original[~np.isnan(saved)])


def test_info_describes_a_cut_stream(undula, field):
    stream = undula.stream("in.npy", "--step", 0.01)
    Path("cut.und").write_bytes(stream[:200])
    assert undula.json("info", "cut.und") == undula.json("info", "stream.und") | {"file_bytes": 200}
    assert "truncated" in undula("info", "cut.und").stderr


def test_nothing_is_saved_without_a_header_or_checksums(undula, field):
    Path("bad.und").write_bytes(undula.stream("in.npy", "--step", 0.01)[:50])
    undula.refuses(1, "header", "decompress", "bad.und", "out.npy", "--salvage")
    undula("compress", "in.npy", "a.cvx", "--step", 1)
    undula.refuses(2, "no checksums", "decompress", "a.cvx", "out.npy", "--salvage")
