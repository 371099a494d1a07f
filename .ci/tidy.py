"""Runs clang-tidy on every C++ file, or on those named, with the flags of the release build in build/.

Tests are read as the unity files that they are built as, and kernels as the CPU test layer compiles them. The AMD
side of gpu/platform is read with the flags of build-hip/.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Between them, these two include all of gpu/platform's code for a vendor.
VENDOR_SOURCES = [ROOT / "gpu/platform/runtime.hip", ROOT / "tests/platform/probes.hip"]
PLAIN_FLAGS = ["-std=c++20", f"-I{ROOT}", f"-I{ROOT}/include"]


@dataclass
class Unit:
    file: Path
    flags: list[str]
    sources: set[Path]


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def units_of(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if not file.exists():  # generated during the build
            continue
        words = re.sub(r"-isystem +", "-isystem", entry["command"])
        flags = [word for word in shlex.split(words) if re.match(r"-(D|I|isystem|std|m|fopenmp|nogpulib|-rocm)", word)]
        included = re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE) if build in file.parents else [file]
        units.append(Unit(file, flags, {ROOT / name for name in included}))
    return units


def choose_units(wanted: set[Path]) -> list[Unit]:
    vendor_units = units_of(ROOT / "build-hip") if wanted.intersection(VENDOR_SOURCES) else []
    chosen = [
        Unit(unit.file, [*unit.flags, "-xhip", "--cuda-host-only"], unit.sources)
        for unit in vendor_units
        if unit.file in VENDOR_SOURCES and unit.file in wanted
    ]
    left = wanted - {VENDOR_SOURCES[0]}
    for unit in units_of(ROOT / "build"):
        is_kernel = any(source.suffix == ".hip" for source in unit.sources)
        if unit.sources & left and (not is_kernel or "-DUNDULA_EMULATED" in unit.flags):
            chosen.append(unit)
            left -= unit.sources
    return chosen + [Unit(file, ["-xc++", *PLAIN_FLAGS], {file}) for file in sorted(left)]


def check(unit: Unit) -> bool:
    program = next(filter(None, (shutil.which(f"clang-tidy-{release}") for release in (22, 21, 20))))
    # clang has no omp.h of its own unless its OpenMP runtime is installed.
    gcc_headers = output_of("g++", "-print-file-name=include").strip()
    command = [program, "--quiet", f"--config-file={ROOT}/.clang-tidy", f"--header-filter=^{re.escape(str(ROOT))}/"]
    command += [str(unit.file), "--", *unit.flags, "-w", f"-idirafter{gcc_headers}"]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    named = {Path(name).resolve() for name in sys.argv[1:]}
    wanted = named or {ROOT / name for name in output_of("git", "ls-files", "*.cpp", "*.hip").splitlines()}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, choose_units(wanted)))
    print(f"clang-tidy: {len(wanted)} files in {len(results)} units, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
