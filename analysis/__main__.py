"""python -m analysis FOLDER... [--out REPORT.html]. `undula report` and `undula run` draw through this too."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .claims import claims_text
from .page import Page, formats_of, inches_of
from .report import write_report
from .results import ResultsError

MOST_PROCESSES = 8


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="analysis", description="Draws the report of finished experiments.")
    parser.add_argument("folders", nargs="+", type=Path, help="a folder of results, or a folder of such folders")
    parser.add_argument("--out", type=Path, help="the report; by default report.html in the first folder")
    parser.add_argument("--formats", default="", help="of the figures' files, as in pdf,svg,png")
    parser.add_argument("--width", help="of the figures, as in 85mm or 7in")
    # `undula report` promises to change none of its inputs.
    parser.add_argument("--apart", action="store_true", help=argparse.SUPPRESS)
    return parser


def require_apart(out: Path, folders: Sequence[Path]) -> None:
    if (out / "record.json").exists() or out.resolve() in [folder.resolve() for folder in folders]:
        raise ValueError(f"{out} holds results, and its own report would be replaced; give --out another folder")


def main() -> int:
    arguments = argument_parser().parse_args()
    report = arguments.out or arguments.folders[0] / "report.html"
    try:
        page = Page(formats_of([arguments.formats]), inches_of(arguments.width) if arguments.width else 0)
        if arguments.apart:
            require_apart(report.parent, arguments.folders)
    except ValueError as error:
        print(f"analysis: {error}", file=sys.stderr)
        return 2
    try:
        verdicts = write_report(arguments.folders, report, page, min(os.cpu_count() or 1, MOST_PROCESSES))
    except (ResultsError, OSError) as error:
        print(f"analysis: {error}", file=sys.stderr)
        return 1
    if verdicts:
        print(claims_text(verdicts), end="\n\n")
    print(f"Report: {report}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
