"""The distribution of each codec's errors, in units of their RMS, beside a Gaussian."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, number
from ..style import label_axes
from ..text import field_of
from .common import panel_per_field
from .profiles import fields_with, profiles_of


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    def draw_panel(axes: Axes, rows: list[Row]) -> None:
        for profile in profiles_of(results, "error_histogram", rows[0]["data"]):
            shares, width = profile.attachment.values, number(profile.attachment.labels, "bin_width")
            centres = (np.arange(shares.size) - shares.size // 2) * width
            axes.plot(centres, np.where(shares > 0, shares / width, np.nan), **profile.look)
        errors = np.linspace(-5, 5, 101)
        axes.plot(errors, np.exp(-(errors**2) / 2) / np.sqrt(2 * np.pi), color="0.6", lw=0.8, label="Gaussian")
        label_axes(axes, field_of(rows[0]), "Error / RMS error", "Probability density (per RMS error)", log="y")

    return panel_per_field(spec, [rows[0] for rows in fields_with(results, "error_histogram").values()], draw_panel)
