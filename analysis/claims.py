"""The table of published claims. Each verdict is computed from a config's `claims` and its rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .results import Results, Row, listed, normalized, number, to_number
from .text import short

Claim = Mapping[str, Any]

HEADINGS = ("#", "Claim", "Published", "On", "Ours", "On", "Verdict")


@dataclass(frozen=True)
class Verdict:
    number: str
    text: str
    published: str
    published_on: str
    ours: str
    ours_on: str
    verdict: str
    note: str

    def cells(self) -> tuple[str, ...]:
        return (self.number, self.text, self.published, self.published_on, self.ours, self.ours_on, self.verdict)


def value_of(row: Row, column: str) -> float:
    """A cell, or for `encode_gbs_STAGE` and `decode_gbs_STAGE` the throughput of that stage alone."""
    if "_gbs_" in column:
        return number(row, "raw_bytes") / 1e3 / number(row, column.replace("_gbs_", "_us_"))
    return number(row, column)


def rows_for(results: Results, claim: Claim, key: str) -> list[Row]:
    """The rows of `where`, with the columns that `key` names changed."""
    return results.select({**claim["where"], **claim.get(key, {})}).rows


def compare_cells(results: Results, claim: Claim, row: Row) -> tuple[str, str]:
    others = rows_for(results, claim, "equals")
    column = claim["column"]
    if not row.get(column) or len(others) < math.prod(len(listed(value)) for value in claim["equals"].values()):
        return "", "not measured"
    equal = sum(other.get(column) == row[column] for other in others)
    return f"{equal} of {len(others)} identical", "reproduced" if equal == len(others) else "differs"


def compare_numbers(results: Results, claim: Claim, row: Row) -> tuple[str, str]:
    ours = value_of(row, claim["column"])
    if "over" in claim:
        others = rows_for(results, claim, "over")
        ours /= (value_of(others[0], claim["column"]) if len(others) == 1 else 0) or math.nan
    if not math.isfinite(ours):
        return "", "not measured"
    bounds = sorted(to_number(value) for value in listed(claim["published"]))
    miss = ours / min(max(ours, bounds[0]), bounds[-1]) - 1
    within = abs(miss) <= to_number(claim["tolerance"])
    return short(ours, 4), "reproduced" if within else f"differs by {miss:+.1%}"


def lacks_hardware(claim: Claim, row: Row) -> bool:
    if normalized(claim.get("needs_amd", "false")) not in ("true", "yes", "on", "1"):
        return False
    return row.get("backend") != "gpu" or normalized(claim.get("hardware", "AMD")) not in normalized(
        row.get("device", "")
    )


def judge(results: Results, claim: Claim) -> Verdict:
    rows = rows_for(results, claim, "where")
    row = rows[0] if len(rows) == 1 else {}
    ours, verdict = (compare_cells if "equals" in claim else compare_numbers)(results, claim, row)
    if len(rows) > 1:
        verdict = f"not judged: {len(rows)} rows match"
    elif lacks_hardware(claim, row):
        verdict = "needs AMD hardware"
    if row and claim.get("shape", row["shape"]) != row["shape"]:
        verdict += f" (reduced size: {row['shape']})"
    published = "identical" if "equals" in claim else " to ".join(listed(claim["published"]))
    if "tolerance" in claim:
        published += f" (\u00b1{100 * to_number(claim['tolerance']):g}%)"
    ours_on = ", ".join(filter(None, [row.get("device"), row.get("model")]))
    hardware, note = claim.get("hardware", ""), claim.get("note", "")
    return Verdict(claim["number"], claim["text"], published, hardware, ours, ours_on, verdict, note)


def judge_claims(all_results: Iterable[Results]) -> list[Verdict]:
    verdicts = [judge(results, claim) for results in all_results for claim in listed(results.config.get("claims"))]
    return sorted(verdicts, key=lambda verdict: (len(verdict.number), verdict.number))


def claims_text(verdicts: Sequence[Verdict]) -> str:
    """For a terminal, without the hardware."""
    lines = [[cells[i] for i in (0, 1, 2, 4, 6)] for cells in [HEADINGS, *(item.cells() for item in verdicts)]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
