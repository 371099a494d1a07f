"""python -m paper [--check] [--pdf FILE]"""

import argparse
import sys
from pathlib import Path

from analysis.results import ResultsError

from .images import PICTURES
from .pages import all_pages, filled
from .pdf import write_pdf


def stale_files() -> list[Path]:
    texts = {page: page.read_text(encoding="utf-8") for page in all_pages()}
    stale = [page for page, text in texts.items() if filled(text) != text]
    return stale + [picture.path for picture in PICTURES if not picture.is_current()]


def regenerate(pdf: Path) -> None:
    texts = {page: filled(page.read_text(encoding="utf-8")) for page in all_pages()}
    for picture in PICTURES:
        picture.write()
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
    write_pdf(pdf)


def main() -> int:
    parser = argparse.ArgumentParser(prog="paper", description="Regenerates every number, table and figure.")
    parser.add_argument("--check", action="store_true", help="write nothing, and name the files that are stale")
    parser.add_argument("--pdf", type=Path, default=Path("build/paper.pdf"), help="by default build/paper.pdf")
    arguments = parser.parse_args()
    try:
        if not arguments.check:
            regenerate(arguments.pdf)
            print(f"Paper: {arguments.pdf}")
        stale = stale_files()
    except (ResultsError, OSError) as error:
        print(f"paper: {error}", file=sys.stderr)
        return 1
    for path in stale:
        print(f"paper: {path} disagrees with paper/results; run python -m paper", file=sys.stderr)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
