"""What `ans` promises about sizes: against SPERR and SZ3, at an SNR target, and with missing samples."""

import csv
from statistics import geometric_mean

import h5py
import hdf5plugin
import numpy as np
import pytest
from places import data_path

SEISMIC = ["wave_early", "wave_late", "penobscot"]
OTHERS = ["forge_das", "vorticity", "cesm_precipitation"]
BLOCKS = {"2D": (32, 1024), "3D": (32, 32, 32)}


@pytest.fixture
def peers():
    table = data_path("fields/peers.csv")
    rows = csv.DictReader(table.read_text().splitlines())
    return {row["field"]: row | {"path": table.with_name(f"{row['field']}.npy")} for row in rows}


def round_trip(undula, samples, *quality):
    """The stream's bytes, and what it decodes to."""
    np.save("in.npy", samples)
    stream = undula.stream("in.npy", "--codec", "ans", "--backend", "cpu", *quality)
    undula("decompress", "stream.und", "out.npy", "--backend", "cpu")
    return len(stream), np.load("out.npy")


def size_and_snr(undula, samples, target):
    size, decoded = round_trip(undula, samples, "--snr", target)
    exact = samples.astype("f8")
    return size, 10 * np.log10(np.sum(exact**2) / np.sum((exact - decoded) ** 2))


def gain_at_40_db(undula, row):
    size, snr = size_and_snr(undula, np.load(row["path"]), 40)
    assert snr >= 40
    return int(row["sperr_40db"]) / size


def gain_under_the_bound(undula, row):
    samples = np.load(row["path"])
    size, decoded = round_trip(undula, samples, "--max-error", row["bound"])
    assert np.abs(samples.astype("f8") - decoded).max() <= float(row["bound"])
    return min(int(row["sperr_bound"]), int(row["sz3_bound"])) / size


@pytest.mark.parametrize("gain", [gain_at_40_db, gain_under_the_bound])
def test_seismic_fields_take_fewer_bytes_than_with_the_peers(undula, peers, gain):
    gains = [gain(undula, peers[name]) for name in SEISMIC]
    assert min(gains) >= 1.1 and geometric_mean(gains) >= 1.3, gains


@pytest.mark.parametrize("gain", [gain_at_40_db, gain_under_the_bound])
def test_other_fields_take_about_as_many(undula, peers, gain):
    gains = [gain(undula, peers[name]) for name in OTHERS]
    assert geometric_mean(gains) >= 0.85, gains


@pytest.mark.parametrize("target", [40, 60, 80, 100])
@pytest.mark.parametrize("name", [*SEISMIC, *OTHERS, "cesm_temperature"])
def test_an_snr_is_met_and_exceeded_by_a_quarter_of_a_decibel_at_most(undula, peers, name, target):
    _, snr = size_and_snr(undula, np.load(peers[name]["path"]), target)
    assert target <= snr <= target + 0.25


@pytest.mark.parametrize("shape", [(64, 64, 64), (256, 300), (70000,)], ids=str)
def test_trying_all_transforms_loses_nothing_on_noise(undula, shape):
    noise = np.random.default_rng(1).normal(size=shape).astype("f4")
    best, dct = (round_trip(undula, noise, "--step", 0.01, "--transform", name)[0] for name in ("best", "dct"))
    assert best <= dct


def smooth_field(name, shape):
    axes = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij")
    if name == "sines":
        return np.prod([np.sin((6 + 2 * i) * axis + i) for i, axis in enumerate(axes)], 0)
    if name == "bump":
        return np.exp(-12 * sum((axis - 0.45) ** 2 for axis in axes))
    squares = sum(axis**2 for axis in np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"))
    noise = np.random.default_rng(1).normal(size=shape)
    blurred = np.fft.ifftn(np.fft.fftn(noise) * np.exp(-2 * (6 * np.pi) ** 2 * squares)).real
    return blurred / blurred.std()


@pytest.mark.parametrize("amplitude", [1, 0.01])
@pytest.mark.parametrize("name", ["sines", "bump", "blurred noise"])
@pytest.mark.parametrize("shape", [(256, 256), (64, 64, 64), (100, 100, 100)], ids=str)
def test_smooth_doubles_far_from_zero_take_at_most_a_quarter_more_than_with_sz3(undula, shape, name, amplitude):
    samples = 116.32 + amplitude * smooth_field(name, shape)
    size, decoded = round_trip(undula, samples, "--max-error", 1e-5)
    assert np.abs(decoded - samples).max() <= 1e-5
    with h5py.File("peer.h5", "w") as file:
        peer = file.create_dataset("a", data=samples, chunks=shape, **hdf5plugin.SZ3(absolute=1e-5))
        file.flush()
        assert size <= 1.25 * peer.id.get_storage_size()


@pytest.mark.parametrize("quality", [("--snr", 40), ("--max-error", 1e-2), ("--max-error", 1e-4)], ids=str)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("width", [1, 5])
@pytest.mark.parametrize("shape", [(256, 300), (64, 70, 90)], ids=["2D", "3D"])
def test_a_border_of_nan_at_most_doubles_the_stream(undula, shape, width, dtype, quality):
    axes = np.indices(shape, sparse=True)
    clean = np.sin(0.2 * np.sqrt(sum((axis - 20.0) ** 2 for axis in axes))).astype(dtype)
    bordered = np.pad(clean[(slice(width, -width),) * len(shape)], width, constant_values=np.nan)
    size, decoded = round_trip(undula, bordered, *quality)
    assert np.array_equal(np.isnan(decoded), np.isnan(bordered))
    assert size <= 2 * round_trip(undula, clean, *quality)[0]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", BLOCKS.values(), ids=BLOCKS)
def test_a_block_of_nan_is_a_constant_block(undula, shape, dtype):
    missing = np.full(shape, np.nan, dtype)
    assert round_trip(undula, missing, "--max-error", 1e-3)[1].tobytes() == missing.tobytes()
    head_word = 4
    assert undula.json("info", "stream.und")["payload_bytes"] == head_word + missing.itemsize
