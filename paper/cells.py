"""Finds measured values in the committed result tables."""

import math
from functools import cache
from pathlib import Path

from analysis.claims import value_of
from analysis.results import Results, ResultsError, Row, load

FOLDER = Path(__file__).parent
LABELS = ("sweep", "data", "codec", "variant", "value", "threads", "every", "streams", "best")


@cache
def results(name: str) -> Results:
    """The committed results of one config."""
    return load(FOLDER / "results" / name)


def row(name: str, *labels: str) -> Row:
    """The one measured row with all of these labels. A row with a variant is taken only if that is among them."""
    found = [
        row
        for row in results(name).select({}).rows
        if set(labels) <= {row.get(column) for column in LABELS} and row.get("variant", "") in ("", *labels)
    ]
    found = [row for row in found if row.get("variant")] or found
    if len(found) != 1:
        raise ResultsError(f"{len(found)} rows of paper/results/{name} have the labels {', '.join(labels)}")
    return found[0]


def cell(name: str, column: str, *labels: str) -> float:
    value = value_of(row(name, *labels), column)
    if not math.isfinite(value):
        raise ResultsError(f"paper/results/{name} has no {column} for {', '.join(labels)}")
    return value


def rounded(value: float) -> str:
    """To three significant digits, or to all those before the point."""
    places = 2 - math.floor(math.log10(abs(float(f"{value:.3g}")) or 1))
    return f"{value:,.{max(places, 0)}f}"


def percent(value: float) -> str:
    return f"{value:.{2 if abs(value) < 0.01 else 1}%}"
