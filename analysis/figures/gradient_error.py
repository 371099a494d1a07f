"""The stacked gradient against the uncompressed one, by the total ratio of the run. Rings mark each limit."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, normalized, number, numbers
from ..style import label_axes, panels, shared_legend
from ..text import curves_of
from .common import draw_curves, having

# Column, title, label and logarithmic axes.
MEASURES = (
    ("relative_error", "Relative error", "Error norm / gradient norm", "xy"),
    ("laplacian_error", "Relative error after a Laplacian filter", "Error norm / filtered gradient norm", "xy"),
    ("deep_error", "Relative error in the deeper half", "Error norm / gradient norm", "xy"),
    ("angle_degrees", "Angle", "Angle (degrees)", "xy"),
    ("amplitude_bias", "Amplitude bias", "Relative amplitude - 1", "x"),
)


def mark_limits(axes: Axes, rows: list[Row], column: str) -> None:
    best = [row for row in rows if row.get("best")]
    axes.axhline(number(rows[0], "tolerance"), color="0.3", linewidth=0.8, zorder=1, label="tolerance")
    axes.plot(numbers(best, "ratio"), numbers(best, column), "o", ms=12, mfc="none", mec="black")


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    rows = having(results.rows, "ratio", "relative_error")
    if not rows:
        return
    measures = [measure for measure in MEASURES if having(rows, measure[0])]
    if len(measures) == len(MEASURES):
        # The angle follows from the error and the bias, so it gives way and leaves four panels.
        measures = [measure for measure in measures if measure[0] != "angle_degrees"]
    limited = normalized(results.config.get("tolerance_of", "relative_error"))
    figure, all_axes = panels(len(measures))
    for axes, (column, title, label, log) in zip(all_axes, measures, strict=True):
        draw_curves(axes, curves_of(rows), "ratio", column)
        if normalized(column) == limited:
            mark_limits(axes, rows, column)
        label_axes(axes, title, "Total ratio (raw bytes / stored bytes)", label, log)
    figure.suptitle(f"{rows[0]['model']} {rows[0]['shape']}, shots: {rows[0]['shots']}", fontsize="medium")
    shared_legend(figure)
    yield figure
