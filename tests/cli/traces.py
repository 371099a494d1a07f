"""Builds SEG-Y and Seismic Unix files byte by byte, so that their headers can say anything.

A header is given as {(position, size): value}, with positions counted from 1 as the standard does.
"""

import numpy as np

SAMPLES, FORMAT, LONG_SAMPLES, BYTE_ORDER = (3221, 2), (3225, 2), (3269, 4), (3297, 4)
MAJOR, MINOR, TEXTS, FIRST_TRACE, TRAILERS = (3501, 1), (3502, 1), (3505, 2), (3521, 8), (3529, 4)
TRACE_SAMPLES = (115, 2)


def header(size, fields, order="big", first=1):
    block = bytearray(size)
    for (position, width), value in fields.items():
        block[position - first : position - first + width] = int(value).to_bytes(width, order, signed=value < 0)
    return bytes(block)


def text(words="C 1 A test file", code_page="cp037"):
    return words.ljust(3200).encode(code_page)


def waves(traces=20, samples=150):
    return (50 * np.sin(0.3 * np.arange(samples) + 0.2 * np.arange(traces)[:, None]) ** 3).astype("f4")


def traces_of(rows, fields=lambda _: {}, order="big", extension=b""):
    """`fields` gives the header fields of a trace by its number, beyond those that every writer sets."""
    dtype = ">f4" if order == "big" else "<f4"
    return b"".join(
        header(240, {(1, 4): number + 1, TRACE_SAMPLES: len(row) % 65536, (117, 2): 4000} | fields(number), order)
        + extension
        + row.astype(dtype).tobytes()
        for number, row in enumerate(rows)
    )


def segy(rows, binary=None, texts=b"", tail=b"", order="big", **traces):
    fields = {(3217, 2): 4000, SAMPLES: len(rows[0]) % 65536, FORMAT: 5} | (binary or {})
    return text() + header(400, fields, order, 3201) + texts + traces_of(rows, order=order, **traces) + tail
