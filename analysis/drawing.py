"""From a config's `figures` to images."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import matplotlib

from .figures import TYPES
from .results import Results, ResultsError, Spec, listed, normalized
from .style import SETTINGS

DEFAULT_FIGURES = ["rate_distortion", "throughput"]


@dataclass(frozen=True)
class Drawing:
    """One entry of `figures`. It has no images if no row suits it."""

    type: str
    title: str
    caption: str
    images: list[bytes]  # PNG


def specs_of(results: Results) -> Iterator[Spec]:
    default = DEFAULT_FIGURES if results.record.get("kind") == "sweep" else []
    for entry in listed(results.config.get("figures", default)):
        keys = {"type": entry} if isinstance(entry, str) else dict(entry)
        keys["type"] = normalized(keys["type"]).replace("-", "_")
        if keys["type"] not in TYPES:
            raise ResultsError(f"{results.name} asks for an unknown type of figure, {keys['type']!r}")
        yield Spec(**keys)


def draw(results: Results, spec: Spec) -> Drawing:
    module, title = TYPES[spec.type]
    images = []
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for figure in module.draw(results.select(spec.where), spec):
            image = io.BytesIO()
            figure.savefig(image, format="png", metadata={"Software": None})
            images.append(image.getvalue())
    caption = f"{(module.__doc__ or '').splitlines()[0]} {spec.caption}".strip()
    return Drawing(spec.type, spec.title or title, caption, images)
