"""What all figures share. A codec has one colour and one marker everywhere, so figures also read in grey."""

import functools
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from .results import Row, Spec
from .text import short

T = TypeVar("T")

# Names come from configs, so a dollar sign must not start a formula.
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "grid.color": "0.9",
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.markersize": 5,
    "lines.linewidth": 1.3,
    "savefig.dpi": 130,
    "pdf.fonttype": 42,  # TrueType; journals refuse the default, Type 3
    "svg.hashsalt": "undula",
}
# A figure with a width is printed at that size.
PRINT_SETTINGS: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "lines.markersize": 3.5,
    "lines.linewidth": 1,
    "savefig.dpi": 300,
}
SCREEN_WIDTH = 9.5  # inches

# Colour, marker and line: our codecs are solid, the store dash-dotted, peers dashed and hollow, casts grey.
LOOKS = {
    "ans": ("#c1272d", "o", "-"),
    "ans lapped": ("#6b0f1a", "*", "-"),
    "store": ("#e6550d", "P", "-."),
    "store budget": ("#fdae6b", "X", "-."),
    "octree": ("#0b4f9e", "s", "-"),
    "quadtree": ("#2f7fd1", "D", "-"),
    "auto": ("#0b4f9e", "d", "-"),
    "octree-ans": ("#8e44ad", "P", "-"),
    "octree-line": ("#56b4e9", "p", "-"),
    "zline": ("#e69f00", "^", "-"),
    "segrle": ("#8c6d31", "v", "-"),
    "bitmap": ("#7f7f7f", "<", "-"),
    "bitmap-line": ("#bcbd22", ">", "-"),
    "twolevel": ("#17becf", "h", "-"),
    "cvx": ("#009e73", "X", "-"),
    "cvxcompress": ("#00634a", "x", "--"),
    "bitcomp": ("#5a9400", "<", "--"),
    "bitcomp-sparse": ("#2f4f00", ">", "--"),
    "zfp": ("#cc79a7", "v", "--"),
    "sz3": ("#d55e00", "^", "--"),
    "sperr": ("#555555", "d", "--"),
    "sperr-psnr": ("#000000", "*", "--"),
    "binary16": ("#333333", "1", ":"),
    "bfloat16": ("#666666", "+", ":"),
    "fewer-steps": ("#000000", "|", "-."),
    "host-copy": ("#aaaaaa", "_", ":"),
    "fp8": ("#888888", "2", ":"),
}
# The user's own peers take these in turn.
OTHER_LOOKS = itertools.cycle(
    [
        ("#000000", "D", "-."),
        ("#7b3294", "s", "-."),
        ("#008080", "o", "-."),
        ("#a6761d", "p", "-."),
        ("#e7298a", "h", "-."),
    ]
)
VARIANT_LINES = ((0, (5, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))


def look_name(row: Row) -> str:
    """The lapped transform has a look of its own, where the config asked for it."""
    return "ans lapped" if "lapped" in row.get("variant", "").split() else row["codec"]


@functools.cache
def base_look(codec: str) -> tuple[str, str, str]:
    return LOOKS.get(codec) or next(OTHER_LOOKS)


def colour_of(codec: str) -> str:
    return base_look(codec)[0]


def look_of(codec: str, variant: int = 0) -> dict[str, Any]:
    """Returns keyword arguments for `plot`. Further variants of a codec get other dashes."""
    colour, marker, line = base_look(codec)
    face = colour if line == "-" and variant == 0 else "white"
    dashes = VARIANT_LINES[(variant - 1) % len(VARIANT_LINES)] if variant else line
    size = rcParams["lines.markersize"] * (1.5 if marker == "*" else 1)
    return {"color": colour, "marker": marker, "markersize": size, "markerfacecolor": face, "linestyle": dashes}


def is_narrow(spec: Spec) -> bool:
    """Says whether the figure is for one column of a page, where panels cannot stand side by side."""
    return 0 < spec.width < 5


def panels(spec: Spec, count: int, height: float = 0, columns: int = 2) -> tuple[Figure, list[Axes]]:
    """`height` is that of one panel, in inches. By default it suits curves."""
    columns = 1 if is_narrow(spec) else min(columns, count)
    rows = -(-count // columns)
    width = spec.width or SCREEN_WIDTH * (1 if count > 1 else 0.72)
    height = height or min(0.7 * width / columns, 3.3)
    figure = Figure(figsize=(width, height * rows + 0.2), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def wrapped(text: str, inches: float) -> str:
    """matplotlib's own wrapping would take the text between two dollar signs for a formula."""
    letter_inches = 0.58 * rcParams["font.size"] / 72
    return textwrap.fill(text, int(inches / letter_inches))


def set_heading(figure: Figure, text: str) -> None:
    figure.suptitle(wrapped(text, figure.get_figwidth()), fontsize="medium")


def in_batches(items: Sequence[T], size: int = 4) -> Iterator[Sequence[T]]:
    """Splits the items, so that no figure has more panels than stay legible."""
    for first in range(0, len(items), size):
        yield items[first : first + size]


def decimal_log_ticks(axis: Axis) -> None:
    """Puts ticks such as 1, 2, 5, 10 on a logarithmic axis, once it has its data."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 4:
        axis.set_major_locator(ticker.MaxNLocator(5))
    elif high / low < 12:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high / low < 400 else (1,)))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: short(value)))
    axis.set_minor_formatter(ticker.NullFormatter())


def label_axes(axes: Axes, title: str, x_label: str, y_label: str, log: str = "") -> None:
    """`log` holds the letters of the logarithmic axes."""
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(wrapped(title, axes.bbox.width / axes.figure.dpi + 0.5))
    axes.grid(visible=True)
    if "x" in log:
        axes.set_xscale("log")
        decimal_log_ticks(axes.xaxis)
    if "y" in log:
        axes.set_yscale("log")
        decimal_log_ticks(axes.yaxis)


def shared_legend(figure: Figure) -> None:
    """Puts one legend under all panels, in as many columns as fit, and makes the figure taller by its height."""
    handles = {}
    for axes in figure.axes:
        handles.update({label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)})
    for columns in range(min(len(handles), 8), 0, -1):
        legend = figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=columns)
        size = legend.get_window_extent()
        if size.width <= 0.98 * figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + size.height / figure.dpi)
            return
        legend.remove()
