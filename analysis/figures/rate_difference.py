"""Size relative to a baseline at equal error, averaged over the range of SNR that both curves cover."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..rates import relative_size
from ..results import Results, Row, Spec, group_by, normalized
from ..text import curves_of, field_of
from .common import draw_bars, having, panel_per_field


def relative_sizes(rows: list[Row], baseline: str) -> tuple[str, dict[str, float]]:
    """Returns the name of the baseline's curve, and the sizes, rising. `baseline` may name a curve or a codec."""
    curves = curves_of(rows)
    named = [name for name in curves if normalized(name) == normalized(baseline)]
    of_codec = [name for name, curve in curves.items() if normalized(baseline) in ("", curve[0]["codec"])]
    base = next(iter(named + of_codec), "")
    sizes = {name: relative_size(curve, curves.get(base, [])) for name, curve in curves.items()}
    return base, dict(
        sorted(((name, size) for name, size in sizes.items() if math.isfinite(size)), key=lambda pair: pair[1])
    )


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    def draw_panel(axes: Axes, rows: list[Row]) -> None:
        base, sizes = relative_sizes(rows, spec.baseline)
        firsts = [curves_of(rows)[name][0] for name in sizes]
        draw_bars(
            axes, list(sizes), firsts, np.array(list(sizes.values())), [f"{size - 1:+.0%}" for size in sizes.values()]
        )
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=field_of(rows[0]), xlabel=f"Bytes / bytes of {base}, at equal error")

    fields = group_by(having(results.rows, "snr_db"), "data")
    bars = {name: len(relative_sizes(rows, spec.baseline)[1]) for name, rows in fields.items()}
    rows = [row for name, members in fields.items() if bars[name] > 1 for row in members]
    return panel_per_field(spec, rows, draw_panel, 0.9 + 0.22 * max(bars.values(), default=0))
