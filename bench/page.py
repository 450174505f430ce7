"""Rewrites the tables of a Markdown page, and the chart beside it, from one run's JSON.

A table goes between `<!-- table: NAME -->` and `<!-- end -->`. NAME is a section of the run,
Headlines or Machine.
"""

from __future__ import annotations

import re
from argparse import ArgumentParser
from pathlib import Path

import charts
import pivots
from results import Run, read

MARKED = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
CHARTED = "L2 from memory"
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def markdown(table: pivots.Table) -> str:
    head, *rows = (f"| {' | '.join(row)} |" for row in table)
    text = "\n".join([head, "|---" * len(table[0]) + "|", *rows])
    return re.sub(r"\^(\d+)", lambda power: power[1].translate(RAISED), text)


def machine(run: Run) -> str:
    facts = dict(run.machine)
    cpu, isa, date, mode = map(facts.pop, ["CPU", "Instruction set", "Date", "Mode"])
    versions = ", ".join(f"{name} {version}" for name, version in facts.items())
    warning = "" if mode == "full" else f"**This run was {mode}.**\n"
    return f"{warning}One run on {cpu}, with {isa}, on {date}. Targets: {run.tally()}.\n{versions}."


def rewrite(text: str, run: Run) -> str:
    blocks = {name: markdown(pivots.section(run.section(name))) for name in run.sections}
    blocks |= {"Headlines": markdown(pivots.headlines(run)), "Machine": machine(run)}
    marked = {match[2] for match in MARKED.finditer(text)}
    if lacking := marked - blocks.keys():
        raise SystemExit(f"The page needs a whole run. This one lacks {sorted(lacking)}.")
    if unplaced := blocks.keys() - marked:
        raise SystemExit(f"The page has no marker for {sorted(unplaced)}.")
    return MARKED.sub(lambda match: f"{match[1]}\n{blocks[match[2]]}\n\n{match[3]}", text)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the JSON of a run")
    parser.add_argument("page", type=Path, help="the page; its chart has the same name, with .png")
    arguments = parser.parse_args()
    run, page = read(arguments.run), arguments.page
    text = rewrite(page.read_text(encoding="utf-8"), run)
    charts.against_dimension(run.section(CHARTED)).savefig(page.with_suffix(".png"), dpi=96)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
