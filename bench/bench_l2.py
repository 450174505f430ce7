"""L2 FTRL on a box, a ball and a simplex: whole streams and single calls."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import l2_baselines as baselines
import numpy as np
import pytest
from family_baselines import sorted_simplex
from harness import QUICK, Answers, Array, Prefix, Race, stream
from results import Label

import ftrl

DIMS = [1, 2, 3, 4, 5, 8, 10, 64, 100, 1024, 65536]
DOMAINS = {"box": ftrl.Box(-1, 1), "ball": ftrl.Ball(1.0)}
RATES = ["constant", "adaptive"]
ETA, SCALE = 0.01, 0.7


def new_learner(dim: int, domain: str, rate: str = "constant") -> ftrl.FTRL:
    return ftrl.FTRL(dim, DOMAINS[domain], eta=ftrl.Adaptive(SCALE) if rate == "adaptive" else ETA)


def run(gradients: Any, domain: str, rate: str = "constant") -> tuple[Array, float]:
    learner = new_learner(gradients.shape[1], domain, rate)
    return learner.run(gradients).losses, learner.squared_gradient_sum


def numba_run(gradients: Array, domain: str, rate: str) -> Callable[[], tuple[Array, float]]:
    loop = baselines.numba_ball if domain == "ball" else baselines.numba_box
    settings = (SCALE, True) if rate == "adaptive" else (ETA, False)
    loop(gradients[:2], *settings)
    return partial(loop, gradients, *settings)


def floor(gradients: Array) -> Array:
    """The least that `run` must do: read the rows, and write a new array with a loss for each."""
    return np.full(len(gradients), gradients.max())


def check_reads(answers: Answers, gradients: Array) -> None:
    largest = gradients.flat[gradients.argmax()]
    assert answers["floor"].shape == (len(gradients),)
    assert answers["floor"][-1] == largest
    assert "bare read" not in answers or answers["bare read"] == largest


def check_run(found: Any, losses: Array, gradients: Array, tolerance: float = 1e-7) -> None:
    """`found` must have played `gradients`, and suffered the first of `losses`."""
    assert np.abs(np.asarray(found[0]) - losses[: len(gradients)]).max() < tolerance
    assert float(found[1]) == pytest.approx(np.vdot(gradients, gradients))


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", DIMS)
def bench_run(race: Race, dim: int, domain: str, rate: str) -> None:
    gradients, adaptive = stream(dim), rate == "adaptive"
    first = gradients[: min(max(len(gradients) // 8, 2), 2**20)]
    settings = first, domain == "ball", SCALE if adaptive else ETA, adaptive
    rivals: dict[str, Any] = {
        "Numba": numba_run(gradients, domain, rate),
        "NumPy": Prefix(len(first), partial(baselines.numpy_run, *settings)),
        "JAX": Prefix(len(first), baselines.jax_scan(*settings)),
        "float32": partial(run, gradients.astype(np.float32), domain, rate),
        "constant rate": partial(run, gradients, domain) if adaptive else None,
        "bare read": gradients.max,
        "floor": partial(floor, gradients),
    }
    label = Label("L2 from memory", "run", dim, f"{domain}, {rate}")
    ours = partial(run, gradients, domain, rate)
    answers = race.run(label, len(gradients), ours, rivals)

    losses = answers["ftrl"][0]
    for name, rows in {"ftrl": gradients, "Numba": gradients, "NumPy": first, "JAX": first}.items():
        check_run(answers[name], losses, rows)
    check_run(answers["float32"], losses, gradients, 1e-4)
    if adaptive:
        check_run(
            answers["constant rate"], numba_run(gradients, domain, "constant")()[0], gradients
        )
    check_reads(answers, gradients)

    race.record_time()
    headline = f"run, L2, {'1 to 5' if dim <= 5 else '8 to 65,536'} columns"
    race.within("floor", 1.3 if dim <= 5 else None, headline=headline)
    race.within("bare read", 1.3 if dim >= 64 else 2.5 if dim == 8 else None)
    if dim >= 8:
        race.within("bare read", 1.1, goal=True)
    race.faster_than("Numba", 0.9 if dim >= 64 else None)
    race.faster_than("NumPy", 8 if dim >= 8 else 4)
    race.faster_than("JAX", 3 if dim <= 1024 else 1.5)
    single = race.seconds["float32"] / race.seconds["ftrl"]
    race.record("float32 ÷ float64", single, most=1 if dim >= 64 else None)
    if adaptive:
        race.within("constant rate", 1.5)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", [2, 3, 8, 10, 64, 100, 1024, 65536])
def bench_run_in_cache(race: Race, dim: int, domain: str, rate: str) -> None:
    gradients = stream(dim, "cache")
    rivals = {"Numba": numba_run(gradients, domain, rate), "floor": partial(floor, gradients)}
    label = Label("L2 from cache", "run", dim, f"{domain}, {rate}")
    ours = partial(run, gradients, domain, rate)
    answers = race.run(label, len(gradients), ours, rivals, repeats=12, warm=True)
    check_run(answers["ftrl"], answers["Numba"][0], gradients)
    check_reads(answers, gradients)
    race.record_time()
    race.faster_than("Numba")


@pytest.mark.parametrize("rate", RATES)
def bench_simplex(race: Race, rate: str) -> None:
    gradients = stream(64)

    def play(rows: Array) -> tuple[Array, ftrl.FTRL]:
        learner = ftrl.FTRL(64, ftrl.Simplex(), eta=ETA if rate == "constant" else ftrl.Adaptive())
        return learner.run(rows).losses, learner

    label, rivals = (
        Label("L2 on a simplex", f"{rate} rate", 64),
        {"floor": partial(floor, gradients)},
    )
    answers = race.run(label, len(gradients), partial(play, gradients), rivals)
    for t in (1, 100, len(gradients) - 1):
        action = sorted_simplex(-play(gradients[:t])[1].eta * gradients[:t].sum(axis=0))
        assert answers["ftrl"][0][t] == pytest.approx(gradients[t] @ action, abs=1e-9)
    check_reads(answers, gradients)
    race.record_time()
    race.within("floor", 3)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", [8, 1024])
def bench_actions(race: Race, dim: int, domain: str) -> None:
    gradients = stream(dim)
    answers = race.run(
        Label("Keeping actions", "run(actions=True)", dim, domain),
        len(gradients),
        lambda: new_learner(dim, domain).run(gradients, actions=True),
        {"plain run": partial(run, gradients, domain), "a copy of the stream": gradients.copy},
    )
    trace = answers["ftrl"]
    assert np.array_equal(trace.losses, answers["plain run"][0])
    suffered = np.einsum("ij,ij->i", trace.actions, answers["a copy of the stream"])
    assert np.abs(suffered - trace.losses).max() < 1e-9
    race.record_time()
    race.within("a copy of the stream")


@pytest.mark.parametrize("domain", DOMAINS)
def bench_ten_times_the_rounds(race: Race, domain: str) -> None:
    gradients = stream(64)

    def play(passes: int) -> Array:
        learner = ftrl.FTRL(64, DOMAINS[domain])
        for _ in range(passes):
            learner.run(gradients)
        return learner.gradient_sum / passes

    label = Label("Long runs", "a round of run, in ten passes over a stream", variant=domain)
    rivals = {"a round in one pass": Prefix(len(gradients), partial(play, 1))}
    answers = race.run(label, 10 * len(gradients), partial(play, 10), rivals)
    for name in answers:
        np.testing.assert_allclose(answers[name], gradients.sum(axis=0), atol=1e-6)
    race.within("a round in one pass", 1.1)


@pytest.mark.parametrize("domain", DOMAINS)
def bench_step(race: Race, domain: str) -> None:
    calls = 1000 if QUICK else 30_000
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
    ours = partial(steps, partial(new_learner, 8, domain))
    rivals = {"np.add": adds, "a NumPy class": partial(steps, lambda: by_hand(8, ETA))}
    answers = race.run(
        Label("One call", "step, d=8", variant=domain), calls, ours, rivals, repeats=7
    )
    np.testing.assert_allclose(answers["ftrl"], answers["a NumPy class"])
    assert np.array_equal(answers["np.add"], 2 * g)
    race.record_time("a call")
    race.within("np.add", 0.5)
    race.within("np.add", 0.25, goal=True)
    race.faster_than("a NumPy class", 20, headline="step, 8 columns")
