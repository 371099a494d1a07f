"""Runs the code examples of README.md and docs/, against an installation of the build in a scratch prefix.

The examples of a page share a folder, which starts with field.npy. A block after the comment
`<!-- run by FOLDER -->` is left to the tests there.
"""

import importlib.util
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from places import BUILD, ROOT

FENCE = re.compile(r"^(<!-- run by [^\n]*\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELLS = ("sh", "bash", "shell")
# Other commands install, build, check or run whole experiments, which takes minutes, a network or a GPU.
QUICK_COMMAND = re.compile(
    r"(?!.*--backend gpu)(build/bin/)?undula (compress|decompress|info|compare|bench|run \S*quick\b)|python3? -c"
)


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    code: str


def examples(*languages: str) -> list[Example]:
    found = []
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for match in FENCE.finditer(text):
            if match[2] in languages and not match[1]:
                found.append(Example(page.stem, text.count("\n", 0, match.start()) + 1, match[2], match[3]))
    return found


def quick_commands(example: Example) -> list[str]:
    return [line for line in example.code.replace("\\\n", " ").splitlines() if QUICK_COMMAND.match(line)]


def for_each(found: list[Example]) -> pytest.MarkDecorator:
    assert found
    return pytest.mark.parametrize("example", found, ids=[f"{example.page}:{example.line}" for example in found])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


@pytest.fixture
def folder(example: Example, prefix: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    path = prefix / "pages" / example.page
    if not path.exists():
        path.mkdir(parents=True)
        np.save(path / "field.npy", np.sin(np.indices((64, 64, 64)).sum(axis=0) / 5).astype(np.float32))
        (path / "build").symlink_to(prefix)
        (path / "configs").symlink_to(prefix / "share" / "undula" / "configs")
    (library,) = prefix.glob("lib*/**/libundula.so")
    monkeypatch.chdir(path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{prefix / 'bin'}", prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(library.parent / "pkgconfig"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library.parent), prepend=os.pathsep)
    monkeypatch.setenv("UNDULA_CACHE", str(prefix / "cache"))
    return path


@for_each(examples("python"))
def test_python(example: Example, folder: Path) -> None:
    for library in ("cupy", "torch"):
        if f"import {library}" in example.code and importlib.util.find_spec(library) is None:
            pytest.skip(f"it needs {library} and a GPU")
    (folder / "example.py").write_text(example.code)
    subprocess.run([sys.executable, "example.py"], check=True)


def test_the_readmes_time_loop(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "python")
    undula = importlib.import_module("undula")
    (loop,) = [match[3] for match in FENCE.finditer((ROOT / "README.md").read_text()) if match[1]]
    snapshots = np.sin((np.indices((6, 40, 40, 40)).sum(axis=0)) / 5).astype(np.float32)
    u, v, image = np.zeros((3, 40, 40, 40), np.float32)
    forward, backward = iter(snapshots), iter(snapshots[::-1])
    solver = {
        "advance": lambda field: np.copyto(field, next(forward)),
        "advance_adjoint": lambda field: np.copyto(field, next(backward)),
    }
    exec(loop, {"undula": undula, "n": len(snapshots), "u": u, "v": v, "image": image, **solver})
    np.testing.assert_allclose(image, np.sum(snapshots**2, axis=0), rtol=0.03)


@for_each(examples("c", "cpp"))
def test_c_and_cpp_through_pkg_config(example: Example, folder: Path) -> None:
    source = folder / f"example.{example.language}"
    source.write_text(example.code)
    compiler = ["cc", "-std=c99"] if example.language == "c" else ["c++", "-std=c++17"]
    flags = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "undula"], text=True))
    subprocess.run([*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", source, *flags, "-lm"], check=True)
    subprocess.run(["./a.out"], check=True)


@for_each(examples("cmake"))
def test_a_c_program_through_find_package(example: Example, folder: Path, prefix: Path) -> None:
    opening = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\n"
    (folder / "CMakeLists.txt").write_text(opening + example.code)
    (folder / "solver.c").write_text(next(other.code for other in examples("c") if other.page == "api"))
    subprocess.run(["cmake", "-G", "Ninja", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}"], check=True)
    subprocess.run(["cmake", "--build", "user"], check=True)
    subprocess.run(["user/solver"], check=True)


@for_each([example for example in examples(*SHELLS) if quick_commands(example)])
@pytest.mark.usefixtures("folder")
def test_commands(example: Example) -> None:
    subprocess.run(["sh", "-ec", "\n".join(quick_commands(example))], check=True)


@for_each([example for example in examples("yaml") if "\nsweep:" in example.code])
def test_configs(example: Example, folder: Path) -> None:
    """A fifth of each sweep's cases, which is enough to show that every key and name is valid."""
    for name in set(re.findall(r"\w+\.npy", example.code)) - {"field.npy"}:
        (folder / name).write_bytes((folder / "field.npy").read_bytes())
    (folder / "example.yaml").write_text(example.code)
    subprocess.run(["undula", "run", "example.yaml", "--set", "part=1/5"], check=True)
