"""Sets the paper as a PDF: its Markdown becomes Typst markup, in the style of style.typ."""

import json
from pathlib import Path

import typst
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .cells import FOLDER

# Elements that only wrap their content.
WRAPPERS = {
    "root": "{}",
    "inline": "{}",
    "tbody": "{}",
    "tr": "{}",
    "paragraph": "{}\n\n",
    "strong": "#strong[{}];",
    "em": "#emph[{}];",
    "bullet_list": "#list({})\n\n",
    "ordered_list": "#enum({})\n\n",
    "list_item": "[{}],",
    "thead": "table.header({}),",
    "th": "[{}],",
    "td": "[{}],",
    "softbreak": " ",
}


def quoted(text: object) -> str:
    """As a Typst string, in which no character is markup."""
    return json.dumps(str(text), ensure_ascii=False)


def markup(node: SyntaxTreeNode) -> str:
    inner = "".join(map(markup, node.children))
    match node.type:
        case "text":
            return f"#{quoted(node.content)};"
        case "code_inline" | "fence":
            return f"#raw({quoted(node.content.rstrip())}, block: {json.dumps(node.type == 'fence')});"
        case "html_inline" | "html_block" if node.content.startswith("<!--"):
            return ""
        case "heading":
            return f"#heading(level: {node.tag[1]})[{inner}]\n\n"
        case "link":
            # Links within the repository lead nowhere from a PDF.
            return f"#link({quoted(node.attrs['href'])})[{inner}];" if "://" in str(node.attrs["href"]) else inner
        case "image":
            return f"#figure(image({quoted(node.attrs['src'])}), caption: [{inner}]);"
        case "table":
            return f"#align(center, table(columns: {len(node.children[0].children[0].children)}, {inner}))\n\n"
    if node.type not in WRAPPERS:
        raise ValueError(f"the PDF has no form for the Markdown element {node.type}")
    return WRAPPERS[node.type].format(inner)


def write_pdf(path: Path) -> None:
    tokens = MarkdownIt("commonmark").enable("table").parse((FOLDER / "paper.md").read_text(encoding="utf-8"))
    source = (FOLDER / "style.typ").read_text(encoding="utf-8") + markup(SyntaxTreeNode(tokens))
    path.parent.mkdir(parents=True, exist_ok=True)
    typst.Compiler(source.encode(), root=FOLDER, ignore_system_fonts=True).compile(output=path)
