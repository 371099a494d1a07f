"""The bodies of `octree` and `quadtree`, from docs/format-published.md alone. Levels are indexed [z, y, x]."""

from collections.abc import Iterator

import numpy as np
from reader import SIDE, Levels, Mask, Reader, require


def read_masks(reader: Reader, lines: int) -> Mask:
    return reader.bits(SIDE * lines).reshape(lines, SIDE)


def read_pfor(reader: Reader, count: int, low: int, high: int, padding: int) -> list[int]:
    require(1 <= low <= high <= 4, "a width is out of range")
    exceptions = np.zeros(count, bool)
    if low < high:
        exceptions = reader.bits(8 * padding * -(-count // (8 * padding)))[:count]
    lowest = [reader.take(low) for _ in range(count)]
    whole = [part + reader.take(high - low) if wide else part for part, wide in zip(lowest, exceptions, strict=True)]
    return [int.from_bytes(value, "little", signed=True) for value in whole]


def read_octree(reader: Reader) -> Mask:
    """Breadth first: each side's nodes, in raster order, mark those of the next."""
    marked = np.ones((1, 1, 1), bool)
    while len(marked) < SIDE:
        children = np.zeros([2 * len(marked)] * 3, bool)
        for z, y, x in 2 * np.argwhere(marked):
            children[z : z + 2, y : y + 2, x : x + 2] = reader.bits(8).reshape(2, 2, 2)
        marked = children
    reader.require_end()
    return marked


def octree_levels(body: Reader) -> Levels:
    mode = body.unsigned(4)
    require(mode <= 4096, "the octree's mode is unknown")
    significance = Reader(body.take(mode))
    body.align(4)
    by_line = np.zeros((SIDE, SIDE, SIDE), bool)  # [y, x, z]
    if mode == 4096:
        by_line = read_masks(significance, SIDE * SIDE).reshape(by_line.shape)
    elif mode > 0:
        by_line = read_octree(significance).transpose(1, 2, 0)
    low, high, count = body.unsigned(1), body.unsigned(1), body.unsigned(2)
    require(count == by_line.sum(), "n is not the number of marked levels")
    levels = np.zeros(by_line.shape, np.int64)
    levels[by_line] = read_pfor(body, count, low, high, padding=4)
    return levels.transpose(2, 0, 1)


def mark_square(nodes: Iterator[Mask], square: Mask) -> None:
    half = len(square) // 2
    if half == 0:
        square[...] = True
        return
    for y, x in half * np.argwhere(next(nodes)):
        mark_square(nodes, square[y : y + half, x : x + half])


def tile_levels(tile: Reader) -> Levels:
    mode = tile.unsigned(1)
    require(mode <= 128 or mode == 255, "the quadtree's mode is unknown")
    marked = read_masks(tile, SIDE) if mode == 255 else np.zeros((SIDE, SIDE), bool)
    if 1 <= mode <= 128:
        mark_square(iter(tile.bits(8 * mode).reshape(-1, 2, 2)), marked)
    levels = np.zeros(marked.shape, np.int64)
    if marked.any():
        high, low = divmod(tile.unsigned(1), 16)
        levels[marked] = read_pfor(tile, int(marked.sum()), low, high, padding=1)
    tile.require_end()
    return levels


def quadtree_levels(body: Reader, tiles: int) -> Levels:
    levels = np.zeros((SIDE, SIDE, SIDE), np.int64)
    for tile, length in enumerate([body.unsigned(2) for _ in range(tiles)]):
        levels[tile] = tile_levels(Reader(body.take(length)))
    return levels
