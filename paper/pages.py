"""Rewrites the numbers and tables of a Markdown page. Comments, which a reader does not see, say where each is from.

237<!--speed ratio: late, ans-->             the column `ratio` of the row of `speed` with these labels
3.72<!--speed ratio: late, ans / octree-->   that, over the same cell with `octree` for the last label
5.0%<!--...-->                               as a percentage
<!-- table NAME -->  ...  <!-- end -->       what the function NAME of tables/ gives
"""

import re
from pathlib import Path

from analysis.results import ResultsError

from .cells import FOLDER, cell, percent, rounded
from .tables import TABLES

NUMBER = re.compile(r"(?:(?<!\w)-)?\d[\d,.]*(%?)(<!--(\w+) (\w+): ([^>]*)-->)")
TABLE = re.compile(r"(<!-- table (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
OPENING = re.compile(r"<!--(?:\w| table )")


def all_pages() -> list[Path]:
    return [FOLDER.parent / "README.md", FOLDER / "paper.md", *sorted(FOLDER.parent.glob("docs/*.md"))]


def number_text(match: re.Match[str]) -> str:
    is_share, comment, name, column, query = match.groups()
    first, _, other = query.partition(" / ")
    labels = first.split(", ")
    value = cell(name, column, *labels)
    if other:
        others = other.split(", ")
        value /= cell(name, column, *labels[: -len(others)], *others)
    return f"{percent(value) if is_share else rounded(value)}{comment}"


def table_text(match: re.Match[str]) -> str:
    if match[2] not in TABLES:
        raise ResultsError(f"there is no table called {match[2]}")
    headings, *rows = TABLES[match[2]]()
    lines = ["| " + " | ".join(cells) + " |\n" for cells in [headings, *rows]]
    return f"{match[1]}\n{lines[0]}{'|---' * len(headings)}|\n{''.join(lines[1:])}\n{match[3]}"


def filled(text: str) -> str:
    text, numbers = NUMBER.subn(number_text, text)
    text, tables = TABLE.subn(table_text, text)
    if numbers + tables != len(OPENING.findall(text)):
        raise ResultsError("a comment names a source, but follows no number or opens no table")
    return text
