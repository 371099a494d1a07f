"""Lines and bars that several figures draw."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..results import Row, Spec, Values, group_by, numbers
from ..style import colour_of, in_batches, is_narrow, look_name, look_of, panels, shared_legend
from ..text import cube_or_shape, distinct_names, short

# The parts of a stacked bar. The counts have no common factor, so the pairs do not soon repeat.
PART_SHADES = ("0.15", "white", "0.55", "0.88", "#fde9b8", "#a9cbe8", "#cfe5c3")
PART_HATCHES = ("", "////", "", "", "....", "xxxx", "\\\\", "||||", "++", "oo", "----", "OO", "**", "//", "..", "xx")


def having(rows: Sequence[Row], *columns: str) -> list[Row]:
    """Keeps the rows with a finite number in each of the columns."""
    return [row for row in rows if all(np.isfinite(numbers([row], column)[0]) for column in columns)]


def panel_per_field(
    spec: Spec, rows: Sequence[Row], draw: Callable[[Axes, list[Row]], None], height: float = 0, column: str = "data"
) -> Iterator[Figure]:
    for batch in in_batches(list(group_by(rows, column).values()), 2 if is_narrow(spec) else 4):
        figure, all_axes = panels(spec, len(batch), height)
        for axes, group in zip(all_axes, batch, strict=True):
            draw(axes, group)
        shared_legend(figure)
        yield figure


def bars_height(rows: Sequence[Row]) -> float:
    """Returns the height of a panel with a bar for each row of one field."""
    return 0.9 + 0.26 * max(map(len, group_by(rows, "data").values()), default=0)


def draw_curves(axes: Axes, curves: Mapping[str, Sequence[Row]], x: str, y: str, along: str = "") -> None:
    """Joins the points in the order of the column `along`, by default `x`."""
    variants: Counter[str] = Counter()
    for name, rows in curves.items():
        codec, order = look_name(rows[0]), np.argsort(numbers(rows, along or x))
        look = look_of(codec, variants[codec])
        if len(rows) == 1:
            look.update(linestyle="none", markersize=1.6 * look["markersize"])
        axes.plot(numbers(rows, x)[order], numbers(rows, y)[order], label=name, **look)
        variants[codec] += 1


def name_bars(axes: Axes, names: Sequence[str], ends: Values, texts: Sequence[str]) -> None:
    """Puts the names on the left, from the top down, and a text after each bar."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlim(0, (ends.max() or 1) * (1.06 + 0.025 * max(map(len, texts))))
    axes.grid(visible=True, axis="x")
    for position, (end, text) in enumerate(zip(ends, texts, strict=True)):
        label = axes.annotate(text, (end, position), (3, 0), textcoords="offset points", va="center", fontsize="small")
        label.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.5})


def draw_bars(axes: Axes, names: Sequence[str], rows: Sequence[Row], values: Values, texts: Sequence[str] = ()) -> None:
    axes.barh(range(len(names)), values, 0.7, color=[colour_of(look_name(row)) for row in rows])
    name_bars(axes, names, values, texts or [short(value) for value in values])


def draw_stacks(axes: Axes, parts: Mapping[str, Values]) -> Values:
    """Gives the length of each bar. A part has its look by its position, and counts NaN as nothing."""
    ends = np.zeros(len(next(iter(parts.values()))))
    for index, (name, values) in enumerate(parts.items()):
        shade, hatch = PART_SHADES[index % len(PART_SHADES)], PART_HATCHES[index % len(PART_HATCHES)]
        shade = "0.75" if hatch and shade == PART_SHADES[0] else shade
        lengths = np.nan_to_num(values)
        if lengths.any():
            axes.barh(range(len(ends)), lengths, 0.7, ends, color=shade, hatch=hatch, ec="black", lw=0.5, label=name)
        ends = ends + lengths
    return ends


def encode_and_decode_panels(spec: Spec, bars: int) -> tuple[Figure, dict[str, Axes]]:
    """Where the two stand side by side, only the left one names its bars."""
    figure, (left, right) = panels(spec, 2, 0.8 + (0.17 if spec.width else 0.24) * bars)
    right.tick_params(labelleft=is_narrow(spec))
    return figure, {"encode": left, "decode": right}


def names_across_fields(rows: Sequence[Row]) -> list[str]:
    """Gives each row's field, and what tells it from the other rows of that field."""
    names = {field: iter(distinct_names(group, with_quality=True)) for field, group in group_by(rows, "data").items()}
    return [f"{row['data']} {cube_or_shape(row['shape'])}: {next(names[row['data']])}" for row in rows]
