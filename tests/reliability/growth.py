"""Prints how processor time and peak memory grow from a usual size to ten times that, and what subnormals cost.

python tests/reliability/growth.py [PROGRAM]
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Command = list[str]
COMPRESS = ["compress", "--threads", "1", "--scale", "0.01"]
# A child starts with the peak of its parent, so a fresh interpreter starts it and reports on it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)"""


def waves(*shape: int) -> NDArray[np.float32]:
    return np.resize(np.sin(0.1 * np.arange(100003, dtype="f4")), shape)


def array(*shape: int) -> Command:
    np.save("in.npy", waves(*shape))
    return [*COMPRESS, "in.npy", "a.und"]


def rsf_header(kilobytes: int) -> Command:
    Path("in.rsf").write_bytes(b"sfspike n1=1 d1=0.1\n" * 50 * kilobytes + b"\f\f\4" + bytes(4))
    return [*COMPRESS, "in.rsf", "a.und"]


def survey(traces: int) -> Command:
    lead = np.zeros(1800, ">i2")
    lead[[1610, 1612]] = 100, 5  # samples of a trace, and their format
    body = np.zeros(traces, [("header", ">i4", 60), ("samples", ">f4", 100)])
    body["header"][:, 47], body["header"][:, 48] = np.divmod(np.arange(traces), 200)
    body["samples"] = waves(traces, 100)
    Path("in.sgy").write_bytes(lead.tobytes() + body.tobytes())
    return [*COMPRESS, "in.sgy", "a.und"]


def config(fields: int, steps: int) -> Command:
    data = "".join(f"- {{name: f{i}, formula: noise, shape: 8x8}}\n" for i in range(fields))
    sweep = f"sweep: {{codecs: ans, repeats: 0, step: {list(range(1, steps + 1))}}}\n"
    Path("study.yaml").write_text(f"report: false\ndata:\n{data}{sweep}")
    return ["run", "study.yaml", "--backend", "cpu", "--threads", "1", "--out", f"results-{fields}-{steps}"]


def decompress(_: int) -> Command:
    return ["decompress", "a.und", "out.npy", "--threads", "1"]


# Each step makes its input at a multiple of the usual size. Later steps of a row read what the first wrote.
ROWS: dict[str, list[Callable[[int], Command]]] = {
    "Volume of 256^3": [lambda times: array(256 * times, 256, 256), decompress],
    "Axis of 2^22 samples": [lambda times: array(times << 22), decompress],
    "Batch of 500 arrays of 8^3": [lambda times: array(500 * times, 8, 8, 8), decompress],
    "SEG-Y of 40,000 traces": [lambda times: survey(40000 * times)],
    "RSF header of 1 MB": [lambda times: rsf_header(1000 * times)],
    "Sweep of 500 qualities": [lambda times: config(1, 500 * times)],
    "Config of 500 fields": [lambda times: config(500 * times, 1)],
}


def cost(program: Path, command: Command) -> str:
    seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", MEASURE, program, *command]).split())
    return f"{seconds:.2f} s, {peak / 1e6:.0f} MB"


def print_growth(program: Path) -> None:
    for name, steps in ROWS.items():
        costs: dict[str, list[str]] = {}
        for times in 1, 10:
            for command in (step(times) for step in steps):
                costs.setdefault(command[0], []).append(cost(program, command))
        for verb, (usual, tenfold) in costs.items():
            print(f"| {name} | `{verb}` | {usual} | {tenfold} |", flush=True)


def print_subnormal_speed(program: Path) -> None:
    for codec in "octree", "ans":
        for amplitude in 1, 1e-40:
            np.save("in.npy", waves(128, 128, 256) * np.float32(amplitude))
            options = ["--scale", "0.01", "--codec", codec, "--backend", "cpu", "--threads", "1", "--json"]
            result = json.loads(subprocess.check_output([program, "bench", "in.npy", *options]))
            speeds = f"{result['encode_gbs']:.2f} | {result['decode_gbs']:.2f}"
            print(f"| `{codec}` | {amplitude} | {result['device']} | {speeds} |", flush=True)


def main() -> None:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin/undula").resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print_growth(program)
        print_subnormal_speed(program)


if __name__ == "__main__":
    main()
