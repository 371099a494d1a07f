"""Surveys with holes, and with their line numbers anywhere."""

from pathlib import Path

import numpy as np
import pytest
import segyio
import traces as t
from places import data_path

LINES, POINTS, SAMPLES = 40, 44, 96
ROWS = np.arange(LINES * POINTS)
NINE_TENTHS = {
    "scattered": np.random.default_rng(2).random(ROWS.size) >= 0.1,
    "a corner": ROWS // POINTS + ROWS % POINTS >= 18,
    "whole lines": ROWS // POINTS % 10 != 4,
}


def volume():
    """Three curved reflectors with a Ricker wavelet."""
    y, x, time = np.ogrid[:LINES, :POINTS, :SAMPLES]
    delays = [20 + 0.2 * x + 0.1 * y, 50 + 6 * np.sin(x / 9) * np.cos(y / 7), 80 - 0.004 * (x - y) ** 2]
    phases = [(0.3 * (time - delay)) ** 2 for delay in delays]
    return sum((1 - 2 * phase) * np.exp(-phase) for phase in phases).astype("f4")


def write(rows, inline=(189, 4), crossline=(193, 4), noise=0):
    """The inlines are 100, 102, ... and the crosslines 7, 8, ..."""

    def fields(number):
        return {inline: 100 + 2 * (rows[number] // POINTS), crossline: 7 + rows[number] % POINTS}

    samples = volume() + noise * np.random.default_rng(4).normal(size=(LINES, POINTS, SAMPLES))
    Path("in.sgy").write_bytes(t.segy(samples.reshape(-1, SAMPLES)[rows], fields=fields))


def decoded(undula, *options):
    undula("decompress", "stream.und", "out.npy", *options)
    return np.load("out.npy")


@pytest.mark.parametrize("quality", [("--snr", 40), ("--max-error", 0.01), ("--scale", 0.1)])
@pytest.mark.parametrize("kind", NINE_TENTHS)
def test_holes_cost_little(undula, kind, quality):
    write(ROWS)
    full = len(undula.stream("in.sgy", *quality))
    write(ROWS[NINE_TENTHS[kind]])
    assert len(undula.stream("in.sgy", *quality, "--grid")) <= 1.3 * full
    back = decoded(undula).reshape(-1, SAMPLES)
    assert np.isnan(back[~NINE_TENTHS[kind]]).all()
    live = volume().reshape(-1, SAMPLES)[NINE_TENTHS[kind]]
    error = back[NINE_TENTHS[kind]].astype("f8") - live
    assert np.abs(error).max() == undula.json("compare", "in.sgy", "stream.und")["max_error"]
    if quality[0] == "--max-error":
        assert np.abs(error).max() <= 0.01
    if quality[0] == "--snr":
        assert np.linalg.norm(error) <= 0.01 * np.linalg.norm(live)


@pytest.mark.parametrize("kind", NINE_TENTHS)
def test_holes_cost_little_in_a_noisy_survey(undula, kind):
    write(ROWS, noise=0.05)
    full = len(undula.stream("in.sgy", "--snr", 30))
    write(ROWS[NINE_TENTHS[kind]], noise=0.05)
    assert len(undula.stream("in.sgy", "--snr", 30, "--grid")) <= 1.3 * full


@pytest.mark.parametrize("quality", [("--snr", 40), ("--max-error", 0.01)])
def test_a_missing_corner_costs_little_in_a_tiny_survey_that_is_not_lapped(undula, quality):
    y, x, time = np.ogrid[:20, :24, :128]
    samples = (np.sin(0.25 * time) * np.cos(0.2 * x) * np.cos(0.15 * y)).reshape(-1, 128)

    def stream_bytes(rows):
        def fields(number):
            return {(189, 4): 1 + rows[number] // 24, (193, 4): 1 + rows[number] % 24}

        Path("in.sgy").write_bytes(t.segy(samples[rows], fields=fields))
        return len(undula.stream("in.sgy", *quality, "--grid"))

    assert stream_bytes(np.flatnonzero(y + x >= 10)) <= 1.3 * stream_bytes(np.arange(20 * 24))


@pytest.mark.parametrize(
    ("inline", "crossline", "options"),
    [
        ((9, 4), (21, 4), ["--grid"]),
        ((225, 4), (229, 4), ["--grid"]),
        ((233, 2), (235, 2), ["--inline-byte", "233:2", "--crossline-byte", "235:2"]),
    ],
)
def test_shuffled_traces_find_their_places_and_return_in_their_order(undula, inline, crossline, options):
    rows = ROWS[NINE_TENTHS["scattered"]]
    rows[100:200] = rows[100:200][::-1]
    write(rows, inline, crossline)
    undula.stream("in.sgy", "--max-error", 0, *options)
    assert np.array_equal(decoded(undula).reshape(-1, SAMPLES)[rows], volume().reshape(-1, SAMPLES)[rows])
    undula("decompress", "stream.und", "out.sgy")
    assert Path("out.sgy").read_bytes() == Path("in.sgy").read_bytes()


def test_without_the_option_the_shape_stays_and_a_note_suggests_it(undula):
    write(ROWS[:-1])
    assert "--grid" in undula("compress", "in.sgy", "stream.und", "--snr", 40).stderr
    assert decoded(undula).shape == (ROWS.size - 1, SAMPLES)
    undula.refuses(2, "--grid", "decompress", "stream.und", "line.sgy", "--inline", 102)
    write(ROWS)
    assert undula("compress", "in.sgy", "stream.und", "--snr", 40).stderr == ""


def test_the_note_promises_less_for_a_survey_with_many_holes(undula):
    write(ROWS[:-1])
    assert "usually takes fewer bytes" in undula("compress", "in.sgy", "a.und", "--snr", 40).stderr
    write(ROWS[np.random.default_rng(2).random(ROWS.size) >= 0.4])
    assert "only if the traces have little noise" in undula("compress", "in.sgy", "a.und", "--snr", 40).stderr


@pytest.mark.parametrize(("rows", "options"), [(ROWS[NINE_TENTHS["a corner"]], ["--grid"]), (ROWS, [])])
def test_lines_are_chosen_by_their_numbers(undula, rows, options):
    write(rows)
    undula.stream("in.sgy", "--max-error", 0, *options)
    info = undula.json("info", "stream.und")
    assert (info["inlines"], info["crosslines"], info["traces"]) == ("100:178", "7:50", rows.size)
    assert np.array_equal(decoded(undula, "--crossline", 40), volume()[:, 33:34])
    undula("decompress", "stream.und", "part.sgy", "--inline", "104:108")
    wanted = rows[(rows >= 2 * POINTS) & (rows < 5 * POINTS)]
    with segyio.open("part.sgy", ignore_geometry=True) as file:
        assert np.array_equal(file.trace.raw[:], volume().reshape(-1, SAMPLES)[wanted])
        assert list(file.attributes(193)[:]) == list(7 + wanted % POINTS)
    undula.refuses(2, "from 100 to 178", "decompress", "stream.und", "none.sgy", "--inline", 103)


def test_traces_that_form_no_grid_are_refused(undula):
    write(np.repeat(ROWS[:200], 2))
    undula.refuses(1, "second at inline 100", "compress", "in.sgy", "a.und", "--snr", 40, "--grid")


@pytest.mark.parametrize(
    ("name", "shape"),
    [("more_files/ex1_missing_traces_75x71x26.segy", (75, 71, 26)), ("more_files/f3_irregular.sgy", (23, 18, 75))],
)
def test_public_surveys_with_holes_become_volumes_and_return(undula, name, shape):
    undula.stream(data_path(name), "--max-error", 0, "--grid")
    assert decoded(undula).shape == shape
    undula("decompress", "stream.und", "out.sgy")
    assert Path("out.sgy").read_bytes() == data_path(name).read_bytes()
