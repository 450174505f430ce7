"""L2 FTRL on a box and a ball: whole streams and single calls."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import l2_baselines as baselines
import numpy as np
import pytest
from harness import QUICK, Array, Race, stream

import ftrl

DIMS = [2, 3, 8, 10, 64, 100, 1024, 65536]
DOMAINS = {"box": ftrl.Box(-1, 1), "ball": ftrl.Ball(1.0)}
ETA, SCALE = 0.01, 0.7


def run(gradients: Any, domain: str, adaptive: bool = False, **options: Any) -> tuple[Array, float]:
    eta = ftrl.Adaptive(SCALE) if adaptive else ETA
    learner = ftrl.FTRL(gradients.shape[1], DOMAINS[domain], eta=eta)
    return learner.run(gradients, **options).losses, learner.squared_gradient_sum


@pytest.mark.parametrize("rate", ["constant", "adaptive"])
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("size", ["memory", "cache"])
def bench_run(race: Race, size: str, dim: int, domain: str, rate: str) -> None:
    gradients = stream(dim, size)
    ball, adaptive = domain == "ball", rate == "adaptive"
    number = SCALE if adaptive else ETA
    loop = baselines.numba_ball if ball else baselines.numba_box
    loop(gradients[:2], number, adaptive)
    peers = {
        "Numba": partial(loop, gradients, number, adaptive),
        "NumPy": partial(baselines.numpy_run, gradients, ball, number, adaptive),
        "JAX": baselines.jax_scan(gradients, ball, number, adaptive),
    }
    rivals = {
        **peers,
        "ftrl on float32": partial(run, gradients.astype(np.float32), domain, adaptive),
        **({"ftrl at a constant rate": partial(run, gradients, domain)} if adaptive else {}),
        "bare read": gradients.max,
    }
    ours = partial(run, gradients, domain, adaptive)
    section, case = f"L2 from {size}", f"{domain}, {rate}, d={dim}"
    answers = race.run(section, case, len(gradients), ours, rivals, warm=size == "cache")
    race.info.update(dim=dim, series=f"{domain}, {rate}")

    losses, squares = answers["ftrl"]
    for name in peers:
        assert np.abs(np.asarray(answers[name][0]) - losses).max() < 1e-7, name
        assert float(answers[name][1]) == pytest.approx(squares), name
    if size == "cache":
        return
    if dim == 8 or dim >= 64:
        race.within("bare read", 2.5 if dim == 8 else 1.3)
    if dim >= 8:
        race.within("bare read", 1.1, goal=True)
    race.faster_than("Numba", 2 if dim <= 10 else 0.9)
    race.faster_than("NumPy", 8 if dim >= 8 else 4)
    race.faster_than("JAX", 3 if dim <= 1024 else 1.5)
    single = race.seconds["ftrl on float32"] / race.seconds["ftrl"]
    race.target("float32 time relative to float64", single, most=1)
    if adaptive:
        race.within("ftrl at a constant rate", 1.5)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", [8, 1024])
def bench_actions(race: Race, dim: int, domain: str) -> None:
    gradients = stream(dim)
    answers = race.run(
        "Keeping actions",
        f"{domain}, d={dim}",
        len(gradients),
        partial(run, gradients, domain, actions=True),
        {"ftrl without": partial(run, gradients, domain), "copy of the stream": gradients.copy},
    )
    assert np.array_equal(answers["ftrl"][0], answers["ftrl without"][0])


@pytest.mark.parametrize("domain", DOMAINS)
def bench_ten_times_the_rounds(race: Race, domain: str) -> None:
    gradients = stream(64)

    def play(passes: int) -> int:
        learner = ftrl.FTRL(64, DOMAINS[domain])
        for _ in range(passes):
            learner.run(gradients)
        return learner.rounds

    rivals = {"a tenth of the rounds": partial(play, 1)}
    answers = race.run(
        "Long streams", f"{domain}, d=64", 10 * len(gradients), partial(play, 10), rivals, repeats=5
    )
    assert answers["ftrl"] == 10 * len(gradients)
    del race.info["rounds_per_second"]["a tenth of the rounds"]
    ratio = race.seconds["ftrl"] / 10 / race.seconds["a tenth of the rounds"]
    race.target("time per round at ten times the rounds", ratio, most=1.1)


@pytest.mark.parametrize("domain", DOMAINS)
def bench_step(race: Race, domain: str) -> None:
    calls = 1000 if QUICK else 100_000
    g = stream(8)[0].copy()

    def steps(make: Callable[[], Any]) -> Any:
        learner = make()
        for _ in repeat(None, calls):
            action = learner.step(g)
        return action

    def adds() -> Array:
        for _ in repeat(None, calls):
            doubled: Array = np.add(g, g)
        return doubled

    by_hand = baselines.NumpyBall if domain == "ball" else baselines.NumpyBox
    ours = partial(steps, lambda: ftrl.FTRL(8, DOMAINS[domain], eta=ETA))
    rivals = {"np.add": adds, "a NumPy class": partial(steps, lambda: by_hand(8, ETA))}
    answers = race.run("One call", f"step, {domain}, d=8", calls, ours, rivals)
    np.testing.assert_allclose(answers["ftrl"], answers["a NumPy class"])
    race.within("np.add", 0.5)
    race.within("np.add", 0.25, goal=True)
    race.faster_than("a NumPy class", 20)
