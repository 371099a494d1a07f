"""SEG-Y, with segyio as the independent writer and reader."""

from pathlib import Path

import numpy as np
import pytest
import segyio
from places import data_path

GRID = [(line, trace) for line in range(100, 112, 2) for trace in range(30, 21, -1)]
SAMPLES = 50


def write(path="in.sgy", code=5, endian="big", positions=GRID, texts=0):
    """Writes traces of a dipping wave, and gives them as segyio reads them."""
    spec = segyio.spec()
    spec.format, spec.endian, spec.ext_headers = code, endian, texts
    spec.samples, spec.tracecount = range(SAMPLES), len(positions)
    with segyio.create(path, spec) as file:
        for number, (line, trace) in enumerate(positions):
            file.header[number] = {1: number + 1, 115: SAMPLES, 181: 25 * trace, 189: line, 193: trace}
            wave = 127 * np.sin(0.4 * np.arange(SAMPLES) + 0.3 * trace + 0.1 * line) ** 3
            file.trace[number] = (np.abs(wave) if file.dtype.kind == "u" else wave).astype(file.dtype)
    return read(path, endian)


def read(path, endian="big"):
    with segyio.open(path, ignore_geometry=True, endian=endian) as file:
        return file.trace.raw[:].astype("f8")


def patch(position, value, size=2):
    contents = bytearray(Path("in.sgy").read_bytes())
    contents[position - 1 : position - 1 + size] = value.to_bytes(size, "big", signed=value < 0)
    Path("in.sgy").write_bytes(contents)


def headers(path, traces, sample_bytes):
    contents = np.fromfile(path, "u1")
    start = contents.size - traces * (240 + sample_bytes)
    return contents[:start].tobytes() + contents[start:].reshape(traces, -1)[:, :240].tobytes()


def round_trip(undula, *quality, source="in.sgy"):
    undula.stream(source, *quality)
    undula("decompress", "stream.und", "out.SEGY")
    undula("decompress", "stream.und", "out.npy")
    return np.load("out.npy")


def returns_exactly(undula):
    decoded = round_trip(undula, "--max-error", 0)
    assert Path("out.SEGY").read_bytes() == Path("in.sgy").read_bytes()
    return decoded


@pytest.mark.parametrize("endian", ["big", "little"])
@pytest.mark.parametrize("code", [1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 16])
def test_every_format_returns_exactly(undula, code, endian):
    traces = write(code=code, endian=endian, texts=code % 3)
    decoded = returns_exactly(undula)
    assert np.array_equal(decoded, traces.reshape(6, 9, SAMPLES))
    assert decoded.dtype == ("f8" if code in (2, 6, 9, 10, 12) else "f4")


@pytest.mark.parametrize(("code", "size"), [(1, 4), (2, 4), (3, 2), (8, 1)])
@pytest.mark.parametrize("bound", [2e-5, 0.7, 2.6, 20])
def test_a_bound_holds_after_rounding(undula, code, size, bound):
    traces = write(code=code)
    decoded = round_trip(undula, "--max-error", bound)
    assert np.abs(decoded.reshape(traces.shape) - traces).max() <= bound
    assert np.abs(read("out.SEGY") - traces).max() <= bound
    assert headers("out.SEGY", len(GRID), SAMPLES * size) == headers("in.sgy", len(GRID), SAMPLES * size)


@pytest.mark.parametrize(("code", "snr"), [(3, 30), (3, 40), (3, 45), (8, 42), (1, 40), (1, 125)])
def test_an_snr_holds_after_rounding(undula, code, snr):
    traces = write(code=code)
    round_trip(undula, "--snr", snr)
    assert np.linalg.norm(read("out.SEGY") - traces) <= 10 ** (-snr / 20) * np.linalg.norm(traces)


