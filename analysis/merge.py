"""Joins the parts of one config, each run with `--set part=I/N`."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .results import ResultsError, load, read_cells, read_record


def parts_in_order(folders: Sequence[Path]) -> list[tuple[Path, dict[str, Any]]]:
    """Returns each folder with its record, less the part. Refuses parts that are missing or of different configs."""
    numbered = {}
    for folder in folders:
        load(folder)
        record = read_record(folder)
        numbered[str(record["config"].pop("part", "1/1")).replace(" ", "")] = (folder, record)
    wanted = [f"{part + 1}/{len(folders)}" for part in range(len(folders))]
    if not folders or set(numbered) != set(wanted):
        raise ResultsError(f"expected each part once, but found: {', '.join(numbered) or 'none'}")
    parts = [numbered[part] for part in wanted]
    if any(record["config"] != parts[0][1]["config"] for _, record in parts):
        raise ResultsError("the parts come from different configs")
    return parts


def require_same_inputs(parts: Sequence[tuple[Path, dict[str, Any]]]) -> None:
    seen: dict[str, tuple[Path, str]] = {}
    for folder, record in parts:
        for name, digest in record["input_hashes"].items():
            first, first_digest = seen.setdefault(name, (folder, digest))
            if digest != first_digest:
                raise ResultsError(f"the field {name!r} has other samples in {folder} than in {first}")
    # The model `auto` is Marmousi only on a machine that has its file. Parts need not share a field to show that.
    models = {row.get("model") for folder, _ in parts for row in read_cells(folder)}
    if {"marmousi", "layered"} <= models and "layered" not in json.dumps(parts[0][1]["config"]).lower():
        raise ResultsError("some parts were simulated on Marmousi, and others on the layered model")


def merge(folders: Sequence[Path], out: Path) -> None:
    """Writes to `out` what a single run would have. Each row keeps the name of its own device."""
    parts = parts_in_order(folders)
    require_same_inputs(parts)
    rows = [row for folder, _ in parts for row in read_cells(folder)]
    record = parts[0][1]
    for _, other in parts[1:]:
        record["input_hashes"].update(other["input_hashes"])
        record["exhibits"] += [attachment for attachment in other["exhibits"] if attachment not in record["exhibits"]]
    out.mkdir(parents=True, exist_ok=True)
    (out / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    with (out / "results.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({column: None for row in rows for column in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
