"""Small wavefields for the tests of the snapshot store."""

import numpy as np


def wave(shape, time, dtype="float32"):
    """A spherical pulse that leaves the middle of the grid. It is exactly zero ahead of its front, and at time 0."""
    axes = np.indices(shape, sparse=True)
    radius = np.sqrt(sum((axis - 0.45 * length) ** 2 for axis, length in zip(axes, shape, strict=True)))
    behind = np.maximum(time - radius, 0)
    return (np.sin(behind / 1.5) * behind**2 * np.exp(-behind / 4) / (3 + radius)).astype(dtype)


def run(shape, count, dtype="float32", speed=1.0):
    return [wave(shape, speed * time, dtype) for time in range(count)]


def fill(store, snapshots):
    for snapshot in snapshots:
        store.append(snapshot)
    return store


def rms(array):
    return float(np.sqrt(np.mean(np.square(array, dtype="float64"))))


def migrate(store):
    """The image of the stored run with a field that changes from step to step."""
    image = np.zeros(store.shape, store.dtype)
    other = np.cos(np.arange(image.size, dtype=store.dtype) / 7).reshape(store.shape)
    for index in reversed(range(len(store))):
        store.correlate(index, other, image, weight=0.3 + index)
    return image
