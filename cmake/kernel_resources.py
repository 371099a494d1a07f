#!/usr/bin/env python3
"""Prints each kernel's registers, LDS and scratch on the AMD targets, and fails if a codec kernel uses scratch or
a kernel has no variant that fits a target's LDS. Builds what it needs with the debian-hip preset."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-hip"
LDS_LIMITS = {"gfx90a": 64 << 10, "gfx942": 64 << 10, "gfx950": 160 << 10}


@dataclass(frozen=True)
class Kernel:
    name: str
    target: str
    vector_registers: int
    scalar_registers: int
    lds: int
    scratch: int
    dynamic_stack: bool

    @property
    def family(self) -> str:
        """Variants are instances of one template."""
        return self.name.partition("<")[0]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def llvm(tool: str) -> Path:
    compiler = re.findall(r"^CMAKE_HIP_COMPILER:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return Path(compiler[0]).resolve().parent / f"llvm-{tool}"


def kernels_in_notes(notes: str, target: str) -> list[Kernel]:
    kernels = []
    for entry in re.split(r"^  - (?=\.)", notes, flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
        name = output_of(llvm("cxxfilt"), fields["name"])
        name = re.sub(r"undula::|gpu::|\(anonymous namespace\)::", "", name)
        name = re.sub(r"^void entry<(.*?) ?>\(.*", r"\1", name.strip())
        sizes = ("vgpr_count", "sgpr_count", "group_segment_fixed_size", "private_segment_fixed_size")
        vector, scalar, lds, scratch = (int(fields[size]) for size in sizes)
        kernels.append(Kernel(name, target, vector, scalar, lds, scratch, fields.get("uses_dynamic_stack") == "true"))
    return kernels


def kernels_in(object_file: Path) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        output_of(llvm("objdump"), "--offloading", shutil.copy(object_file, folder))
        codes = {code.name.rpartition("-")[2]: code for code in Path(folder).glob("*gfx*")}
        notes = {target: output_of(llvm("readelf"), "--notes", code) for target, code in codes.items()}
    kernels = [kernel for target in notes for kernel in kernels_in_notes(notes[target], target)]
    return sorted(kernels, key=lambda kernel: (kernel.name, kernel.target))


def problems(kernels: list[Kernel], is_codec: bool) -> list[str]:
    """A variant is left empty on a target that is too small for it, so its need is its largest LDS anywhere."""
    found = [
        f"{kernel.name} uses scratch on {kernel.target}"
        for kernel in kernels
        if is_codec and (kernel.scratch > 0 or kernel.dynamic_stack)
    ]
    for family in sorted({kernel.family for kernel in kernels}):
        variants = {kernel.name for kernel in kernels if kernel.family == family}
        least = min(max(kernel.lds for kernel in kernels if kernel.name == name) for name in variants)
        found += [f"{family} needs {least} bytes of LDS, too much for {t}" for t in LDS_LIMITS if least > LDS_LIMITS[t]]
    return found


def build(sources: list[Path]) -> dict[Path, list[Path]]:
    """The object files that hold the sources, each with all the files of its unit."""
    subprocess.run(["cmake", "--preset", "debian-hip"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if entry["file"].endswith(".hip"):
            included = [ROOT / name for name in re.findall(r'"(.*)"', Path(entry["file"]).read_text())]
            if set(included) & set(sources):
                objects[re.findall(r" -o (\S+)", entry["command"])[0]] = included
    if missing := set(sources).difference(*objects.values()):
        sys.exit(f"error: {min(missing)} is not a kernel file of the AMD build")
    subprocess.run(["ninja", "-C", BUILD, *objects], check=True, stdout=sys.stderr)
    return {BUILD / name: included for name, included in objects.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, metavar="FILE.hip")
    sources = [source.resolve() for source in parser.parse_args().sources]
    found, total = [], 0
    for object_file, included in build(sources).items():
        kernels = kernels_in(object_file)
        print("", *(source.relative_to(ROOT) for source in included), sep="\n")
        print("target  vgpr  sgpr     lds  scratch  kernel")
        for k in kernels:
            print(f"{k.target}  {k.vector_registers:4}  {k.scalar_registers:4}  {k.lds:6}  {k.scratch:7}  {k.name}")
        found += problems(kernels, is_codec=included[0].is_relative_to(ROOT / "gpu"))
        total += len(kernels)
    for problem in found if total else ["no kernel was found"]:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if found or not total else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed")
