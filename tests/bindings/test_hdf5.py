import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
import undula.hdf5


def write(path: Path, data: Any, **keywords: Any) -> Path:
    keywords = undula.hdf5.compression(max_error=1e-3) | keywords
    with h5py.File(path / "field.h5", "w") as file:
        file.create_dataset("u", data=data, chunks=(32,) * data.ndim, **keywords)
    return path / "field.h5"


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8"])
def test_partial_edge_chunks_return_within_the_bound(tmp_path: Path, field: Any, dtype: str) -> None:
    with h5py.File(write(tmp_path, field.astype(dtype), fletcher32=True)) as file:
        assert 0 < np.abs(file["u"][:] - field).max() <= 1e-3
        assert file["u"].id.get_storage_size() < field.nbytes / 4
        assert undula.info(file["u"].id.read_direct_chunk((64, 32, 32))[1]).shape == (32, 32, 32)


def h5dump(path: Path) -> subprocess.CompletedProcess[str]:
    """Debian's h5dump links another HDF5 than the one in h5py's wheel. Leaves the samples in u.bin."""
    if shutil.which("h5dump") is None:
        pytest.skip("h5dump is not installed")
    command = ["h5dump", "--enable-error-stack", "-d", "u", "-b", "LE", "-o", "u.bin", path.name]
    variables = os.environ | {"HDF5_PLUGIN_PATH": undula.hdf5.PLUGIN_PATH}
    return subprocess.run(command, cwd=path.parent, env=variables, capture_output=True, text=True, check=False)


def test_h5dump_reads_what_h5py_wrote(tmp_path: Path, field: Any) -> None:
    h5dump(write(tmp_path, field, fillvalue=np.nan)).check_returncode()
    dumped = np.fromfile(tmp_path / "u.bin", "<f4").reshape(field.shape)
    assert 0 < np.abs(dumped - field).max() <= 1e-3


def test_what_cannot_work_is_refused_at_creation(tmp_path: Path, field: Any) -> None:
    with pytest.raises(Exception, match="IEEE floats"):
        write(tmp_path, field.astype("i4"))
    with pytest.raises(Exception, match="shuffle"):
        write(tmp_path, field, shuffle=True)
    with pytest.raises(Exception, match="quadtree"):
        write(tmp_path, field[0], **undula.hdf5.compression(step=1, codec="octree"))
    with pytest.raises(Exception, match="three values"):
        write(tmp_path, field, compression_opts=(4,))


def test_a_damaged_chunk_is_an_error(tmp_path: Path, field: Any) -> None:
    with h5py.File(write(tmp_path, field), "r+") as file:
        chunk = file["u"].id.read_direct_chunk((0, 0, 0))[1]
        file["u"].id.write_direct_chunk((0, 0, 0), chunk[:-8] + b"\x55" * 8)
    with h5py.File(tmp_path / "field.h5") as file, pytest.raises(OSError, match="filter|checksum"):
        file["u"][:]
    assert "block 0 fails its checksum" in h5dump(tmp_path / "field.h5").stderr


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8"])
def test_no_fill_value_drowns_the_samples_of_edge_chunks(tmp_path: Path, field: Any, dtype: str) -> None:
    samples, at_40_db = field.astype(dtype), undula.hdf5.compression(snr=40)
    for keywords in [at_40_db | {"fillvalue": fill} for fill in (None, -0.0, np.nan, -7777)] + [{"fillvalue": -9999}]:
        with h5py.File(write(tmp_path, samples, **keywords)) as file:
            assert np.linalg.norm(file["u"][:] - field) <= 0.01 * np.linalg.norm(field)
