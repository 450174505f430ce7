"""Mixtures of experts, alone and in panels.

Each contender returns only a sample of its outputs. If they kept them whole, the one at the top of
the heap would pay for fresh pages in every turn, and the others would not.
"""

from __future__ import annotations

import itertools
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from forecast_baselines import bare_ml_poly, certified_ml_poly
from harness import QUICK, Array, Prefix, Race
from results import Label
from targets import Target

import ftrl

RULES = {"MLPoly": ftrl.rules.MLPoly(), "default rule": None}
SERIES, ROUNDS, MILLION = (300, 20, 2000) if QUICK else (10_000, 100, 1_000_000)
STRIDE = 97


def experts(rounds: int, dim: int) -> tuple[Array, Array]:
    """Each expert has a bias and a noise of its own, and all share an error."""
    rng = np.random.default_rng(0)
    y = 100 + 10 * rng.standard_normal(rounds)
    errors = rng.standard_normal((rounds, dim)) * np.linspace(1, 3, dim) + rng.standard_normal(dim)
    return (y + rng.standard_normal(rounds))[:, None] + errors, y


def sample(outputs: Any) -> Any:
    return outputs[::STRIDE].copy()


def mix(rule: str, forecasts: Array, y: Array) -> tuple[Any, ...]:
    mixture = ftrl.Mixture(forecasts.shape[1], rule=RULES[rule])
    trace = mixture.learn(forecasts, y)
    return sample(trace.predictions), sample(trace.losses), mixture.regret(), mixture.regret_bound()


def mix_by_loop(loop: Any, forecasts: Array, y: Array) -> tuple[Any, ...]:
    predictions, losses = np.empty(len(y)), np.empty(len(y))
    certificate = loop(forecasts, y, predictions, losses) or ()
    return sample(predictions), sample(losses), *certificate


def play_panel(rule: str, forecasts: Array, y: Array, keys: Any, threads: int = 1) -> Any:
    panel = ftrl.Panel(ftrl.Mixture(forecasts.shape[1], rule=RULES[rule]))
    return sample(panel.learn(forecasts, y, keys=keys, threads=threads).predictions)


@pytest.mark.parametrize("dim", [5, 65])
def bench_ml_poly(race: Race, dim: int) -> None:
    data = experts(SERIES * ROUNDS * 5 // dim, dim)
    rivals: dict[str, Any] = {
        "Numba": partial(mix_by_loop, certified_ml_poly, *data),
        "bare Numba": partial(mix_by_loop, bare_ml_poly, *data),
    }
    for rival in rivals.values():
        rival()
    ours, label = partial(mix, "MLPoly", *data), Label("Forecasts", "MLPoly", f"{dim} experts")
    answers = race.run(label, len(data[1]), ours, rivals, repeats=8)
    race.record_time()
    for name in rivals:
        for found, expected in zip(answers["ftrl"], answers[name], strict=False):
            np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7)
        race.faster_than(name)


