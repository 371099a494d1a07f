"""A folder of results: the rows of results.csv, and the config and attachments of record.json."""

import base64
import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Row = dict[str, str]
Values = NDArray[np.float64]
# Columns, and for each the value or values that it may have.
Selection = Mapping[str, str | Sequence[str]]
T = TypeVar("T")


class ResultsError(Exception):
    """A folder does not hold what the runner writes."""


def to_number(text: str) -> float:
    try:
        return float(text.strip().strip("'\""))
    except ValueError:
        return math.nan


def number(row: Row, column: str) -> float:
    """Returns NaN for a cell that is empty or missing."""
    return to_number(row.get(column, ""))


def numbers(rows: Iterable[Row], column: str) -> Values:
    return np.array([number(row, column) for row in rows], dtype=np.float64)


def normalized(name: str) -> str:
    """Returns a name as the runner compares it."""
    return name.strip().lower().replace("_", "-")


def is_on(flag: str) -> bool:
    return normalized(flag) in ("true", "yes", "on", "1")


def listed(value: T | list[T] | None) -> list[T]:
    """Configs may give a single value where a list is allowed."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def matches(row: Row, selection: Selection) -> bool:
    def same(cell: str, wanted: str) -> bool:
        return normalized(cell) == normalized(wanted) or math.isclose(to_number(cell), to_number(wanted), rel_tol=1e-6)

    return all(
        any(same(row.get(column, ""), value) for value in ([wanted] if isinstance(wanted, str) else wanted))
        for column, wanted in selection.items()
    )


def group_by(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    """The groups come in the order of their first rows."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.get(column, ""), []).append(row)
    return groups


@dataclass(frozen=True)
class Attachment:
    """An image or a curve, with the labels of the row that it belongs to."""

    name: str
    labels: Row
    values: Values

    @staticmethod
    def parse(entry: Mapping[str, Any]) -> "Attachment":
        codes = np.frombuffer(base64.b64decode(entry["binary16"]), "<f2").astype(np.float64)
        return Attachment(entry["name"], entry["labels"], np.ldexp(codes, entry["exponent"]).reshape(entry["shape"]))


@dataclass(frozen=True)
class Spec:
    """An entry of a config's `figures`."""

    type: str
    title: str = ""
    caption: str = ""
    baseline: str = ""
    where: Selection = field(default_factory=dict)
    width: float = 0  # in inches, for print; 0 is for a screen
    main: bool = False  # whether the report opens with it
    # The rest is for slices.
    axes: Sequence[Mapping[str, str]] = ()
    transpose: bool = False
    upward: bool = False


@dataclass(frozen=True)
class Results:
    record: Mapping[str, Any]
    rows: list[Row]
    attachments: list[Attachment]
    folder: Path = Path()

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def config(self) -> Mapping[str, Any]:
        return dict(self.record["config"])

    def select(self, where: Selection) -> "Results":
        """Keeps the rows that were measured and match, and the attachments whose labels do not contradict."""
        rows = [row for row in self.rows if row.get("status") == "ok" and matches(row, where)]
        attachments = [
            attachment
            for attachment in self.attachments
            if matches(attachment.labels, {key: value for key, value in where.items() if key in attachment.labels})
        ]
        return replace(self, rows=rows, attachments=attachments)

    def attachments_named(self, name: str) -> list[Attachment]:
        return [attachment for attachment in self.attachments if attachment.name == name]

    def row_of(self, attachment: Attachment) -> Row:
        """Returns the first row with the attachment's labels, or those labels if there is none."""
        for row in self.rows:
            if all(row.get(column, text) == text for column, text in attachment.labels.items()):
                return row
        return attachment.labels


def read_record(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "record.json").read_text(encoding="utf-8")))


def read_cells(folder: Path) -> list[Row]:
    """Returns the rows as the file has them, with the apostrophes that keep text from being a formula."""
    csv.field_size_limit(1 << 24)
    with (folder / "results.csv").open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def load(folder: Path) -> Results:
    try:
        record = read_record(folder)
        rows = [{column: cell.removeprefix("'") for column, cell in row.items()} for row in read_cells(folder)]
        if not isinstance(record["name"], str) or not isinstance(record["config"], dict):
            raise TypeError("the name or the config is of the wrong type")
        return Results(record, rows, [Attachment.parse(entry) for entry in record["exhibits"]], folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        raise ResultsError(f"{folder} does not hold the results of a run: {error!r}") from error


def load_all(folders: Iterable[Path]) -> list[Results]:
    """A folder without a record of its own stands for the folders of results inside it."""
    found: list[Path] = []
    for folder in folders:
        inner = [] if (folder / "record.json").exists() else sorted(folder.glob("*/record.json"))
        found += [record.parent for record in inner] or [folder]
    return [load(folder) for folder in {folder.resolve(): folder for folder in found}.values()]
