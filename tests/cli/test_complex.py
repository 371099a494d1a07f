"""Complex .npy files."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def spectrum(field):
    """A complex volume, also saved as in.npy."""
    samples = (field + 1j * np.roll(field, 5, axis=2)).astype("c8")
    np.save("in.npy", samples)
    return samples


def decoded(undula, *options):
    undula("decompress", "stream.und", "out.npy", *options)
    return np.load("out.npy")


@pytest.mark.parametrize("dtype", ["<c8", ">c8", "<c16", ">c16"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(), (2,), (3, 0, 4), (301, 203), (3, 1, 20, 17, 2)])
def test_any_order_and_byte_order(undula, dtype, order, shape):
    random = np.random.default_rng(2)
    samples = np.asarray(random.normal(size=shape) + 1j * random.normal(size=shape), dtype, order=order)
    np.save("in.npy", samples)
    undula.stream("in.npy", "--max-error", 0)
    result = decoded(undula)
    assert (result.shape, result.dtype.str) == (shape, "<" + dtype[1:])
    assert np.array_equal(result, samples)
    info = undula.json("info", "stream.und")
    assert (info["shape"], info["dtype"], info["metadata_bytes"]) == (list(shape), samples.dtype.name, 4)


def test_a_bound_holds_for_the_modulus(undula, spectrum):
    undula.stream("in.npy", "--max-error", 0.01, "--shape", "20,35,45")
    largest = np.abs(decoded(undula).astype("c16") - spectrum).max()
    assert 0.008 < largest <= 0.01
    undula("decompress", "stream.und", "out.bin")
    assert Path("out.bin").read_bytes() == np.load("out.npy").tobytes()
    for other in ["stream.und", "out.npy", "out.bin"]:
        assert undula.json("compare", "in.npy", other)["max_error"] == pytest.approx(largest)
    assert undula.json("bench", "in.npy", "--max-error", 0.01)["max_error"] == pytest.approx(largest)


def test_an_snr_holds(undula, spectrum):
    undula.stream("in.npy", "--snr", 30)
    snr = 20 * np.log10(np.linalg.norm(spectrum) / np.linalg.norm(decoded(undula) - spectrum))
    assert 30 <= snr < 31


def test_a_window_has_the_complex_axes(undula, spectrum):
    undula.stream("in.npy", "--max-error", 0)
    assert np.array_equal(decoded(undula, "--window", "3:5,:,-7:"), spectrum[3:5, :, -7:])
    assert np.array_equal(decoded(undula, "--window", "4"), spectrum[4:5])
    undula.refuses(2, "20x35x45", "decompress", "stream.und", "x.npy", "--window", ":,:,:,0")


def test_what_would_pass_for_real_is_refused(undula, spectrum):
    undula.stream("in.npy", "--step", 1)
    undula.refuses(2, "complex", "decompress", "stream.und", "out.rsf")
    undula.refuses(2, "complex", "compress", "in.npy", "out.cvx", "--step", 1)
    np.save("parts.npy", spectrum.view("f4").reshape(*spectrum.shape, 2))
    undula.refuses(1, "complex", "compare", "parts.npy", "stream.und")
