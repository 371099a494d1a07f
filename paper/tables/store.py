"""Tables of the snapshot store."""

import numpy as np

from analysis.results import number, numbers
from analysis.text import cube_or_shape

from ..cells import percent, results, rounded
from .common import Table, cells_of

LAYERS = {"device": "Device memory", "host": "Host memory", "disk": "A file"}


def layers() -> Table:
    table = [["Grid", "Streams go to", "Ratio", "Added by `append`", "Added by `correlate`"]]
    for name in ("store_cost", "store_cost_2d"):
        for measured in results(name).select({"variant": list(LAYERS)}).rows:
            added = (percent(number(measured, column)) for column in ("overhead", "backward_overhead"))
            labels = [cube_or_shape(measured["shape"]), LAYERS[measured["variant"]]]
            table.append([*labels, *cells_of(measured, "ratio"), *added])
    return table


def budgets() -> Table:
    """A constant step's error in the same bytes is interpolated between two steps, in logarithms."""
    study = results("imaging_budget")
    steps = sorted(study.select({"quality": "step"}).rows, key=lambda row: number(row, "stored_bytes"))
    sizes, errors = (np.log(numbers(steps, column)) for column in ("stored_bytes", "relative_error"))
    table = [["Budget for a shot, kB", "Used", "Total ratio", "The gradient's error", "Over that of a constant step"]]
    for measured in study.select({"quality": "budget"}).rows:
        budget, stored, error = (number(measured, column) for column in ("value", "stored_bytes", "relative_error"))
        constant = np.exp(np.interp(np.log(stored), sizes, errors, left=np.nan, right=np.nan))
        used = stored / (budget * number(measured, "shots"))
        table.append(
            [
                f"{budget / 1000:,g}",
                f"{used:.0%}",
                *cells_of(measured, "ratio"),
                f"{error:.1e}",
                rounded(error / constant),
            ]
        )
    return table
