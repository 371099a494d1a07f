"""The ratio after each change, and its gain over the first row. A row is named by its sweep."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, numbers
from ..text import distinct_names, field_of, short
from .common import bars_height, draw_bars, having, panel_per_field


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    ratios = numbers(rows, "ratio")
    names = [row.get("sweep") or name for row, name in zip(rows, distinct_names(rows), strict=True)]
    draw_bars(axes, names, rows, ratios, [f"{short(ratio)} ({ratio / ratios[0]:.2f}\u00d7)" for ratio in ratios])
    axes.set(title=field_of(rows[0]), xlabel="Ratio (raw bytes / stream bytes)")


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    rows = having(results.rows, "ratio")
    return panel_per_field(spec, rows, draw_panel, bars_height(rows))
