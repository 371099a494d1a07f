import multiprocessing
import os
import subprocess
import sys
import threading
from typing import Any

import numpy as np
import pytest
import undula


def test_each_quality_is_what_it_says(field: Any) -> None:
    error = undula.decompress(undula.compress(field, snr=40)) - field
    assert 0.008 < np.linalg.norm(error) / np.linalg.norm(field) <= 0.01
    assert 0 < np.abs(undula.decompress(undula.compress(field, max_error=1e-3)) - field).max() <= 1e-3
    assert undula.info(undula.compress(field, step=0.25)).step == 0.25
    stream = undula.compress(field, scale=0.1)
    info = undula.info(stream + b"more")
    assert info.step == pytest.approx(0.1 * np.sqrt(np.mean(field**2)))
    assert (info.shape, info.dtype, info.codec, info.stream_bytes) == (
        field.shape,
        "f4",
        "octree",
        len(stream),
    )
    assert info.ratio == field.nbytes / len(stream)


def test_every_layout_gives_the_stream_of_a_packed_copy(field: Any) -> None:
    records = np.zeros(field.shape, [("tag", "u1"), ("value", "f4")])
    records["value"] = field
    layouts = [np.asfortranarray(field), field[::-2, 3:, ::3], field.astype(">f4"), field.astype(">f8")]
    layouts += [records["value"], np.broadcast_to(field[0], field.shape), field[0, 0, 0], field[:, :0]]
    for array in layouts:
        packed = np.array(array, array.dtype.newbyteorder("="), order="C")
        stream = undula.compress(array, step=0.01)
        assert stream == undula.compress(packed, step=0.01)
        assert undula.decompress(stream).shape == array.shape


@pytest.mark.parametrize(
    "window",
    [np.s_[5], np.s_[..., -1], np.s_[60:, 2:3, :-7], np.s_[3, 4, 5], np.s_[9:2], np.s_[:900, ..., 1]],
)
@pytest.mark.parametrize("codec", ["ans", "cvx"])
def test_a_window_is_numpys_slice(field: Any, window: Any, codec: str) -> None:
    stream = undula.compress(field, step=0.01, codec=codec)
    np.testing.assert_array_equal(undula.decompress(stream, window), undula.decompress(stream)[window], strict=True)


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_out_is_filled_and_nothing_around_it(field: Any, dtype: str) -> None:
    grid = np.zeros((72, 42, 47), dtype, order="F")
    out = grid[1:-1, 1:-1, -2:0:-1]
    assert undula.decompress(undula.compress(field, max_error=0), out=out) is out
    np.testing.assert_array_equal(grid, np.pad(field[..., ::-1], 1))


def test_mistakes_are_named(field: Any) -> None:
    stream = undula.compress(field, step=0.1)
    mistakes: list[tuple[type[Exception], str, Any]] = [
        (ValueError, "not none", lambda: undula.compress(field)),
        (ValueError, "step and snr", lambda: undula.compress(field, step=1, snr=2)),
        (ValueError, "octree-ans", lambda: undula.compress(field, step=1, codec="zip")),
        (ValueError, "8 axes", lambda: undula.compress(np.zeros((1,) * 9), step=1)),
        (TypeError, "int64", lambda: undula.compress(np.arange(4), step=1)),
        (TypeError, "mask", lambda: undula.compress(np.ma.MaskedArray(field), step=1)),
        (undula.StreamError, "truncated", lambda: undula.decompress(stream[:-1])),
        (undula.StreamError, "empty", lambda: undula.info(b"")),
        (ValueError, "step 1", lambda: undula.decompress(stream, np.s_[::2])),
        (IndexError, "outside", lambda: undula.decompress(stream, 70)),
        (IndexError, "3 axes", lambda: undula.decompress(stream, (0, 0, 0, 0))),
        (ValueError, "shape", lambda: undula.decompress(stream, out=field[1:])),
        (ValueError, "float64", lambda: undula.decompress(stream, out=field.astype("f8"))),
        (ValueError, "read-only", lambda: undula.decompress(stream, out=np.broadcast_to(field, field.shape))),
        (TypeError, "list", lambda: undula.decompress(stream, out=[])),
    ]
    for kind, words, mistake in mistakes:
        with pytest.raises(kind, match=words):
            mistake()


def test_other_threads_run_during_a_call(field: Any) -> None:
    """With switching off, the thread that is released can only run if a call gives up the GIL."""
    go = threading.Event()
    ran = threading.Event()

    def note() -> None:
        go.wait()
        ran.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=note).start()
        go.set()
        assert any(undula.compress(field, step=0.1, threads=1) and ran.is_set() for _ in range(500))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_compress(field: Any) -> None:
    expected = undula.compress(field, step=0.1, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(undula.compress, (field,), {"step": 0.1, "threads": 2}).get(60) == expected


def test_only_the_debug_variable_makes_it_print() -> None:
    def printed(level: str) -> str:
        code = "import numpy, undula; undula.compress(numpy.ones((40, 64)), step=1)"
        variables = os.environ | {"UNDULA_DEBUG": level}
        return subprocess.run(
            [sys.executable, "-c", code], env=variables, capture_output=True, text=True, check=True
        ).stderr

    assert printed("0") == ""
    assert "codec quadtree (auto), shape 40x64 f64, 1 blocks" in printed("1")


def test_every_flipped_bit_is_a_stream_error(field: Any) -> None:
    stream = undula.compress(field[0, :9, :9], snr=20)
    for bit in range(8 * len(stream)):
        damaged = bytearray(stream)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(undula.StreamError):
            undula.decompress(damaged)
