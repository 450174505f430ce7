"""A run of the benchmarks, read from pytest-benchmark's JSON."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sections import NOTES
from targets import Aim, Target

DASH = "\N{EN DASH}"


@dataclass(frozen=True)
class Label:
    """A case's place in the report."""

    section: str
    row: str
    size: int | str = ""  # a number is a dimension
    variant: str = ""

    @property
    def heading(self) -> str:
        return f"d={self.size:,}" if isinstance(self.size, int) else self.size

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.row, self.variant, self.heading]))


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    spread: tuple[float, float] | None = None  # the least and the greatest of the thirds of a race
    target: str = ""  # the name of a Target


@dataclass(frozen=True)
class Case:
    label: Label
    speeds: dict[str, float]  # rounds per second, by contender
    measures: list[Measure]


@dataclass(frozen=True)
class Headline:
    """A target and its cases, the worst first. It has none if they, or their peer, did not run."""

    aim: Aim
    found: list[tuple[Label, Measure]]

    @property
    def verdict(self) -> str:
        return self.aim.verdict(self.found[0][1].value) if self.found else "not run"

    def cells(self) -> dict[str, str]:
        """As text, by their headings."""
        cells = {"Job": self.aim.job, "Measure": self.aim.measure, "Target": self.aim.limit}
        cells |= dict.fromkeys(["Worst", "Its spread", "At", "Best"], "")
        if self.found:
            (label, worst), (_, best) = self.found[0], self.found[-1]
            cells |= {"Worst": number(worst.value), "Its spread": span(worst.spread or ())}
            if len(self.found) > 1:
                where = ", ".join(filter(None, [label.variant, label.heading]))
                cells |= {"At": where, "Best": number(best.value)}
        return cells | {"Verdict": self.verdict}


@dataclass(frozen=True)
class Run:
    machine: dict[str, str]
    cases: list[Case]

    @property
    def sections(self) -> list[str]:
        found = dict.fromkeys(case.label.section for case in self.cases)
        return [name for name in dict.fromkeys([*NOTES, *found]) if name in found]

    def section(self, name: str) -> list[Case]:
        return [case for case in self.cases if case.label.section == name]

    @property
    def is_quick(self) -> bool:
        return self.machine["Mode"] != "full"

    def headlines(self) -> list[Headline]:
        measures = [(case.label, m) for case in self.cases for m in case.measures]

        def headline(target: Target) -> Headline:
            own = [pair for pair in measures if pair[1].target == target.name]
            own.sort(key=lambda pair: target.value.margin(pair[1].value))
            return Headline(target.value, own)

        return list(map(headline, Target))

    def tally(self) -> str:
        counts = Counter(headline.verdict for headline in self.headlines())
        return ", ".join(f"{counts[v]} {v}" for v in ("met", "missed", "not run") if counts[v])


def _case(info: dict[str, Any]) -> Case:
    measures = [Measure(**measure) for measure in info["measures"]]
    return Case(Label(**info["label"]), info["rounds_per_second"], measures)


def read(path: Path) -> Run:
    data = json.loads(path.read_text(encoding="utf-8"))
    info = data["machine_info"]
    cpu = f"{info['cpu'].get('brand_raw', info['machine'])}, {info['cpu'].get('count')} cores"
    machine = {"CPU": cpu, "Date": data["datetime"][:10], **info["ftrl"]}
    return Run(machine, [_case(benchmark["extra_info"]) for benchmark in data["benchmarks"]])


def number(value: float) -> str:
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}" if value >= 0.01 else f"{value:.2g}"


def span(values: Iterable[float]) -> str:
    """From the least to the greatest."""
    ordered = sorted(values)
    return DASH.join(dict.fromkeys(map(number, ordered[:1] + ordered[-1:])))


def rate(per_second: float) -> str:
    for size, unit in [(1e9, " G"), (1e6, " M"), (1e3, " k")]:
        if per_second >= 0.9995 * size:
            return f"{per_second / size:.3g}{unit}"
    return f"{per_second:.3g}"
