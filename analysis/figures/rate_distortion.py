"""Ratio against SNR. Higher is smaller at the same error."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec
from ..style import label_axes
from ..text import curves_of, field_of
from .common import draw_curves, having, panel_per_field


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    draw_curves(axes, curves_of(rows), "snr_db", "ratio")
    label_axes(axes, field_of(rows[0]), "SNR (dB)", "Ratio (raw bytes / stream bytes)", log="y")


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    return panel_per_field(spec, having(results.rows, "snr_db", "ratio"), draw_panel)
