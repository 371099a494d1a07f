"""python -m analysis FOLDER... [--out REPORT.html]"""

import argparse
import sys
from pathlib import Path

from .claims import claims_text, judge_claims
from .report import write_report
from .results import ResultsError, load_all


def main() -> int:
    parser = argparse.ArgumentParser(prog="analysis", description="Draws the report of finished experiments.")
    parser.add_argument("folders", nargs="+", type=Path, help="a folder of results, or a folder of such folders")
    parser.add_argument("--out", type=Path, help="the report; by default report.html in the first folder")
    arguments = parser.parse_args()
    report = arguments.out or arguments.folders[0] / "report.html"
    try:
        write_report(arguments.folders, report)
        verdicts = judge_claims(load_all(arguments.folders))
    except (ResultsError, OSError) as error:
        print(f"analysis: {error}", file=sys.stderr)
        return 1
    if verdicts:
        print(claims_text(verdicts), end="\n\n")
    print(f"Report: {report}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
