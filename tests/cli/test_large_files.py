"""Files of 4 GiB in under 1 GB of resident memory. Takes minutes, and up to 14 GB of disk."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not os.environ.get("UNDULA_LARGE"), reason="UNDULA_LARGE is not set")

SIDE = 1024
SCALE = 1e-3
# A child starts with the peak of its parent, so a fresh interpreter starts it and reports on it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def plane(number):
    steps = np.arange(SIDE, dtype="f4")
    return np.outer(np.sin(0.02 * steps + 0.01 * number), np.cos(0.03 * steps)).astype("f4")


def write_npy(file, dtype, fortran_order):
    np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": fortran_order, "shape": (SIDE,) * 3})
    for number in range(SIDE):
        plane(number).astype(dtype).tofile(file)


def write_segy(file):
    lead = np.zeros(1800, ">i2")
    lead[[1610, 1612]] = SIDE, 5  # samples of a trace, and their format
    lead.tofile(file)
    line = np.zeros(SIDE, [("header", ">i4", 60), ("samples", ">f4", SIDE)])
    line["header"][:, 48] = np.arange(SIDE)
    for number in range(SIDE):
        line["header"][:, 47], line["samples"] = number, plane(number)
        line.tofile(file)


def within_memory(undula, *words):
    peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, undula.path, *map(str, words)]))
    print(f"{words[0]} {words[1]}: {peak / 1e6:.0f} MB resident")
    assert peak < 1e9


@pytest.mark.parametrize("name", ["native.npy", "fortran.npy", "survey.sgy"])
def test_four_gigabytes(undula, name):
    output = "out" + Path(name).suffix
    try:
        with Path(name).open("wb") as file:
            if name.endswith(".sgy"):
                write_segy(file)
            else:
                write_npy(file, "<f4", name == "fortran.npy")
        within_memory(undula, "compress", name, "a.und", "--scale", SCALE)
        within_memory(undula, "decompress", "a.und", output)
        assert undula.json("compare", name, output)["relative_error"] < SCALE
    finally:
        for path in Path().iterdir():
            path.unlink()
