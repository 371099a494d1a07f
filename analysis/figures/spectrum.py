"""Spectra along the last axis, and the error by position in a block. Seams would raise the ends of the latter."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Attachment, Results, Spec, Values, number
from ..style import label_axes, panels, set_heading, shared_legend
from ..text import field_of
from .profiles import fields_with, profiles_of


def in_decibels(spectrum: Attachment, rms: float) -> tuple[Values, Values]:
    """Wavenumbers, and levels with gaps where the spectrum is zero."""
    wavenumbers = np.arange(spectrum.values.size) / number(spectrum.labels, "line_length")
    return wavenumbers, 20 * np.log10(np.where(spectrum.values > 0, spectrum.values, np.nan) / (rms or 1))


def draw_spectra(axes: Axes, results: Results, data: str, rms: float) -> None:
    for original in results.attachments_named("spectrum"):
        if original.labels["data"] == data:
            axes.plot(*in_decibels(original, rms), color="0.65", linewidth=2.5, label="the field itself")
    for profile in profiles_of(results, "error_spectrum", data):
        axes.plot(*in_decibels(profile.attachment, rms), **profile.look)
    label_axes(axes, "Spectrum of the error", "Wavenumber (cycles per sample)", "Level (dB over the field's RMS)")


def draw_seams(axes: Axes, results: Results, data: str) -> None:
    for profile in profiles_of(results, "seam_profile", data):
        errors = profile.attachment.values
        axes.plot(errors / (np.sqrt(np.mean(errors**2)) or 1), **profile.look)
    label_axes(
        axes, "Error within a block", "Position along the last axis, modulo 32 (samples)", "RMS error / its mean"
    )


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for data, rows in fields_with(results, "error_spectrum").items():
        figure, (left, right) = panels(spec, 2)
        draw_spectra(left, results, data, number(rows[0], "rms"))
        draw_seams(right, results, data)
        set_heading(figure, field_of(rows[0]))
        shared_legend(figure)
        yield figure
