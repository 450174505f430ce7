"""A run's measures as compact tables: lists of rows of text, of which the first is the head."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import groupby

from results import Case, Measure, Run

Table = list[list[str]]
Cells = dict[str, list[Measure]]  # by the heading of their size
# A missed target is bold, as in Markdown.
MISSED = re.compile(r"\*\*(.+?)\*\*")
DASH = "\N{EN DASH}"
# With more sizes than this, they go down the table.
MOST_SIZES_ACROSS = 5


def number(value: float) -> str:
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}" if value >= 0.01 else f"{value:.2g}"


def spread(measures: list[Measure]) -> str:
    """The least and the greatest value. A miss that lies between them follows in brackets."""
    values = sorted(m.value for m in measures if m.value is not None)
    if not values:
        return "absent" if measures else ""
    missed = sorted(m.value or 0 for m in measures if m.verdict == "missed" and not m.goal)
    bold = {number(value): f"**{number(value)}**" for value in missed}
    ends = dict.fromkeys([number(values[0]), number(values[-1])])
    text = DASH.join(bold.get(end, end) for end in ends)
    return text if not bold or "**" in text else f"{text} ({next(iter(bold.values()))})"


def limits(cells: Cells) -> str:
    """The targets and then the goals of one measure. Each names its sizes, unless it has all."""
    parts = []
    for goal in (False, True):
        by_size = {
            size: ", ".join(dict.fromkeys(m.limit for m in cell if m.limit and m.goal == goal))
            for size, cell in cells.items()
        }
        for limit, group in groupby(by_size, by_size.__getitem__):
            first, *rest = group
            span = f"{first} to {rest[-1].removeprefix('d=')}" if rest else first
            if limit:
                where = "" if 1 + len(rest) == len(cells) else f" at {span}"
                parts.append(f"{'goal ' if goal else ''}{limit}{where}")
    return "; ".join(parts)


def section(cases: list[Case]) -> Table:
    """Every measure of every case, with a line for each row and measure."""
    sizes = list(dict.fromkeys(case.label.heading for case in cases))
    rows: dict[str, dict[str, Cells]] = defaultdict(lambda: defaultdict(dict))
    for case in cases:
        for measure in case.measures:
            rows[case.label.row][measure.name].setdefault(case.label.heading, []).append(measure)
    table = [["Case", "Measure", *(size or "Result" for size in sizes), "Target"]]
    for row, measures in rows.items():
        for place, (name, cells) in enumerate(measures.items()):
            values = [spread(cells.get(size, [])) for size in sizes]
            table.append(["" if place else row, name, *values, limits(cells)])
    if not any(line[-1] for line in table[1:]):
        table = [line[:-1] for line in table]
    if len(sizes) > MOST_SIZES_ACROSS and len(rows) == 1:
        table[0][1] = ""
        return [list(column) for column in zip(*table, strict=True)][1:]
    return table


def headlines(run: Run) -> Table:
    """Each is the range over all the cases that name it."""
    found: dict[tuple[str, str], Cells] = defaultdict(dict)
    for case in (case for name in run.sections for case in run.section(name)):
        for m in case.measures:
            if m.headline:
                found[m.headline, m.name].setdefault(case.label.heading, []).append(m)
    return [["Job", "Measure", "Ratio", "Target"]] + [
        [*names, spread([m for cell in cells.values() for m in cell]), limits(cells)]
        for names, cells in found.items()
    ]
