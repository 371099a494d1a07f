"""The fetcher, run as a user runs it, against a server on the loopback interface."""

import hashlib
import io
import json
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from places import ROOT, data_path

DATA = ROOT / "data"
CONTENT = bytes(range(256)) * 40


@pytest.fixture
def served(tmp_path):
    """Serve one file, and write a list that names it."""
    (tmp_path / "source.bin").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        entry = {
            "file": "models/ramp.f32",
            "description": "A ramp",
            "url": f"http://127.0.0.1:{server.server_port}/source.bin",
            "credit": "This test",
            "licence": "MIT",
            "bytes": len(CONTENT),
            "sha256": hashlib.sha256(CONTENT).hexdigest(),
        }
        (tmp_path / "list.json").write_text(json.dumps({"ramp": entry}))
        yield tmp_path
        server.shutdown()


def run_fetch(folder, *names):
    command = [sys.executable, DATA / "fetch.py", "--list", folder / "list.json", *names]
    environment = {"XDG_CACHE_HOME": str(folder / "cache"), "no_proxy": "*"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def fetched_files(folder):
    return [path for path in (folder / "cache").rglob("*") if path.is_file()]


def test_downloads_once_into_the_folder_that_the_solver_searches(served):
    assert run_fetch(served, "ramp").returncode == 0
    (served / "source.bin").unlink()
    assert run_fetch(served, "ramp").returncode == 0
    assert fetched_files(served) == [served / "cache/undula/data/models/ramp.f32"]
    assert fetched_files(served)[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CONTENT[::-1], "SHA-256"), (CONTENT[:100], "has 100"), (CONTENT * 2, "has more"), (None, "404")],
    ids=["altered", "short", "long", "missing"],
)
def test_a_bad_download_is_named_and_leaves_no_file(served, content, cause):
    (served / "source.bin").unlink()
    if content:
        (served / "source.bin").write_bytes(content)
    result = run_fetch(served, "ramp")
    assert (result.returncode, fetched_files(served)) == (1, [])
    assert cause in result.stderr


def test_a_different_file_in_the_way_is_kept(served):
    run_fetch(served, "ramp")
    fetched_files(served)[0].write_bytes(b"mine")
    assert "move it away" in run_fetch(served, "ramp").stderr
    assert fetched_files(served)[0].read_bytes() == b"mine"


def test_listing_downloads_nothing_and_an_unknown_name_is_bad_usage(served):
    assert "Licence: MIT" in run_fetch(served).stdout
    result = run_fetch(served, "ramp", "rmap")
    assert (result.returncode, fetched_files(served)) == (2, [])
    assert "unknown data set 'rmap'; the list has ramp" in result.stderr


def test_a_list_cannot_write_outside_the_folder(served):
    (served / "list.json").write_text((served / "list.json").read_text().replace("models/", "../"))
    assert "outside the data folder" in run_fetch(served, "ramp").stderr
    assert fetched_files(served) == []


@pytest.mark.parametrize("entry", json.loads((DATA / "datasets.json").read_text()).values())
def test_the_list_matches_the_local_copies(entry):
    path = data_path(entry["file"])
    content = path.read_bytes()
    assert hashlib.sha256(content).hexdigest() == entry.get("converted_sha256", entry["sha256"])
    assert "conversion" in entry or len(content) == entry["bytes"]


def test_a_download_is_converted_and_the_result_verified(served):
    expected = io.BytesIO()
    np.save(expected, np.frombuffer(CONTENT, "<f4").reshape(40, 64))
    entries = json.loads((served / "list.json").read_text())
    entries["ramp"] |= {"conversion": {"format": "raw", "shape": [40, 64]}, "converted_sha256": "0"}
    (served / "list.json").write_text(json.dumps(entries))
    assert "the conversion" in run_fetch(served, "ramp").stderr and fetched_files(served) == []
    entries["ramp"]["converted_sha256"] = hashlib.sha256(expected.getvalue()).hexdigest()
    (served / "list.json").write_text(json.dumps(entries))
    assert run_fetch(served, "ramp").returncode == 0
    assert fetched_files(served)[0].read_bytes() == expected.getvalue()
