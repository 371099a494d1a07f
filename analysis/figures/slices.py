"""A section of the original, and for each codec the decoded section and its error, each with its own scale."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Attachment, Results, Spec, Values, number, to_number
from ..style import in_batches, is_narrow, set_heading
from ..text import distinct_names, field_of, short


@dataclass(frozen=True)
class Axis:
    name: str
    unit: str
    start: float  # the position of the section's first sample
    spacing: float

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def edges(self, samples: int) -> tuple[float, float]:
        return self.start - self.spacing / 2, self.start + self.spacing * (samples - 0.5)


def configured_axis(keys: Mapping[str, str], name: str, first_sample: float) -> Axis:
    spacing = to_number(keys.get("spacing", "1"))
    start = to_number(keys.get("origin", "0")) + spacing * first_sample
    return Axis(keys.get("name", name), keys.get("unit", "" if "spacing" in keys else "samples"), start, spacing)


def axes_of(section: Attachment, spec: Spec) -> tuple[Axis, Axis]:
    """Describes the field's first and last axes. A snapshot knows its own, unless the config says otherwise."""
    labels = section.labels
    if "pixel_m" in labels and not spec.axes:
        top, left, pixel = (number(labels, name) / 1000 for name in ("top_m", "left_m", "pixel_m"))
        return Axis("Depth", "km", top, pixel), Axis("Distance", "km", left, pixel)
    first, last = spec.axes or ({}, {})
    return (
        configured_axis(first, "First axis", number(labels, "first_row")),
        configured_axis(last, "Last axis", number(labels, "first_column")),
    )


def clip_of(images: Sequence[Values]) -> float:
    """A few large samples, such as those at a source, must not wash out the rest."""
    sizes = np.abs(np.concatenate([image[np.isfinite(image)] for image in images] + [np.zeros(1)]))
    return float(np.percentile(sizes, 99.5) or sizes.max() or 1)


@dataclass(frozen=True)
class View:
    """How the sections of one field lie on the page."""

    vertical: Axis
    horizontal: Axis
    shape: tuple[int, ...]  # as shown
    spec: Spec

    @staticmethod
    def of(section: Attachment, spec: Spec) -> "View":
        order = -1 if spec.transpose else 1
        vertical, horizontal = axes_of(section, spec)[::order]
        return View(vertical, horizontal, section.values.shape[::order], spec)

    def height_over_width(self) -> float:
        """Two axes in one unit are drawn to scale, as far as that stays legible."""
        if self.vertical.unit != self.horizontal.unit or self.vertical.unit in ("", "samples"):
            return 1
        height, width = self.shape[0] * self.vertical.spacing, self.shape[1] * self.horizontal.spacing
        return min(max(height / width, 0.25), 2)

    def show(self, axes: Axes, values: Values, clip: float, title: str) -> None:
        top, bottom = self.vertical.edges(self.shape[0])
        extent = (*self.horizontal.edges(self.shape[1]), bottom, top)
        axes.imshow(
            values.T if self.spec.transpose else values,
            cmap="gray",
            vmin=-clip,
            vmax=clip,
            extent=extent,
            aspect="auto",
        )
        axes.set_box_aspect(self.height_over_width())
        axes.set(title=title, xlabel=self.horizontal.label, ylabel=self.vertical.label)
        if self.spec.upward:
            axes.invert_yaxis()
        axes.label_outer()


def draw_field(results: Results, original: Attachment, errors: Sequence[Attachment], spec: Spec) -> Figure:
    rows = [results.row_of(error) for error in errors]
    view, columns = View.of(original, spec), len(errors) + 1
    width = spec.width or 2.7 * columns + 1.2
    panel_height = (width - 1.2) / columns * view.height_over_width()
    figure = Figure(figsize=(width, 2 * panel_height + 1.3), layout="compressed")
    upper, lower = figure.subplots(2, columns)
    clip, error_clip = clip_of([original.values]), clip_of([error.values for error in errors])
    view.show(upper[0], original.values, clip, "original")
    comma = ",\n" if is_narrow(spec) else ", "
    for column, (error, row, name) in enumerate(zip(errors, rows, distinct_names(rows, True), strict=True), 1):
        view.show(
            upper[column], original.values + error.values, clip, f"{name}{comma}ratio {short(number(row, 'ratio'))}"
        )
        view.show(lower[column], error.values, error_clip, f"error{comma}SNR {number(row, 'snr_db'):.1f} dB")
    # The original has no error under it, so its neighbours take over the labels.
    lower[0].remove()
    upper[0].set_xlabel(view.horizontal.label)
    upper[0].tick_params(labelbottom=True)
    lower[1].set_ylabel(view.vertical.label)
    lower[1].tick_params(labelleft=True)
    gain = short(clip / error_clip, 2)
    for axes, label in [(upper[-1], "Amplitude"), (lower[-1], f"Error (gain {gain}\u00d7)")]:
        figure.colorbar(axes.images[0], cax=axes.inset_axes((1.04, 0, 0.05, 1)), label=label)
    set_heading(figure, field_of(rows[0]))
    return figure


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for original in results.attachments_named("slice"):
        errors = [
            error
            for error in results.attachments_named("error_slice")
            if error.labels["data"] == original.labels["data"]
        ]
        for batch in in_batches(errors if original.values.ndim == 2 else [], 1 if is_narrow(spec) else 3):
            yield draw_field(results, original, batch, spec)
