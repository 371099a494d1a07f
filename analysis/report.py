"""One self-contained HTML file. Everything from a config or a table goes through `escape`."""

import base64
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from .claims import HEADINGS, Verdict, judge_claims
from .drawing import Drawing, draw, specs_of
from .results import Results, load_all, to_number
from .text import short

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1a1a1a; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
img { max-width: 100%; display: block; margin: .5rem auto; }
figure { margin: 1.5rem 0; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: .15rem .5rem; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top; }
details td { white-space: nowrap; }
.wide { overflow-x: auto; }
.small { color: #555; font-size: 13px; }
"""

TEXT_COLUMNS = ("sweep", "data", "series", "value", "note")
MOST_ROWS_SHOWN = 2000


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<div class=wide><table>\n{line('th', headings)}{''.join(line('td', row) for row in rows)}</table></div>"


def paragraph(text: str, small: bool = False) -> str:
    return f"<p{' class=small' if small else ''}>{escape(text)}</p>" if text else ""


def claims_section(verdicts: Sequence[Verdict]) -> list[str]:
    reduced = any("reduced size" in verdict.verdict for verdict in verdicts)
    return [
        "<h2 id=claims>The published claims</h2>",
        paragraph(
            "Each verdict is computed from the two values and the tolerance. A speed measured on other "
            "hardware is shown, but never confirms an AMD figure."
        ),
        paragraph(
            "This run is at reduced size, so the rows that say so are no test of the published figure. "
            "./reproduce --full gives the real table."
            if reduced
            else ""
        ),
        table((*HEADINGS, "Note"), ((*verdict.cells(), verdict.note) for verdict in verdicts)),
    ]


def provenance(results: Results) -> str:
    record = results.record
    facts = [record.get("processor"), record.get("gpu"), f"{record.get('threads')} threads", record.get("compiler")]
    facts.append(record.get("commit") and f"commit {record['commit']}")
    facts += [f"velocity model: {model}" for model in sorted({row.get("model", "") for row in results.rows}) if model]
    return "; ".join(str(fact) for fact in facts if fact)


def unmeasured(results: Results) -> list[str]:
    reasons = Counter(
        (row["status"], row.get("codec", ""), row.get("note", "")) for row in results.rows if row["status"] != "ok"
    )
    return [
        paragraph(f"{status.capitalize()}, {count} of the rows{codec and ' of '}{codec}: {note}", small=True)
        for (status, codec, note), count in reasons.most_common(20)
    ]


def rows_table(results: Results) -> str:
    def shown(column: str, cell: str) -> str:
        rounds = column not in TEXT_COLUMNS and math.isfinite(to_number(cell))
        return short(to_number(cell), 4) if rounds else cell

    rows = results.rows[:MOST_ROWS_SHOWN]
    columns = [column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)]
    cells = ([shown(column, row[column]) for column in columns] for row in rows)
    return f"<details><summary>{len(rows)} of {len(results.rows)} rows</summary>{table(columns, cells)}</details>"


def figure_html(drawing: Drawing) -> str:
    title = escape(drawing.title)
    if not drawing.images:
        return paragraph(f"{drawing.title}: no measured row suits this figure.", small=True)
    images = (
        f'<img alt="{title}" src="data:image/png;base64,{base64.b64encode(png).decode()}">' for png in drawing.images
    )
    return f"<figure><figcaption><b>{title}.</b> {escape(drawing.caption)}</figcaption>{''.join(images)}</figure>"


def title_of(results: Results) -> str:
    return str(results.config.get("title", results.name))


def save_images(name: str, drawings: Sequence[Drawing], folder: Path) -> None:
    """As NAME-TYPE-1.png and so on. Only letters and digits of the name reach the path."""
    stem = re.sub(r"\W", "_", name)
    counts: Counter[str] = Counter()
    for drawing in drawings:
        for png in drawing.images:
            counts[drawing.type] += 1
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{stem}-{drawing.type}-{counts[drawing.type]}.png").write_bytes(png)


def experiment_section(results: Results, anchor: int, figure_folder: Path) -> list[str]:
    drawings = [draw(results, spec) for spec in specs_of(results)]
    save_images(results.name, drawings, figure_folder)
    return [
        f"<h2 id=e{anchor}>{escape(title_of(results))}</h2>",
        paragraph(results.config.get("description", "")),
        paragraph(provenance(results), small=True),
        *unmeasured(results),
        *map(figure_html, drawings),
        rows_table(results),
    ]


def write_report(folders: Sequence[Path], path: Path) -> None:
    """Also leaves each figure as a PNG file in the folder `figures` beside the report."""
    all_results = load_all(folders)
    verdicts = judge_claims(all_results)
    parts = ['<!doctype html>\n<html lang=en><meta charset="utf-8"><meta name=viewport content="width=device-width">']
    parts.append(f"<title>Undula report</title><style>{STYLE}</style><h1>Undula report</h1>")
    if len(all_results) > 1:
        links = (f'<li><a href="#e{i}">{escape(title_of(results))}</a>' for i, results in enumerate(all_results))
        parts.append(f"<ul>{''.join(links)}</ul>")
    parts += claims_section(verdicts) if verdicts else []
    for anchor, results in enumerate(all_results):
        parts += experiment_section(results, anchor, path.parent / "figures")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    draft.write_text("\n".join(filter(None, parts)) + "\n</html>\n", encoding="utf-8")
    draft.replace(path)
