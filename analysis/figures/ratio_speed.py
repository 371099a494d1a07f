"""Ratio against throughput. Up and to the right is better."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec, group_by
from ..style import label_axes, panels, shared_legend
from ..text import curves_of, devices_of, field_of
from .common import draw_curves, having


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for rows in group_by(having(results.rows, "ratio", "encode_gbs", "decode_gbs"), "data").values():
        figure, all_axes = panels(2)
        for axes, direction in zip(all_axes, ("Encode", "Decode"), strict=True):
            draw_curves(axes, curves_of(rows), f"{direction.lower()}_gbs", "ratio")
            label_axes(axes, "", f"{direction} (GB/s of raw data)", "Ratio (raw bytes / stream bytes)", log="xy")
        figure.suptitle(f"{field_of(rows[0])} on {devices_of(rows)}", fontsize="medium")
        shared_legend(figure)
        yield figure
