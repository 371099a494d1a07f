"""The table of published claims. Each verdict is computed from a config's `claims` and its rows."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .overlay import Runs
from .results import Results, Row, is_on, listed, normalized, number, to_number
from .text import short

Claim = Mapping[str, Any]

HEADINGS = ("#", "Claim", "Published", "On", "Ours", "On", "Verdict")
# Every verdict starts with one of these.
MEANINGS = {
    "reproduced on calibrated data": "Our value is within the tolerance, on our stand-in for an unpublished snapshot.",
    "reproduced": "Our value is within the tolerance.",
    "differs": "Our value is outside the tolerance.",
    "calibrated": "The figure was used to choose our data, so agreement with it shows nothing.",
    "not comparable": "Our data, size or setting is not the claim's, so the two values only stand side by side.",
    "needs AMD hardware": "The figure is a speed on an AMD GPU, and ours is from another device or from none.",
    "not measured": "The run has no value for it.",
    "not judged": "The claim does not pick out one row.",
}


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

    @property
    def kind(self) -> str:
        return next(kind for kind in MEANINGS if self.verdict.startswith(kind))

    def cells(self) -> tuple[str, ...]:
        return (self.number, self.text, self.published, self.published_on, self.ours, self.ours_on, self.verdict)


def value_of(row: Row, column: str) -> float:
    """Returns a cell, or for `encode_gbs_STAGE` and `decode_gbs_STAGE` the throughput of that stage alone."""
    if "_gbs_" in column:
        return number(row, "raw_bytes") / 1e3 / number(row, column.replace("_gbs_", "_us_"))
    return number(row, column)


def rows_for(results: Results, claim: Claim, key: str) -> list[Row]:
    """Returns the rows of `where`, with the columns that `key` names changed."""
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
    if not is_on(claim.get("needs_amd", "false")):
        return False
    return row.get("backend") != "gpu" or normalized(claim.get("hardware", "AMD")) not in normalized(
        row.get("device", "")
    )


def qualified(comparison: str, claim: Claim, row: Row) -> str:
    """Turns the comparison of two values into a verdict, which claims no more than their data and hardware allow."""
    basis = normalized(claim.get("basis", "published"))
    reduced = bool(row) and claim.get("shape", row["shape"]) != row["shape"]
    size = f" (reduced size: {row['shape']})" if reduced else ""
    if comparison == "not measured":
        return "needs AMD hardware" if lacks_hardware(claim, row) else comparison
    if basis == "calibration":
        miss = "" if comparison == "reproduced" else f", but {comparison}"
        return f"calibrated{miss}{size}"
    if basis == "unpublished" or reduced:
        return f"not comparable{size}"
    if lacks_hardware(claim, row):
        return "needs AMD hardware"
    return f"{comparison} on calibrated data" if basis == "calibrated-data" else comparison


def judge(results: Results, claim: Claim) -> Verdict:
    rows = rows_for(results, claim, "where")
    row = rows[0] if len(rows) == 1 else {}
    ours, comparison = (compare_cells if "equals" in claim else compare_numbers)(results, claim, row)
    verdict = f"not judged: {len(rows)} rows match" if len(rows) > 1 else qualified(comparison, claim, row)
    published = "identical" if "equals" in claim else " to ".join(listed(claim["published"]))
    if "tolerance" in claim:
        published += f" (\u00b1{100 * to_number(claim['tolerance']):g}%)"
    ours_on = ", ".join(filter(None, [row.get("device"), row.get("model")]))
    hardware, note = claim.get("hardware", ""), claim.get("note", "")
    return Verdict(claim["number"], claim["text"], published, hardware, ours, ours_on, verdict, note)


def judge_runs(configs: Iterable[Runs]) -> list[Verdict]:
    """Where a config has several runs, each claim is judged for each of them."""
    verdicts = []
    for runs in configs:
        for label, results in runs.items():
            for claim in listed(results.config.get("claims")):
                verdict = judge(results, claim)
                verdicts.append(replace(verdict, text=f"{verdict.text} ({label})") if label else verdict)
    return sorted(verdicts, key=lambda verdict: (len(verdict.number), verdict.number))


def judge_claims(all_results: Iterable[Results]) -> list[Verdict]:
    return judge_runs({"": results} for results in all_results)


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.kind for verdict in verdicts)
    return f"of {len(verdicts)} verdicts, " + ", ".join(
        f"{counts[kind]} \u201c{kind}\u201d" for kind in MEANINGS if counts[kind]
    )


def claims_text(verdicts: Sequence[Verdict]) -> str:
    """Sets the table for a terminal, without the hardware."""
    lines = [[cells[i] for i in (0, 1, 2, 4, 6)] for cells in [HEADINGS, *(item.cells() for item in verdicts)]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
