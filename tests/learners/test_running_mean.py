"""QuadraticFTL and StronglyConvexFTL."""

from fractions import Fraction

import numpy as np
import pytest
from entries import CERTIFIED, GRADIENT_SUMS, PLAYER, Entry
from helpers import actions, close, totals
from reference import Reference, project

import ftrl


class Mean(Reference):
    """QuadraticFTL, or with mu, StronglyConvexFTL."""

    def __init__(self, dim, domain, eta=np.inf, mu=None):
        super().__init__(dim, domain, 0 if np.isfinite(eta) else None)
        self.eta, self.mu = eta, mu

    @property
    def points(self):
        return self.actions - self.gradients / self.mu if self.mu else self.gradients

    @property
    def losses(self):
        return super().losses if self.mu else self.halves(self.actions)

    def halves(self, x):
        return ((x - self.points) ** 2).sum(axis=1) / 2

    def advance(self, g):
        return project(self.domain, self.points.sum(axis=0) / (self.rounds + 1 / self.eta))

    def best_action(self):
        return project(self.domain, self.points.mean(axis=0))

    def regret(self, u):
        return (self.mu or 1) * (self.halves(self.actions) - self.halves(u)).sum()

    def regret_bound(self, u):
        halves = self.halves(self.actions)
        if self.mu:
            halves = np.array([self.length(g / self.mu) ** 2 / 2 for g in self.gradients])
        paid = halves / (np.arange(1, self.rounds + 1) + 1 / self.eta)
        return (self.mu or 1) * (self.psi(u) / self.eta + paid.sum())


INTERVAL = ftrl.Box(-1, 1)
QUADRATIC = ftrl.QuadraticFTL, CERTIFIED | PLAYER | {"eta"}, Mean
ENTRIES = [
    Entry(*QUADRATIC, ("domain",)),
    Entry(*QUADRATIC, ("domain", "eta"), exists=lambda domain, eta: eta == "constant"),
    Entry(
        ftrl.StronglyConvexFTL, CERTIFIED | GRADIENT_SUMS, Mean, ("domain",), {"mu": {"mu": 0.7}}
    ),
]


def test_quadratic_by_hand():
    learner = ftrl.QuadraticFTL(1, INTERVAL)
    close(actions(learner, [4, -2, -2, 2])[:, 0], [0, 1, 1, 0, 0.5])
    close(totals(learner), [19, 11 / 2, 49 / 4])


def test_quadratic_regret_keeps_its_digits_on_offset_data(rng):
    observations = 1e8 + rng.integers(-64, 65, 200_000) / 32
    learner = ftrl.QuadraticFTL(1, ftrl.Ball(50, 1e8))
    played = learner.run(observations, actions=True).actions[:, 0] - 1e8
    z = observations - 1e8
    exact = Fraction(((played - z) ** 2 - (z.mean() - z) ** 2).sum() / 2)
    assert learner.regret() == pytest.approx(exact, rel=1e-8)
