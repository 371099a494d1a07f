"""Each codec's image at its highest ratio within the tolerance, and its difference from the uncompressed image."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from ..results import Attachment, Results, Spec, Values, number
from ..style import panels
from ..text import name_of, short
from .slices import clip_of

ERROR_GAIN = 50


def show(axes: Axes, values: Values, place: Attachment, title: str) -> AxesImage:
    top, left, pixel = (number(place.labels, name) / 1000 for name in ("top_m", "left_m", "pixel_m"))
    extent = (left, left + pixel * values.shape[1], top + pixel * values.shape[0], top)
    image = axes.imshow(values, cmap="gray", extent=extent, interpolation="lanczos")
    axes.set(title=title, xlabel="Distance (km)", ylabel="Depth (km)")
    axes.label_outer()
    return image


def with_depth_gain(attachment: Attachment) -> Values:
    """Waves weaken with depth, and without a gain only the shallow reflectors would show."""
    depths = number(attachment.labels, "top_m") + number(attachment.labels, "pixel_m") * np.arange(
        len(attachment.values)
    )
    return attachment.values * depths[:, np.newaxis]


def draw_sections(velocity: Attachment, gradient: Attachment, errors: Sequence[Attachment]) -> Figure:
    height = min(0.35 + 4.3 * gradient.values.shape[0] / gradient.values.shape[1], 3)
    figure, axes = panels(2 * len(errors) + 2, height)
    exact = with_depth_gain(gradient)
    images = [show(axes[0], exact, gradient, "uncompressed")]
    model = show(axes[1], velocity.values / 1000, velocity, "true velocity")
    model.set_cmap("viridis")
    figure.colorbar(model, cax=axes[1].inset_axes((1.015, 0, 0.025, 1)), label="km/s")
    for left, right, error in zip(axes[2::2], axes[3::2], errors, strict=True):
        difference, labels = with_depth_gain(error), error.labels
        name = f"{name_of(labels)}, ratio {short(number(labels, 'ratio'))}"
        size = f"difference \u00d7 {ERROR_GAIN} (error {number(labels, 'relative_error'):.2%})"
        images += [show(left, exact + difference, error, name), show(right, ERROR_GAIN * difference, error, size)]
    for image in images:
        image.set_clim(-clip_of([exact]), clip_of([exact]))
    figure.suptitle("Gradients times depth, on one grey scale, clipped at the 99.5th percentile", fontsize="medium")
    return figure


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for velocity, gradient in zip(
        results.attachments_named("velocity"), results.attachments_named("gradient"), strict=True
    ):
        yield draw_sections(velocity, gradient, results.attachments_named("gradient_error"))
