"""The headers that streams of format version 1 carry come back for good. Nothing in version1/ is ever changed.

Each stream there is `undula compress` of the file that is built here, at `--max-error 0.49` for SEG-Y and 0 for RSF.
"""

from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parent / "version1"
RSF_TEXT = b'sfspike\n\tn1=3 o1=0.5 d1=0.004 label1="Two-way time"\n\tn2=2 data_format="native_float" in="stdin"\n'
RSF_SAMPLES = np.arange(6, dtype="<f4").tobytes()


def survey(order):
    """65 lines of 64 traces, which is more than one frame of headers, with one extended text and 2-byte integers."""
    lead = np.zeros(3400, f"{order}i2")
    lead[:1600], lead[1800:] = 0x4040, 0x2020
    lead[[1610, 1612, 1752]] = 2, 3, 1  # samples in a trace, their format, extended texts
    number = np.arange(65 * 64)
    traces = np.zeros(number.size, [("header", f"{order}i4", 60), ("samples", f"{order}i2", 2)])
    for word, values in {0: number + 1, 45: 1000 - 25 * number, 47: 100 + number // 64, 48: number % 64}.items():
        traces["header"][:, word] = values
    traces["samples"][-3:] = [[7, -300], [0, 1], [12345, -2]]
    return lead.tobytes() + traces.tobytes()


@pytest.mark.parametrize(("name", "order"), [("segy-big", ">"), ("segy-little", "<")])
def test_a_segy_file_returns(undula, name, order):
    undula("decompress", FOLDER / f"{name}.und", "out.sgy")
    assert Path("out.sgy").read_bytes() == survey(order)


def test_an_rsf_header_returns(undula):
    undula("decompress", FOLDER / "rsf.und", "out.rsf")
    written = Path("out.rsf").read_bytes()
    assert written.startswith(RSF_TEXT)
    assert written.endswith(RSF_SAMPLES)
