"""Runs of one config, from several machines or commits, as one table that figures can draw."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .results import Results, Row, group_by

# The runs of one config, each under its label. A single run has the empty label.
Runs = Mapping[str, Results]

# Rows of different runs measure the same thing if they agree in these columns.
CASE_COLUMNS = ("sweep", "data", "codec", "variant", "quality", "value")


def labels_of(runs: Sequence[Results]) -> list[str]:
    """A run's label is what its path does not share with the others, such as `h100` in results/h100/speed."""
    paths = [run.folder.resolve().parts for run in runs]
    start = len(os.path.commonprefix(paths))
    shared_end = len(os.path.commonprefix([path[start:][::-1] for path in paths]))
    return ["/".join(path[start : len(path) - shared_end]) or path[start - 1] for path in paths]


def runs_by_config(all_results: Iterable[Results]) -> list[Runs]:
    groups: dict[str, list[Results]] = {}
    for results in all_results:
        groups.setdefault(results.name, []).append(results)
    labelled: list[Runs] = []
    for runs in groups.values():
        labels = labels_of(runs) if len(runs) > 1 else [""]
        if len(set(labels)) < len(labels):
            labels = [str(run.folder.resolve()) for run in runs]
        labelled.append(dict(zip(labels, runs, strict=True)))
    return labelled


def differing_fields(rows: Iterable[Row]) -> list[str]:
    """Lists the names that stand for different samples in different runs."""
    fields = group_by(rows, "data")
    return [name for name, same in fields.items() if len({row.get("input_hash") for row in same} - {None, ""}) > 1]


def overlaid(runs: Runs) -> Results:
    """Gives each row the column `run`, and puts the rows of one case next to each other.

    A field whose samples differ among the runs is named after its run, so that it gets a panel of its own.
    """
    rows = [row | {"run": label} for label, run in runs.items() for row in run.rows]
    apart = differing_fields(rows)
    cases: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        if row.get("data") in apart:
            row |= {column: f"{row[column]} of {row['run']}" for column in ("data", "series") if row.get(column)}
        cases.setdefault(tuple(row.get(column, "") for column in CASE_COLUMNS), []).append(row)
    return replace(next(iter(runs.values())), rows=[row for case in cases.values() for row in case], attachments=[])
