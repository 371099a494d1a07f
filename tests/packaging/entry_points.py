"""What only an installed package can show: its codecs are found by name alone, and it carries the HDF5 plugin."""

import importlib
import sys

import h5py
import numcodecs
import numpy as np
import zarr

field = np.sin(np.indices((40, 50)).sum(axis=0) / 5)

assert "undula" not in sys.modules
serializer = {"name": "undula", "configuration": {"max_error": 1e-3}}
zarr.create_array("named.zarr", data=field, chunks=(32, 32), serializer=serializer, compressors=None)
assert 0 < np.abs(zarr.open_array("named.zarr")[:] - field).max() <= 1e-3

assert "undula.numcodecs" not in sys.modules
codec = numcodecs.get_codec({"id": "undula", "max_error": 1e-3})
assert 0 < np.abs(codec.decode(codec.encode(field)) - field.ravel()).max() <= 1e-3

compression = importlib.import_module("undula.hdf5").compression(max_error=1e-3)
with h5py.File("filtered.h5", "w") as file:
    file.create_dataset("u", data=field, **compression)
with h5py.File("filtered.h5") as file:
    assert 0 < np.abs(file["u"][:] - field).max() <= 1e-3
