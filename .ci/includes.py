"""Parses, each by itself, the files that the build and clang-tidy only read joined with others.

In a joined unit, a file that lacks an include still compiles if an earlier file has it. The arguments may name files.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import ROOT, choose_units, wanted_files


def parses(source: Path, flags: list[str]) -> bool:
    command = ["g++", "-xc++", "-fsyntax-only", "-w", *flags, str(source)]
    return subprocess.run(command, check=False).returncode == 0


def main() -> int:
    wanted = wanted_files(sys.argv[1:])
    joined = [unit for unit in choose_units(wanted) if len(unit.sources) > 1]
    flags = {source: unit.flags for unit in joined for source in sorted(unit.sources & wanted)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(parses, flags.keys(), flags.values()))
    failed = [str(source.relative_to(ROOT)) for source, passed in zip(flags, results, strict=True) if not passed]
    print(f"includes: {len(results)} files, of which {len(failed)} do not compile alone", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
