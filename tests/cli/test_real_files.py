"""Files as they really come: stale and junk header fields, the later revisions of SEG-Y, and Seismic Unix."""

import csv
from pathlib import Path

import numpy as np
import pytest
import traces as t
from places import data_path

PLAIN, LONG = t.waves(), t.waves(2, 66000)
EXTENSION = t.header(232, {}) + b"SEG00001"


def closed_by(stanza, code_page):
    return t.segy(PLAIN, {t.MAJOR: 1, t.TEXTS: -1}, t.text("((Notes))") + t.text(stanza, code_page))


FILES = {
    "stale length.sgy": (PLAIN, t.segy(PLAIN, {t.SAMPLES: 251})),
    "stale length that divides the size.sgy": (PLAIN, t.segy(PLAIN, {t.SAMPLES: 360})),
    "stanza with spaces.sgy": (PLAIN, closed_by("(( SEG: EndText ))", "cp037")),
    "stanza in lower case.sgy": (PLAIN, closed_by("((seg:endtext ))", "ascii")),
    "offset of the first trace.sgy": (
        t.waves(16, 100),
        t.segy(t.waves(16, 100), {t.MAJOR: 2, t.FIRST_TRACE: 6800}, t.text()),
    ),
    "survey type.sgy": (PLAIN, t.segy(PLAIN, {t.MAJOR: 2, t.MINOR: 1, (3509, 2): 1})),
    "extension of 2.0.sgy": (PLAIN, t.segy(PLAIN, {t.MAJOR: 2, (3507, 4): 1}, extension=EXTENSION)),
    "extension of 2.1.sgy": (
        PLAIN,
        t.segy(PLAIN, {t.MAJOR: 2, t.MINOR: 1, (3507, 2): 1, (3509, 2): 3}, order="little", extension=EXTENSION),
    ),
    "trailer.sgy": (PLAIN, t.segy(PLAIN, {t.MAJOR: 2, t.TRAILERS: 1}, tail=t.text("((SEG: EndText))"))),
    "padding.sgy": (PLAIN, t.segy(PLAIN, tail=bytes(80))),
    "long traces in revision 1.sgy": (LONG, t.segy(LONG, {t.MAJOR: 1, t.SAMPLES: 0, t.LONG_SAMPLES: 66000})),
    "long little-endian traces.sgy": (LONG, t.segy(LONG, {t.MAJOR: 2, t.LONG_SAMPLES: 66000}, order="little")),
    "long length in the other byte order, as segyio writes it.sgy": (
        LONG,
        t.segy(
            LONG, {t.MINOR: 2, t.LONG_SAMPLES: int.from_bytes((66000).to_bytes(4, "big"), "little")}, order="little"
        ),
    ),
    "junk in the long length.sgy": (PLAIN, t.segy(PLAIN, {t.MAJOR: 2, t.LONG_SAMPLES: 0x20202020})),
    "junk in the traces' lengths.sgy": (
        PLAIN,
        t.segy(PLAIN, fields=lambda number: {t.TRACE_SAMPLES: 150 if number < 9 else 1001}),
    ),
    "little.su": (PLAIN, t.traces_of(PLAIN, order="little")),
    "big.su": (PLAIN, t.traces_of(PLAIN)),
    "length that reads alike in both orders.su": (t.waves(5, 1028), t.traces_of(t.waves(5, 1028))),
}


def returns_exactly(undula, source, *options):
    """Gives the samples, once the file itself has come back."""
    copy = Path("copy").with_suffix(Path(source).suffix)
    undula.stream(source, "--max-error", 0, *options)
    undula("decompress", "stream.und", copy)
    assert copy.read_bytes() == Path(source).read_bytes()
    undula("decompress", "stream.und", "out.npy")
    return np.load("out.npy")


@pytest.mark.parametrize("name", FILES)
def test_the_samples_are_found_and_the_rest_is_kept(undula, name):
    samples, contents = FILES[name]
    Path(name).write_bytes(contents)
    assert np.array_equal(returns_exactly(undula, name), samples)


@pytest.mark.parametrize(
    ("cause", "contents"),
    [
        ("cut short", t.segy(PLAIN)[:-10]),
        ("differ in length, from 131 to 150", t.segy([row[: 150 - number] for number, row in enumerate(PLAIN)])),
        ("swapped in pairs", np.frombuffer(t.segy(PLAIN, {t.BYTE_ORDER: 0x01020304}), "u2").byteswap().tobytes()),
    ],
    ids=["cut", "several lengths", "pairs"],
)
def test_a_refusal_names_its_cause(undula, cause, contents):
    Path("in.sgy").write_bytes(contents)
    undula.refuses(1, cause, "compress", "in.sgy", "a.und", "--step", 1)


