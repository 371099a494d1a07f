"""Curves that the record holds for the rows of one field."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..results import Attachment, Results, Row, group_by
from ..style import look_name, look_of
from ..text import distinct_names


@dataclass(frozen=True)
class Profile:
    attachment: Attachment
    row: Row
    look: dict[str, Any]  # for `plot`, with the label


def middle_of_each_curve(rows: Sequence[Row]) -> list[int]:
    """Positions in `rows`: one quality per codec keeps the figure legible."""
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(distinct_names(rows)):
        positions.setdefault(name, []).append(position)
    return [curve[len(curve) // 2] for curve in positions.values()]


def profiles_of(results: Results, name: str, data: str) -> list[Profile]:
    attachments = [item for item in results.attachments_named(name) if item.labels["data"] == data and item.values.size]
    rows = [results.row_of(attachment) for attachment in attachments]
    names = distinct_names(rows)
    variants: Counter[str] = Counter()
    profiles = []
    for index, position in enumerate(middle_of_each_curve(rows)):
        attachment, codec = attachments[position], look_name(rows[position])
        spacing = max(1, attachment.values.size // 10)
        marks = {"label": names[position], "markevery": (index * 3 % spacing, spacing)}
        profiles.append(Profile(attachment, rows[position], look_of(codec, variants[codec]) | marks))
        variants[codec] += 1
    return profiles


def fields_with(results: Results, name: str) -> dict[str, list[Row]]:
    return {data: rows for data, rows in group_by(results.rows, "data").items() if profiles_of(results, name, data)}
