"""Inputs that must take about the bytes of a very similar one."""

import numpy as np
import pytest
import undula
import zarr
from undula.zarr import Undula


def waves(shape):
    return np.sin(sum(axis / (4 + number) for number, axis in enumerate(np.indices(shape, sparse=True)))).astype("f4")


def ratio(samples, **quality):
    return samples.nbytes / len(undula.compress(samples, **quality))


def test_the_default_codec_of_a_store_does_not_mind_a_fill_of_nan():
    def stored_bytes(**codec):
        layout = {"chunks": (32, 32, 32), "fill_value": np.nan, "compressors": None}
        stored = zarr.create_array({}, data=waves((36, 44, 50)), serializer=Undula(step=0.01, **codec), **layout)
        return stored.nbytes_stored()

    assert stored_bytes() <= stored_bytes(codec="ans") < waves((36, 44, 50)).nbytes / 5


@pytest.mark.parametrize(("shape", "thinner"), [((8, 8, 8000), (7, 7, 8000)), ((1000, 8, 8, 8), (1000, 7, 7, 7))])
def test_sides_of_eight_do_as_well_as_sides_of_seven(shape, thinner):
    assert ratio(waves(shape), scale=0.01) >= 0.9 * ratio(waves(thinner), scale=0.01)


@pytest.mark.parametrize("quality", [{"snr": 40}, {"scale": 0.1, "codec": "ans"}])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_zeros_of_both_signs_take_no_more_than_positive_ones(dtype, quality):
    zeros = waves((64, 64, 64)).astype(dtype) * 0
    assert np.signbit(zeros).any()
    assert ratio(zeros, **quality) >= ratio(np.abs(zeros), **quality)
    assert not undula.decompress(undula.compress(zeros, **quality)).any()


def test_the_last_digits_around_a_large_mean_are_not_stored_raw():
    samples = 280 + 0.1 * waves((64, 64, 64))
    stream = undula.compress(samples, snr=135)
    assert len(stream) <= 2 * len(undula.compress(samples, snr=133))
    error = undula.decompress(stream).astype("f8") - samples
    assert np.linalg.norm(error) <= 10 ** (-135 / 20) * np.linalg.norm(samples.astype("f8"))


@pytest.mark.parametrize("transform", [None, "dct", "best"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("mean", [280, 256])
def test_a_looser_bound_near_the_spacing_of_the_samples_costs_no_more(mean, dtype, transform):
    """Around 256 the samples have two spacings."""
    spacing = float(np.spacing(np.array(mean, dtype)))
    samples = (mean + 3000 * spacing * waves((64, 64, 64)).astype("f8")).astype(dtype)
    least = np.inf
    for bound in spacing * np.arange(4, 129) / 16:
        stream = undula.compress(samples, max_error=bound, transform=transform)
        assert np.abs(undula.decompress(stream) - samples).max() <= undula.info(stream).max_error <= bound
        assert len(stream) <= 1.1 * least, bound / spacing
        least = min(least, len(stream))


def test_a_bound_far_above_the_spacing_stays_as_it_was_asked_for():
    assert undula.info(undula.compress(280 + waves((40, 40, 40)), max_error=1e-3)).max_error == 1e-3
