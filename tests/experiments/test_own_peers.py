"""Compressors that a config defines, and the processes in which they run."""

import json
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

ROUNDING = """import zlib, numpy as np
def encode(array, setting):
    return np.float64(setting).tobytes() + zlib.compress(np.round(array / setting / 2).astype("i4"))
def decode(stream):
    return np.frombuffer(zlib.decompress(stream[8:]), "i4") * 2 * np.frombuffer(stream[:8])[0]
"""

COMMAND = """import json, shutil, sys
shutil.copy(sys.argv[1], sys.argv[2])
if sys.argv[3:]:
    json.dump(sys.argv[3:], open("arguments.json", "w"))
"""


def sweep_of(peer, keys="max_error: 0.01"):
    return f"peers: {{mine: {peer}}}\ndata: field.npy\nsweep: {{codecs: mine, {keys}, repeats: 0}}\n"


def test_a_python_file_is_measured_like_any_codec(run, samples):
    Path("mine.py").write_text(ROUNDING + "print('this must not disturb the runner')\n")
    searched, bounded = run(sweep_of("{python: mine.py}", "snr: 30, max_error: 0.01"))
    assert int(bounded["stream_bytes"]) == 8 + len(zlib.compress(np.round(samples / 0.01 / 2).astype("i4")))
    assert 0.009 < float(bounded["max_error"]) < 0.01001
    assert 30 <= float(searched["snr_db"]) < 30.1


def test_the_manuals_ten_lines_of_python_and_five_of_config_give_a_pdf(run, samples):
    page = (run.root / "docs/experiments.md").read_text()
    code, config = re.findall(r"<!-- run by tests/experiments -->\n```\w+\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) <= 10 and len(config.splitlines()) <= 5
    Path("mine.py").write_text(code)
    rows = run(config, name="mine.yaml", report=True)
    assert [row["status"] for row in rows if row["codec"] == "mine"] == ["ok"] * 4
    assert Path("results/mine/figures/mine-rate_distortion-1.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ("os.abort()", "failed", "mine crashed: Aborted"),
        ("time.sleep(600)", "failed", "no answer in 3 s"),
        ("sys.exit(7)", "failed", "status 7"),
        ("1 / 0", "failed", "ZeroDivisionError at mine.py:3"),
        ("return 'text'", "failed", "must return bytes"),
        ("return array.tobytes()[4:]", "failed", "decode gave the shape"),
        ("import no_such_package", "absent", "no_such_package"),
        ("raise NotImplementedError('too fine')", "unsupported", "too fine"),
    ],
)
def test_a_fault_of_a_peer_costs_only_its_own_row(run, samples, fault, status, cause):
    Path("mine.py").write_text(
        f"import numpy, os, sys, time\ndef encode(array, setting):\n    if setting == 2: {fault}\n"
        "    return array.tobytes()\ndef decode(stream): return numpy.frombuffer(stream, 'f4')\n"
    )
    timeout = 3 if "sleep" in fault else 200
    result = run.attempt(sweep_of(f"{{python: mine.py, timeout: {timeout}}}", "max_error: [1, 2, 3]"))
    assert result.returncode == (status == "failed")
    assert [row["status"] for row in run.rows()] == ["ok", status, "ok"]
    assert cause in run.rows()[1]["note"]


def test_two_configs_of_a_run_may_give_one_name_to_different_peers(run, samples):
    Path("fine.py").write_text(ROUNDING)
    Path("coarse.py").write_text(ROUNDING.replace("setting):\n", "setting):\n    setting *= 2\n"))
    Path("other.yaml").write_text(sweep_of("{python: coarse.py}", "snr: 30"))
    rows = run(sweep_of("{python: fine.py}", "snr: 30"), "other.yaml") + run.rows("other")
    assert [30 <= float(row["snr_db"]) < 30.1 for row in rows] == [True, True]


def test_a_resumed_run_measures_a_changed_peer_again(run, samples):
    Path("mine.py").write_text(ROUNDING.replace("setting):\n", "setting):\n    assert setting < 1\n"))
    config = sweep_of("{python: mine.py}", "max_error: [0.1, 1]")
    assert run.attempt(config).returncode == 1
    assert "1 taken from an unfinished run" in run.attempt(config).stdout
    Path("mine.py").write_text(ROUNDING)
    assert "unfinished" not in run.attempt(config).stdout


@pytest.mark.parametrize("as_list", [False, True])
def test_commands_get_their_words_as_written_and_through_no_shell(run, samples, as_list):
    Path("my copy.py").write_text(COMMAND)
    odd = "$HOME;*"
    if as_list:
        encode = [sys.executable, "my copy.py", "{input}", "{stream}", "{nx}x{ny}x{nz}", "{dtype}", "{setting}", odd]
    else:
        encode = (
            f"'{sys.executable}' 'my copy.py' {{input}} {{stream}} {{nx}}x{{ny}}x{{nz}} {{dtype}} {{setting}} {odd}"
        )
    peer = {"encode": encode, "decode": [sys.executable, "my copy.py", "{stream}", "{output}"]}
    (row,) = run(sweep_of(json.dumps(peer)))
    assert (row["status"], row["ratio"], row["max_error"]) == ("ok", "1", "0")
    assert json.loads(Path("arguments.json").read_text()) == ["44x30x18", "f32", "0.01", odd]


@pytest.mark.parametrize(
    ("encode", "status", "cause"),
    [
        ("no-such-program {input}", "absent", "no program no-such-program"),
        ("false", "failed", "status 1"),
        ("true", "failed", "must write one file"),
        ("cp {imput} {stream}", "failed", "has no {imput}"),
        ("sleep 600", "failed", "no answer"),
    ],
)
def test_a_command_that_fails_says_how(run, samples, encode, status, cause):
    peer = {"encode": encode, "decode": "cp {stream} {output}", "timeout": 2 if "sleep" in encode else 200}
    run.attempt(sweep_of(json.dumps(peer)))
    (row,) = run.rows()
    assert row["status"] == status and cause in row["note"]


def test_a_field_that_sz3_cannot_take_leaves_the_later_rows_whole(run, samples):
    pytest.importorskip("hdf5plugin")
    rows = run(
        "data: [{formula: noise, shape: 3x4x5x6x7}, field.npy]\n"
        "sweep: {codecs: [sz3, zfp, sperr], max_error: 0.01, repeats: 0}"
    )
    assert rows[0]["status"] == "unsupported"
    assert [row["status"] for row in rows[3:]] == ["ok"] * 3
