"""The stacked gradient against the uncompressed one, by the total ratio of the run. Rings mark each limit."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, group_by, number, numbers
from ..style import label_axes, panels, shared_legend
from .common import draw_curves, having

# Column, title, label and logarithmic axes.
MEASURES = (
    ("relative_error", "Relative error", "Error norm / gradient norm", "xy"),
    ("deep_error", "Relative error in the deeper half", "Error norm / gradient norm", "xy"),
    ("angle_degrees", "Angle", "Angle (degrees)", "xy"),
    ("amplitude_bias", "Amplitude bias", "Relative amplitude - 1", "x"),
)


def mark_limits(axes: Axes, rows: list[Row]) -> None:
    best = [row for row in rows if row.get("best")]
    axes.axhline(number(rows[0], "tolerance"), color="0.3", linewidth=0.8, zorder=1, label="tolerance")
    axes.plot(numbers(best, "ratio"), numbers(best, "relative_error"), "o", ms=12, mfc="none", mec="black")


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    rows = having(results.rows, "ratio", "relative_error")
    if not rows:
        return
    figure, all_axes = panels(len(MEASURES))
    for axes, (column, title, label, log) in zip(all_axes, MEASURES, strict=True):
        draw_curves(axes, group_by(rows, "codec"), "ratio", column)
        label_axes(axes, title, "Total ratio (raw bytes / stored bytes)", label, log)
    mark_limits(all_axes[0], rows)
    figure.suptitle(f"{rows[0]['model']} {rows[0]['shape']}, shots: {rows[0]['shots']}", fontsize="medium")
    shared_legend(figure)
    yield figure
