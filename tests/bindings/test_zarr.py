from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import pytest
import undula.numcodecs
import zarr
from undula.zarr import Undula
from zarr.codecs.numcodecs import Delta, FixedScaleOffset


@pytest.mark.parametrize("layout", [{}, {"shards": (64, 64, 64)}, {"dtype": ">f8"}])
def test_partial_edge_chunks_with_nan_as_fill_value(tmp_path: Path, field: Any, layout: Any) -> None:
    keywords = {"shape": (100, 40, 45), "chunks": (32, 32, 32), "dtype": "f4", "fill_value": np.nan} | layout
    zarr.create_array(tmp_path, serializer=Undula(max_error=1e-3), compressors=None, **keywords)[:70] = field
    back = np.asarray(zarr.open_array(tmp_path)[:])
    assert 0 < np.abs(back[:70] - field).max() <= 1e-3
    assert np.isnan(back[70:]).all()


def test_what_cannot_work_is_refused_at_creation(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="exactly one"):
        Undula()
    with pytest.raises(TypeError, match="int32"):
        zarr.create_array(tmp_path, shape=(9,), dtype="i4", serializer=Undula(step=1))
    with pytest.raises(ValueError, match="quadtree"):
        zarr.create_array(tmp_path, shape=(9, 9), dtype="f4", serializer=Undula(step=1, codec="octree"))


@pytest.mark.parametrize("order", ["C", "F"])
def test_numcodecs_serves_format_2(tmp_path: Path, field: Any, order: Any) -> None:
    codec = undula.numcodecs.Undula(max_error=1e-3)
    zarr.create_array(tmp_path, data=field, chunks=(32, 16, 40), zarr_format=2, compressors=codec, order=order)
    assert 0 < np.abs(zarr.open_array(tmp_path)[:] - field).max() <= 1e-3


def test_numcodecs_keeps_its_configuration_and_fills_out(field: Any) -> None:
    codec = numcodecs.get_codec({"id": "undula", "max_error": 0, "transform": "dct"})
    assert numcodecs.get_codec(codec.get_config()) == codec
    for array in (field, np.asfortranarray(field)):
        out = np.empty_like(array)
        codec.decode(codec.encode(array), out)
        np.testing.assert_array_equal(out, field)


@pytest.mark.parametrize("shards", [None, (64, 64, 64)])
def test_no_fill_value_drowns_the_samples_of_edge_chunks(field: Any, shards: Any) -> None:
    def stored(fill_value: float, **quality: Any) -> Any:
        layout: dict[str, Any] = {"chunks": (32, 32, 32), "shards": shards, "fill_value": fill_value}
        return zarr.create_array({}, data=field, serializer=Undula(**quality), **layout)[:]

    for back in (stored(0, snr=40), stored(np.nan, snr=40), stored(-7777, snr=40), stored(-9999, max_error=1e-3)):
        assert np.linalg.norm(back - field) <= 0.01 * np.linalg.norm(field)


def test_a_codec_must_suit_the_chunks_and_not_the_array(field: Any) -> None:
    planes = (1, *field.shape[1:])
    stored = zarr.create_array({}, data=field, chunks=planes, serializer=Undula(step=1e-4, codec="quadtree"))
    assert 0 < np.abs(stored[:] - field).max() < 1e-3
    with pytest.raises(ValueError, match="cannot code 2D"):
        zarr.create_array({}, shape=field.shape, dtype="f4", chunks=planes, serializer=Undula(step=1, codec="octree"))


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
def test_a_delta_filter_is_refused(field: Any) -> None:
    with pytest.raises(ValueError, match="Delta"):
        zarr.create_array({}, data=field, filters=[Delta(dtype="f4")], serializer=Undula(max_error=0.01))
    codec = undula.numcodecs.Undula(max_error=0.01)
    with pytest.raises(ValueError, match="Delta"):
        zarr.create_array({}, data=field, zarr_format=2, filters=[numcodecs.Delta("f4")], compressors=codec)


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
def test_a_filter_that_flattens_the_chunks(field: Any) -> None:
    filters = [FixedScaleOffset(offset=0, scale=1000, dtype="f4", astype="f4")]
    stored = zarr.create_array({}, data=field, chunks=(32, 32, 32), filters=filters, serializer=Undula(max_error=1))
    assert 0 < np.abs(stored[:] - field).max() <= 1.51e-3
