"""Online gradient descent."""

import numpy as np
import pytest
from entries import CERTIFIED, GRADIENT_SUMS, PREDICTOR, STARTS, Entry, is_bounded
from helpers import actions, close, totals
from reference import Reference, full, norm, project, rate
from scipy.special import rel_entr

import ftrl


class Greedy(Reference):
    def __init__(self, dim, domain, eta, start=None):
        super().__init__(dim, domain, start)
        self.eta, self.stability, self.squares = eta, 0.0, 0.0

    def advance(self, g):
        size = self.diameter if isinstance(self.eta, ftrl.Adaptive) else self.size
        self.squares += self.length(g) ** 2
        self.last = rate(self.eta, self.rounds, self.squares, size)
        if not self.length(g):
            return self.action
        self.stability += self.last * self.length(g) ** 2 / 2
        return project(self.domain, self.action - self.last * g)

    def regret_bound(self, u):
        reach = norm(u - self.first) if isinstance(self.eta, float | ftrl.Tuned) else self.diameter
        return np.inf if np.isinf(reach) else reach**2 / (2 * self.last) + self.stability


class Multiplicative(Reference):
    def __init__(self, dim, domain, eta, prior):
        prior = full(1 if prior is None else prior, dim)
        super().__init__(dim, domain, prior / prior.sum())
        self.eta, self.gaps, self.log_dim = eta, 0.0, np.log(max(dim, 2))

    def advance(self, g):
        if not np.ptp(g):
            return self.action
        ranges = (np.ptp(self.gradients, axis=1) ** 2).sum()
        size = np.sqrt(self.log_dim) * (4 if isinstance(self.eta, ftrl.Tuned) else np.sqrt(8))
        self.last = rate(self.eta, self.rounds, ranges, size)
        moved = self.action * np.exp(-self.last * g)
        self.gaps += g @ self.action + np.log(moved.sum()) / self.last
        return moved / moved.sum()

    def best_action(self):
        best = self.first * (self.total == self.total.min())
        return best / best.sum()

    def regret_bound(self, u):
        if not isinstance(self.eta, float | ftrl.Tuned):
            return np.inf
        return self.gaps + (rel_entr(u, self.first).sum() / self.last if self.dim > 1 else 0)


def descent(dim, domain, eta, regularizer):
    if isinstance(regularizer, ftrl.Entropy):
        return Multiplicative(dim, domain, eta, regularizer.prior)
    return Greedy(dim, domain, eta, regularizer.center)


def exists(domain, eta, regularizer="l2"):
    if regularizer not in (
        ("l2", "centred", "entropy", "prior") if domain == "simplex" else ("l2", "centred")
    ):
        return False
    return eta != "doubling" and "adagrad" not in eta and (eta != "tuned" or is_bounded(domain))


def has_bound(domain, eta, regularizer="l2"):
    return eta in ("constant", "tuned") or (is_bounded(domain) and regularizer in ("l2", "centred"))


INTERVAL = ftrl.Box(-1, 1)
MEMBERS = CERTIFIED | GRADIENT_SUMS | PREDICTOR | {"eta"}
RULES = {"exists": exists, "has_bound": has_bound}
ENTRIES = [
    Entry(ftrl.OGD, MEMBERS, descent, ("domain", "eta", "regularizer"), **RULES),
    Entry(ftrl.OGD, MEMBERS, Greedy, ("domain", "eta"), {"start": STARTS["start"]}, **RULES),
]


def test_lazy_against_greedy_by_hand():
    assert actions(ftrl.FTRL(1, INTERVAL, eta=1), [2, -1])[:, 0].tolist() == [0, -1, -1]
    assert actions(ftrl.OGD(1, INTERVAL, eta=1), [2, -1])[:, 0].tolist() == [0, -1, 0]


def test_greedy_equals_lazy_where_no_projection_acts(rng):
    gradients = rng.normal(size=(200, 5))
    close(*(actions(kind(5, ftrl.Ball(100), eta=0.1), gradients) for kind in (ftrl.OGD, ftrl.FTRL)))


def test_a_falling_rate_on_the_reals_is_the_running_mean():
    learner = ftrl.OGD(1, ftrl.Reals(), eta=ftrl.Rates(lambda t: 1 / t))
    close([learner.step(learner.action - z)[0] for z in (1, 2, 6)], [1, 1.5, 3])
    assert (learner.regret([3]), learner.regret_bound([3])) == (11.75, np.inf)


def test_mirror_descent_is_hedge_only_at_a_constant_rate(rng):
    def both(eta):
        given = {"eta": eta, "regularizer": ftrl.Entropy([1, 2, 3, 4])}
        return [kind(4, ftrl.Simplex(), **given) for kind in (ftrl.OGD, ftrl.FTRL)]

    gradients, constant = rng.normal(size=(200, 4)), both(0.3)
    close(*(actions(learner, gradients) for learner in constant))
    close(*map(totals, constant))
    greedy, lazy = (actions(learner, gradients) for learner in both(ftrl.InverseSqrt(0.3)))
    assert np.abs(greedy - lazy).max() > 0.1


def test_a_weight_that_underflowed_recovers():
    learner = ftrl.OGD(2, ftrl.Simplex(), eta=1.0, regularizer=ftrl.Entropy())
    assert learner.step([1e4, 0]).tolist() == [0, 1]
    assert learner.step([0, 1e4]).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("regularizer", [ftrl.L2(0.5), ftrl.Entropy()], ids=repr)
def test_the_first_action_is_given_once(regularizer):
    with pytest.raises(ValueError, match="OGD with a start does not go with"):
        ftrl.OGD(2, ftrl.Simplex(), start=[0.1, 0.9], regularizer=regularizer)
