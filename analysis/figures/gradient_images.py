"""Each codec's image at its highest ratio within the tolerance, and its difference from the uncompressed image."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from ..results import Attachment, Results, Spec, Values, number
from ..style import SCREEN_WIDTH, is_narrow, panels, set_heading
from ..text import name_of, short
from .slices import clip_of

ERROR_GAIN = 50
LAPLACIAN_GAIN = 20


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


def draw_sections(spec: Spec, velocity: Attachment, image: Attachment, errors: Sequence[Attachment]) -> Figure:
    """The image is the gradient or its Laplacian, and each error is a difference from it."""
    filtered = image.name == "laplacian"
    gain, column = (LAPLACIAN_GAIN, "laplacian_error") if filtered else (ERROR_GAIN, "relative_error")
    panel_width = (spec.width or SCREEN_WIDTH) / (1 if is_narrow(spec) else 2) - 0.45
    height = min(0.35 + panel_width * image.values.shape[0] / image.values.shape[1], 3)
    figure, axes = panels(spec, 2 * len(errors) + 2, height)
    figure.set_figheight(figure.get_figheight() + 0.3)
    exact = with_depth_gain(image)
    images = [show(axes[0], exact, image, "uncompressed")]
    model = show(axes[1], velocity.values / 1000, velocity, "true velocity")
    model.set_cmap("viridis")
    figure.colorbar(model, cax=axes[1].inset_axes((1.015, 0, 0.025, 1)), label="km/s")
    for left, right, error in zip(axes[2::2], axes[3::2], errors, strict=True):
        difference, labels = with_depth_gain(error), error.labels
        name = f"{name_of(labels)}, ratio {short(number(labels, 'ratio'))}"
        size = f"difference \u00d7 {gain} (error {number(labels, column):.2%})"
        images += [show(left, exact + difference, error, name), show(right, gain * difference, error, size)]
    for shown in images:
        shown.set_clim(-clip_of([exact]), clip_of([exact]))
    subject = "Filtered gradients" if filtered else "Gradients"
    set_heading(figure, f"{subject} times depth, on one grey scale, clipped at the 99.5th percentile")
    return figure


def draw_images(results: Results, spec: Spec, name: str) -> Iterator[Figure]:
    for velocity, image in zip(results.attachments_named("velocity"), results.attachments_named(name), strict=False):
        yield draw_sections(spec, velocity, image, results.attachments_named(f"{name}_error"))


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    return draw_images(results, spec, "gradient")
