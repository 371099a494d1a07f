"""`--missing`, and what the outline of the missing samples costs."""

from pathlib import Path

import numpy as np
import pytest
import traces as t


def test_a_marker_returns_and_is_no_signal(undula, field):
    gaps = field > 0.7
    np.save("in.npy", np.where(gaps, np.float32(-9999), field))
    undula.stream("in.npy", "--snr", 40, "--missing", "-9999")
    undula("decompress", "stream.und", "out.npy")
    back = np.load("out.npy")
    assert np.array_equal(back == -9999, gaps)
    snr = 20 * np.log10(np.linalg.norm(field[~gaps]) / np.linalg.norm((back - field)[~gaps]))
    assert 40 <= snr < 41  # The search counts the errors in interpolated gaps too.
    assert undula.json("info", "stream.und")["missing"] == -9999
    for words in [
        ("compare", "in.npy", "stream.und"),
        ("compare", "in.npy", "out.npy", "--missing=-9999"),
        ("bench", "in.npy", "--snr", 40, "--missing", "-9.999e3"),
    ]:
        assert undula.json(*words)["snr_db"] == pytest.approx(snr, abs=1e-3)
    undula.refuses(2, "--missing takes", "compress", "in.npy", "a.und", "--snr", 40, "--missing", "-999,25")


@pytest.mark.parametrize("quality", [("--max-error", 0.6), ("--max-error", 3), ("--snr", 20)])
def test_no_live_integer_rounds_to_the_marker(undula, quality):
    samples = np.rint(t.waves(60, 200) / 4).astype(">i4")
    Path("in.sgy").write_bytes(t.segy(samples.view(">f4"), {t.FORMAT: 2}))
    undula.stream("in.sgy", *quality, "--missing", 0)
    undula("decompress", "stream.und", "out.sgy")
    back = np.fromfile("out.sgy", ">i4", offset=3600).reshape(60, -1)[:, 60:]
    assert np.array_equal(back == 0, samples == 0)
    if quality[0] == "--snr":
        assert np.linalg.norm(back - samples) <= 0.1 * np.linalg.norm(samples)
    else:
        assert np.abs(back - samples).max() <= quality[1]
