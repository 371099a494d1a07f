"""Reads a frozen store as docs/store-format.md says. The file is never changed: it has a replaced record and a cut."""

import hashlib
import shutil
import struct
from pathlib import Path

import numpy as np
import undula

FROZEN = Path(__file__).parent / "frozen" / "store.und"
HEADER = struct.Struct("<8sIIQIIQddBBBBBBHdQQ7Q")


def checksum(data):
    words = np.frombuffer(data, "<u4")
    mixed = words + np.arange(1, len(words) + 1, dtype="u4") * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ mixed >> 13) * np.uint32(0xC2B2AE35)
    return int((mixed ^ mixed >> 16).sum(dtype="u4"))


def records(data):
    while len(data) >= HEADER.size:
        magic, version, own_sum, first, count, stream_sum, length, _, _, *description = HEADER.unpack_from(data)
        assert (magic, version) == (b"\x89UNDSTOR", 1)
        assert own_sum == checksum(data[:12] + bytes(4) + data[16 : HEADER.size])
        assert description == [1, 2, 10, 1, 0, 1, 4, 0.001, 4000, 14, 20, 24, 0, 0, 0, 0, 0]
        stream, data = data[HEADER.size :][:length], data[HEADER.size + length :]
        if count > 0 and len(stream) == length:
            assert stream_sum == checksum(stream)
            yield first, stream


def test_the_page_and_the_library_read_the_frozen_store_alike():
    found = list(records(FROZEN.read_bytes()))
    latest = dict(found)
    assert len(latest) < len(found)
    expected = np.concatenate([undula.decompress(latest[first]) for first in sorted(latest)])
    np.testing.assert_array_equal(list(undula.Store.open(FROZEN)), expected)
    assert hashlib.sha256(expected.tobytes()).hexdigest()[:16] == "83f53f6906d1e696"


def test_the_frozen_store_takes_more_within_its_budget(tmp_path):
    path = shutil.copy(FROZEN, tmp_path)
    with undula.Store.open(path) as store:
        before = len(store)
        store.append(store[-1])
    assert len(undula.Store.open(path)) == before + 1
    assert len(list(records(Path(path).read_bytes()))) == before // 4 + 1
    assert Path(path).stat().st_size <= 4000
