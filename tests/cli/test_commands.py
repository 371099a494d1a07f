import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest


def test_round_trip_info_and_compare(undula, field):
    assert undula("compress", "in.npy", "a.und", "--snr", 40).stderr == ""
    undula("decompress", "a.und", "out.npy")
    decoded = np.load("out.npy")
    assert (decoded.shape, decoded.dtype) == (field.shape, field.dtype)
    error = decoded.astype("f8") - field
    relative = np.linalg.norm(error) / np.linalg.norm(field.astype("f8"))
    assert relative <= 0.01
    expected = {
        "relative_error": relative,
        "snr_db": -20 * np.log10(relative),
        "psnr_db": 20 * np.log10(np.ptp(field) / np.sqrt(np.mean(error**2))),
        "max_error": np.abs(error).max(),
    }
    assert undula.json("compare", "in.npy", "out.npy") == pytest.approx(expected)
    assert undula.json("compare", "in.npy", "a.und") == pytest.approx(expected)
    info = undula.json("info", "a.und")
    size = Path("a.und").stat().st_size
    assert (info["shape"], info["dtype"], info["codec"]) == ([20, 35, 45], "f32", "ans")
    assert 0 < info["payload_bytes"] < info["stream_bytes"] == size
    assert info["ratio"] == field.nbytes / size
    assert "20x35x45" in undula("info", "a.und").stdout


def test_compare_gives_strict_json_for_equal_raw_files(undula, field):
    field.tofile("in.bin")
    for pair in [("in.bin", "in.npy"), ("in.npy", "in.bin"), ("in.bin", "in.bin")]:
        assert undula.json("compare", *pair)["snr_db"] == np.inf
    np.save("other.npy", field.T)
    undula.refuses(1, ["20x35x45", "45x35x20"], "compare", "in.npy", "other.npy")


def test_bench_measures_the_stream_that_compress_writes(undula, field):
    result = undula.json("bench", "in.npy", "--scale", 0.1, "--backend", "cpu")
    assert result["stream_bytes"] == len(undula.stream("in.npy", "--scale", 0.1))
    assert result["relative_error"] == pytest.approx(undula.json("compare", "in.npy", "stream.und")["relative_error"])
    assert result["codec"] == "octree"
    assert min(result["encode_gbs"], result["decode_gbs"]) > 0
    assert result["device"]


@pytest.mark.parametrize("codec", ["octree", "ans", "cvx"])
def test_a_window_is_a_slice_of_the_whole(undula, field, codec):
    undula.stream("in.npy", "--step", 0.01, "--codec", codec)
    undula("decompress", "stream.und", "all.npy")
    undula("decompress", "stream.und", "part.npy", "--window", "-7:,:,10:40")
    assert np.array_equal(np.load("part.npy"), np.load("all.npy")[-7:, :, 10:40])
    undula.refuses(2, "length 20", "decompress", "stream.und", "x.npy", "--window", "0:21")


def test_options_as_people_type_them(undula, field):
    clean = undula.stream("in.npy", "--scale", "0.01", "--codec", "zline")
    field.tofile("relevé de mer.BIN")
    Path("Données 1.NPY").write_bytes(Path("in.npy").read_bytes())
    for words in [
        ["Données 1.NPY", "--scale", "1E-2", "--codec", "ZLINE"],
        ["in.npy", '--scale="0.01"', "--codec=zline\r", "--backend", "Reference", "--threads", "3"],
        ["relevé de mer.BIN", "--scale", ".01", "--codec", "zline", "--shape", "20x35x45", "--dtype", "Float32"],
    ]:
        assert undula.stream(*words) == clean
    assert undula.stream("in.npy", "--snr", "30 dB") == undula.stream("in.npy", "--snr", 30)


def test_the_transform_reaches_the_codec(undula, field):
    streams = {undula.stream("in.npy", "--step", 0.1, "--transform", name) for name in ("dct", "wavelet")}
    assert len(streams) == 2


@pytest.mark.parametrize(
    ("cause", "options"),
    [
        ("exactly one", ""),
        ("exactly one", "--snr 40 --step 1"),
        ("--snr", "--snr 40 --snr 50"),
        ("scale", "--scale 0"),
        ("step", "--step -1"),
        ("finite", "--snr nan"),
        ("'0,01'", "--scale 0,01"),
        ("octree", "--step 1 --codec octtree"),
        ("ans", "--snr 40 --codec octree"),
        ("cvx", "--step 1 --block 16"),
        ("powers of two", "--step 1 --codec cvx --block 24"),
        ("--threads", "--step 1 --threads -2"),
        ("--frobnicate", "--step 1 --frobnicate"),
    ],
)
def test_bad_usage(undula, field, cause, options):
    undula.refuses(2, cause, "compress", "in.npy", "a.und", *options.split())


def test_help_and_version(undula):
    assert "decompress" in undula("--help").stdout
    assert "--max-error" in undula("compress", "--help").stdout
    assert undula("--version").stdout.startswith("undula 1.")
    undula.refuses(2, "command")
    undula.refuses(2, "squeeze", "squeeze")


def test_damaged_streams(undula, field):
    stream = undula.stream("in.npy", "--step", 0.01)
    flipped = stream[:-9] + bytes([stream[-9] ^ 4]) + stream[-8:]
    for damaged in [b"", stream[:20], stream[:-1], flipped, Path("in.npy").read_bytes()]:
        Path("bad.und").write_bytes(damaged)
        undula.refuses(1, "bad.und", "decompress", "bad.und", "out.npy")
    undula.refuses(1, "No such file", "info", "missing.und")


def test_progress_shows_on_a_terminal(undula, field):
    screen, terminal = pty.openpty()
    subprocess.run([undula.path, "compress", "in.npy", "a.und", "--step", "0.1"], stderr=terminal, check=True)
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert b"compressing 100%" in shown
