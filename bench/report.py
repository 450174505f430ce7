"""Makes one self-contained HTML page from pytest-benchmark's JSON.

It exits with 1 if a target was missed.
"""

from __future__ import annotations

from argparse import ArgumentParser
from html import escape
from pathlib import Path

import charts
from results import Case, Measure, Run, number, rate, read, span
from sections import NOTES, STREAMS
from targets import Target

# A fall in rounds per second beyond this share is marked.
NOISE = 0.1
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2329; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .8rem 0 }
th, td { text-align: left; vertical-align: top; padding: .25rem .9rem .25rem 0;
         border-bottom: 1px solid #dde2e7 }
svg { max-width: 100%; height: auto } nav a { margin-right: .8rem; white-space: nowrap }
section { overflow-x: auto } h2 { margin-top: 2.2rem } small { color: #56616b }
.met { color: #17702f } .missed, .fell { color: #b3261e; font-weight: 600 }
"""


def table(head: list[str], rows: list[list[str]]) -> str:
    """The cells are HTML, and the headings text."""
    lines = ["".join(f"<th>{escape(name)}</th>" for name in head)]
    lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def show_measure(measure: Measure) -> str:
    shown = f"{escape(measure.name)} <b>{number(measure.value)}</b>"
    if measure.spread:
        shown += f" <small>{span(measure.spread)}</small>"
    if not measure.target:
        return shown
    aim = Target[measure.target].value
    return f'{shown} <span class="{aim.verdict(measure.value)}">target {aim.limit}</span>'


def headlines(run: Run) -> str:
    rows = []
    for headline in run.headlines():
        cells = {name: escape(cell).replace("`", "") for name, cell in headline.cells().items()}
        cells["Verdict"] = f'<span class="{headline.verdict}">{headline.verdict}</span>'
        rows.append(cells)
    return f"<section>{table(list(rows[0]), [list(row.values()) for row in rows])}</section>"


def change(case: Case, earlier: Run) -> float | None:
    for old in earlier.cases:
        if old.label == case.label:
            return case.speeds["ftrl"] / old.speeds["ftrl"] - 1
    return None


def show_change(share: float | None) -> str:
    if share is None:
        return "new"
    return f'<span class="fell">{share:+.0%}, fell</span>' if share < -NOISE else f"{share:+.0%}"


def chart(name: str, cases: list[Case]) -> str:
    if name == "One call":
        return charts.svg(charts.bars(cases, "ns a call", per_call=True))
    return charts.svg(charts.bars(cases, "rows/s")) if name in ("Sparse rows", "Threads") else ""


def section(name: str, cases: list[Case], earlier: Run | None) -> str:
    rows = []
    for case in cases:
        others = [f"{escape(who)} {rate(v)}" for who, v in case.speeds.items() if who != "ftrl"]
        rows.append(
            [
                escape(case.label.name),
                f"<b>{rate(case.speeds['ftrl'])}</b>",
                "<br>".join(others),
                "<br>".join(map(show_measure, case.measures)),
            ]
        )
        if earlier:
            rows[-1].insert(2, show_change(change(case, earlier)))
    head = [
        "Case",
        "ftrl, rounds/s",
        *(["Change"] if earlier else []),
        "Others, rounds/s",
        "Measured",
    ]
    body = f"<p>{escape(NOTES.get(name, ''))}</p>{chart(name, cases)}{table(head, rows)}"
    return f'<section id="{escape(name)}"><h2>{escape(name)}</h2>{body}</section>'


def page(run: Run, earlier: Run | None) -> str:
    links = " ".join(f'<a href="#{escape(name)}">{escape(name)}</a>' for name in run.sections)
    streams = {name: run.section(name) for name in STREAMS if name in run.sections}
    return f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ftrl benchmarks</title><style>{STYLE}</style><h1>ftrl benchmarks</h1>
{headlines(run)}
<p>Targets: {run.tally()}.</p>
{charts.svg(charts.against_numba(streams)) if streams else ""}
<p>ftrl and its baselines run in turn in one process, on one core unless the section says otherwise,
and every answer is checked. Each is timed equally often, and shown at its best. A ratio's spread is
what it comes to in each third of the turns. Trust the ratios: times vary between runs.</p>
<p>{" · ".join(f"<small>{escape(k)}</small> {escape(v)}" for k, v in run.machine.items())}</p>
<nav>{links}</nav>
{"".join(section(name, run.section(name), earlier) for name in run.sections)}</html>"""


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the JSON of a run")
    parser.add_argument("page", type=Path, help="the HTML file to write")
    parser.add_argument("--against", type=Path, help="the JSON of an earlier run")
    arguments = parser.parse_args()
    run, earlier = read(arguments.run), read(arguments.against) if arguments.against else None
    arguments.page.write_text(page(run, earlier), encoding="utf-8")
    for case in run.cases:
        share = change(case, earlier) if earlier else None
        if share is not None and share < -NOISE:
            print(f"fell {-share:.0%}: {case.label.section}, {case.label.name}")
    if run.is_quick:
        print(f"The answers are right, and no target was judged. See {arguments.page}")
        return
    missed = [headline.cells() for headline in run.headlines() if headline.verdict == "missed"]
    for cells in missed:
        print("missed: {Job}: {Measure} is {Worst}, not {Target}. {At}".format_map(cells).strip())
    print(f"Targets: {run.tally()}. See {arguments.page}")
    if missed:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
