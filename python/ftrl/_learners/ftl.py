"""Follow the leader."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._domains import Domain
from ftrl._protocol import Certified, GradientSums, Predictor, Rated


class FTL(Predictor, GradientSums, Rated, Certified):
    """Follow the leader: play the minimiser of <G, x> over a bounded domain.

    Of several minimisers it plays the one nearest `start`, so its first action is the projection
    of `start`. That is by default a ball's centre, or the origin. Ties are exact: 0.1 + 0.2 - 0.3
    is none. `regret` is that of the linear losses. It can grow linearly, and the bound is only
    D sum_t |g_t|, for D the domain's diameter.

    >>> learner = ftrl.FTL(1, ftrl.Box(-1, 1))
    >>> _ = learner.run(ftrl.adversaries.alternating(6))
    >>> learner.regret(), learner.regret_bound()
    (5.5, 11.0)
    >>> ftrl.FTL(2, ftrl.Box(0, 1), start=0.5).step([-3, 0])
    array([1. , 0.5])
    """

    def __init__(self, dim: int, domain: Domain, *, start: ArrayLike | None = None) -> None:
        _core.initialise(self, "FTL", dict(dim=dim, domain=domain, start=start))
