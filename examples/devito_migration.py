"""Reverse-time migration of one shot with Devito, with the forward wavefield in an undula.Store.

    python devito_migration.py [IMAGE.npy]

It migrates the shot twice, from the store and from uncompressed snapshots, and prints the ratio and the difference.
"""

import sys
from typing import Any

import devito as dv
import numpy as np
import undula
from numpy.typing import NDArray

SHAPE, SPACING, BORDER = (300, 160), 10.0, 30  # cells along x and z, metres, absorbing cells
STEPS, DT, EVERY, FREQUENCY = 1200, 1.2, 8, 0.012  # milliseconds and kilohertz

dv.configuration["log-level"] = "WARNING"
grid = dv.Grid(SHAPE, extent=tuple(SPACING * (length - 1) for length in SHAPE))
slowness, damping = dv.Function(name="m", grid=grid), dv.Function(name="damping", grid=grid)
x, z = np.indices(SHAPE)
depth_in_border = np.maximum(BORDER - np.minimum.reduce([x, z, SHAPE[0] - 1 - x, SHAPE[1] - 1 - z]), 0)
damping.data[:] = 0.08 * (depth_in_border / BORDER) ** 2

# Velocities in km/s: a gradient, and in the true model a dipping layer and a dome.
smooth = 1.5 + 0.008 * z
true = smooth + 0.3 * (z > 65 + 0.05 * x) + 0.4 * (z > 120 - 25 * np.exp(-(((x - 170) / 45) ** 2)))


def points(name: str, columns: NDArray[Any]) -> Any:
    result = dv.SparseTimeFunction(name=name, grid=grid, npoint=len(columns), nt=STEPS + 2)
    result.coordinates.data[:] = SPACING * np.stack([columns, np.full(len(columns), BORDER + 2)], axis=1)
    return result


source, receivers = points("source", np.array([130])), points("receivers", np.arange(BORDER, SHAPE[0] - BORDER))
phase = (np.pi * (FREQUENCY * DT * np.arange(STEPS + 2) - 1.2)) ** 2
source.data[:, 0] = (1 - 2 * phase) * np.exp(-phase)

u, v = (dv.TimeFunction(name=name, grid=grid, time_order=2, space_order=8) for name in "uv")
forward = dv.Operator(
    [
        dv.Eq(u.forward, dv.solve(slowness * (u.dt2 + damping * u.dt) - u.laplace, u.forward)),
        source.inject(u.forward, expr=source * DT**2 / slowness),
        receivers.interpolate(u),
    ]
)
adjoint = dv.Operator(
    [
        dv.Eq(v.backward, dv.solve(slowness * (v.dt2 + damping * v.dt.T) - v.laplace, v.backward)),
        receivers.inject(v.backward, expr=receivers * DT**2 / slowness),
    ]
)

slowness.data[:] = true**-2
forward(time_m=1, time_M=STEPS, dt=DT)
observed = receivers.data.copy()

slowness.data[:] = smooth**-2
u.data[:] = 0
image, exact = np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.float32)
uncompressed = []  # only to measure the error

with undula.Store(SHAPE, scale=0.03) as store:
    for step in range(EVERY, STEPS + 1, EVERY):
        forward(time_m=step - EVERY + 1, time_M=step, dt=DT)
        store.append(u.data[step % 3])
        uncompressed.append(np.array(u.data[step % 3]))

    receivers.data[:] = observed - receivers.data
    for index in reversed(range(len(store))):
        step = EVERY * (index + 1)
        store.correlate(index, v.data[step % 3], image)
        exact += uncompressed[index] * np.asarray(v.data[step % 3])
        adjoint(time_m=step - EVERY + 1, time_M=step, dt=DT)

error = np.linalg.norm(image - exact) / np.linalg.norm(exact)
print(f"ratio {len(store) * image.nbytes / store.nbytes:.1f}, error of the image {error:.2e}")
if len(sys.argv) > 1:
    np.save(sys.argv[1], image)
sys.exit(0 if error < 0.01 else "the image is off by more than 1%")
