"""Streams that CvxCompress wrote, and ours for the same input."""

import csv
import ctypes
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from places import data_path


def distance(a, b):
    return np.linalg.norm(a.astype("f8") - b) / np.linalg.norm(b.astype("f8"))


@pytest.fixture(params=["wave", "section", "local_rms", "wide_values", "mixed_values", "raw_blocks", "spike"])
def case(request):
    with (data_path("cvx") / "cases.csv").open() as table:
        row = next(row for row in csv.DictReader(table) if row["name"] == request.param)
    options = ["--scale", row["scale"], "--block", "{bz},{by},{bx}".format(**row)]
    return str(data_path("cvx") / row["name"]), options + ["--local-rms"] * int(row["local_rms"])


def test_their_streams_decode(undula, case):
    name, _ = case
    undula("decompress", f"{name}.cvx", "out.npy")
    expected = np.load(f"{name}.decoded.npy")
    assert np.load("out.npy").shape == expected.shape
    assert distance(np.load("out.npy"), expected) < 1e-5
    assert undula.json("info", f"{name}.cvx")["stream_bytes"] == Path(f"{name}.cvx").stat().st_size


def test_our_streams_are_as_long_and_as_good(undula, case):
    name, options = case
    undula("compress", f"{name}.input.npy", "ours.cvx", *options)
    assert Path("ours.cvx").stat().st_size == pytest.approx(Path(f"{name}.cvx").stat().st_size, rel=0.01)
    theirs = distance(np.load(f"{name}.decoded.npy"), np.load(f"{name}.input.npy"))
    ours = undula.json("compare", f"{name}.input.npy", "ours.cvx")["relative_error"]
    assert ours == pytest.approx(theirs, rel=0.01, abs=1e-6)


def test_subnormal_tails_under_a_local_rms_have_the_originals_size_and_error(undula):
    """CvxCompress 6f1bbce writes 21,215 bytes for this request, with a relative error of 0.0057516."""
    source = data_path("awkward/cvx_local_tail_b.npy")
    undula("compress", source, "ours.cvx", "--scale", 0.01, "--block", "1,16,16", "--local-rms")
    assert Path("ours.cvx").stat().st_size == pytest.approx(21215, rel=0.01)
    assert undula.json("compare", source, "ours.cvx")["relative_error"] == pytest.approx(0.0057516, rel=0.01)


@pytest.mark.parametrize(("block", "sides"), [("32", (32, 32, 32)), ("64x8", (8, 64, 1)), ("8,256,16", (16, 256, 8))])
def test_the_header_has_the_blocks_asked_for(undula, field, block, sides):
    undula("compress", "in.npy", "a.CVX", "--step", 0.25, "--block", block)
    assert struct.unpack_from("<6IfI", Path("a.CVX").read_bytes()) == (45, 35, 20, *sides, 4, 0)


def test_what_cvx_cannot_hold(undula, field):
    undula.refuses(2, "cvx", "compress", "in.npy", "a.cvx", "--step", 1, "--codec", "ans")
    field[3, 4, 5] = np.nan
    np.save("in.npy", field)
    undula.refuses(1, "NaN", "compress", "in.npy", "a.cvx", "--step", 1)


@pytest.mark.parametrize("scale", [1, 1e-2, 1e-4, 1e-6, 1e-9])
@pytest.mark.parametrize("options", ["", "--block 1,16,64", "--block 64,8,128 --local-rms", "--block 8"])
def test_the_original_library_decodes_ours(undula, field, scale, options):
    library = os.environ.get("UNDULA_CVXCOMPRESS")
    if not library:
        pytest.skip("UNDULA_CVXCOMPRESS does not name CvxCompress's own library")
    undula("compress", "in.npy", "a.cvx", "--scale", scale, *options.split())
    undula("decompress", "a.cvx", "out.npy")
    stream, decoded = np.fromfile("a.cvx", "u1"), np.full_like(field, np.nan)
    decompress = ctypes.CDLL(library).cvx_decompress_inplace
    decompress(decoded.ctypes, *field.shape[::-1], stream.ctypes, ctypes.c_long(stream.size))
    assert distance(decoded, np.load("out.npy")) < 1e-5
