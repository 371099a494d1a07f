"""A decoder for `ans`, `octree` and `quadtree` streams, written from docs/format.md and docs/format-published.md
alone. It shares no code with the library, so it fails where those pages fall short."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from ans import BlockHeader, read_levels
from container import ANS, BLOCK, OCTREE, Header, Samples, blocks_of, checksum, items_of, term
from mask import read_mask
from outliers import OutlierList
from reader import Levels, Mask, Reader, require
from transforms import Kind, Values, inverse, inverse_lapped
from trees import octree_levels, quadtree_levels

RAW_ENTRY = 65535
CONSTANT_HEADER = (1).to_bytes(4, "little")
# For each rank, the axes of the inverse transform in their order: z, then x, then y.
AXES = {3: (-3, -1, -2), 2: (-1, -2), 1: (-1,)}


@dataclass
class Record:
    numbers: Levels  # of the block's samples in the array, or -1
    is_raw: bool
    body: bytes

    @property
    def present(self) -> Mask:
        return self.numbers >= 0

    def store(self, block: Samples, array: Samples) -> None:
        array[self.numbers[self.present]] = block[self.present]


def read_records(header: Header, stream: Reader) -> Iterator[Record]:
    """Reads the index, and yields the blocks that are not empty."""
    blocks = list(blocks_of(header))
    entries = [stream.unsigned(2) for _ in blocks]
    stream.align(4)
    preamble = stream.data[:8] + bytes(4) + stream.data[12 : stream.position]
    require(checksum(preamble) == header.checksum, "the header is damaged")
    for number, (block, entry) in enumerate(zip(blocks, entries, strict=True)):
        if entry == 0:
            continue
        expected = stream.unsigned(4)
        body = stream.take(int((block >= 0).sum()) * header.dtype.itemsize if entry == RAW_ENTRY else 4 * entry)
        require(checksum(body, term(number, 0xFFFFFFFE)) == expected, "a block is damaged")
        yield Record(block, entry == RAW_ENTRY, body)


class CodedBody:
    """The parts of a coded `ans` body."""

    def __init__(self, header: Header, record: Record) -> None:
        body = Reader(record.body)
        block = BlockHeader(body.unsigned(4))
        self.kind = block.kind
        require((self.kind == Kind.LAPPED) == header.lapped, "a block's kind does not fit its stream")
        require(not (header.lapped and block.has_offset), "a lapped block has an offset")
        self.offset = float(header.sample(body.take(header.dtype.itemsize))) if block.has_offset else 0
        self.lists = [OutlierList(header, bit, body) for bit in block.lists]
        levels = read_levels(body.data[body.position :], block, record.present, header.rank)
        step = header.working_step * (1 + 0.25 * (block.multiplier_code % 4)) * 2 ** (block.multiplier_code // 4)
        centres = np.where(abs(levels) == 1, header.centre_one, header.centre_rest) / 256
        self.coefficients = np.sign(levels) * (abs(levels) + centres) * step

    def with_outliers(self, samples: Samples) -> Samples:
        for outliers in self.lists:
            outliers.apply(samples)
        return samples


def samples_of(header: Header, values: Values, present: Mask, kind: Kind, offset: float = 0) -> Samples:
    for axis in AXES[header.rank]:
        inverse(values, present.sum(axis), axis, kind)
    return header.rounded(np.ldexp(values, header.exponent) + offset)


def published_block(header: Header, record: Record) -> Samples:
    body, tiles = Reader(record.body), int(record.present[:, 0, 0].sum())
    levels = octree_levels(body) if header.codec == OCTREE else quadtree_levels(body, tiles)
    body.align(4)
    body.require_end()
    return samples_of(header, levels * header.working_step, np.ones(BLOCK, bool), Kind.WAVELET)


def ans_block(header: Header, record: Record) -> Samples:
    if record.body.startswith(CONSTANT_HEADER):
        return np.full(BLOCK, header.sample(record.body[4:]))
    body = CodedBody(header, record)
    return body.with_outliers(samples_of(header, body.coefficients, record.present, body.kind, body.offset))


def decode_blocks_alone(header: Header, records: list[Record]) -> Samples:
    samples = np.zeros(math.prod(header.shape), header.dtype)
    for record in records:
        if record.is_raw:
            samples[record.numbers[record.present]] = np.frombuffer(record.body, header.dtype)
        else:
            record.store((ans_block if header.codec == ANS else published_block)(header, record), samples)
    return samples


def decode_lapped(header: Header, records: list[Record]) -> Samples:
    require(header.codec == ANS and not any(record.is_raw for record in records), "the stream cannot be lapped")
    bodies = [(record, CodedBody(header, record)) for record in records]
    values = np.zeros(math.prod(header.shape))
    for record, body in bodies:
        record.store(body.coefficients, values)
    for numbers in items_of(header):
        item = values[numbers]
        for axis in AXES[header.rank]:
            inverse_lapped(item, axis)
        values[numbers] = item
    samples = header.rounded(np.ldexp(values, header.exponent))
    for record, body in bodies:
        record.store(body.with_outliers(samples[record.numbers]), samples)
    return samples


def restored(header: Header, samples: Samples) -> Samples:
    record, size = Reader(header.restoration), header.dtype.itemsize
    _, parts, family, count = (record.unsigned(1) for _ in range(4))
    markers = [header.sample(record.take(size)) for _ in range(count)]
    spacing = record.binary64() if parts & 1 else 0
    padding = header.sample(record.take(size)) if parts & 2 else None
    starts = [record.unsigned(8) for _ in header.shape] if parts & 2 else []
    if parts & 4:
        value = header.sample(record.take(size))
        samples[read_mask(record.take(4 * record.unsigned(4)), header.shape)] = value
    record.require_end()
    numbers = samples.view(f"<u{size}") - ((0x7FD50000 if size == 4 else 0x7FFD555555550000) + 256 * family)
    if spacing:
        steps = samples.astype("f8") / spacing
        samples = np.where(abs(steps) < 2**52, header.rounded(np.rint(steps) * spacing + 0), samples)
    for number, marker in enumerate(markers):
        samples[samples == marker] = np.nextafter(marker, 0) if marker else np.finfo(header.dtype).tiny
        samples[numbers == number] = marker
    for axis, start in enumerate(starts):
        np.moveaxis(samples, axis, 0)[start:] = padding
    return samples


def decode(data: bytes) -> Samples:
    stream = Reader(data)
    header = Header(stream)
    records = list(read_records(header, stream))
    samples = (decode_lapped if header.lapped else decode_blocks_alone)(header, records).reshape(header.shape)
    return restored(header, samples) if header.restoration else samples
