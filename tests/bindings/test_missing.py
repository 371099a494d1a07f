"""Markers of missing samples, and chunks that are written more than once."""

import warnings

import dask.array
import h5py
import numpy as np
import pytest
import undula.dask
import undula.hdf5
import undula.numcodecs
import xarray
import zarr
from places import data_path
from undula.zarr import Undula

SHAPE = (40, 70, 75)
Z, Y, X = np.indices(SHAPE)
WAVES = (15 + np.sin(0.3 * X + 0.2 * Y) * np.cos(0.25 * Z) + 0.01 * np.sin(X * Y + Z * Z)).astype("f4")
GAPS = (X - 37) ** 2 + (Y - 35) ** 2 > 33**2
QUALITIES = [{"max_error": 0.01}, {"snr": 60}, {"scale": 0.001}]


def with_gaps(marker, dtype="f4"):
    return np.where(GAPS, np.array(marker, dtype), WAVES.astype(dtype))


def assert_kept(back, marker, bound=np.inf):
    """The coarsest quality here is 60 dB, which allows an RMS error of a thousandth of the mean of 15."""
    assert np.array_equal(back == np.array(marker, back.dtype), GAPS)
    errors = np.abs(back - WAVES)[~GAPS]
    assert 0 < np.sqrt(np.mean(errors**2)) <= 0.0151
    assert errors.max() <= bound


@pytest.mark.parametrize("quality", [*QUALITIES, {"step": 0.01}, {"ratio": 20}])
@pytest.mark.parametrize(("marker", "dtype"), [(-999.25, "f4"), (1e20, "f4"), (0, "f4"), (-12345.678, "f8")])
def test_a_marker_returns_exactly_and_costs_what_nan_does(marker, dtype, quality):
    stream = undula.compress(np.asfortranarray(with_gaps(marker, dtype)), missing=marker, **quality)
    assert len(stream) <= len(undula.compress(with_gaps(np.nan, dtype), codec="ans", **quality)) * 1.02 + 12
    back = undula.decompress(stream)
    assert_kept(back, marker, quality.get("max_error", np.inf))
    assert np.array_equal(undula.decompress(stream, np.s_[3:9, 60:, 5]), back[3:9, 60:, 5])


@pytest.mark.parametrize(("marker", "spread", "bound"), [(0, 1e-3, 0.01), (-9999, 0.01, 0.01), (-9999, 0.01, 1e-3)])
@pytest.mark.parametrize("idempotent", [False, True])
def test_no_live_sample_decodes_to_the_marker(marker, spread, bound, idempotent):
    samples = (marker + spread * np.random.default_rng(1).normal(size=SHAPE)).astype("f4")
    samples[GAPS] = marker
    back = undula.decompress(undula.compress(samples, max_error=bound, missing=marker, idempotent=idempotent))
    assert np.array_equal(back == marker, samples == marker)
    assert np.abs(back.astype("f8") - samples).max() <= bound


@pytest.mark.parametrize("quality", [{"snr": 40}, {"max_error": 0.003}])
@pytest.mark.parametrize("outline", ["round", "ragged"])
def test_an_outline_costs_at_most_twice_the_clean_field(outline, quality):
    z, y, x = np.indices((64, 96, 96))
    radius = np.sqrt((x - 30) ** 2 + (y - 40) ** 2 + (z - 20) ** 2 + 9)
    clean = (np.sin(0.9 * radius) / np.sqrt(radius)).astype("f4")
    edge = 70 + 3 * np.random.default_rng(3).normal(size=96)
    gaps = (x - 48) ** 2 + (y - 48) ** 2 > 43**2 if outline == "round" else x > edge[y]
    stream = undula.compress(np.where(gaps, np.float32(-9999), clean), missing=-9999, **quality)
    assert len(stream) <= 2 * len(undula.compress(clean, **quality))
    back = undula.decompress(stream)
    assert np.array_equal(back == -9999, gaps)
    assert np.abs(back - clean)[~gaps].max() <= quality.get("max_error", np.inf)
    assert np.linalg.norm((back - clean)[~gaps]) <= 10 ** (-quality.get("snr", 0) / 20) * np.linalg.norm(clean[~gaps])


def test_every_nan_keeps_its_bits_beside_a_marker():
    samples = with_gaps(-9999)
    samples.view("u4")[5, 35, 30:34] = 0x7FD50000, 0x7FD50100, 0xFFC00001, 0x7F800000
    back = undula.decompress(undula.compress(samples, snr=40, missing=-9999))
    assert np.array_equal(back.view("u4")[5, 35, 30:34], samples.view("u4")[5, 35, 30:34])
    assert np.array_equal(back == -9999, GAPS)


def test_what_cannot_keep_a_marker_refuses_it():
    for keywords, cause in [({"missing": 1e300}, "float32"), ({"missing": 1, "codec": "cvx"}, "cvx")]:
        with pytest.raises(ValueError, match=cause):
            undula.compress(WAVES, step=1, **keywords)
    with pytest.raises(ValueError, match="max_error"):
        undula.compress(WAVES, snr=40, idempotent=True)
    with pytest.raises(ValueError, match="missing"):
        undula.Store(SHAPE, snr=40, missing=-9999)


