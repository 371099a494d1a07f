"""A section of the original, and for each codec the decoded section and its error, each with its own scale."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Attachment, Results, Spec, Values, number
from ..style import in_batches
from ..text import distinct_names, field_of, short


def clip_of(images: Sequence[Values]) -> float:
    """A few large samples, such as those at a source, must not wash out the rest."""
    sizes = np.abs(np.concatenate([image[np.isfinite(image)] for image in images] + [np.zeros(1)]))
    return float(np.percentile(sizes, 99.5) or sizes.max() or 1)


def show(axes: Axes, image: Values, place: Attachment, clip: float, title: str) -> None:
    top, left = number(place.labels, "first_row"), number(place.labels, "first_column")
    extent = (left, left + image.shape[1], top + image.shape[0], top)
    axes.imshow(image, cmap="gray", vmin=-clip, vmax=clip, extent=extent, aspect="auto")
    axes.set(title=title, xlabel="Last axis (samples)", ylabel="First axis (samples)")
    axes.label_outer()


def draw_field(results: Results, original: Attachment, errors: Sequence[Attachment]) -> Figure:
    rows = [results.row_of(error) for error in errors]
    figure = Figure(figsize=(2.7 * (len(errors) + 1) + 1.2, 5.8), layout="constrained")
    grid = figure.add_gridspec(2, len(errors) + 1)
    clip, error_clip = clip_of([original.values]), clip_of([error.values for error in errors])
    upper = [figure.add_subplot(grid[0, column]) for column in range(len(errors) + 1)]
    lower = [figure.add_subplot(grid[1, column + 1]) for column in range(len(errors))]
    show(upper[0], original.values, original, clip, "original")
    for column, (error, row, name) in enumerate(
        zip(errors, rows, distinct_names(rows, with_quality=True), strict=True)
    ):
        show(
            upper[column + 1],
            original.values + error.values,
            original,
            clip,
            f"{name}, ratio {short(number(row, 'ratio'))}",
        )
        show(lower[column], error.values, original, error_clip, f"error, SNR {number(row, 'snr_db'):.1f} dB")
    upper[0].set_xlabel("Last axis (samples)")
    upper[0].tick_params(labelbottom=True)
    lower[0].set_ylabel("First axis (samples)")
    lower[0].tick_params(labelleft=True)
    figure.colorbar(upper[0].images[0], ax=upper, label="Amplitude (units of the data)", pad=0.02)
    figure.colorbar(
        lower[0].images[0], ax=lower, label=f"Error, at {short(clip / error_clip, 2)}\u00d7 the gain", pad=0.02
    )
    figure.suptitle(field_of(rows[0]), fontsize="medium")
    return figure


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for original in results.attachments_named("slice"):
        errors = [
            error
            for error in results.attachments_named("error_slice")
            if error.labels["data"] == original.labels["data"]
        ]
        for batch in in_batches(errors if original.values.ndim == 2 else [], 3):
            yield draw_field(results, original, batch)
