"""Runs clang-tidy on every C++ file, or on those named, with the flags of the release build in build/.

Tests and experiments are read in the units that they are built in, and kernels as the CPU test layer compiles them.
Other files are read alone, since a few checks skip what is included. The vendors' sides of gpu/platform are read as
HIP, with the flags of build-amd/, and as CUDA.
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
JOINED = [ROOT / "tests", ROOT / "experiments"]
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
        flags = [word for word in shlex.split(words) if re.match(r"-(D|I|isystem|std|m|fopenmp|-rocm)", word)]
        included = re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE) if build in file.parents else [file]
        units.append(Unit(file, flags, {ROOT / name for name in included}))
    return units


def vendor_units() -> list[Unit]:
    kernels = [unit for unit in units_of(ROOT / "build-amd") if unit.file.suffix == ".hip"]
    amd = [unit for unit in kernels if unit.sources.intersection(VENDOR_SOURCES)]
    units = [Unit(unit.file, [*unit.flags, "-xhip", "--cuda-host-only"], unit.sources) for unit in amd]
    nvcc = shutil.which("nvcc")
    if not nvcc:
        print("clang-tidy: there is no nvcc, so the NVIDIA side of gpu/platform is not read")
        return units
    flags = [*PLAIN_FLAGS, "-xcuda", "--cuda-host-only", "-nogpulib", f"--cuda-path={Path(nvcc).resolve().parents[1]}"]
    # clang's CUDA headers lack the streaming store.
    flags += ["-D__stcs(to,value)=(*(to)=(value))", '-DUNDULA_GPU_ARCHITECTURES="sm_90"']
    return units + [Unit(file, flags, {file}) for file in VENDOR_SOURCES]


def choose_units(wanted: set[Path]) -> list[Unit]:
    chosen = []
    left = wanted - {VENDOR_SOURCES[0]}
    for unit in units_of(ROOT / "build"):
        is_kernel = any(source.suffix == ".hip" for source in unit.sources)
        if unit.sources & left and (not is_kernel or "-DUNDULA_EMULATED" in unit.flags):
            joined = is_kernel or any(source.is_relative_to(top) for source in unit.sources for top in JOINED)
            chosen += [unit] if joined else [Unit(file, unit.flags, {file}) for file in sorted(unit.sources & left)]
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


def wanted_files(names: list[str]) -> set[Path]:
    named = {Path(name).resolve() for name in names}
    return named or {ROOT / name for name in output_of("git", "ls-files", "*.cpp", "*.hip").splitlines()}


def main() -> int:
    wanted = wanted_files(sys.argv[1:])
    units = choose_units(wanted) + (vendor_units() if wanted.intersection(VENDOR_SOURCES) else [])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, units))
    print(f"clang-tidy: {len(wanted)} files in {len(results)} units, {results.count(False)} with findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
