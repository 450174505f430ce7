"""OnlineRidge against the same fit in Numba and in river."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pytest
from harness import QUICK, TARGET_TURNS, Array, Race, stream
from l2_baselines import fused
from results import Label
from river.linear_model import BayesianLinearRegression
from targets import Target

import ftrl


@fused
def numba_ridge(rows: Array, y: Array) -> Array:
    """Givens rotations. What they leave of y gives the prediction, so it needs no solve."""
    dim = rows.shape[1]
    factor, row, predictions = np.eye(dim, dim + 1), np.empty(dim + 1), np.empty(len(y))
    for t in range(len(y)):
        for k in range(dim):
            row[k] = rows[t, k]
        row[dim], cosines = y[t], 1.0
        for j in range(dim):
            length = np.sqrt(factor[j, j] ** 2 + row[j] ** 2)
            cos, sin = factor[j, j] / length, row[j] / length
            factor[j, j] = length
            cosines *= cos
            kept, rest = factor[j, j + 1 :], row[j + 1 :]
            for k in range(len(rest)):
                kept[k], rest[k] = cos * kept[k] + sin * rest[k], cos * rest[k] - sin * kept[k]
        predictions[t] = y[t] - row[dim] / cosines
    return predictions


def labelled(dim: int, count: int) -> tuple[Array, Array]:
    rows = stream(dim)[: 200 if QUICK else count]
    return rows, rows @ np.linspace(-1, 1, dim) + np.sin(np.arange(len(rows)))


def learn(rows: Array, y: Array, discount: float = 1.0) -> Array | None:
    return ftrl.OnlineRidge(rows.shape[1], discount=discount).learn(rows, y).predictions


@pytest.mark.parametrize("dim", [8, 32, 128])
def bench_ridge_against_numba(race: Race, dim: int) -> None:
    rows, y = labelled(dim, 2**21 // dim)
    numba_ridge(rows[:2], y[:2])
    rivals = {"Numba": partial(numba_ridge, rows, y)}
    ours = partial(learn, rows, y)
    answers = race.run(
        Label("Ridge", "OnlineRidge.learn", dim), len(y), ours, rivals, repeats=2 * TARGET_TURNS
    )
    np.testing.assert_allclose(answers["ftrl"], answers["Numba"], atol=1e-9)
    race.record_time()
    race.faster_than("Numba", Target.RIDGE)


@pytest.mark.parametrize("dim", [8, 32, 128])
def bench_ridge_against_river(race: Race, dim: int) -> None:
    """river's rows are made into dicts off the clock."""
    rows, y = labelled(dim, 3000)
    pairs: list[tuple[Any, float]] = [
        (dict(enumerate(row)), label) for row, label in zip(rows.tolist(), y.tolist(), strict=True)
    ]

    def river() -> list[float]:
        model, predictions = BayesianLinearRegression(), []
        for row, label in pairs:
            predictions.append(model.predict_one(row))
            model.learn_one(row, label)
        return predictions

    ours, rivals = partial(learn, rows, y), {"river": river}
    answers = race.run(Label("Ridge", "on a short stream", dim), len(y), ours, rivals)
    np.testing.assert_allclose(answers["ftrl"], answers["river"], atol=1e-8)
    race.faster_than("river")
