"""Ratio against throughput. Up and to the right is better."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Row, Spec, group_by, numbers
from ..style import label_axes, panels, set_heading, shared_legend
from ..text import curves_of, devices_of, field_of
from .common import draw_curves, having


def threads_apart(rows: list[Row]) -> tuple[list[Row], str]:
    """A number of threads that all rows share goes from their names to the title. Others are always named."""
    counts = {row.get("threads", "") for row in rows}
    named, words = [], ""
    for row in rows:
        count = row.get("threads", "")
        words = count and f"{count} thread{'' if count == '1' else 's'}"
        rest = row.get("variant", "").replace(words, "").strip()
        named.append(row | {"variant": rest if len(counts) == 1 else f"{rest} {words}".strip()})
    return named, f", {words}" if words and len(counts) == 1 else ""


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for field in group_by(having(results.rows, "ratio", "encode_gbs", "decode_gbs"), "data").values():
        rows, threads = threads_apart(field)
        figure, all_axes = panels(spec, 2)
        for axes, direction in zip(all_axes, ("Encode", "Decode"), strict=True):
            draw_curves(axes, curves_of(rows), f"{direction.lower()}_gbs", "ratio", along="ratio")
            speeds = numbers(rows, f"{direction.lower()}_gbs")
            # A narrow logarithmic axis would make small differences look large.
            wide = speeds.max() > 10 * speeds.min()
            label_axes(
                axes, "", f"{direction} (GB/s of raw data)", "Ratio (raw bytes / stream bytes)", "xy" if wide else "y"
            )
            if not wide:
                axes.set_xlim(0, 1.1 * speeds.max())
        set_heading(figure, f"{field_of(rows[0])} on {devices_of(rows)}{threads}")
        shared_legend(figure)
        yield figure
