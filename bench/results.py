"""A run of the benchmarks, read from pytest-benchmark's JSON."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FIRST_SECTIONS = [
    "The default table model",
    "Tables",
    "L2 from memory",
    "Regret curves",
    "Frames",
    "One call",
    "Sparse rows",
    "Dense learn",
]


@dataclass(frozen=True)
class Label:
    """A case's place in the tables. The variants of one row and size share a cell, as a range."""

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
    """A figure, or with a limit a target."""

    name: str
    value: float | None  # None where the peer is absent
    least: float | None = None
    most: float | None = None
    goal: bool = False  # the limit is a long-range one
    headline: str = ""  # what it is called among the headlines, if it is one

    @property
    def limit(self) -> str:
        if self.most is not None:
            return f"≤ {self.most:g}"
        return "" if self.least is None else f"≥ {self.least:g}"

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "absent"
        above = self.least is None or self.value >= self.least
        below = self.most is None or self.value <= self.most
        return "met" if above and below else "missed"


@dataclass(frozen=True)
class Case:
    label: Label
    speeds: dict[str, float]  # rounds per second, by contender
    measures: list[Measure]


@dataclass(frozen=True)
class Run:
    machine: dict[str, str]
    cases: list[Case]

    @property
    def sections(self) -> list[str]:
        found = dict.fromkeys(case.label.section for case in self.cases)
        return [name for name in dict.fromkeys([*FIRST_SECTIONS, *found]) if name in found]

    def section(self, name: str) -> list[Case]:
        return [case for case in self.cases if case.label.section == name]

    def tally(self, *, goals: bool = False) -> str:
        measures = (m for case in self.cases for m in case.measures)
        n = Counter(m.verdict for m in measures if m.limit and m.goal == goals)
        return f"{n['met']} met, {n['missed']} missed, {n['absent']} with the peer absent"


def _case(info: dict[str, Any]) -> Case:
    measures = [Measure(**measure) for measure in info["measures"]]
    return Case(Label(**info["label"]), info["rounds_per_second"], measures)


def read(path: Path) -> Run:
    data = json.loads(path.read_text(encoding="utf-8"))
    info = data["machine_info"]
    cpu = f"{info['cpu'].get('brand_raw', info['machine'])}, {info['cpu'].get('count')} cores"
    machine = {"CPU": cpu, "Date": data["datetime"][:10], **info["ftrl"]}
    return Run(machine, [_case(benchmark["extra_info"]) for benchmark in data["benchmarks"]])


def rate(per_second: float) -> str:
    for size, unit in [(1e9, " G"), (1e6, " M"), (1e3, " k")]:
        if per_second >= 0.9995 * size:
            return f"{per_second / size:.3g}{unit}"
    return f"{per_second:.3g}"
