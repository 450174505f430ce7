"""What a discount costs: each learner against itself without one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pytest
from bench_ridge import labelled
from clicks import clicks
from harness import QUICK, Array, Race, stream

import ftrl

HEDGE = {"domain": ftrl.Simplex(), "regularizer": ftrl.Entropy()}
SETTINGS: dict[str, dict[str, Any]] = {
    "ball, constant": {"domain": ftrl.Ball(), "eta": 0.01},
    "ball, adaptive": {"domain": ftrl.Ball()},
    "box, constant": {"domain": ftrl.Box(-1, 1), "eta": 0.01},
    "box, adaptive": {"domain": ftrl.Box(-1, 1)},
    "simplex, adaptive": {"domain": ftrl.Simplex()},
    "Entropy, constant": HEDGE | {"eta": 0.01},
    "Entropy, AdaHedge": HEDGE,
}


def compare(race: Race, case: str, rounds: int, play: Callable[[float], Any], gamma: float) -> Any:
    ours, rivals = partial(play, gamma), {"no discount": partial(play, 1.0)}
    case = f"{case}, discount={gamma}"
    answers = race.run("Discount", case, rounds, ours, rivals, repeats=5, equal_turns=True)
    race.within("no discount", 1.3)
    return answers["ftrl"]


def faded_sum(gradients: Array, gamma: float) -> Array:
    recent = gradients[-5000:]
    return np.asarray(gamma ** np.arange(len(recent), 0, -1) @ recent)


@pytest.mark.parametrize("gamma", [0.99, 0.9])
@pytest.mark.parametrize("dim", [8, 100, 1024])
@pytest.mark.parametrize("name", SETTINGS)
def bench_discounted_run(race: Race, name: str, dim: int, gamma: float) -> None:
    gradients = stream(dim)[: 2**23 // dim]

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(dim, **SETTINGS[name], discount=discount)
        learner.run(gradients)
        return learner.gradient_sum

    found = compare(race, f"{name}, d={dim}", len(gradients), play, gamma)
    np.testing.assert_allclose(found, faded_sum(gradients, gamma), atol=1e-9)


def bench_discounted_step(race: Race) -> None:
    gradients = stream(8)[: 200 if QUICK else 20_000]
    rows = list(gradients)

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(8, ftrl.Ball(), discount=discount)
        for g in rows:
            learner.step(g)
        return learner.gradient_sum

    found = compare(race, "step, d=8", len(rows), play, 0.99)
    np.testing.assert_allclose(found, faded_sum(gradients, 0.99), atol=1e-9)


@pytest.mark.parametrize("gamma", [0.999, 0.99, 0.9])
def bench_discounted_sparse_rows(race: Race, gamma: float) -> None:
    rows = clicks(20).rows

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(rows.shape[1], discount=discount)
        learner.run(rows)
        return learner.gradient_sum

    found = compare(race, "sparse rows, 2^20 columns", rows.shape[0], play, gamma)
    np.testing.assert_allclose(found, gamma ** np.arange(rows.shape[0], 0, -1) @ rows, atol=1e-8)


@pytest.mark.parametrize("dim", [8, 32, 128])
def bench_discounted_ridge(race: Race, dim: int) -> None:
    rows, y = labelled(dim, 2**20 // dim)

    def play(discount: float) -> Array:
        model = ftrl.OnlineRidge(dim, l2=1e-9, discount=discount)
        model.learn(rows, y)
        return model.action

    found = compare(race, f"OnlineRidge, d={dim}", len(y), play, 0.99)
    roots = 0.99 ** (np.arange(len(y), 0, -1) / 2)
    batch = np.linalg.lstsq(rows * roots[:, None], y * roots, rcond=None)[0]
    np.testing.assert_allclose(found, batch, atol=1e-6)
