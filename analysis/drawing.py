"""Draws the entries of a config's `figures`."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .figures import OVERLAID, TYPES
from .overlay import Runs, overlaid
from .page import Page, formats_of, inches_of
from .results import Results, ResultsError, Spec, is_on, listed, normalized
from .style import PRINT_SETTINGS, SETTINGS

DEFAULT_FIGURES = ["rate_distortion", "throughput"]
# Without dates and versions, the same results give the same files.
METADATA: dict[str, dict[str, Any]] = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Drawing:
    """One entry of `figures`. It has no images if no row suits it."""

    spec: Spec
    title: str
    caption: str
    images: list[Mapping[str, bytes]]  # each in every format that was asked for, and as PNG for the report
    formats: Sequence[str]


def spec_of(entry: str | Mapping[str, Any], config: Mapping[str, Any], page: Page) -> Spec:
    keys: dict[str, Any] = {"type": entry} if isinstance(entry, str) else dict(entry)
    keys["type"] = normalized(keys["type"]).replace("-", "_")
    if keys["type"] not in TYPES:
        raise ValueError(f"there is no type of figure {keys['type']!r}")
    width = keys.get("width", config.get("width"))
    keys["width"] = page.width or (inches_of(width) if width else 0)
    keys |= {flag: is_on(keys[flag]) for flag in ("main", "transpose", "upward") if flag in keys}
    return Spec(**keys)


def specs_of(results: Results, page: Page) -> list[Spec]:
    default = DEFAULT_FIGURES if results.record.get("kind") == "sweep" else []
    try:
        return [spec_of(entry, results.config, page) for entry in listed(results.config.get("figures", default))]
    except (ValueError, TypeError, KeyError) as error:
        raise ResultsError(f"the figures of {results.folder} cannot be drawn: {error}") from error


def file_of(figure: Figure, extension: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=extension, metadata=METADATA[extension])
    return file.getvalue()


def draw(results: Results, spec: Spec, formats: Sequence[str] = ("png",)) -> Drawing:
    module, title = TYPES[spec.type]
    images: list[Mapping[str, bytes]] = []
    with matplotlib.rc_context(SETTINGS | (PRINT_SETTINGS if spec.width else {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for figure in module.draw(results.select(spec.where), spec):
            images.append({extension: file_of(figure, extension) for extension in dict.fromkeys(["png", *formats])})
    caption = f"{(module.__doc__ or '').splitlines()[0]} {spec.caption}".strip()
    return Drawing(spec, spec.title or title, caption, images, formats)


@dataclass(frozen=True)
class Order:
    """A drawing that is still to be made. It has a label if it shows one of several runs."""

    results: Results
    spec: Spec
    formats: Sequence[str]
    label: str = ""

    def draw(self) -> Drawing:
        drawing = draw(self.results, self.spec, self.formats)
        return replace(drawing, title=f"{drawing.title} ({self.label})") if self.label else drawing


def orders_of(runs: Runs, page: Page) -> Iterator[Order]:
    """Orders every figure that any of the runs asks for: once for all of them if its type allows, or else for each."""
    specs: list[Spec] = []
    for run in runs.values():
        specs += [spec for spec in specs_of(run, page) if spec not in specs]
    asked = [name for run in runs.values() for name in listed(run.config.get("formats"))]
    formats = page.formats or formats_of(asked) or ("png",)
    for spec in specs:
        if len(runs) > 1 and spec.type in OVERLAID:
            joined = overlaid({label: run.select(spec.where) for label, run in runs.items()})
            yield Order(joined, replace(spec, where={}), formats)
        else:
            yield from (Order(run, spec, formats, label) for label, run in runs.items())


def draw_configs(configs: Sequence[Runs], page: Page, most_processes: int) -> list[list[Drawing]]:
    """Returns the drawings of each config. Matplotlib takes one core, so more cores need more processes."""
    orders = [list(orders_of(runs, page)) for runs in configs]
    processes = min(sum(map(len, orders)), most_processes)
    if processes <= 1:
        return [[order.draw() for order in config_orders] for config_orders in orders]
    with ProcessPoolExecutor(processes) as pool:
        started = [pool.map(Order.draw, config_orders) for config_orders in orders]
        return [list(drawings) for drawings in started]
