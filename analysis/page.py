"""The size and the file formats of figures."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .results import normalized, to_number

FORMATS = ("pdf", "svg", "png")
UNITS_PER_INCH = {"mm": 25.4, "cm": 2.54, "in": 1.0, "pt": 72.0}


@dataclass(frozen=True)
class Page:
    """What the command line asks of all figures. Where it asks nothing, each config decides."""

    formats: tuple[str, ...] = ()
    width: float = 0  # inches


def inches_of(width: str) -> float:
    """This must agree with `check_width` in experiments/runner/report_keys.cpp."""
    text = normalized(width).strip("'\"")
    inches = to_number(text[:-2]) / UNITS_PER_INCH[text[-2:]] if text[-2:] in UNITS_PER_INCH else 0
    if not 2 <= inches <= 40:
        raise ValueError(f"expected a width of 2 to 40 inches with its unit (mm, cm, in or pt), not {width!r}")
    return inches


def formats_of(names: Iterable[str]) -> tuple[str, ...]:
    """Each name may also be a list, with commas."""
    formats = [normalized(part) for name in names for part in re.findall(r"[^,\s\[\]]+", name)]
    for name in formats:
        if name not in FORMATS:
            raise ValueError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    return tuple(dict.fromkeys(formats))
