"""Numbers and rows in words."""

import math
from collections.abc import Sequence

from .results import Row, number


def short(value: float, digits: int = 3) -> str:
    """Rounds to `digits` significant digits, but with all those before the point."""
    if math.isfinite(value) and 10**digits <= round(abs(value)) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


def quality_of(row: Row) -> str:
    if row.get("quality") == "same_error":
        return f"the error of {row['value']}"
    return f"{row.get('quality', '')} {row.get('value', '')}".strip()


def name_of(row: Row) -> str:
    return f"{row['codec']} {row.get('variant', '')}".strip()


def distinct_names(rows: Sequence[Row], with_quality: bool = False) -> list[str]:
    """Gives for each row its codec and variant, and whatever else it takes to tell it from the others."""
    names = [name_of(row) for row in rows]
    if len({(row["codec"], row["backend"]) for row in rows}) > len({row["codec"] for row in rows}):
        names = [f"{name} ({row['backend']})" for name, row in zip(names, rows, strict=True)]
    if len({row.get("run") for row in rows}) > 1:
        names = [f"{name} ({row['run']})" for name, row in zip(names, rows, strict=True)]
    if with_quality and len(set(names)) < len(names):
        names = [f"{name}, {quality_of(row)}".strip(", ") for name, row in zip(names, rows, strict=True)]
    return names


def curves_of(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Groups the rows that one line joins, under its name."""
    curves: dict[str, list[Row]] = {}
    for name, row in zip(distinct_names(rows), rows, strict=True):
        curves.setdefault(name, []).append(row)
    return curves


def cube_or_shape(shape: str) -> str:
    sides = shape.split("x")
    if len(set(sides)) == 1 and len(sides) in (2, 3):
        return sides[0] + "\u00b2\u00b3"[len(sides) - 2]
    return "\u00d7".join(sides)


def unusual_setup(row: Row) -> list[str]:
    """Names a simulation's cell and source, unless they are the defaults."""
    usual = {"cell_m": ("20", "m cells"), "frequency_hz": ("8", "Hz")}
    return [
        f"{row[column]} {unit}" for column, (value, unit) in usual.items() if row.get(column, "") not in ("", value)
    ]


def field_of(row: Row) -> str:
    """Returns the title of a panel."""
    facts = [cube_or_shape(row.get("shape", "")), row.get("model", ""), *unusual_setup(row)]
    if number(row, "time_step") > 0 and not row["data"].endswith(f"step {row['time_step']}"):
        facts.append(f"step {row['time_step']}")
    return f"{row['data']} ({', '.join(fact for fact in facts if fact)})"


def devices_of(rows: Sequence[Row]) -> str:
    return "; ".join({row.get("device", ""): None for row in rows})
