"""The frozen streams of each format version, read by the program and by the decoder written from the documents."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from caps import capped
from container import ANS, OCTREE, QUADTREE, Header, checksum
from decoder import decode
from places import PROGRAM
from reader import Reader

FOLDER = Path(__file__).parent
CODEC_BYTE = 6
DOCUMENTED = [
    f"{stream.parent.name}/{stream.stem}"
    for stream in sorted(FOLDER.glob("version*/*.und"))
    if stream.stem != "cvx" and stream.read_bytes()[CODEC_BYTE] in (ANS, OCTREE, QUADTREE)
]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_documents_suffice_to_decode(name, tmp_path):
    stream = FOLDER / f"{name}.und"
    subprocess.run([PROGRAM, "decompress", stream, tmp_path / "out.npy"], check=True)
    expected, actual = np.load(tmp_path / "out.npy"), decode(stream.read_bytes())
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    finite = np.isfinite(expected)
    assert actual[~finite].tobytes() == expected[~finite].tobytes()
    wanted, found = expected[finite].astype("f8"), actual[finite].astype("f8")
    assert np.abs(found - wanted).max(initial=0) <= 1e-6 * np.abs(wanted).max(initial=0)


# Where a lie goes in the preamble of a stream with three axes and three blocks, and what the refusal must say.
PREAMBLE_BYTES = 76
LIES = {
    "terabytes": (44, struct.pack("<3Q", 10**4, 10**4, 10**4), "truncated"),
    "samples": (44, struct.pack("<3Q", 2**20, 2**20, 2**20), "2^56"),
    "blocks": (44, struct.pack("<3Q", 2**16, 2**16, 2**16), "2^31 - 1 blocks"),
    "axes": (7, b"\x09", "9 axes"),
    "metadata": (40, struct.pack("<I", 2**32 - 1), "truncated"),
    "record": (68, struct.pack("<H", 40000), "truncated"),
    "version": (4, b"\x03", "version 3"),
    "codec": (6, b"\x63", "later Undula"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_under_a_valid_checksum_is_refused_under_caps(lie, tmp_path):
    offset, field, cause = LIES[lie]
    stream = bytearray((FOLDER / "version1/octree.und").read_bytes())
    stream[offset : offset + len(field)] = field
    stream[8:12] = bytes(4)
    stream[8:12] = struct.pack("<I", checksum(bytes(stream[:PREAMBLE_BYTES])))
    (tmp_path / "in.und").write_bytes(stream)
    command = [PROGRAM, "decompress", tmp_path / "in.und", tmp_path / "out.npy"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, check=False)
    assert result.returncode == 1
    assert cause in result.stderr
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_documents_suffice_to_restore_markers(dtype):
    undula = pytest.importorskip("undula")
    chunks = pytest.importorskip("undula.numcodecs")
    samples = np.sin(np.arange(20 * 40).reshape(20, 40) / 3).astype(dtype)
    samples[3:6, 5:9], samples[8, :4], samples[:, 37:] = -9999, 0, 1e20
    stream = chunks.Undula(max_error=0.1, missing=0, idempotent=True).encode(samples)
    assert decode(stream).tobytes() == undula.decompress(stream).tobytes()


@pytest.mark.parametrize("shape", [(12, 40, 50), (90, 1, 80), (40, 50, 3), (9000,)])
def test_the_documents_suffice_to_read_a_mask(shape):
    undula = pytest.importorskip("undula")
    samples = np.sin(np.indices(shape).sum(axis=0) / 9).astype("f4")
    samples[(samples > 0.8) | (np.random.default_rng(1).random(shape) < 0.01)] = -9999
    stream = undula.compress(samples, snr=40, missing=-9999)
    assert Header(Reader(stream)).restoration[1] & 4
    assert np.array_equal(decode(stream) == -9999, samples == -9999)
