"""The scripts that decide whether CI passes must be able to fail."""

import runpy
import shutil
import subprocess
import sys

import pytest
from places import ROOT

TOOLS = ROOT / "cmake"
RESOURCES = runpy.run_path(str(TOOLS / "kernel_resources.py"))


def kernel(name, lds, scratch=0, threads=256, workgroups=1, registers=32):
    """As the compiler reports it: empty on the targets that are too small."""
    return [
        RESOURCES["Kernel"](name, target, threads, workgroups, registers, lds if lds <= limit else 0, scratch)
        for target, limit in RESOURCES["LDS_LIMITS"].items()
    ]


@pytest.mark.parametrize(
    ("needs", "problem"),
    [
        ({"lds": 32768, "workgroups": 6}, None),
        ({"lds": 32769, "workgroups": 6}, "gets 1 of 2"),
        ({"lds": 1024, "workgroups": 4, "registers": 128}, None),
        ({"lds": 1024, "workgroups": 4, "registers": 129}, "gets 3 of 4"),
        ({"lds": 1024, "workgroups": 2, "registers": 65, "threads": 1024}, "gets 1 of 2"),
    ],
)
def test_a_kernel_must_get_the_workgroups_that_it_asks_for(needs, problem):
    found = [text for text in RESOURCES["problems"](kernel("Code", **needs), is_codec=False) if "gfx942" in text]
    assert found == ([f"Code {problem} workgroups on gfx942"] if problem else [])


def test_scratch_fails_only_a_codec_kernel():
    spilling = kernel("Pack", 1024, scratch=16)
    assert "Pack uses scratch on gfx942" in RESOURCES["problems"](spilling, is_codec=True)
    assert RESOURCES["problems"](spilling, is_codec=False) == []


def test_a_kernel_needs_a_variant_that_fits_each_target():
    large = kernel("Transform<32>", 131072)
    assert RESOURCES["problems"](large, is_codec=True) == [
        "Transform has no variant that fits the LDS of gfx90a",
        "Transform has no variant that fits the LDS of gfx942",
    ]
    assert RESOURCES["problems"](large + kernel("Transform<8>", 65536), is_codec=True) == []


def count_tests(folder, **reports):
    for name, cases in reports.items():
        (folder / f"{name}.xml").write_text(f"<testsuite>{cases}</testsuite>")
    result = subprocess.run([sys.executable, TOOLS / "count_tests.py", folder], capture_output=True, text=True)
    return result.returncode, result.stdout.splitlines()


def test_counts_take_each_test_once_and_give_reasons(tmp_path):
    own = '<testcase name="a"/><testcase name="b"><skipped message="x.cpp:3&#10;no GPU"/></testcase>'
    programs = '<testcase name="scan"/><testcase name="example"/>'
    assert count_tests(tmp_path, scan=own, ctest=programs) == (
        0,
        ["skipped 1: no GPU", "2 passed, 0 failed, 1 skipped"],
    )


def test_a_crash_or_a_leak_after_the_report_is_a_failure(tmp_path):
    programs = '<testcase name="leaks"><failure/></testcase><testcase name="crashes"><failure/></testcase>'
    status, lines = count_tests(tmp_path, leaks='<testcase name="a"/>', ctest=programs)
    assert (status, lines[-1]) == (1, "1 passed, 2 failed, 0 skipped")


def test_no_tests_is_a_failure(tmp_path):
    assert count_tests(tmp_path)[0] == 1


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="this system has no dpkg")
def test_the_installer_names_what_it_cannot_install(tmp_path):
    (tmp_path / "cmake").mkdir()
    installer = shutil.copy(TOOLS / "install-dependencies", tmp_path / "cmake")
    (tmp_path / "cmake/dependencies.txt").write_text("build apt dpkg libabsent-dev\ncheck apt libunwanted-dev\n")
    for refusing in (tmp_path / "apt-get", tmp_path / "sudo"):
        refusing.write_text("#!/bin/sh\nexit 1\n")
        refusing.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    result = subprocess.run([installer, "build"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "these packages are missing: libabsent-dev \n" in result.stderr


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="this system has no dpkg")
def test_the_installer_takes_one_kind_of_package_if_asked(tmp_path):
    (tmp_path / "cmake").mkdir()
    installer = shutil.copy(TOOLS / "install-dependencies", tmp_path / "cmake")
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "PIP_NO_INDEX": "1"}
    for refusing in (tmp_path / "apt-get", tmp_path / "sudo"):
        refusing.write_text("#!/bin/sh\nexit 1\n")
        refusing.chmod(0o755)

    def status(dependencies, kind):
        (tmp_path / "cmake/dependencies.txt").write_text(dependencies)
        return subprocess.run([installer, "build", kind], env=environment, capture_output=True).returncode

    assert status("build apt dpkg\nbuild pip absent\n", "apt") == 0
    assert not (tmp_path / ".venv").exists()
    assert status("build apt libabsent-dev\n", "pip") == 0
    assert status("build apt libabsent-dev\n", "apt") == 1
    assert status("build apt dpkg\n", "conda") == 2
