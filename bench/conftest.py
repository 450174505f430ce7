"""The `race` fixture: ftrl and its baselines in turn, in one process, each at its best."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import pytest
from harness import QUICK, Race
from threadpoolctl import threadpool_limits

import ftrl
from ftrl import _core

PEERS = [
    "numpy",
    "numba",
    "jax",
    "scikit-learn",
    "datatable",
    "vowpalwabbit",
    "river",
    "dask",
    "pandas",
    "polars",
    "pyarrow",
]


@pytest.fixture
def race(benchmark: Any) -> Iterator[Race]:
    race = Race(benchmark)
    with threadpool_limits(1):
        yield race
    assert not race.answers.keys() - race.answers.checked, "every answer must be checked"


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"


def pytest_benchmark_update_machine_info(machine_info: dict[str, Any]) -> None:
    machine_info.pop("node", None)
    machine_info["ftrl"] = {
        "Instruction set": ftrl.isa(),
        "Compiler": _core.compiler,
        "Mode": "quick: answers only, the times mean nothing" if QUICK else "full",
        "ftrl": ftrl.__version__,
        "Python": platform.python_version(),
        **{package: _version(package) for package in PEERS},
    }
