"""L2 FTRL on a box, a ball and a simplex: whole streams and single calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, product, repeat
from typing import Any, TypeVar

import l2_baselines as baselines
import numpy as np
import pytest
from family_baselines import sorted_simplex
from harness import QUICK, TARGET_TURNS, Answers, Array, Prefix, Race, stream
from results import Label
from sections import FROM_MEMORY, LARGE_CHUNKS, SMALL_CHUNKS
from targets import Target

import ftrl

Contender = TypeVar("Contender")
CHUNKS = {
    SMALL_CHUNKS: (2**18, Target.SMALL_BALL, Target.SMALL_BOX, Target.SMALL_ADAPTIVE_BOX),
    LARGE_CHUNKS: (2**22, Target.LARGE_BALL, Target.LARGE_BOX, Target.LARGE_ADAPTIVE_BOX),
}
CHUNK_DIMS = [2, 3, 4, 8, 10, 16, 32, 64, 100, 256, 1024, 4096]
DOMAINS = {"box": ftrl.Box(-1, 1), "ball": ftrl.Ball(1.0)}
RATES = ["constant", "adaptive"]
ETA, SCALE = 0.01, 0.7


def new_learner(dim: int, domain: str, rate: str = "constant") -> ftrl.FTRL:
    return ftrl.FTRL(dim, DOMAINS[domain], eta=ftrl.Adaptive(SCALE) if rate == "adaptive" else ETA)


def run(gradients: Any, domain: str, rate: str = "constant") -> tuple[Array, float]:
    learner = new_learner(gradients.shape[1], domain, rate)
    return learner.run(gradients).losses, learner.squared_gradient_sum


def settings_of(domain: str, rate: str) -> tuple[bool, float, bool]:
    return domain == "ball", SCALE if rate == "adaptive" else ETA, rate == "adaptive"


def numba_run(gradients: Array, domain: str, rate: str = "constant") -> tuple[Array, float]:
    return baselines.NumbaLearner(gradients.shape[1], *settings_of(domain, rate)).play(gradients)


def floor(gradients: Array) -> Array:
    """The least that `run` must do: read the rows, and write a new array with a loss for each."""
    return np.full(len(gradients), gradients.max())


def check_reads(answers: Answers, gradients: Array) -> None:
    largest = gradients.flat[gradients.argmax()]
    assert answers["floor"].shape == (len(gradients),)
    assert answers["floor"][-1] == largest


def check_run(found: Any, losses: Array, gradients: Array, tolerance: float = 1e-7) -> None:
    """`found` must have played `gradients`, and suffered the first of `losses`."""
    assert np.abs(np.asarray(found[0]) - losses[: len(gradients)]).max() < tolerance
    assert float(found[1]) == pytest.approx(np.vdot(gradients, gradients))


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(("section", "dim"), [*product(CHUNKS, CHUNK_DIMS), (LARGE_CHUNKS, 65536)])
def bench_run_on_chunks(race: Race, section: str, dim: int, domain: str, rate: str) -> None:
    size, on_ball, on_box, on_adaptive_box = CHUNKS[section]
    rounds, calls = size // (8 * dim), 2**23 // size
    # Where an array happens to lie can cost a tenth, so both go round several sets of them. Each
    # set comes twice: to be brought into cache, and to be timed.
    chunks = [stream(dim)[:rounds].copy() for _ in range(5)]

    def go_round(make: Callable[[], Contender]) -> Iterator[tuple[Contender, Array]]:
        return cycle(pair for chunk in chunks for pair in repeat((make(), chunk), 2))

    learners = go_round(partial(new_learner, dim, domain, rate))
    loops = go_round(partial(baselines.NumbaLearner, dim, *settings_of(domain, rate)))

    def ours() -> tuple[Array, float]:
        learner, chunk = next(learners)
        play = learner.run
        for _ in range(calls):
            trace = play(chunk)
        return trace.losses, learner.squared_gradient_sum

    def numba() -> tuple[Array, float]:
        loop, chunk = next(loops)
        return loop.play(chunk, calls)

    label = Label(section, "run", dim, f"{domain}, {rate}")
    rivals = {"Numba": numba}
    answers = race.run(label, calls * len(chunks[0]), ours, rivals, repeats=60, warm=True)
    np.testing.assert_allclose(answers["ftrl"][0], answers["Numba"][0], rtol=1e-7, atol=1e-7)
    assert answers["ftrl"][1] == pytest.approx(answers["Numba"][1])
    race.record_time()
    on_a_box = on_adaptive_box if rate == "adaptive" else on_box
    race.faster_than("Numba", on_ball if domain == "ball" else on_a_box)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", [2, 4, 8, 16, 32, 64, 256, 1024, 65536])
def bench_run_from_memory(race: Race, dim: int, domain: str, rate: str) -> None:
    gradients = stream(dim)
    rivals = {
        "Numba": partial(numba_run, gradients, domain, rate),
        "floor": partial(floor, gradients),
    }
    label = Label(FROM_MEMORY, "run", dim, f"{domain}, {rate}")
    ours = partial(run, gradients, domain, rate)
    answers = race.run(label, len(gradients), ours, rivals, repeats=2 * TARGET_TURNS)
    check_run(answers["ftrl"], answers["Numba"][0], gradients)
    check_reads(answers, gradients)
    race.record_time()
    race.faster_than("Numba")
    race.within("floor", Target.LONG_ROWS if dim > 32 else None)
    if dim <= 32:
        race.compare(
            Target.SHORT_ROWS.value.measure,
            lambda best: best["ftrl"] / max(1.25 * best["floor"], best["Numba"] / 1.5),
            Target.SHORT_ROWS,
        )


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("dim", [2, 8, 64, 1024, 65536])
def bench_run_against_arrays(race: Race, dim: int, domain: str) -> None:
    gradients = stream(dim, "compute")
    first = gradients[: min(max(len(gradients) // 8, 2), 2**20)]
    settings = first, *settings_of(domain, "adaptive")
    rivals: dict[str, Any] = {
        "NumPy": Prefix(len(first), partial(baselines.numpy_run, *settings)),
        "JAX": Prefix(len(first), baselines.jax_scan(*settings)),
        "float32": partial(run, gradients.astype(np.float32), domain, "adaptive"),
    }
    label = Label("L2 against arrays", "run", dim, f"{domain}, adaptive")
    answers = race.run(label, len(gradients), partial(run, gradients, domain, "adaptive"), rivals)
    for name in ("NumPy", "JAX"):
        check_run(answers[name], answers["ftrl"][0], first)
        race.faster_than(name)
    check_run(answers["float32"], answers["ftrl"][0], gradients, 1e-4)
    race.compare("float32 ÷ float64", lambda best: best["float32"] / best["ftrl"])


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
    race.within("floor")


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
    race.within("a round in one pass")


@pytest.mark.parametrize("domain", DOMAINS)
def bench_step(race: Race, domain: str) -> None:
    calls = 1000 if QUICK else 10_000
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
        Label("One call", "step, d=8", variant=domain), calls, ours, rivals, repeats=12
    )
    np.testing.assert_allclose(answers["ftrl"], answers["a NumPy class"])
    assert np.array_equal(answers["np.add"], 2 * g)
    race.record_time("a call")
    race.within("np.add", Target.STEP)
    race.faster_than("a NumPy class")


@pytest.mark.parametrize("domain", DOMAINS)
def bench_run_on_four_rows(race: Race, domain: str) -> None:
    calls, rows = 1000 if QUICK else 10_000, stream(8)[:4].copy()

    def runs() -> Array:
        learner = new_learner(8, domain, "adaptive")
        for _ in repeat(None, calls):
            trace = learner.run(rows)
        return trace.losses

    def adds() -> Array:
        for _ in repeat(None, calls):
            doubled: Array = np.add(rows, rows)
        return doubled

    label = Label("One call", "run on four rows, d=8", variant=domain)
    answers = race.run(label, calls, runs, {"np.add": adds}, repeats=30)
    expected = numba_run(np.tile(rows, (calls, 1)), domain, "adaptive")[0][-4:]
    np.testing.assert_allclose(answers["ftrl"], expected)
    assert np.array_equal(answers["np.add"], 2 * rows)
    race.record_time("a call")
    race.within("np.add", Target.FOUR_ROWS)
