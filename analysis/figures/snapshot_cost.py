"""The time that saving snapshots adds to the solver's own, with the ratio of what is saved."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from ..results import Results, Spec, group_by, number, numbers
from ..style import is_narrow, panels, set_heading
from ..text import name_of, short
from .common import draw_bars, having


def draw(results: Results, spec: Spec) -> Iterator[Figure]:
    intervals = group_by(having(results.rows, "overhead", "every"), "every")
    if not intervals:
        return
    figure, all_axes = panels(spec, len(intervals), 0.9 + 0.3 * max(map(len, intervals.values())), columns=1)
    for axes, (every, rows) in zip(all_axes, intervals.items(), strict=True):
        names = [f"{name_of(row)}, {'one stream' if row['streams'] == '1' else 'two streams'}" for row in rows]
        comma = ",\n" if is_narrow(spec) else ", "
        texts = [f"{number(row, 'overhead'):.1%}{comma}ratio {short(number(row, 'ratio'))}" for row in rows]
        draw_bars(axes, names, rows, 100 * numbers(rows, "overhead"), texts)
        axes.set(title=f"A snapshot every {every} steps", xlabel="Added time (% of the solver's own)")
    for alone in results.select({"codec": "none"}).rows:
        title = f"{alone['shape']} on {alone['device']}: a step takes {short(number(alone, 'step_ms'))} ms"
        set_heading(figure, title)
    yield figure
