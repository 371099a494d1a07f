"""Times Undula from CuPy: a store in a solver's time loop, a plan, and the plain functions.

    python experiments/time_cupy.py [SIDE]

The solver is a plain one of eighth order, in a layered model inside a halo of 4. It is slower than the project's own,
so the time that a snapshot adds is printed beside its share.
"""

import functools
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import cupy
import undula

SIDE = int(sys.argv[1]) if len(sys.argv) > 1 else 512
HALO, EVERY, STEPS = 4, 8, 4 * SIDE
INNER = (slice(HALO, -HALO),) * 3

# A thread marches along z, and keeps its column's neighbours in registers.
STEP = cupy.RawKernel(
    """
extern "C" __global__ void step(const float* __restrict__ u, float* __restrict__ next,
                                const float* __restrict__ courant, int side, float source) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, first = blockIdx.z * 64;
  if (x >= side || y >= side) return;
  const long row = side + 8, plane = row * row;
  const float weights[] = {-205.f / 24, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560};
  long i = (first + 4) * plane + (y + 4) * row + x + 4;
  float column[9];
  for (int k = 0; k < 8; ++k) column[k + 1] = u[i + (k - 4) * plane];
  for (int z = first; z < min(first + 64, side); ++z, i += plane) {
    for (int k = 0; k < 8; ++k) column[k] = column[k + 1];
    column[8] = u[i + 4 * plane];
    float sum = weights[0] * column[4];
    for (int k = 1; k <= 4; ++k)
      sum += weights[k] * (column[4 - k] + column[4 + k] + u[i - k] + u[i + k] + u[i - k * row] + u[i + k * row]);
    const bool is_source = z == 4 && y == side / 2 && x == side / 2;
    next[i] = 2 * column[4] - next[i] + courant[i] * sum + (is_source ? source : 0);
  }
}""",
    "step",
)


def seconds_of(work: Callable[[], object]) -> float:
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    work()
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start


def seconds_per_call(work: Callable[[], object], calls: int = 32) -> float:
    """The median of five rounds of calls that are made back to back, after one more."""

    def many() -> None:
        for _ in range(calls):
            work()

    return statistics.median([seconds_of(many) for _ in range(6)][1:]) / calls


class Solver:
    def __init__(self) -> None:
        z, y, x = (axis / SIDE for axis in cupy.ogrid[: SIDE + 2 * HALO, : SIDE + 2 * HALO, : SIDE + 2 * HALO])
        folds = cupy.sign(cupy.sin(60 * (z + 0.05 * cupy.sin(9 * x) + 0.04 * cupy.sin(7 * y))))
        self.courant = ((0.13 + 0.2 * z + 0.015 * folds) ** 2).astype("float32")
        self.now, self.before = cupy.zeros_like(self.courant), cupy.zeros_like(self.courant)

    def run(self, store: undula.Store | None) -> None:
        self.now[...] = self.before[...] = 0
        grid = (-(-SIDE // 32), -(-SIDE // 8), -(-SIDE // 64))
        for step in range(STEPS):
            phase = (math.pi * (0.012 * step - 1.2)) ** 2
            source = cupy.float32((1 - 2 * phase) * math.exp(-phase))
            STEP(grid, (32, 8), (self.now, self.before, self.courant, cupy.int32(SIDE), source))
            self.now, self.before = self.before, self.now
            if store is not None and step % EVERY == EVERY - 1:
                store.append(self.now[INNER])
        if store is not None:
            store.flush()


def time_layers(solver: Solver, folder: str) -> None:
    solver.run(None)
    alone = min(seconds_of(lambda: solver.run(None)) for _ in range(2))
    print(f"solver alone: {1e3 * alone / STEPS:.3f} ms a step")
    layers: dict[str, Any] = {"device": {}, "host": {"device_memory": 0}, "disk": {"path": f"{folder}/run.und"}}
    for name, limits in layers.items():
        runs = []
        for _ in range(2):
            with undula.Store((SIDE,) * 3, scale=0.03, **limits) as store:
                runs.append(seconds_of(functools.partial(solver.run, store)))
        added, ratio = min(runs) - alone, len(store) * 4 * SIDE**3 / store.nbytes
        print(
            f"store, {name}: {added / alone:.1%} added, {1e3 * added / len(store):.3f} ms a snapshot, ratio {ratio:.0f}"
        )


def time_library(path: str, step: float, transform: str) -> None:
    """Times the same calls without Python, on the field in a file."""
    options = ["--step", repr(step), "--codec", "ans", "--transform", transform, "--backend", "gpu", "--json"]
    speeds = json.loads(subprocess.check_output([sys.executable, "-m", "undula", "bench", path, *options]))
    print(f"undula bench, {transform}: {speeds['encode_gbs']:.0f} and {speeds['decode_gbs']:.0f} GB/s")


def time_calls(field: Any, path: str, transform: str) -> None:
    step = 0.3 * float(cupy.sqrt(cupy.mean(field * field)))
    plan = undula.Plan(field.shape, step=step, codec="ans", transform=transform)
    room, out = cupy.empty(plan.max_stream_bytes, "uint8"), cupy.empty_like(field)
    stream = plan.compress(field)
    calls: dict[str, Callable[[], object]] = {
        "Plan.compress": lambda: plan.compress(field, out=room),
        "Plan.decompress": lambda: plan.decompress(room, out=out),
        "undula.compress": lambda: undula.compress(field, step=step, codec="ans", transform=transform),
        "undula.decompress": lambda: undula.decompress(stream),
    }
    for name, call in calls.items():
        print(f"{name}, {transform}: {field.nbytes / seconds_per_call(call) / 1e9:.0f} GB/s")
    time_library(path, step, transform)


def time_planes(field: Any) -> None:
    plane = cupy.ascontiguousarray(cupy.tile(field[:, SIDE // 2], (401 // SIDE + 1, 1601 // SIDE + 1))[:401, :1601])
    with undula.Store(plane.shape, scale=0.03) as store:
        print(f"Store.append of 401x1601: {1e6 * seconds_per_call(lambda: store.append(plane), 512):.1f} us")


def main() -> None:
    print(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())["name"].decode())
    solver = Solver()
    with tempfile.TemporaryDirectory() as folder:
        time_layers(solver, folder)
        field, path = cupy.ascontiguousarray(solver.now[INNER]), f"{folder}/field.npy"
        cupy.save(path, field)
        for transform in ("dct", "lapped"):
            time_calls(field, path, transform)
    time_planes(field)


if __name__ == "__main__":
    main()
