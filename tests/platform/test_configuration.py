"""What CMake says when a library is absent, and what an installation finds after the shortest build."""

import json
import re
import subprocess

import pytest
from places import ROOT


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


def configure(folder, *options):
    plain = ["-GNinja", "-DUNDULA_GPU=off", "-DUNDULA_BUILD_TESTS=OFF", "-DUNDULA_BUILD_PYTHON=OFF"]
    command = ["cmake", "-S", ROOT, "-B", folder, "-UZSTD_*", "-UUNDULA_HIGHWAY_*", *plain, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("variable", "package"), [("ZSTD_LIBRARY", "libzstd-dev"), ("UNDULA_HIGHWAY_INCLUDE", "libhwy-dev")]
)
def test_an_absent_library_stops_the_configuration_and_its_package_is_named(folder, variable, package):
    result = configure(folder, f"-D{variable}=OFF")
    assert result.returncode != 0
    assert package in result.stderr


def test_the_build_of_reproduce_makes_all_that_is_installed(folder):
    assert configure(folder).returncode == 0
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["buildPresets"]
    targets = next(preset["targets"] for preset in presets if preset["name"] == "program")
    commands = subprocess.check_output(["ninja", "-C", folder, "-t", "commands", *targets], text=True)
    scripts = "".join(script.read_text() for script in folder.rglob("cmake_install.cmake"))
    installed = set(re.findall(rf'"{re.escape(str(folder))}/((?:bin|lib)/[^"]+)"', scripts))
    assert {"bin/undula", "lib/libundula.so"} <= installed
    assert installed <= set(commands.split())
