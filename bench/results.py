"""A run of the benchmarks, read from pytest-benchmark's JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Target:
    name: str
    value: float | None
    goal: bool
    least: float | None = None
    most: float | None = None

    @property
    def limit(self) -> str:
        return f"≥ {self.least:g}" if self.most is None else f"≤ {self.most:g}"

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "absent"
        above = self.least is None or self.value >= self.least
        below = self.most is None or self.value <= self.most
        return "met" if above and below else "missed"


@dataclass(frozen=True)
class Case:
    section: str
    name: str
    speeds: dict[str, float]  # rounds per second, by contender
    targets: list[Target]
    figures: dict[str, float]
    dim: int | None
    series: str | None


@dataclass(frozen=True)
class Run:
    machine: dict[str, str]
    cases: list[Case]

    def section(self, name: str) -> list[Case]:
        return [case for case in self.cases if case.section == name]


def _case(info: dict[str, Any]) -> Case:
    targets = [Target(**target) for target in info["targets"]]
    return Case(
        info["section"],
        info["case"],
        info["rounds_per_second"],
        targets,
        info["figures"],
        info.get("dim"),
        info.get("series"),
    )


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
