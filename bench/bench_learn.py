"""Learning from labelled rows, sparse and dense."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import clicks as peers
import numpy as np
import psutil
import pytest
from clicks import ALPHA, BETA, L1, L2, ROWS, clicks
from harness import QUICK, Array, Race, stream
from l2_baselines import fused
from river import linear_model, optim
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.metrics import log_loss

import ftrl


def proximal(dim: int) -> ftrl.FTRLProximal:
    return ftrl.FTRLProximal(dim, alpha=ALPHA, beta=BETA, l1=L1, l2=L2)


def learn_clicks(rows: Any, labels: Array) -> float:
    return float(proximal(rows.shape[1]).learn(rows, labels, loss="logistic").losses.mean())


@pytest.mark.parametrize("bits", [20, 24])
def bench_proximal(race: Race, bits: int, tmp_path: Path) -> None:
    data = clicks(bits)
    rivals = {
        "ftrl on unsorted rows": partial(learn_clicks, data.unsorted, data.labels),
        "datatable": peers.datatable_peer(np.asfortranarray(data.columns), data.labels, 2**bits),
        "Vowpal Wabbit": peers.vowpal_wabbit_peer(data, tmp_path),
        "Numba": peers.numba_peer(data),
    }
    present = {name: call for name, call in rivals.items() if call}
    ours = partial(learn_clicks, data.rows, data.labels)
    answers = race.run(
        "Sparse rows", f"FTRLProximal, 2^{bits} columns", ROWS, ours, present, repeats=6
    )

    for name, tolerance in [
        ("ftrl on unsorted rows", 1e-9),
        ("Numba", 1e-9),
        ("Vowpal Wabbit", 1e-3),
    ]:
        assert name not in present or answers[name] == pytest.approx(answers["ftrl"], abs=tolerance)
    if "datatable" in present:
        import datatable

        model = proximal(2**bits)
        model.learn(data.rows, data.labels, loss="logistic")
        margins = model.predict(data.rows[:5000])
        theirs = (
            answers["datatable"].predict(datatable.Frame(data.columns[:5000]))["True"].to_numpy()
        )
        expected = log_loss(data.labels[:5000], 1 / (1 + np.exp(-margins)))
        assert log_loss(data.labels[:5000], theirs) == pytest.approx(expected, abs=0.02)
    targets = {"datatable": (4, 3), "Vowpal Wabbit": (7, 6), "Numba": (3, 2.5)}
    for name, least in targets.items():
        race.faster_than(name, least[bits == 24])
    race.faster_than("datatable", 8, goal=True)


def resident_bytes_per_column(
    race: Race, kind: type[ftrl.FTRLProximal | ftrl.NormalizedFTRL]
) -> float:
    data, process = clicks(24), psutil.Process()

    def measure() -> float:
        before = process.memory_info().rss
        model = kind(2**24)
        model.learn(data.rows[:5000], data.labels[:5000], loss="logistic")
        return float(process.memory_info().rss - before) / 2**24

    answers = race.run("Memory", f"{kind.__name__}, 2^24 columns", 5000, measure, {}, repeats=3)
    return round(float(answers["ftrl"]), 1)


def bench_state_size(race: Race) -> None:
    size = resident_bytes_per_column(race, ftrl.FTRLProximal)
    race.target("resident bytes a column", size, most=16.2)


def bench_sparse_ball(race: Race) -> None:
    def learn(data: peers.Clicks) -> float:
        learner = ftrl.FTRL(data.rows.shape[1], ftrl.Ball(10.0))
        return float(learner.learn(data.rows, data.labels, loss="logistic").losses.mean())

    ours, rivals = partial(learn, clicks(24)), {"2^14 columns": partial(learn, clicks(14))}
    answers = race.run("Sparse rows", "FTRL on a ball, 2^24 columns", ROWS, ours, rivals, repeats=4)
    assert max(answers.values()) < np.log(2)
    race.within("2^14 columns", 5)


def bench_learn_one(race: Race) -> None:
    data, calls = clicks(14), 500 if QUICK else 10_000
    rows, labels, ones = list(data.columns[:calls]), data.labels[:calls].tolist(), np.ones(39)
    dicts = [dict.fromkeys(row.tolist(), 1.0) for row in rows]

    def ours() -> float:
        model = proximal(2**14)
        for indices, y in zip(rows, labels, strict=True):
            model.learn_one(ones, y, loss="logistic", indices=indices)
        return model.cumulative_loss / calls

    def river() -> None:
        model = linear_model.LogisticRegression(optim.FTRLProximal(ALPHA, BETA, L1, L2))
        for features, y in zip(dicts, labels, strict=True):
            model.learn_one(features, y)

    answers = race.run("One call", "learn_one, 39 indices", calls, ours, {"river": river})
    assert answers["ftrl"] == pytest.approx(learn_clicks(data.rows[:calls], data.labels[:calls]))
    race.faster_than("river", 50)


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
    rows, eta, logistic = stream(dim), 0.01 / dim, loss == "logistic"
    labels = (rows[:, :3].sum(axis=1) > 0) * 1.0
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
    answers = race.run("Dense learn", f"{loss}, d={dim}", len(rows), ours, rivals, repeats=6)
    for name in rivals:
        np.testing.assert_allclose(answers[name], answers["ftrl"], atol=1e-8)
        race.faster_than(name, 0.9)
