"""Judges the committed results by the claims as configs/published has them now.

The rules of a verdict are no measurement, so a change to them does not have to wait for a new run.
"""

from dataclasses import replace

import yaml

from analysis.claims import Verdict, judge_claims
from analysis.results import Results

from .cells import FOLDER, results


class TextLoader(yaml.SafeLoader):  # type: ignore[misc]
    """Keeps every value as the text that was typed, as the runner does, and follows merge keys."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}


def with_current_claims(name: str) -> Results:
    text = (FOLDER.parent / "configs/published" / f"{name}.yaml").read_text(encoding="utf-8")
    measured = results(name)
    return replace(measured, record={**measured.record, "config": {"claims": yaml.load(text, TextLoader)["claims"]}})


def verdicts() -> list[Verdict]:
    return judge_claims(map(with_current_claims, ["snapshots", "formulas", "timings", "crop"]))
