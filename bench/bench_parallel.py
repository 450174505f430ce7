"""Two threads within one run, and replay on two worker processes."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import pytest
from distributed import wait
from harness import QUICK, Array, Race, stream
from results import Label

import ftrl

LEARNERS: dict[str, Any] = {
    "ball": lambda d: ftrl.FTRL(d, ftrl.Ball()),
    "constant box": lambda d: ftrl.FTRL(d, ftrl.Box(-1, 1), eta=0.01),
    "adaptive box": lambda d: ftrl.FTRL(d, ftrl.Box(-1, 1)),
}


@pytest.mark.parametrize("dim", [64, 2048, 65536])
@pytest.mark.parametrize("name", LEARNERS)
def bench_threads(race: Race, name: str, dim: int) -> None:
    gradients = stream(dim)
    halves = np.array_split(gradients, 2)

    def run(threads: int) -> Any:
        return LEARNERS[name](dim).run(gradients, threads=threads).losses

    with ThreadPoolExecutor(1) as pool:

        def read() -> Any:
            other = pool.submit(np.max, halves[1])
            return max(halves[0].max(), other.result())

        rivals = {"one thread": partial(run, 1), "two-thread read": read}
        answers = race.run(
            Label("Threads", name, dim),
            len(gradients),
            partial(run, 2),
            rivals,
            repeats=12,
            pinned=False,
        )
    assert np.array_equal(answers["ftrl"], answers["one thread"])
    assert answers["two-thread read"] == gradients.max()
    race.faster_than("one thread")
    if dim == 65536 and name != "adaptive box":
        race.within("two-thread read")


@pytest.mark.usefixtures("two_workers")
@pytest.mark.parametrize(
    "case", ["ball, rows in memory", "simplex, rows in memory", "ball, rows generated"]
)
def bench_cluster(race: Race, case: str) -> None:
    dim, rounds = 256, 800 if QUICK else 2**19
    domain = ftrl.Simplex() if "simplex" in case else ftrl.Ball()
    array = da.random.default_rng(0).standard_normal((rounds, dim), chunks=(rounds // 8, dim))

    def generated() -> Any:
        return (block.compute(scheduler="sync") for block in array.blocks)

    held = list(generated()) if "memory" in case else None
    on_cluster = array.persist() if held else array
    wait(on_cluster)

    def one_process() -> Array:
        learner = ftrl.FTRL(dim, domain)
        return np.concatenate([learner.run(block).losses for block in held or generated()])

    def replay() -> Any:
        return ftrl.distributed.run(ftrl.FTRL(dim, domain), on_cluster).losses

    label, rivals = Label("Two worker processes", case, dim), {"one process": one_process}
    answers = race.run(label, rounds, replay, rivals, repeats=2, pinned=False)
    np.testing.assert_allclose(answers["ftrl"], answers["one process"], atol=1e-9)
    race.faster_than("one process")
