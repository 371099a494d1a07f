"""Raw bytes over the median time of the whole call."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec, numbers
from ..style import in_batches, set_heading
from ..text import devices_of
from .common import draw_bars, encode_and_decode_panels, having, names_across_fields


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    for rows in in_batches(having(results.rows, "encode_gbs", "decode_gbs"), 32):
        figure, sides = encode_and_decode_panels(spec, len(rows))
        for direction, axes in sides.items():
            draw_bars(axes, names_across_fields(rows), rows, numbers(rows, f"{direction}_gbs"))
            axes.set_xlabel(f"{direction.capitalize()} (GB/s of raw data)")
        set_heading(figure, devices_of(rows))
        yield figure
