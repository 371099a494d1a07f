"""What the project set out to reach, beside what it measured."""

from ..cells import cell, rounded
from .common import Table

# The case, the labels of its rows in `speed`, its codecs, and the least GB/s to encode and to decode.
GPU_GOALS = [
    ("late, 512³", ["snapshots", "late"], ["octree", "ans"], 1600, 1600),
    ("early, 512³", ["snapshots", "early"], ["octree", "ans"], 1700, 2200),
    ("late, a step ten times finer", ["10x finer"], ["ans"], 1200, 1200),
    ("256³", ["small"], ["ans"], 900, 900),
    ("8192²", ["plane"], ["quadtree", "ans"], 900, 900),
    ("500³ window", ["window"], ["ans"], 1200, 1200),
    ("`--snr`, DCT", ["by snr dct"], ["ans"], 500, 1200),
    ("`--max-error`, DCT", ["by max_error dct"], ["ans"], 500, 1200),
]
OVER_BITCOMP = 1.3
OVER_CVXCOMPRESS = {"octree": 2.5, "ans": 2.0}
CPU_RUNS = {"speed_threads": "Xeon", "speed_cpu": "EPYC"}
COLUMNS = ("encode_gbs", "decode_gbs")


def line(case: str, codec: str, values: list[float], goals: list[float]) -> list[str]:
    cells = [case, f"`{codec}`"]
    for value, goal in zip(values, goals, strict=True):
        cells += [f"{goal:,g}", rounded(value) if value >= goal else f"**{rounded(value)}: missed**"]
    return cells


def goals() -> Table:
    table = [["Case", "Codec", "Encode: goal", "Measured", "Decode: goal", "Measured"]]
    for case, labels, codecs, *least in GPU_GOALS:
        for codec in codecs:
            table.append(line(case, codec, [cell("speed", column, *labels, codec) for column in COLUMNS], [*least]))
    for codec in ("octree", "ans"):
        factors = [
            cell("speed", column, "snapshots", "late", codec) / cell("speed", column, "late", "bitcomp-sparse")
            for column in COLUMNS
        ]
        table.append(line("late, over sparse Bitcomp", codec, factors, [OVER_BITCOMP] * 2))
    for run, processor in CPU_RUNS.items():
        for codec, goal in OVER_CVXCOMPRESS.items():
            factors = [
                cell(run, column, "by scale 2 threads", codec) / cell(run, column, "2 threads", "cvxcompress")
                for column in COLUMNS
            ]
            table.append(line(f"two {processor} threads, over CvxCompress", codec, factors, [goal] * 2))
    return table