def test_a_doubt_about_the_length_is_named_and_the_shape_settles_it(undula):
    blank = np.zeros((20, 150), "f4")
    lead = t.segy(blank, {t.LONG_SAMPLES: 360})[:3600]
    Path("in.sgy").write_bytes(lead + bytes(20 * 840))
    undula.refuses(1, ["20 traces of 150", "10 traces of 360"], "compress", "in.sgy", "a.und", "--step", 1)
    assert returns_exactly(undula, "in.sgy", "--shape", "10,360").shape == (10, 360)


def test_ieee_samples_that_are_labelled_as_ibm(undula):
    Path("in.sgy").write_bytes(t.segy(PLAIN, {t.FORMAT: 1}))
    assert "--sample-format ieee" in undula("compress", "in.sgy", "a.und", "--snr", 40).stderr
    assert not np.array_equal(returns_exactly(undula, "in.sgy"), PLAIN)
    assert np.array_equal(returns_exactly(undula, "in.sgy", "--sample-format", "ieee"), PLAIN)
    assert undula.json("compare", "in.sgy", "stream.und")["max_error"] == 0


def test_raw_samples_that_are_named_like_seismic_unix(undula):
    PLAIN.tofile("in.su")
    undula.stream("in.su", "--max-error", 0, "--shape", "20,150")
    undula("decompress", "stream.und", "out.npy")
    assert np.array_equal(np.load("out.npy"), PLAIN)


@pytest.mark.parametrize(
    ("keys", "dtype", "note"),
    [
        ("n2=20.0 data_format=native_float", "<f4", ""),
        ("n2=20", ">f4", "xdr_float"),
        ("n2=2e1", "<f4", "native_float"),
    ],
)
def test_careless_rsf_headers(undula, keys, dtype, note):
    Path("in.rsf").write_bytes(f"n1=150 {keys} in=stdin\n\f\f\4".encode() + PLAIN.astype(dtype).tobytes())
    message = undula("compress", "in.rsf", "a.und", "--max-error", 0).stderr
    assert note in message if note else message == ""
    undula("decompress", "a.und", "out.npy")
    assert np.array_equal(np.load("out.npy"), PLAIN)


def test_a_numpy_type_of_one_letter(undula):
    np.save("in.npy", PLAIN)
    expected = undula.stream("in.npy", "--step", 1)
    Path("in.npy").write_bytes(Path("in.npy").read_bytes().replace(b"'<f4'", b"'<f' "))
    assert undula.stream("in.npy", "--step", 1) == expected


REFUSED = {"pair_swapped_a.sgy": "swapped in pairs", "variable_length_a.sgy": "differ in length"}
OPTIONS = {"grid_missed_a.sgy": ["--grid"], "ieee_labelled_ibm_a.sgy": ["--sample-format", "ieee"]}


def test_the_awkward_files_give_their_sums(undula):
    folder = data_path("awkward")
    rows = [row for row in csv.DictReader((folder / "expected.csv").open()) if not row["file"].endswith(".nc")]
    assert rows
    for row in rows:
        source = folder / row["file"]
        if source.name in REFUSED:
            undula.refuses(1, REFUSED[source.name], "compress", source, "a.und", "--step", 1)
            continue
        if source.suffix in (".sgy", ".su"):
            returns_exactly(undula, source)
        undula.stream(source, "--max-error", 0, *OPTIONS.get(source.name, []))
        undula("decompress", "stream.und", "out.npy")
        samples = np.load("out.npy").astype("f8")
        assert "x".join(map(str, samples.shape)) == row["shape"], source
        expected = [float(row["sum"]), float(row["squares"])]
        assert [samples.sum(), np.sum(samples**2)] == pytest.approx(expected, rel=1e-7), source


@pytest.mark.parametrize(
    ("name", "shape", "total"),
    [
        ("ex1_missing_traces_75x71x26.segy", (4938, 26), 1106.3336),
        ("f3_fmt1_lsb.sgy", (414, 75), 780251),
        ("f3_irregular.sgy", (239, 75), 444385),
        ("obspy_int32_be.sgy", (1, 8000), -26121),
        ("sandtank_WL1.sgy", (64, 780), 0.00463798353),
        ("volve_depth_il10117.sgy", (202, 1125), 2060.94096),
        ("small.su", (25, 50), 4025.30585),
        ("small-lsb.su", (25, 50), 4025.30585),
        ("stanzas-known-count.sgy", (6, 4), 52.920352),
        ("stanzas-unknown-count.sgy", (6, 4), 52.920352),
        ("trace-header-extension1.sgy", (6, 4), 52.920352),
    ],
)
def test_public_files(undula, name, shape, total):
    samples = returns_exactly(undula, data_path("more_files") / name).astype("f8")
    assert (samples.reshape(-1, samples.shape[-1]).shape, samples.sum()) == (shape, pytest.approx(total, rel=1e-7))
