"""The time of each stage on the GPU. Stages are timed apart, so they need not add up to the whole call."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec, numbers
from ..style import in_batches, set_heading, shared_legend
from ..text import devices_of, short
from .common import draw_stacks, encode_and_decode_panels, name_bars, names_across_fields


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    timed = [row for row in results.rows if any(cell and "code_us_" in column for column, cell in row.items())]
    for rows in in_batches(timed, 32):
        stages = {column.partition("_us_")[2]: None for row in rows for column in row if "code_us_" in column}
        figure, sides = encode_and_decode_panels(spec, len(rows))
        for direction, axes in sides.items():
            ends = draw_stacks(axes, {stage: numbers(rows, f"{direction}_us_{stage}") for stage in stages})
            name_bars(axes, names_across_fields(rows), ends, [short(end) for end in ends])
            axes.set_xlabel(f"{direction.capitalize()} (\u00b5s)")
        set_heading(figure, devices_of(rows))
        shared_legend(figure)
        yield figure
