"""Configs as people type them, and those that must be refused."""

import resource
import shutil
from pathlib import Path

import pytest

CLEAN = "data: field.npy\nsweep:\n  codecs: [octree-line]\n  scale: [0.01]\n  repeats: 0\n"
NOISE = "data: {formula: noise, shape: 8x8x8}\n"


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        "---\n" + CLEAN + "...\n",
        CLEAN.rstrip(),
        CLEAN.replace("0.01", "1E-2"),
        CLEAN.replace("0.01", '"+.01"'),
        CLEAN.replace("[0.01]", "0.01").replace("[octree-line]", "OCTREE_Line"),
        CLEAN.replace("codecs", "Codecs"),
        CLEAN.replace("field.npy", "{file: mes données/champ.NPY, name: field, shape: 18x30x44}"),
        CLEAN.replace("field.npy", "{file: field.f32, shape: [18, 30, 44]}"),
        CLEAN.replace("repeats: 0", "<<: {repeats: 0, scale: 5}"),
        "variables: {fine: [0.01]}\n" + CLEAN.replace("[0.01]", "$fine"),
    ],
)
def test_typed_forms_give_the_clean_result(run, samples, typed):
    Path("mes données").mkdir()
    shutil.copy("field.npy", "mes données/champ.NPY")
    samples.tofile("field.f32")
    assert run(typed, name="l'été 2.YAML") == run(CLEAN)


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def repeated_aliases():
    return "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}x]\n" for i in range(12))


REFUSED = {
    "key": (CLEAN.replace("codecs", "codec"), ["study.yaml:3", "unknown key 'codec'", "nearest is 'codecs'"]),
    "top key": (CLEAN + "figurs: [slices]\n", ["study.yaml:6", "nearest is 'figures'"]),
    "codec": (CLEAN.replace("octree-line", "octre"), ["study.yaml:3", "nearest is 'octree'"]),
    "figure": (CLEAN + "figures: slice\n", ["nearest is 'slices'"]),
    "data name": (CLEAN + "  data: feld\n", ["nearest is 'field'"]),
    "variable": ("variables: {fine: 1}\n" + CLEAN.replace("[0.01]", "$fin"), ["nearest is 'fine'"]),
    "zero": (CLEAN.replace("0.01", "0"), ["study.yaml:4", "'scale'", "above 0"]),
    "comma": (CLEAN.replace("[0.01]", "0,01"), ["'0,01' is not a number"]),
    "no quality": (CLEAN.replace("  scale: [0.01]\n", ""), ["needs a quality"]),
    "twice": (CLEAN + "  scale: 2\n", ["study.yaml:6", "twice"]),
    "no file": (CLEAN.replace("field", "other"), ["study.yaml:1", "other.npy"]),
    "wrong shape": (CLEAN.replace("field.npy", "{file: field.npy, shape: 3x3}"), ["18x30x44"]),
    "two origins": (CLEAN.replace("field.npy", "{file: field.npy, formula: noise}"), ["exactly one"]),
    "window": (CLEAN.replace("field.npy", "{file: field.npy, window: '0:99'}"), ["'window'"]),
    "format": (CLEAN + "formats: [pdf, jpg]\n", ["study.yaml:6", "'jpg'"]),
    "width": (CLEAN + "width: 85\n", ["study.yaml:6", "such as 85mm"]),
    "peer's file": (CLEAN + "peers: {mine: {python: mine.py}}\n", ["study.yaml:6", "no file", "mine.py"]),
    "peer named store": (CLEAN + "peers: {store: {encode: a, decode: b}}\n", ["Undula's own"]),
    "peer's name": (CLEAN + "peers: {ANS: {encode: a, decode: b}}\n", ["Undula's own"]),
    "half a peer": (CLEAN + "peers: {mine: {encode: a}}\n", ["decode"]),
    "peer's path": (CLEAN + "peers: {mine: mine.py}\n", ["{python: FILE}"]),
    "depth axis": (CLEAN.replace("field.npy", "{snapshot: 9, model: field.npy}"), ["which axis is depth"]),
    "velocities": (
        CLEAN.replace("field.npy", "{snapshot: 9, model: {file: field.npy, depth_axis: first}}"),
        ["not positive"],
    ),
    "frequency": (CLEAN.replace("field.npy", "{snapshot: 9, shape: 64x64, frequency: 50}"), ["1.5 cells long"]),
    "empty": ("", ["key: value"]),
    "syntax": (CLEAN.replace("[0.01]", "[0.01"), ["not valid YAML"]),
    "tab": (CLEAN.replace("  ", "\t"), ["with a tab"]),
    "no-break space": (CLEAN.replace("data: ", "data:\u00a0"), ["no-break space"]),
    "fence": ("```yaml\n" + CLEAN + "```\n", ["Markdown"]),
    "old line ends": (CLEAN.replace("\n", "\r"), ["CR alone"]),
    "documents": (CLEAN + "---\n" + CLEAN, ["one YAML document"]),
    "latin-1": (("title: été\n" + CLEAN).encode("latin-1"), ["UTF-8"]),
    "long": (CLEAN + "#" * (1 << 20), ["1 MiB"]),
    "deep": ("title: " + "[" * 100 + "]" * 100, ["32 levels"]),
    "very deep": ("title: " + "[" * 100000, ["not valid YAML"]),
    "aliases": (repeated_aliases(), ["100000 values"]),
    "cycle": ("title: &loop [*loop]\n", ["32 levels"]),
    "wide": (NOISE + f"sweep: {{codecs: ans, step: {[1] * 999}, threads: {[1] * 999}}}", ["100000 combinations"]),
    "huge": (CLEAN.replace("field.npy", "{formula: noise, shape: 99999x99999x99999}"), ["2^36 samples"]),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_config_is_refused_by_cause_and_leaves_nothing(run, samples, fault):
    config, causes = REFUSED[fault]
    result = run.attempt(config, preexec_fn=cap_resources)
    assert result.returncode == 2, result.stderr
    assert all(cause in result.stderr for cause in causes), result.stderr
    assert not Path("results").exists()


def test_assignments_reach_variables_and_paths(run, samples):
    config = "variables: {fine: 1}\n" + CLEAN.replace("[0.01]", "$fine")
    rows = run(config, "--set", "fine=[0.5, 2]", "--set", "sweep.codecs=zline", "--set", "title=a: b")
    assert [(row["codec"], row["value"]) for row in rows] == [("zline", "0.5"), ("zline", "2")]
    assert run.record()["config"]["title"] == "a: b"
    assert "nearest is 'scale'" in run.attempt(config, "--set", "sweep.scal=1").stderr


def test_every_shipped_config_is_valid(run, samples):
    """The first of very many parts has no cases, so the config is checked and nothing runs."""
    configs = [path for path in (run.root / "configs").rglob("*.yaml") if path.stem != "own_data"]
    assert len(configs) > 10
    for config in configs:
        assert run(None, "--set", "part=1/100000", name=str(config)) == []
