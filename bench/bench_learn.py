"""Learning from dense labelled rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pytest
from harness import TARGET_TURNS, Array, Race, stream
from l2_baselines import fused
from results import Label
from sklearn.linear_model import SGDClassifier, SGDRegressor
from targets import Target

import ftrl


def labels_of(rows: Array) -> Array:
    return np.asarray(rows[:, :3].sum(axis=1) > 0, float)


@fused
def numba_dense(rows: Array, labels: Array, eta: float, logistic: bool) -> tuple[Array, Array]:
    x, losses = np.zeros(rows.shape[1]), np.empty(len(rows))
    for t in range(len(rows)):
        p = 0.0
        for i in range(len(x)):
            p += x[i] * rows[t, i]
        if logistic:
            probability = 1 / (1 + np.exp(-p))
            losses[t] = -np.log(probability if labels[t] else 1 - probability)
            step = eta * (probability - labels[t])
        else:
            losses[t] = 0.5 * (p - labels[t]) ** 2
            step = eta * (p - labels[t])
        for i in range(len(x)):
            x[i] -= step * rows[t, i]
    return x, losses


@pytest.mark.parametrize("dim", [10, 100, 1000])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def bench_dense(race: Race, loss: str, dim: int) -> None:
    rows, eta, logistic = stream(dim, "compute"), 0.01 / dim, loss == "logistic"
    labels = labels_of(rows)
    numba_dense(rows[:2], labels, eta, logistic)

    def ours() -> Array:
        learner = ftrl.FTRL(dim, eta=eta)
        learner.learn(rows, labels, loss=loss)
        return learner.action

    def scikit_learn() -> Any:
        plain = dict(
            penalty=None, learning_rate="constant", eta0=eta, fit_intercept=False, shuffle=False
        )
        if logistic:
            return SGDClassifier("log_loss", **plain).partial_fit(rows, labels, [0, 1]).coef_[0]
        return SGDRegressor(**plain).partial_fit(rows, labels).coef_

    rivals = {
        "Numba": lambda: numba_dense(rows, labels, eta, logistic)[0],
        "scikit-learn": scikit_learn,
    }
    label = Label("Dense learn", "FTRL", dim, loss)
    answers = race.run(label, len(rows), ours, rivals, repeats=2 * TARGET_TURNS)
    for name in rivals:
        np.testing.assert_allclose(answers[name], answers["ftrl"], atol=1e-8)
        race.faster_than(name, Target.DENSE if name == "Numba" else None)
