"""Coin betting."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._protocol import Certified, GradientSums, Predictor


class CoinBetting(Predictor, GradientSums, Certified):
    """Learn on the reals with no rate to tune, by betting a share of a wealth W against G:

        x_t = center - W G / (V t),    and then    W -= <g_t, x_t - center> / V.

    V is `gradient_bound`. A longer gradient, from `learn` too, raises ValueError and changes
    nothing. With e the first `wealth` and rho = |u - center|, `regret_bound(u)` is

        V (e + rho sqrt(T ln(1 + 24 T^2 rho^2 / e^2))).

    The wealth nearly doubles in each round that is like the last, so a far target is soon reached,
    and a gradient that never changes ends in OverflowError. A round costs O(dim), even on a sparse
    row.

    >>> learner = ftrl.CoinBetting(1, gradient_bound=1)
    >>> learner.run([-1, -1, 1, -1], actions=True).actions[:, 0]
    array([0.   , 0.5  , 1.   , 0.125])
    >>> learner.regret([0]), learner.regret_bound([0])
    (0.375, 1.0)
    """

    def __init__(
        self,
        dim: int,
        *,
        gradient_bound: float,
        wealth: float = 1.0,
        center: ArrayLike | None = None,
    ) -> None:
        settings = dict(dim=dim, gradient_bound=gradient_bound, wealth=wealth, center=center)
        _core.initialise(self, "CoinBetting", settings)
