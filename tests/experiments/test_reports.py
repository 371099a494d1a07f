"""From a config to figures."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from places import PROGRAM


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


def report(*words):
    return subprocess.run([PROGRAM, "report", *words], capture_output=True, text=True, timeout=300)


def contents_of(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*.*")}


def test_runs_of_one_config_are_overlaid_or_drawn_apart_and_stay_as_they_were(run, samples):
    config = "data: field.npy\nsweep: {codecs: ans, step: [0.1, 1], repeats: 0}\nfigures: [rate_distortion, slices]"
    for machine in ("laptop", "cluster"):
        assert run.attempt(config, "--out", machine).returncode == 0
    before = contents_of("laptop", "cluster")
    result = report("laptop", "cluster/study", "--out", "both", "--formats", "svg")
    assert result.returncode == 0, result.stderr
    figures = sorted(path.name for path in Path("both/figures").iterdir())
    assert figures == ["study-rate_distortion-1.svg", "study-slices-1.svg", "study-slices-2.svg"]
    curves = Path("both/figures", figures[0]).read_text()
    assert "ans (laptop)" in curves and "ans (cluster)" in curves
    for words, status, cause in [
        (["laptop", "--out", "laptop/study"], 2, "another folder"),
        (["laptop", "--formats", "jpg"], 2, "unknown format"),
        (["laptop", "--width", "85"], 2, "with its unit"),
        (["nowhere"], 1, "nowhere"),
    ]:
        result = report(*words)
        assert result.returncode == status and cause in result.stderr
    assert contents_of("laptop", "cluster") == before


def test_a_figure_for_print_has_its_width_and_the_axes_of_the_config(run, samples):
    from analysis.drawing import specs_of
    from analysis.figures import slices
    from analysis.page import Page
    from analysis.results import load

    axes = "[{name: Time, unit: s, spacing: 0.5, origin: 10}, {name: Offset, unit: m, spacing: 25}]"
    run(
        "data: field.npy\nsweep: {codecs: fp8}\nformats: [pdf, svg]\nwidth: 85 mm\n"
        f"figures: {{type: slices, axes: {axes}, transpose: true}}",
        report=True,
    )
    assert sorted(path.suffix for path in Path("results/study/figures").iterdir()) == [".pdf", ".svg"]
    pdf = Path("results/study/figures/study-slices-1.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(85 / 25.4 * 72, abs=0.1)
    assert b"/Type3" not in pdf
    results = load(Path("results/study"))
    (figure,) = slices.draw(results, *specs_of(results, Page()))
    original = figure.axes[0]
    assert (original.get_xlabel(), original.get_ylabel()) == ("Time (s)", "Offset (m)")
    assert original.images[0].get_extent() == pytest.approx([9.75, 18.75, 1087.5, -12.5])
    np.testing.assert_allclose(original.images[0].get_array(), samples[:, 14].T, atol=1e-3)
