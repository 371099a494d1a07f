"""One self-contained HTML file: a count of the verdicts, the main figures, the claims, and each config's section."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import markup
from .claims import HEADINGS, MEANINGS, Verdict, judge_runs, tally
from .drawing import Drawing, draw_configs
from .markup import paragraph
from .overlay import Runs, differing_fields, runs_by_config
from .page import Page
from .results import Results, load_all, to_number
from .text import short

TEXT_COLUMNS = ("sweep", "data", "series", "value", "note")
MOST_ROWS_SHOWN = 2000


@dataclass(frozen=True)
class Section:
    anchor: str
    runs: Runs
    drawings: list[Drawing]

    @property
    def first_run(self) -> Results:
        return next(iter(self.runs.values()))

    @property
    def title(self) -> str:
        return str(self.first_run.config.get("title", self.first_run.name))


def claims_section(verdicts: Sequence[Verdict]) -> Iterator[str]:
    yield markup.heading("The published claims", "claims")
    yield paragraph(
        "Each verdict is computed from the two values, the tolerance, and what is known of the claim's data."
    )
    used = {verdict.kind for verdict in verdicts}
    yield markup.table(("Verdict", "Meaning"), (entry for entry in MEANINGS.items() if entry[0] in used))
    if any("reduced size" in verdict.verdict for verdict in verdicts):
        yield paragraph("Some fields of this run are smaller than the published ones. ./reproduce --full has them all.")
    yield "<p></p>"
    yield markup.table((*HEADINGS, "Note"), ((*verdict.cells(), verdict.note) for verdict in verdicts))


def provenance(results: Results) -> str:
    record = results.record
    facts = [record.get("processor"), record.get("gpu"), f"{record.get('threads')} threads", record.get("compiler")]
    facts.append(record.get("commit") and f"commit {record['commit']}")
    facts += [f"velocity model: {model}" for model in sorted({row.get("model", "") for row in results.rows}) if model]
    return "; ".join(str(fact) for fact in facts if fact)


def unmeasured(results: Results) -> Iterator[str]:
    reasons = Counter(
        (row["status"], row.get("codec", ""), row.get("note", "")) for row in results.rows if row["status"] != "ok"
    )
    for (status, codec, note), count in reasons.most_common(20):
        yield paragraph(f"{status.capitalize()}, {count} of the rows{codec and ' of '}{codec}: {note}", small=True)


def rows_table(results: Results, prefix: str) -> str:
    def shown(column: str, cell: str) -> str:
        rounds = column not in TEXT_COLUMNS and math.isfinite(to_number(cell))
        return short(to_number(cell), 4) if rounds else cell

    rows = results.rows[:MOST_ROWS_SHOWN]
    columns = [column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)]
    cells = ([shown(column, row[column]) for column in columns] for row in rows)
    return markup.folded(f"{prefix}{len(rows)} of {len(results.rows)} rows", markup.table(columns, cells))


def config_section(section: Section, shown_above: Sequence[Drawing]) -> Iterator[str]:
    yield markup.heading(section.title, section.anchor)
    yield paragraph(section.first_run.config.get("description", ""))
    for label, run in section.runs.items():
        yield paragraph(f"{label and label + ': '}{provenance(run)}", small=True)
        yield from unmeasured(run)
    if apart := differing_fields(row for run in section.runs.values() for row in run.rows):
        yield paragraph(f"These fields differ among the runs, and are drawn apart: {', '.join(apart)}.")
    for drawing in section.drawings:
        above = any(drawing is other for other in shown_above)
        yield f"<p>{markup.link(drawing.title, 'main')} is shown above.</p>" if above else markup.figure(drawing)
    for label, run in section.runs.items():
        yield rows_table(run, label and f"{label}: ")


def main_figures(sections: Sequence[Section]) -> list[tuple[Section, Drawing]]:
    """These are the figures that say `main: true`, or else the first one that has anything to show."""
    drawn = [(section, drawing) for section in sections for drawing in section.drawings if drawing.images]
    return [(section, drawing) for section, drawing in drawn if drawing.spec.main] or drawn[:1]


def body(sections: Sequence[Section], verdicts: Sequence[Verdict]) -> Iterator[str]:
    if verdicts:
        yield f"<p>{markup.link('The published claims', 'claims')}: {tally(verdicts)}.</p>"
    main = main_figures(sections)
    yield "<div id=main>"
    yield from (
        markup.figure(drawing, f"From: {markup.link(section.title, section.anchor)}.") for section, drawing in main
    )
    yield "</div>"
    if len(sections) > 1:
        yield markup.heading("Contents", "contents")
        yield f"<ul>{''.join(f'<li>{markup.link(section.title, section.anchor)}' for section in sections)}</ul>"
    if verdicts:
        yield from claims_section(verdicts)
    for section in sections:
        yield from config_section(section, [drawing for _, drawing in main])


def save_figures(sections: Sequence[Section], folder: Path) -> None:
    """Names the files NAME-TYPE-1.png and so on. Only letters and digits of the config's name reach the path."""
    counts: Counter[str] = Counter()
    for section in sections:
        name = re.sub(r"\W", "_", section.first_run.name)
        for drawing in section.drawings:
            stem = f"{name}-{drawing.spec.type}"
            for image in drawing.images:
                counts[stem] += 1
                folder.mkdir(parents=True, exist_ok=True)
                for extension in drawing.formats:
                    (folder / f"{stem}-{counts[stem]}.{extension}").write_bytes(image[extension])


def write_report(folders: Sequence[Path], path: Path, page: Page | None = None, processes: int = 1) -> list[Verdict]:
    """Also leaves each figure as a file in the folder `figures` beside the report. Returns the verdicts.

    With several processes, the caller's main module must be safe to import, as `multiprocessing` requires.
    """
    configs = runs_by_config(load_all(folders))
    drawings = draw_configs(configs, page or Page(), processes)
    sections = [Section(f"e{i}", runs, drawings[i]) for i, runs in enumerate(configs)]
    verdicts = judge_runs(configs)
    text = markup.document("Undula report", body(sections, verdicts))
    path.parent.mkdir(parents=True, exist_ok=True)
    save_figures(sections, path.parent / "figures")
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
    return verdicts
