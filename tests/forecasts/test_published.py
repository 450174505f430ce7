"""What opera 1.2.2 and MAPIE give on public data."""

from functools import partial

import numpy as np
import public_data
import pytest
from public_data import mixture_rmse

import ftrl
from ftrl.rules import BOA, MLPoly

from . import reference

RULES = {"MLpol": MLPoly(), "BOA": BOA()}


@pytest.fixture(scope="module")
def opera(data_folder):
    return public_data.opera_results(data_folder)


@pytest.fixture(scope="module")
def read(data_folder):
    return partial(public_data.forecasts, data_folder)


@pytest.mark.every_isa
@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, method) for name in ("weekly3", "regional65", "prices24") for method in RULES),
        ("regional65_sleeping", "MLpol"),
        ("synthetic_switch", "MLpol"),
    ],
)
def test_squared_loss(read, opera, name, method):
    expected = public_data.opera_rmses(opera, name)[method]
    # Those two sets have only seven digits.
    assert mixture_rmse(*read(name), RULES[method]) == pytest.approx(
        expected, rel=1e-10, abs=5e-7 if name == "prices24" else 5e-8
    )


def test_why_boa_differs_with_absences(read, opera, monkeypatch):
    frame, names = read("regional65_sleeping")

    def by_reference():
        losses = reference.backtest(BOA(), "squared", frame[names].to_numpy(), frame["y"]).losses
        return pytest.approx(np.sqrt(2 * losses.mean()), rel=1e-10)

    def misplaced(self, c, usual=reference.BOA.weights):
        """The awake get the first weights of the list of all, and not their own."""
        weights, tried = np.ones(len(c)), self.V > 0
        count = np.sum(tried & (c > 0))
        shares = usual(self, np.ones(len(c)))[tried] / max(tried.sum(), 1)
        weights[tried & (c > 0)] = count * shares[:count]
        return weights

    assert mixture_rmse(frame, names, BOA()) == by_reference()
    monkeypatch.setattr(reference.BOA, "weights", misplaced)
    assert opera["regional65_sleeping", "rmse", "BOA"] == by_reference()


@pytest.mark.parametrize("name", ["weekly3", "regional65"])
@pytest.mark.parametrize("method", RULES)
def test_pinball_loss_and_blocks(read, opera, name, method):
    frame, names = read(name)
    for quantile in (0.05, 0.5, 0.95):
        mixture = ftrl.Mixture(names, loss=ftrl.losses.Pinball(quantile), rule=RULES[method])
        found = mixture.learn(frame, frame["y"]).losses.mean()
        assert found == pytest.approx(opera[name, f"pinball{quantile}", method], rel=1e-10)
    mixture, errors = ftrl.Mixture(names, rule=RULES[method]), []
    for first in range(0, len(frame) - 6, 7):
        week = frame[first : first + 7]
        errors.append(mixture.predict(week) - week["y"])
        mixture.learn(week, week["y"])
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(
        opera[name, "rmse_block7", method], rel=1e-10
    )


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("weekly3", 1.01),
        ("regional65", 0.99),
        ("regional65_sleeping", 1),
        ("prices24", 1.01),
        ("synthetic_switch", 1.06),
    ],
)
def test_the_default_is_near_the_best_of_operas_rules(read, opera, name, most):
    best = public_data.opera_rmses(opera, name).min()
    assert mixture_rmse(*read(name), None) <= most * best


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_intervals_for_prices(read, scale):
    frame, _ = read("prices24")
    scores = (frame["y"] - frame["ridge"]).abs()
    trace = ftrl.Panel(ftrl.QuantileTracker(0.9)).learn(scale * scores, keys=frame["hour"])
    scores, played = (
        np.reshape(np.asarray(v), (-1, 24))[100:] for v in (scores, trace.predictions / scale)
    )
    assert np.abs((scores <= played).mean(axis=0) - 0.9).max() <= 0.015
    assert np.mean(2 * played + 20 * np.maximum(scores - played, 0)) < 43.34


@pytest.mark.parametrize(
    ("name", "task"), [("weekly3", "rmse"), ("regional65", "rmse"), ("prices24", "rmse_per_hour")]
)
def test_convex_oracles(read, opera, name, task):
    frame, names = read(name)
    parts = [part for _, part in frame.groupby("hour")] if "hour" in frame else [frame]
    least = sum(
        ftrl.hindsight(p[names], p["y"], loss="squared", domain=ftrl.Simplex())[1] for p in parts
    )
    assert np.sqrt(2 * least / len(frame)) == pytest.approx(
        opera[name, task, "oracle_convex"], rel=1e-7
    )


def test_best_constant_portfolio(data_folder):
    relatives = np.loadtxt(data_folder / "nyse_o.csv.gz", delimiter=",")
    least = ftrl.hindsight(relatives, loss="log_wealth", domain=ftrl.Simplex())[1]
    assert np.exp(-least) == pytest.approx(250.597, abs=5e-4)
