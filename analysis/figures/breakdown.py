"""What each stream's bytes are spent on."""

from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Results, Row, Spec, numbers
from ..text import distinct_names, field_of, short
from .common import bars_height, draw_stacks, having, name_bars, panel_per_field

PARTS = {
    "index_bytes": "header, index and checksums",
    "fixed_bytes": "fixed cost of blocks",
    "significance_bytes": "significance",
    "value_bytes": "values",
    "coded_bytes": "significance and values, coded together",
    "unstored_bytes": "blocks of zeros: in the published layout, not in our streams",
}


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    ends = draw_stacks(axes, {name: numbers(rows, column) / 1e6 for column, name in PARTS.items()})
    ratios = numbers(rows, "raw_bytes") / 1e6 / ends
    name_bars(axes, distinct_names(rows, with_quality=True), ends, [f"{short(ratio)}:1" for ratio in ratios])
    axes.set(title=field_of(rows[0]), xlabel="Size (MB), and the ratio of the whole bar")


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    rows = having(results.rows, "index_bytes")
    return panel_per_field(spec, rows, draw_panel, bars_height(rows))
