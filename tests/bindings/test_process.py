"""The caller's process, as a new interpreter finds it: busy cores, and a fork after the HDF5 filter has run."""

import os
import subprocess
import sys

import pytest
from places import BUILD

TWO_CORES = sorted(os.sched_getaffinity(0))[:2]
ON_TWO_CORES = f"import os; os.sched_setaffinity(0, {TWO_CORES})\n"
ROUND_TRIPS = """
import time, numpy as np, undula
field = np.sin(np.indices((64, 128, 128)).sum(axis=0) / 5).astype("f4")
def seconds(threads):
    start = time.process_time()
    for _ in range(100): undula.decompress(undula.compress(field, scale=0.1, threads=threads), threads=threads)
    return time.process_time() - start
print(seconds(1), seconds(2))
"""


def python(code, **variables):
    """Runs with two OpenMP threads, which wait as they do by default."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_"))}
    variables = inherited | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"} | variables
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300, check=True).stdout


@pytest.mark.skipif(len(TWO_CORES) < 2, reason="OpenMP does not spin on a single core")
def test_two_threads_on_busy_cores_take_under_twice_the_processor_time():
    busy = [subprocess.Popen([sys.executable, "-c", ON_TWO_CORES + "while True: pass"]) for _ in range(3)]
    try:
        one, two = map(float, python(ON_TWO_CORES + ROUND_TRIPS).split())
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert two < 2 * one


# The package is not imported, since it has a remedy of its own for a fork.
FORK_AFTER_HDF5 = """
import io, os, signal, struct, h5py, numpy as np
field = np.sin(np.indices((64, 128, 128)).sum(axis=0) / 5).astype("f4")
def error():
    bound = (4, *struct.unpack("<2I", struct.pack("<d", 0.01)))
    with h5py.File(io.BytesIO(), "w", rdcc_nbytes=0) as file:
        u = file.create_dataset("u", data=field, chunks=field.shape, compression=389, compression_opts=bound)
        return abs(u[:] - field).max()
expected = error()
assert 0 < expected <= 0.01
if os.fork() == 0:
    signal.alarm(30)
    os._exit(0 if error() == expected else 1)
print(os.wait()[1])
"""


def test_a_forked_child_works_through_the_hdf5_plugin():
    assert python(FORK_AFTER_HDF5, HDF5_PLUGIN_PATH=str(BUILD / "lib/hdf5/plugin")) == "0\n"
