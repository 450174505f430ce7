"""The `race` fixture: ftrl and its baselines in turn, in one process, each at its best."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import pytest
from distributed import Client, LocalCluster
from harness import QUICK, Race
from llvmlite import binding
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


# `make bench` has malloc ask for huge pages, as NumPy and ftrl do, so that no baseline loses by
# page faults. The processes that measure memory are started without that.
HUGE_PAGES = "hugetlb=1" in os.environ.pop("GLIBC_TUNABLES", "")


def pytest_configure() -> None:
    """Holds Numba to the instruction set that FTRL_ISA holds ftrl to."""
    if not os.environ.get("FTRL_ISA") or platform.machine() not in ("x86_64", "AMD64"):
        return
    if ftrl.isa() == "baseline":
        os.environ.update(NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="")
    elif ftrl.isa() == "avx2":
        features = binding.get_host_cpu_features().flatten()
        os.environ["NUMBA_CPU_FEATURES"] = features.replace("+avx512", "-avx512")


@pytest.fixture
def race(benchmark: Any) -> Iterator[Race]:
    race = Race(benchmark)
    with threadpool_limits(1):
        yield race
    assert not race.answers.keys() - race.answers.checked, "every answer must be checked"


@pytest.fixture(scope="module")
def two_workers() -> Iterator[str]:
    """The default Dask client, and the address of its scheduler."""
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster):
        yield cluster.scheduler_address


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
        "Huge pages": "asked for all" if HUGE_PAGES else "not asked for the baselines",
        "Mode": "quick: answers only, the times mean nothing" if QUICK else "full",
        "ftrl": ftrl.__version__,
        "Python": platform.python_version(),
        **{package: _version(package) for package in PEERS},
    }
