"""What release 1 stored still opens, to the same bits, and a program built against it still runs.

Nothing in release1/ is ever changed. Each checksum is that of the samples as release 1 read them.
"""

import subprocess
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import undula.hdf5
import undula.numcodecs
import undula.zarr
import zarr
from places import BUILD

FOLDER = Path(__file__).parent / "release1"
FIELD = np.sin(np.indices((10, 20, 40)).sum(axis=0) / 5).astype("f4")


def test_an_hdf5_file_opens_and_takes_more_samples(tmp_path):
    (tmp_path / "field.h5").write_bytes((FOLDER / "field.h5").read_bytes())
    with h5py.File(tmp_path / "field.h5", "r+") as file:
        assert [zlib.crc32(file[name][:].tobytes()) for name in ("bounded", "stepped")] == [1334862222, 3041522767]
        assert file["bounded"].id.get_create_plist().get_filter(0)[0] == undula.hdf5.FILTER_ID
        file["bounded"][:] = 2 * FIELD
    with h5py.File(tmp_path / "field.h5") as file:
        assert 0 < np.abs(file["bounded"][:] - 2 * FIELD).max() <= 0.01


def read(name):
    with zarr.storage.ZipStore(FOLDER / f"{name}.zip") as store:
        return zarr.open_array(store, mode="r")[:]


@pytest.mark.parametrize(("name", "crc"), [("format3", 3581297201), ("format2", 2864303270), ("delta", 530728508)])
def test_a_zarr_store_opens(name, crc):
    assert zlib.crc32(read(name).tobytes()) == crc


@pytest.mark.filterwarnings("ignore:Numcodecs codecs")
def test_a_zarr_store_opens_that_release_1_could_only_write():
    assert np.abs(read("scaled") - FIELD).max() <= 0.056


def test_a_program_runs(tmp_path):
    libraries = [f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lundula", "-lm"]
    subprocess.run(["cc", FOLDER / "program.c", "-o", tmp_path / "program", *libraries], check=True)
    subprocess.run([tmp_path / "program"], check=True)