def through_hdf5(path, samples, quality, **keywords):
    with h5py.File(path / "u.h5", "w") as file:
        file.create_dataset("u", data=samples, chunks=(32, 64, 64), **undula.hdf5.compression(**quality) | keywords)
    with h5py.File(path / "u.h5") as file:
        return file["u"][:], file["u"].id.get_storage_size()


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize(("marker", "fill"), [(-9999, 0), (9.96921e36, 0), (1e20, np.nan), (-7777, -7777)])
def test_stores_keep_their_fill_value_and_the_conventional_markers(tmp_path, marker, fill, quality):
    back, size = through_hdf5(tmp_path, with_gaps(marker), quality, fillvalue=fill)
    assert_kept(back, marker)
    nan_size = through_hdf5(tmp_path, with_gaps(np.nan), quality, fillvalue=np.nan if fill else 0)[1]
    assert size <= 1.02 * nan_size + 8 * 40
    layout = {"data": with_gaps(marker), "chunks": (32, 64, 64), "fill_value": fill}
    assert_kept(zarr.create_array({}, serializer=Undula(**quality), **layout)[:], marker)
    codec = undula.numcodecs.Undula(**quality, missing=fill or None)
    assert_kept(zarr.create_array({}, zarr_format=2, compressors=codec, **layout)[:], marker)


def test_padding_is_the_fill_value_when_an_array_grows():
    stored = zarr.create_array({}, data=with_gaps(-9999), chunks=(64,) * 3, fill_value=1e20, serializer=Undula(snr=60))
    stored.resize((50, 70, 80))
    assert_kept(stored[:40, :, :75], -9999)
    assert (stored[40:] == np.float32(1e20)).all()
    assert (stored[:, :, 75:] == np.float32(1e20)).all()


def test_dask_counts_no_marker_as_signal():
    with dask.config.set(scheduler="synchronous"):
        back = undula.dask.to_zarr(dask.array.from_array(with_gaps(1e20), 64), {}, snr=60)[:]
    assert_kept(back, 1e20)
    assert 60 <= 20 * np.log10(np.linalg.norm(WAVES[~GAPS]) / np.linalg.norm((back - WAVES)[~GAPS])) < 60.2


@pytest.mark.parametrize("marker", [-9999, np.nan])
def test_xarray_finds_its_gaps_again(tmp_path, marker):
    dataset = xarray.Dataset({"u": (("z", "y", "x"), with_gaps(np.nan))})
    as_netcdf = undula.hdf5.compression(step=0.01) | {"_FillValue": marker, "chunksizes": (32, 64, 64)}
    dataset.to_netcdf(tmp_path / "u.nc", engine="h5netcdf", encoding={"u": as_netcdf})
    as_zarr = {"serializer": Undula(step=0.01), "compressors": None, "_FillValue": marker, "chunks": (32, 64, 64)}
    dataset.to_zarr(tmp_path / "u.zarr", encoding={"u": as_zarr}, consolidated=False)
    assert (tmp_path / "u.nc").stat().st_size < WAVES.nbytes / 8
    for name, keywords in [
        ("u.nc", {"engine": "netcdf4"}),
        ("u.nc", {"engine": "h5netcdf"}),
        ("u.zarr", {"engine": "zarr", "consolidated": False}),
    ]:
        with xarray.open_dataset(tmp_path / name, **keywords) as opened:
            assert_kept(opened["u"].fillna(-1).to_numpy(), -1)


@pytest.mark.parametrize(("name", "total"), [("markers_a.nc", 10640013.6), ("markers_c.nc", 502607.139)])
def test_netcdf_files_keep_their_gaps_although_xarray_names_no_marker(tmp_path, name, total):
    dataset = xarray.load_dataset(data_path("awkward") / name)
    variable = max(dataset.data_vars, key=lambda key: dataset[key].size)
    assert np.nansum(dataset[variable], dtype="f8") == pytest.approx(total, rel=1e-7)
    encoding = undula.hdf5.compression(max_error=0.01) | {"_FillValue": dataset[variable].encoding["_FillValue"]}
    dataset.to_netcdf(tmp_path / name, engine="h5netcdf", encoding={variable: encoding})
    xarray.testing.assert_allclose(xarray.load_dataset(tmp_path / name), dataset, rtol=0, atol=0.01)


def test_idempotent_chunks_may_be_written_in_parts_and_copied(tmp_path):
    quality = {"max_error": 0.01, "idempotent": True}
    stored = zarr.create_array({}, shape=SHAPE, dtype="f4", serializer=Undula(**quality))
    with h5py.File(tmp_path / "parts.h5", "w", rdcc_nbytes=0) as file, warnings.catch_warnings(action="error"):
        parts = file.create_dataset("u", SHAPE, "f4", chunks=(32, 64, 64), **undula.hdf5.compression(**quality))
        for z, plane in enumerate(with_gaps(-9999)):
            stored[z] = parts[z] = plane
        assert np.array_equal(parts[:], stored[:])
    assert_kept(stored[:], -9999, 0.01)
    assert np.array_equal(through_hdf5(tmp_path, stored[:], quality)[0], stored[:])


@pytest.mark.parametrize("shards", [None, (64, 64, 64)])
def test_zarr_warns_once_of_a_partial_write(shards):
    with warnings.catch_warnings(record=True, action="always") as caught:
        stored = zarr.create_array({}, data=WAVES, chunks=(32,) * 3, shards=shards, serializer=Undula(max_error=0.01))
        stored[:32] = WAVES[:32]
        stored[:] = WAVES
        assert not caught
        for z in range(3):
            stored[z] = WAVES[z]
    assert ["idempotent=True" in str(warning.message) for warning in caught] == [True]
