"""Online gradient descent."""

from entries import CERTIFIED, GRADIENT_SUMS, PREDICTOR, STARTS, Entry, is_bounded
from helpers import actions, close
from reference import Reference, norm, project, rate

import ftrl


class Greedy(Reference):
    def __init__(self, dim, domain, eta, start=None):
        super().__init__(dim, domain, start)
        self.eta, self.stability = eta, 0.0

    def advance(self, g):
        size = self.diameter if isinstance(self.eta, ftrl.Adaptive) else self.size
        self.last = rate(self.eta, self.rounds, (self.gradients**2).sum(), size)
        if not g.any():
            return self.action
        self.stability += self.last * (g @ g) / 2
        return project(self.domain, self.action - self.last * g)

    def regret_bound(self, u):
        reach = norm(u - self.first) if isinstance(self.eta, float | ftrl.Tuned) else self.diameter
        return reach**2 / (2 * self.last) + self.stability


def exists(domain, eta):
    return eta == "constant" or (is_bounded(domain) and eta != "doubling" and "adagrad" not in eta)


INTERVAL = ftrl.Box(-1, 1)
MEMBERS = CERTIFIED | GRADIENT_SUMS | PREDICTOR | {"eta"}
ENTRIES = [Entry(ftrl.OGD, MEMBERS, Greedy, ("domain", "eta"), STARTS, exists)]


def test_lazy_against_greedy_by_hand():
    assert actions(ftrl.FTRL(1, INTERVAL, eta=1), [2, -1])[:, 0].tolist() == [0, -1, -1]
    assert actions(ftrl.OGD(1, INTERVAL, eta=1), [2, -1])[:, 0].tolist() == [0, -1, 0]


def test_greedy_equals_lazy_where_no_projection_acts(rng):
    gradients = rng.normal(size=(200, 5))
    close(*(actions(kind(5, ftrl.Ball(100), eta=0.1), gradients) for kind in (ftrl.OGD, ftrl.FTRL)))
