"""From a config to figures."""

import re
import shutil
from pathlib import Path

import numpy as np


def test_a_short_config_on_a_file_of_ones_own_gives_figures(run, samples):
    shutil.copy("field.npy", "my_field.npy")
    config = (run.root / "configs/own_data.yaml").read_text()
    assert len(config.splitlines()) <= 10
    result = run.attempt(config, "--set", "sweep.repeats=0", "--set", "sweep.codecs=[auto, ans]", report=True)
    assert result.returncode == 0 and "results/study/report.html" in result.stdout, result.stderr
    html = Path("results/study/report.html").read_text()
    assert html.count("<img") == 5 and all(
        link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.{5})', html)
    )


def test_names_stay_text(run, samples):
    from analysis.results import load

    name = '=../<script>$\\frac{a$,"b'
    config = f"title: '{name}'\ndata: {{file: field.npy, name: '{name}'}}\nsweep: {{codecs: fp8}}\nfigures: slices"
    assert run(config, report=True)[0]["data"] == "'" + name
    html = Path("results/study/report.html").read_text()
    assert "<script>" not in html and "&lt;script&gt;" in html
    assert sorted(path.name for path in Path("results").rglob("*.*")) == [
        "record.json",
        "report.html",
        "results.csv",
        "study-slices-1.png",
    ]
    results = load(Path("results/study"))
    assert results.rows[0]["data"] == name
    np.testing.assert_allclose(results.attachments_named("slice")[0].values, samples[:, 14], rtol=2**-11, atol=1e-8)


def test_the_runner_and_the_analysis_know_the_same_figures(run, samples):
    from analysis.figures import TYPES

    refusal = run.attempt("data: field.npy\nsweep: {codecs: fp8}\nfigures: none").stderr
    assert sorted(re.search(r"valid: (.*)\)", refusal)[1].split(", ")) == sorted(TYPES)


def test_the_report_is_drawn_by_the_python_that_reproduce_installs(run, samples, monkeypatch):
    python = Path("home/.venv/bin/python")
    python.parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\necho drawn by the venv\n")
    python.chmod(0o755)
    monkeypatch.setenv("UNDULA_HOME", "home")
    monkeypatch.delenv("UNDULA_PYTHON")
    assert "drawn by the venv" in run.attempt("data: field.npy\nsweep: {codecs: fp8}", report=True).stdout
