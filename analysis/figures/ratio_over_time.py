"""Ratio against time step. The legend has the ratio of the whole run: total bytes over total bytes."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..rates import total_ratio
from ..results import Results, Row, Spec
from ..style import label_axes
from ..text import curves_of, field_of, quality_of, short
from .common import draw_curves, having, panel_per_field


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    curves: dict[str, list[Row]] = {}
    for name, members in curves_of(rows).items():
        for row in members:
            curves.setdefault(f"{name} at {quality_of(row)}", []).append(row)
    draw_curves(
        axes, {f"{name}: {short(total_ratio(run))} in all": run for name, run in curves.items()}, "time_step", "ratio"
    )
    title = field_of(rows[0] | {"data": rows[0].get("series") or "wavefield", "time_step": ""})
    label_axes(
        axes, title, f"Time step (of {rows[0].get('dt_ms', 1.5)} ms)", "Ratio (raw bytes / stream bytes)", log="y"
    )


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    return panel_per_field(spec, having(results.rows, "time_step", "ratio"), draw_panel, column="series")