@pytest.mark.parametrize(
    ("positions", "shape"),
    [
        (sorted(GRID, key=lambda position: position[1]), (9, 6)),
        (GRID[:-1], (53,)),
        (GRID[:9], (9,)),
        (GRID[9:18] + GRID[:9] + GRID[18:], (54,)),
        ([position for position in GRID for _ in range(2)], (108,)),
        ([(0, 0)] * 6, (6,)),
        ([(line, trace) for line in range(70) for trace in range(60)], (70, 60)),
    ],
)
def test_only_a_regular_survey_is_a_volume(undula, positions, shape):
    traces = write(positions=positions)
    assert np.array_equal(returns_exactly(undula), traces.reshape(*shape, SAMPLES))
    assert undula.json("info", "stream.und")["metadata_bytes"] < 1000 + len(positions)


def test_a_window_keeps_its_traces_and_their_headers(undula):
    traces = write().reshape(6, 9, SAMPLES)
    undula.stream("in.sgy", "--max-error", 0)
    undula("decompress", "stream.und", "part.sgy", "--window", "1:4,2:4")
    with segyio.open("part.sgy") as file:
        assert (list(file.ilines), list(file.xlines)) == ([102, 104, 106], [28, 27])
        assert np.array_equal(segyio.tools.cube(file), traces[1:4, 2:4])
    undula.refuses(2, "whole traces", "decompress", "stream.und", "x.sgy", "--window", ":,:,0:10")


def test_ibm_floats_past_the_range_of_float32(undula):
    write(code=1)
    patch(3841, 0x7F100000, 4)
    assert returns_exactly(undula)[0, 0, 0] == 16.0**62


def test_careless_binary_headers(undula):
    for position, value in [(3221, 0), (3505, 12345), (3505, -1)]:
        traces = write()
        patch(position, value)
        assert np.array_equal(returns_exactly(undula).ravel(), traces.ravel())


@pytest.mark.parametrize("code_page", ["ascii", "cp037"])
def test_extended_texts_up_to_their_end_mark(undula, code_page):
    traces = write(texts=2)
    patch(3505, -1)
    patch(6801, int.from_bytes("((SEG: EndText))".encode(code_page), "big"), 16)
    assert np.array_equal(returns_exactly(undula).ravel(), traces.ravel())


@pytest.mark.parametrize(
    ("cause", "code", "change"),
    [
        ("format code is 4", 5, (3225, 4)),
        ("2^53", 9, (3841, 2**53 + 1, 8)),
    ],
)
def test_refusals(undula, cause, code, change):
    write(code=code)
    patch(*change)
    undula.refuses(1, cause, "compress", "in.sgy", "a.und", "--step", 1)


def test_segy_output_needs_headers(undula, field):
    undula.stream("in.npy", "--step", 1)
    undula.refuses(2, "headers", "decompress", "stream.und", "out.sgy")


F3 = (23, 18, 75), 780251, 144915152529
PUBLIC_FILES = {
    "f3": (2, *F3),
    "f3-lsb": (2, *F3),
    "f3_fmt1_msb": (4, *F3),
    "f3_fmt2_msb": (4, *F3),
    "f3_fmt5_lsb": (4, *F3),
    "f3_fmt6_msb": (8, *F3),
    "f3_fmt8_msb": (1, (23, 18, 75), -19749, 138716817),
    "small-ps": (4, (24, 10), 36604.810196, 6183267.2817),
    "multi-text": (4, (1, 1), 0, 0),
    "field_shot_gather": (4, (96, 1000), -31863834, 715621535946430),
    "segymat_f11_nan": (4, (41, 2701), -0.0110212371, 0.122401316),
    "obspy_ibm_be": (4, (1, 2050), -8464, 8797141744),
    "obspy_ibm_le": (4, (1, 2001), -5.2396433879e-09, 2.0652170760e-16),
}


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_files(undula, name):
    size, shape, total, squares = PUBLIC_FILES[name]
    source = data_path("segy") / f"{name}.sgy"
    decoded = round_trip(undula, "--max-error", 0, source=source)
    finite = decoded[np.isfinite(decoded)].astype("f8")
    assert decoded.shape == shape
    assert [finite.sum(), np.sum(finite**2)] == pytest.approx([total, squares], rel=1e-8, abs=0)
    layout = decoded.size // shape[-1], shape[-1] * size
    assert headers("out.SEGY", *layout) == headers(source, *layout)
    assert undula.json("compare", source, "out.SEGY")["max_error"] == 0
