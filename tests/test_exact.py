"""ExactFTRL on problems that mislead a solver, against minimisers found in other ways."""

import numpy as np
import pytest
from helpers import close
from scipy.optimize import brentq, linprog

import ftrl


def after(losses, dim, domain, eta):
    learner = ftrl.ExactFTRL(dim, domain, eta=eta)
    for loss in losses:
        learner.step(loss)
    return learner.action


@pytest.mark.parametrize("shift", [1, 15, 30, 100, 600])
def test_a_steep_start(shift):
    def loss(x):
        return np.exp(shift - x[0]), -np.exp(shift - x)

    right = brentq(lambda x: x - np.exp(shift - x), 0, shift)
    close(after([loss], 1, ftrl.Reals(), 1.0), [right], 1e-6)


@np.errstate(divide="ignore", invalid="ignore")
def test_a_portfolio_that_held_none_of_the_winner():
    def wealth(relatives):
        return lambda x: (-np.log(x @ relatives), -relatives / (x @ relatives))

    close(after(map(wealth, 2 * np.eye(2)), 2, ftrl.Simplex(), 1.0), [0.5, 0.5], 1e-6)


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1, 1e9])
@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize("kind", [ftrl.Ball, ftrl.L1Ball, lambda size: ftrl.Box(-size, size)])
def test_linear_losses_on_a_domain_of_any_size(kind, offset, size):
    domain, g = kind(size), np.array([3.0, 4.0])
    for eta in (size / 10, size, 1e6 * size):
        found = after([lambda x: (offset + x @ g, g)], 2, domain, eta)
        close(found / size, domain.project(-eta * g) / size, 1e-5)


def test_ill_conditioned_least_squares(rng):
    rows, y = rng.normal(size=(6, 3)) * [1, 1e2, 1e4], rng.normal(size=6)

    def loss(x):
        return np.sum((rows @ x - y) ** 2) / 2, rows.T @ (rows @ x - y)

    close(after([loss], 3, ftrl.Reals(), np.inf), np.linalg.lstsq(rows, y, rcond=None)[0], 1e-5)


@pytest.mark.parametrize("slope", [0, 1e-30, 1e15, 1e40, 1e90])
def test_a_slope_of_any_size(slope):
    found = after([lambda x: (slope * x[0], [slope])], 1, ftrl.Reals(), 1.0)
    assert found == pytest.approx([-slope], rel=1e-6, abs=0)
    assert after([lambda x: (slope * x[0], [slope])], 1, ftrl.Box(0, 0), 1.0) == 0


def test_a_minimiser_beyond_the_limits_is_an_error():
    with pytest.raises(RuntimeError, match="beyond"):
        after([lambda x: (1e60 * x[0], [1e60])], 1, ftrl.Reals(), 1e60)


def test_a_flat_minimum():
    close(after([lambda x: ((x[0] - 5) ** 4, 4 * (x - 5) ** 3)], 1, ftrl.Reals(), np.inf), 5, 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_kinks_that_lie_along_no_axis(seed):
    rng = np.random.default_rng(seed)
    rows, y = rng.normal(size=(7, 3)), rng.normal(size=7)

    def loss(x):
        return np.abs(rows @ x - y).sum(), np.sign(rows @ x - y) @ rows

    sides = np.block([[rows, -np.eye(7)], [-rows, -np.eye(7)]])
    right = linprog([0] * 3 + [1] * 7, sides, np.r_[y, -y], bounds=(None, None)).x[:3]
    close(after([loss], 3, ftrl.Reals(), np.inf), right, 1e-4)


def test_a_wrong_gradient_is_an_error_that_changes_nothing():
    learner = ftrl.ExactFTRL(1, eta=1.0)
    with pytest.raises(RuntimeError, match="solver failed"):
        learner.step(lambda x: (5 * x[0], [-5.0]))
    assert (learner.rounds, learner.action) == (0, 0)


def test_a_loss_may_read_its_learner_but_not_change_it():
    learner = ftrl.ExactFTRL(2, ftrl.Ball(), eta=1.0)
    for inner in (lambda: learner.step(lambda x: (0, 0 * x)), learner.regret):
        with pytest.raises(RuntimeError, match="in use"):
            learner.step(lambda x, inner=inner: (inner(), x))
    learner.step(lambda x: (learner.rounds + learner.dim + learner.action[0], 0 * x))
    assert (learner.rounds, learner.cumulative_loss) == (1, 2)


@pytest.mark.parametrize("eta", [ftrl.Adaptive(), -1, 0, np.nan, "fast"])
def test_a_bad_rate_names_no_other_class(eta):
    with pytest.raises((ValueError, TypeError), match="eta") as caught:
        ftrl.ExactFTRL(1, eta=eta)
    assert "QuadraticFTL" not in str(caught.value)
