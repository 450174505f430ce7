"""Rewrites the tables of a Markdown page, and the chart beside it, from one run's JSON.

A table goes between `<!-- table: NAME -->` and `<!-- end -->`, with a NAME from BLOCKS.
"""

from __future__ import annotations

import re
from argparse import ArgumentParser
from pathlib import Path

import charts
from results import Run, number, read, span
from sections import FROM_MEMORY, LARGE_CHUNKS, STREAMS

MARKED = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def markdown(rows: list[dict[str, str]]) -> str:
    head, *lines = (f"| {' | '.join(row)} |" for row in [rows[0], *map(dict.values, rows)])
    text = "\n".join([head, "|---" * len(rows[0]) + "|", *lines])
    return re.sub(r"\^(\d+)", lambda power: power[1].translate(RAISED), text)


def headlines(run: Run) -> str:
    rows = [headline.cells() for headline in run.headlines()]
    for row in rows:
        if row.pop("Verdict") == "missed":
            row["Worst"] = f"**{row['Worst']}**"
    return markdown(rows)


def memory(run: Run) -> str:
    """What is not among the headlines."""
    return markdown(
        [
            {"Case": case.label.name, "Measure": m.name, "Result": number(m.value)}
            for case in run.section("Memory")
            for m in case.measures
            if not m.target
        ]
    )


def growth(run: Run) -> str:
    """The time of a round at each width that both sections have."""
    sections = {"From cache": run.section(LARGE_CHUNKS), "From memory": run.section(FROM_MEMORY)}
    cached, streamed = ([case.label.size for case in cases] for cases in sections.values())
    return markdown(
        [
            {"Columns": name}
            | {
                f"{dim:,}": span(1e9 / c.speeds["ftrl"] for c in cases if c.label.size == dim)
                for dim in dict.fromkeys(streamed)
                if dim in cached
            }
            for name, cases in sections.items()
        ]
    )


def machine(run: Run) -> str:
    facts = dict(run.machine)
    cpu, isa, date, mode = map(facts.pop, ["CPU", "Instruction set", "Date", "Mode"])
    versions = ", ".join(f"{name} {version}" for name, version in facts.items())
    warning = "" if mode == "full" else f"**This run was {mode}.**\n"
    return f"{warning}One run on {cpu}, with {isa}, on {date}. Targets: {run.tally()}.\n{versions}."


BLOCKS = {"Machine": machine, "Headlines": headlines, "Growth": growth, "Memory": memory}


def rewrite(text: str, run: Run) -> str:
    if lacking := [h.aim.job for h in run.headlines() if h.verdict == "not run"]:
        raise SystemExit(f"The page needs a whole run. This one lacks {lacking}.")
    return MARKED.sub(lambda match: f"{match[1]}\n{BLOCKS[match[2]](run)}\n\n{match[3]}", text)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the JSON of a run")
    parser.add_argument("page", type=Path, help="the page; its chart has the same name, with .png")
    arguments = parser.parse_args()
    run, page = read(arguments.run), arguments.page
    text = rewrite(page.read_text(encoding="utf-8"), run)
    figure = charts.against_numba({name: run.section(name) for name in STREAMS})
    figure.savefig(page.with_suffix(".png"), dpi=96)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
