"""Each codec's image at its highest ratio within the tolerance, and its error, both after a Laplacian filter."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec
from .gradient_images import draw_images


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    return draw_images(results, spec, "laplacian")
