"""Throughput against the number of threads."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec, group_by, numbers
from ..style import label_axes, panels, set_heading, shared_legend
from ..text import curves_of, devices_of, field_of
from .common import draw_curves, having


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for rows in group_by(having(results.rows, "threads", "encode_gbs"), "data").values():
        figure, all_axes = panels(spec, 2)
        curves = curves_of([row | {"variant": row.get("transform", "").removeprefix("auto")} for row in rows])
        for axes, direction in zip(all_axes, ("Encode", "Decode"), strict=True):
            draw_curves(axes, curves, "threads", f"{direction.lower()}_gbs")
            label_axes(axes, "", "Threads", f"{direction} (GB/s of raw data)", log="xy")
            axes.set_xticks(sorted(set(numbers(rows, "threads"))))
        set_heading(figure, f"{field_of(rows[0])} on {devices_of(rows)}")
        shared_legend(figure)
        yield figure