@pytest.mark.parametrize("dim", [5, 65])
def bench_default_rule(race: Race, dim: int) -> None:
    data = experts(SERIES * ROUNDS * 5 // dim, dim)
    ours, rivals = partial(mix, "default rule", *data), {"MLPoly": partial(mix, "MLPoly", *data)}
    label = Label("Forecasts", "the default rule", f"{dim} experts")
    answers = race.run(label, len(data[1]), ours, rivals, repeats=8)
    _, losses, regret, bound = answers["ftrl"]
    assert np.all(regret <= bound)
    assert losses.sum() < 1.05 * answers["MLPoly"][1].sum()
    race.within("MLPoly")


@pytest.mark.parametrize("order", ["interleaved", "shuffled", "interleaved Arrow strings"])
@pytest.mark.parametrize("rule", RULES)
def bench_panel(race: Race, rule: str, order: str) -> None:
    forecasts, y = experts(SERIES * ROUNDS, 5)
    numbers = np.tile(np.arange(SERIES), ROUNDS)
    if order == "shuffled":
        np.random.default_rng(0).shuffle(numbers)
    keys = pa.array([f"store {n}" for n in numbers]) if "strings" in order else numbers
    ours = partial(play_panel, rule, forecasts, y, keys)
    rivals = {"one stream": partial(mix, rule, forecasts, y)}
    label = Label("Panels", f"{SERIES:,} series of {ROUNDS} rounds, {order}", rule)
    answers = race.run(label, len(y), ours, rivals, repeats=12 if order == "interleaved" else 3)
    for row in STRIDE * np.arange(len(answers["ftrl"]))[-20:]:
        its = np.flatnonzero(numbers[: row + 1] == numbers[row])
        alone: Any = ftrl.Mixture(5, rule=RULES[rule]).learn(forecasts[its], y[its]).predictions
        assert answers["ftrl"][row // STRIDE] == alone[-1]
    start = mix(rule, forecasts[:1000], y[:1000])[0]
    assert np.array_equal(answers["one stream"][0][: len(start)], start)
    race.within("one stream", Target.PANEL if order == "interleaved" else None)


@pytest.mark.parametrize("rule", RULES)
def bench_panel_threads(race: Race, rule: str) -> None:
    play = partial(
        play_panel, rule, *experts(SERIES * ROUNDS, 5), np.tile(np.arange(SERIES), ROUNDS)
    )
    answers = race.run(
        Label("Panels", "two threads", rule),
        SERIES * ROUNDS,
        partial(play, 2),
        {"one thread": play},
        repeats=9,
        pinned=False,
    )
    assert np.array_equal(answers["ftrl"], answers["one thread"])
    race.faster_than("one thread")


@pytest.mark.parametrize("rule", RULES)
def bench_panel_of_a_million(race: Race, rule: str) -> None:
    """Both sides have their learners already, with one round played. The loop has a tenth."""
    forecasts, y = experts(MILLION, 5)
    keys = np.random.default_rng(0).permutation(MILLION)
    panel = ftrl.Panel(ftrl.Mixture(5, rule=RULES[rule]))
    first = keys[: MILLION // 10].tolist()
    learners = {key: ftrl.Mixture(5, rule=RULES[rule]) for key in first}

    def together() -> Any:
        return sample(panel.learn(forecasts, y, keys=keys).predictions)

    def one_by_one() -> Any:
        """`issue` and `resolve` are quicker than `learn` on one row."""
        predictions = []
        for key, row, outcome in zip(first, forecasts, y[: len(first)].tolist(), strict=False):
            learner = learners[key]
            predictions.append(learner.issue(0, row))
            learner.resolve(0, outcome)
        return sample(predictions)

    together()
    one_by_one()
    label = Label("Panels", f"a row for each of {MILLION:,} series", rule)
    rivals = {"a Python loop": Prefix(len(first), one_by_one)}
    answers = race.run(label, MILLION, together, rivals, repeats=2)
    expected = answers["a Python loop"]
    assert np.array_equal(answers["ftrl"][: len(expected)], expected)
    race.faster_than("a Python loop")
    taken, state = bytes_of_a_series(rule)
    race.record("bytes of state a series", state)
    race.record("bytes a series beyond its state", taken - state)


@pytest.mark.parametrize("waiting", [0, 6])
@pytest.mark.parametrize("rule", RULES)
def bench_live_panel(race: Race, rule: str, waiting: int) -> None:
    """A day's job: a forecast and an outcome for each series, beside `learn` on those rows."""
    count = MILLION // 10
    forecasts, y = experts(count, 5)
    keys = np.random.default_rng(0).permutation(count)
    live, plain = (ftrl.Panel(ftrl.Mixture(5, rule=RULES[rule])) for _ in range(2))
    days = itertools.count()

    def play_day() -> Any:
        day = next(days)
        issued = live.issue(np.full(count, day), forecasts, keys=keys)
        if day >= waiting:
            live.resolve(np.full(count, day - waiting), y, keys=keys)
        return sample(issued)

    def learn() -> Any:
        return sample(plain.learn(forecasts, y, keys=keys).predictions)

    for _ in range(waiting + 2):
        play_day()
        learn()
    label = Label("Panels", f"issue and resolve, {count:,} series", f"{rule}, {waiting} waiting")
    answers = race.run(label, count, play_day, {"learn": learn}, repeats=6)
    played = next(days)
    for name, delay in (("ftrl", waiting), ("learn", 0)):
        alone: Any = ftrl.Mixture(5, rule=RULES[rule]).learn(
            [forecasts[STRIDE]] * played, [y[STRIDE]] * played, delay=delay
        )
        assert answers[name][1] == alone.predictions[-1]
    race.within("learn", Target.LIVE_PANEL)


@pytest.mark.parametrize("form", ["dict", "frame", "Arrow table"])
def bench_named_experts(race: Race, form: str) -> None:
    """Time in proportion to the number of experts gives a ratio near 1."""

    def forecaster(count: int) -> Any:
        row = {f"model {k}": float(k % 2) for k in range(count)}
        columns = {name: [value] for name, value in row.items()}
        given = row if form == "dict" else (pd.DataFrame if form == "frame" else pa.table)(columns)
        return partial(ftrl.Mixture(list(row)).predict, given)

    few = SERIES // 10
    rivals = {"a tenth, for each expert": Prefix(few, forecaster(few))}
    label = Label("Forecasts", f"one row of {SERIES:,} named experts", form)
    answers = race.run(label, SERIES, forecaster(SERIES), rivals)
    assert answers["ftrl"] == answers["a tenth, for each expert"] == 0.5
    race.within("a tenth, for each expert")


def bytes_of_a_series(rule: str) -> list[float]:
    """In a new process, which has no freed memory to hide them in. The state is what is saved."""
    program = f"""
import pickle, numpy as np, psutil, ftrl
from ftrl.rules import MLPoly
panel = ftrl.Panel(ftrl.Mixture(5, rule={RULES[rule]}))
forecasts, y, keys = np.ones(({MILLION}, 5)), np.ones({MILLION}), np.arange({MILLION})
before = psutil.Process().memory_info().rss
panel.learn(forecasts, y, keys=keys)
taken = psutil.Process().memory_info().rss - before
key_and_counts = 17
print(taken / len(panel), len(pickle.dumps(panel)) / len(panel) - key_and_counts)
"""
    return [float(n) for n in subprocess.check_output([sys.executable, "-c", program]).split()]
