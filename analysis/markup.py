"""The pieces of the report's HTML. Everything from a config or a table goes through `escape`."""

import base64
from collections.abc import Iterable
from html import escape

from .drawing import Drawing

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
# A figure for print is shown at one and a half times its size.
PIXELS_PER_INCH = 144


def document(title: str, parts: Iterable[str]) -> str:
    head = '<!doctype html>\n<html lang=en><meta charset="utf-8"><meta name=viewport content="width=device-width">'
    opening = f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>"
    return "\n".join(filter(None, [head, opening, *parts, "</html>\n"]))


def heading(text: str, anchor: str) -> str:
    return f"<h2 id={anchor}>{escape(text)}</h2>"


def link(text: str, anchor: str) -> str:
    return f'<a href="#{anchor}">{escape(text)}</a>'


def paragraph(text: str, small: bool = False) -> str:
    return f"<p{' class=small' if small else ''}>{escape(text)}</p>" if text else ""


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<div class=wide><table>\n{line('th', headings)}{''.join(line('td', row) for row in rows)}</table></div>"


def folded(summary: str, content: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{content}</details>"


def figure(drawing: Drawing, source: str = "") -> str:
    """`source` is markup that follows the caption."""
    title = escape(drawing.title)
    if not drawing.images:
        return paragraph(f"{drawing.title}: no measured row suits this figure.", small=True)
    width = f" width={drawing.spec.width * PIXELS_PER_INCH:.0f}" if drawing.spec.width else ""
    sources = (base64.b64encode(image["png"]).decode() for image in drawing.images)
    images = "".join(f'<img alt="{title}"{width} src="data:image/png;base64,{png}">' for png in sources)
    return f"<figure><figcaption><b>{title}.</b> {escape(drawing.caption)} {source}</figcaption>{images}</figure>"
