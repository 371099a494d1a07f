"""The stacked gradient against the uncompressed one, by the total ratio of the run. Rings mark each limit."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, group_by, normalized, number, numbers
from ..style import label_axes, panels, set_heading, shared_legend
from ..text import cube_or_shape, curves_of, unusual_setup
from .common import draw_curves, having

# Each panel has a column, a title, a label and the letters of its logarithmic axes.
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


def survey_of(row: Row) -> str:
    return ", ".join([f"{row['model']} {cube_or_shape(row['shape'])}", *unusual_setup(row), f"shots: {row['shots']}"])


def draw_survey(rows: list[Row], limited: str, spec: Spec) -> Figure:
    measures = [measure for measure in MEASURES if having(rows, measure[0])]
    if len(measures) == len(MEASURES):
        # The angle follows from the error and the bias, so it gives way and leaves four panels.
        measures = [measure for measure in measures if measure[0] != "angle_degrees"]
    figure, all_axes = panels(spec, len(measures))
    for axes, (column, title, label, log) in zip(all_axes, measures, strict=True):
        draw_curves(axes, curves_of(rows), "ratio", column)
        if normalized(column) == limited:
            mark_limits(axes, rows, column)
        label_axes(axes, title, "Total ratio (raw bytes / stored bytes)", label, log)
    set_heading(figure, survey_of(rows[0]))
    shared_legend(figure)
    return figure


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    limited = normalized(results.config.get("tolerance_of", "relative_error"))
    rows = [row | {"survey": survey_of(row)} for row in having(results.rows, "ratio", "relative_error")]
    for survey in group_by(rows, "survey").values():
        yield draw_survey(survey, limited, spec)
