"""Coin betting."""

import numpy as np
import pytest
import scipy.sparse as sp
from entries import CERTIFIED, GRADIENT_SUMS, PREDICTOR, Entry
from helpers import assert_bounded, close, state
from reference import Reference, norm

import ftrl


class Bettor(Reference):
    def __init__(self, dim, gradient_bound, wealth=1.0, center=None):
        super().__init__(dim, ftrl.Reals(), center)
        self.longest, self.first_wealth, self.wealth = gradient_bound, wealth, wealth

    def advance(self, g):
        self.wealth -= g @ (self.action - self.start) / self.longest
        return self.start - self.wealth * self.total / (self.longest * (self.rounds + 1))

    def regret_bound(self, u):
        rho, t, e = norm(u - self.start), self.rounds, self.first_wealth
        return self.longest * (e + rho * np.sqrt(t * np.log(1 + 24 * (t * rho / e) ** 2)))


VARIANTS = {
    "": {"gradient_bound": 16.0},
    "centred": {
        "gradient_bound": 40.0,
        "wealth": 7.0,
        "center": lambda dim: np.linspace(0.4, -0.2, dim),
    },
}
ENTRIES = [Entry(ftrl.CoinBetting, CERTIFIED | GRADIENT_SUMS | PREDICTOR, Bettor, (), VARIANTS)]


def test_by_hand():
    learner = ftrl.CoinBetting(1, gradient_bound=1)
    assert learner.run([-1, -1, 1, -1], actions=True).actions[:, 0].tolist() == [0, 0.5, 1, 0.125]
    assert 1 - learner.cumulative_loss == 5 / 8


def test_it_reaches_a_far_target_long_before_the_default():
    given = {"X": np.ones(10_000), "y": np.full(10_000, 100), "loss": "absolute"}
    learner = ftrl.CoinBetting(1, gradient_bound=1)
    regret = learner.learn(**given).losses.sum()
    assert regret < learner.regret_bound([100])
    assert 6 * regret < ftrl.FTRL(1).learn(**given).losses.sum()


@pytest.mark.parametrize("wealth", [1e-100, 1e-3, 1, 1e100])
@pytest.mark.parametrize("longest", [1e-100, 1, 1e50])
def test_the_bound_holds_for_full_length_gradients_and_any_comparator(longest, wealth, rng):
    for bias in (0.5, 0.6, 0.9):
        signs = np.where(rng.random((300, 1)) < bias, 1, -1)
        learner = ftrl.CoinBetting(2, gradient_bound=longest, wealth=wealth)
        learner.run(signs * [0.6 * longest, 0.8 * longest])
        for size in 10.0 ** np.arange(-110, 200, 3.3):
            u = [-0.6 * size, -0.8 * size]
            bound = learner.regret_bound(u)
            assert np.isfinite(bound)
            assert_bounded(learner.regret(u) / bound, 1)


@pytest.mark.every_isa
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("dim", [2, 40])
def test_a_gradient_that_is_too_long_changes_nothing(form, dim, rng):
    learner, rows = ftrl.CoinBetting(dim, gradient_bound=1), rng.normal(size=(3000, dim))
    rows /= norm(rows, axis=1)[:, None]
    learner.run(rows.astype(np.float32))
    before = state(learner)
    rows[-1] *= 1.0001
    with pytest.raises(ValueError, match="gradients: row 2999 has a norm above the gradient_bound"):
        learner.run(form(rows))
    with pytest.raises(ValueError, match=r"X: row 2999 gives a gradient .* gradient_bound"):
        learner.learn(form(rows), np.full(3000, 1e9), loss="absolute")
    with pytest.raises(ValueError, match="gradient_bound"):
        learner.step(rows[-1])
    with pytest.raises(ValueError, match="gradient_bound"):
        learner.update([0.6, 0.6], indices=[1, 1])
    assert state(learner) == before


def test_a_panel_checks_every_gradient_first():
    panel = ftrl.Panel(ftrl.CoinBetting(1, gradient_bound=1))
    with pytest.raises(ValueError, match="gradients: row 3 has a norm above the gradient_bound"):
        panel.run([0.1, 0.2, 0.3, 5, 0.1], keys=[1, 2, 1, 2, 3])
    assert (len(panel), panel.rounds) == (0, 0)


@pytest.mark.parametrize("longest", [1, 0.5, 0.01])
def test_a_constant_gradient_overflows_the_wealth_between_two_rounds(longest):
    learner = ftrl.CoinBetting(1, gradient_bound=longest)
    with pytest.raises(OverflowError, match=r"row 1029.*one way"):
        learner.run(np.full(2000, longest))
    assert learner.rounds == 1029
    close(np.log2(-learner.cumulative_loss / longest), 1029 - np.log2(np.pi * 1029) / 2, 1e-6)
    assert np.isfinite([learner.action, learner.step(-longest)]).all()


@pytest.mark.parametrize("name", ["gradient_bound", "wealth"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
def test_bad_settings(name, value):
    with pytest.raises(ValueError, match=name):
        ftrl.CoinBetting(1, **{"gradient_bound": 1, name: value})
