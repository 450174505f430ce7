"""What a discount costs: each learner against itself without one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pytest
from bench_ridge import labelled
from clicks import clicks
from harness import QUICK, Array, Race, stream
from results import Label

import ftrl

HEDGE = {"domain": ftrl.Simplex(), "regularizer": ftrl.Entropy()}
# By the row of the table, and the variant in it.
SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("L2, box or ball", "ball, constant"): {"domain": ftrl.Ball(), "eta": 0.01},
    ("L2, box or ball", "ball, adaptive"): {"domain": ftrl.Ball()},
    ("L2, box or ball", "box, constant"): {"domain": ftrl.Box(-1, 1), "eta": 0.01},
    ("L2, box or ball", "box, adaptive"): {"domain": ftrl.Box(-1, 1)},
    ("L2, simplex", "adaptive"): {"domain": ftrl.Simplex()},
    ("Entropy, constant", ""): HEDGE | {"eta": 0.01},
    ("Entropy, AdaHedge", ""): HEDGE,
}
OTHERS = "Discounts elsewhere"
OfDiscount = Callable[[float], Array]


def compare(
    race: Race,
    label: Label,
    rounds: int,
    gamma: float,
    play: OfDiscount,
    expected: OfDiscount,
    tolerance: float,
) -> None:
    label = replace(label, row=f"{label.row}, discount={gamma}")
    answers = race.run(label, rounds, partial(play, gamma), {"no discount": partial(play, 1.0)})
    for name, discount in {"ftrl": gamma, "no discount": 1.0}.items():
        np.testing.assert_allclose(answers[name], expected(discount), atol=tolerance)
    race.within("no discount")


def weights(rounds: int, gamma: float) -> Array:
    return gamma ** np.arange(rounds, 0.0, -1)


def faded_sum(gradients: Any, gamma: float) -> Array:
    return np.asarray(weights(gradients.shape[0], gamma) @ gradients)


@pytest.mark.parametrize("dim", [8, 100, 1024])
@pytest.mark.parametrize("gamma", [0.99, 0.9])
@pytest.mark.parametrize(("row", "variant"), SETTINGS)
def bench_discounted_run(race: Race, row: str, variant: str, dim: int, gamma: float) -> None:
    gradients = stream(dim)[: 2**23 // dim]

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(dim, **SETTINGS[row, variant], discount=discount)
        learner.run(gradients)
        return learner.gradient_sum

    label = Label("Discounts", row, dim, variant)
    compare(race, label, len(gradients), gamma, play, partial(faded_sum, gradients), 1e-9)


def bench_discounted_step(race: Race) -> None:
    gradients = stream(8)[: 200 if QUICK else 20_000]
    rows = list(gradients)

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(8, ftrl.Ball(), discount=discount)
        for g in rows:
            learner.step(g)
        return learner.gradient_sum

    label = Label(OTHERS, "step, d=8")
    compare(race, label, len(rows), 0.99, play, partial(faded_sum, gradients), 1e-9)


@pytest.mark.parametrize("gamma", [0.999, 0.99, 0.9])
def bench_discounted_sparse_rows(race: Race, gamma: float) -> None:
    rows = clicks(20).rows

    def play(discount: float) -> Array:
        learner = ftrl.FTRL(rows.shape[1], discount=discount)
        learner.run(rows)
        return learner.gradient_sum

    label = Label(OTHERS, "sparse rows, 2^20 columns")
    compare(race, label, rows.shape[0], gamma, play, partial(faded_sum, rows), 1e-8)


@pytest.mark.parametrize("dim", [8, 32, 128])
def bench_discounted_ridge(race: Race, dim: int) -> None:
    rows, y = labelled(dim, 2**20 // dim)

    def play(discount: float) -> Array:
        model = ftrl.OnlineRidge(dim, l2=1e-9, discount=discount)
        model.learn(rows, y)
        return model.action

    def batch(discount: float) -> Array:
        roots = weights(len(y), discount**0.5)
        return np.asarray(np.linalg.lstsq(rows * roots[:, None], y * roots, rcond=None)[0])

    compare(race, Label(OTHERS, f"OnlineRidge, d={dim}"), len(y), 0.99, play, batch, 1e-6)
