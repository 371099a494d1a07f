import csv
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.array
import distributed
import numpy as np
import pytest
import undula.dask
import zarr


@pytest.fixture(scope="module")
def client() -> Iterator[Any]:
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def arm_a_worker(client: Any, task: str, mark: Path) -> None:
    """The first worker to finish a task of this name kills itself, with that result and its others in hand."""

    class Killer(distributed.WorkerPlugin):
        def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
            if task in str(key) and (start, finish) == ("executing", "memory"):
                try:
                    mark.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2)
    client.register_plugin(Killer(), name="killer")


def test_one_step_for_all_chunks_although_a_worker_dies(client: Any, tmp_path: Path, field: Any) -> None:
    arm_a_worker(client, "store", tmp_path / "killed")
    stored = undula.dask.to_zarr(dask.array.from_array(field, ((20, 32, 18), 32, 32)), tmp_path / "u", scale=0.01)
    assert (tmp_path / "killed").exists()
    steps = [undula.info(path.read_bytes()).step for path in (tmp_path / "u" / "c").glob("*/*/[0-9]")]
    assert steps == [pytest.approx(0.01 * np.sqrt(np.mean(field**2)))] * 12
    assert 0 < np.linalg.norm(stored[:] - field) < 0.01 * np.linalg.norm(field)


@pytest.mark.parametrize("amplitude", [1, 1e200])
def test_an_snr_holds_for_the_whole_array(tmp_path: Path, field: Any, amplitude: float) -> None:
    with dask.config.set(scheduler="synchronous"):
        stored = undula.dask.to_zarr(dask.array.from_array(field.astype("f8") * amplitude, 32), tmp_path, snr=40)
    assert 40 <= 20 * np.log10(np.linalg.norm(field) / np.linalg.norm(stored[:] / amplitude - field)) < 40.2


def test_zeros_stay_zeros_and_a_store_is_not_overwritten(tmp_path: Path) -> None:
    with dask.config.set(scheduler="synchronous"):
        assert not undula.dask.to_zarr(dask.array.zeros((40, 40), chunks=32), tmp_path, snr=40)[:].any()
        with pytest.raises(ValueError, match="exists"):
            undula.dask.to_zarr(dask.array.ones((40, 40)), tmp_path, step=1)


@pytest.mark.parametrize("in_memory", [False, True])
def test_the_old_array_stays_until_the_new_one_is_whole(tmp_path: Path, field: Any, in_memory: bool) -> None:
    def fails_late(chunk: Any, block_id: Any = None) -> Any:
        if block_id == (1, 1, 1):
            raise OSError("the source is gone")
        return chunk

    store = zarr.storage.MemoryStore() if in_memory else tmp_path
    with dask.config.set(scheduler="synchronous"):
        old = undula.dask.to_zarr(dask.array.from_array(field, 16), store, max_error=0, overwrite=True)
        source = dask.array.from_zarr(old)
        with pytest.raises(OSError, match="gone"):
            undula.dask.to_zarr(source.map_blocks(fails_late, dtype="f4"), store, step=1, overwrite=True)
        np.testing.assert_array_equal(zarr.open_array(store)[:], field)
        new = undula.dask.to_zarr(2 * source.rechunk(32), store, max_error=1e-3, overwrite=True)
    assert 0 < np.abs(new[:] - 2 * field).max() <= 1e-3
    assert new.nchunks_initialized == new.nchunks
    assert in_memory or sorted(os.listdir(store)) == ["c", "zarr.json"]


def test_a_sweep_equals_the_programs_although_a_worker_dies(client: Any, tmp_path: Path) -> None:
    def rows(folder: Path) -> list[tuple[str, ...]]:
        with (folder / "results.csv").open() as file:
            return [(row["codec"], row["stream_bytes"], row["relative_error"]) for row in csv.DictReader(file)]

    arm_a_worker(client, "run_part", tmp_path / "killed")
    folder = undula.dask.run_sweep(client, "quick", tmp_path / "cluster", parts=3)
    alone = ["run", "quick", "--out", str(tmp_path / "alone"), "--set", "report=false"]
    subprocess.run([sys.executable, "-m", "undula", *alone], check=True)
    assert (tmp_path / "killed").exists()
    assert rows(folder) == rows(tmp_path / "alone" / folder.name) != []
    assert (folder / "report.html").is_file()
