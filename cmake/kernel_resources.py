#!/usr/bin/env python3
"""Prints what each kernel of an AMD build takes from a compute unit, from the build's object files.

It fails if a kernel under gpu/ uses scratch, if a kernel gets fewer workgroups on a compute unit than it asks for, or
if a kernel has no variant that fits a target's LDS.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LDS_LIMITS = {"gfx90a": 64 << 10, "gfx942": 64 << 10, "gfx950": 160 << 10}
LDS_GRANULES = {"gfx90a": 512, "gfx942": 512, "gfx950": 1280}
SIMDS, WAVES_PER_SIMD, REGISTERS_PER_LANE, REGISTER_GRANULE, WAVE_WIDTH = 4, 8, 512, 8, 64


def divide_up(a: int, b: int) -> int:
    return -(-a // b)


@dataclass(frozen=True)
class Kernel:
    name: str
    target: str
    threads: int
    min_workgroups: int
    vector_registers: int
    lds: int
    scratch: int = 0
    dynamic_stack: bool = False
    scalar_registers: int = 0
    vector_instructions: int = 0

    @property
    def family(self) -> str:
        """Variants are instances of one template."""
        return self.name.partition("<")[0]

    def workgroups_in_waves(self, waves_per_simd: int) -> int:
        return SIMDS * min(waves_per_simd, WAVES_PER_SIMD) // divide_up(self.threads, WAVE_WIDTH)

    @property
    def room(self) -> int:
        """The workgroups for which a compute unit has LDS and wave slots."""
        granule = LDS_GRANULES[self.target]
        in_lds = LDS_LIMITS[self.target] // granule // divide_up(max(self.lds, 1), granule)
        return min(in_lds, self.workgroups_in_waves(WAVES_PER_SIMD))

    @property
    def resident(self) -> int:
        granules = divide_up(max(self.vector_registers, 1), REGISTER_GRANULE)
        return min(self.room, self.workgroups_in_waves(REGISTERS_PER_LANE // REGISTER_GRANULE // granules))

    @property
    def asked(self) -> int:
        """`min_workgroups` is meant for the largest LDS. A smaller one may lower it, to two or to 1,024 threads."""
        return min(self.min_workgroups, max(self.room, 1 if self.threads == 1024 else 2))


def output_of(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(command, input=given, check=True, stdout=subprocess.PIPE, text=True).stdout


def kernels_in_code(code: Path, llvm: Path) -> list[Kernel]:
    listing = output_of(llvm / "llvm-objdump", "--disassemble", code)
    bodies = dict(re.findall(r"^\w+ <(\S+)>:\n((?:\t.*\n)*)", listing, re.MULTILINE))
    entries = re.split(r"^  - (?=\.)", output_of(llvm / "llvm-readelf", "--notes", code), flags=re.MULTILINE)[1:]
    notes = [dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE)) for entry in entries]
    names = output_of(llvm / "llvm-cxxfilt", given="\n".join(note["name"] for note in notes))
    names = re.sub(r"undula::|gpu::|coders::|\(anonymous namespace\)::", "", names)
    return [
        Kernel(
            name=name,
            target=code.name.rpartition("-")[2].partition(":")[0],
            threads=int(note["max_flat_workgroup_size"]),
            min_workgroups=int(workgroups),
            vector_registers=int(note["vgpr_count"]),
            lds=int(note["group_segment_fixed_size"]),
            scratch=int(note["private_segment_fixed_size"]),
            dynamic_stack=note.get("uses_dynamic_stack") == "true",
            scalar_registers=int(note["sgpr_count"]),
            vector_instructions=bodies[note["name"]].count("\tv_"),
        )
        for note, (name, workgroups) in zip(notes, re.findall(r"void entry<(.*), (\d+)>\(", names), strict=True)
    ]


def kernels_in(object_file: Path, llvm: Path) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        output_of(llvm / "llvm-objdump", "--offloading", shutil.copy(object_file, folder))
        return [kernel for code in Path(folder).glob("*gfx*") for kernel in kernels_in_code(code, llvm)]


def problems(kernels: list[Kernel], is_codec: bool) -> list[str]:
    """A variant is left empty on a target that is too small for it, and has no LDS there."""
    found = []
    for k in kernels:
        if is_codec and (k.scratch > 0 or k.dynamic_stack):
            found.append(f"{k.name} uses scratch on {k.target}")
        if k.resident < k.asked:
            found.append(f"{k.name} gets {k.resident} of {k.asked} workgroups on {k.target}")
    for family in sorted({kernel.family for kernel in kernels}):
        variants = [k for k in kernels if k.family == family]
        lacking = {k.target for k in variants} - {k.target for k in variants if k.lds > 0}
        if any(k.lds > LDS_LIMITS["gfx942"] for k in variants):
            found += [f"{family} has no variant that fits the LDS of {target}" for target in sorted(lacking)]
    return found


def print_table(kernels: list[Kernel]) -> None:
    print("target  threads  vgpr  sgpr     lds  scratch  resident  asked  v_instr  kernel")
    for k in sorted(kernels, key=lambda kernel: (kernel.name, kernel.target)):
        print(
            f"{k.target}  {k.threads:7}  {k.vector_registers:4}  {k.scalar_registers:4}  {k.lds:6}  {k.scratch:7}  "
            f"{k.resident:8}  {k.asked:5}  {k.vector_instructions:7}  {k.name}"
        )


def built_units(build: Path) -> list[tuple[Path, list[str]]]:
    """Each object file of kernels that has been built, and the sources in it."""
    entries = [e for e in json.loads((build / "compile_commands.json").read_text()) if e["file"].endswith(".hip")]
    objects = [build / re.findall(r" -o (\S+)", entry["command"])[0] for entry in entries]
    sources = [re.findall(r'"(.*)"', Path(entry["file"]).read_text()) for entry in entries]
    return [unit for unit in zip(objects, sources, strict=True) if unit[0].exists()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="BUILD", help="the first lends its compiler's tools")
    builds = parser.parse_args().builds
    compiler = re.findall(r"^CMAKE_HIP_COMPILER:\w+=(.*)$", (builds[0] / "CMakeCache.txt").read_text(), re.MULTILINE)
    if not compiler:
        sys.exit(f"error: {builds[0]} is not an AMD build")
    found = []
    for build in builds:
        count = 0
        for object_file, sources in built_units(build):
            kernels = kernels_in(object_file, Path(compiler[0]).resolve().parent)
            print(f"\n{build}:", *sources)
            print_table(kernels)
            found += [f"{build}: {problem}" for problem in problems(kernels, is_codec=sources[0].startswith("gpu/"))]
            count += len(kernels)
        found += [] if count else [f"{build}: no kernel has been built"]
    for problem in found:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed")
