"""Follow the regularised leader."""

from __future__ import annotations

from ftrl import _core
from ftrl._domains import Domain, Reals
from ftrl._protocol import Certified, GradientSums, Predictor, Rated
from ftrl._rates import Adaptive, Rate
from ftrl._regularizers import L2, Regularizer
from ftrl._types import Array

_REALS, _ADAPTIVE, _L2 = Reals(), Adaptive(), L2()


class FTRL(Predictor, GradientSums, Rated, Certified):
    """Follow the regularised leader: play the minimiser over the domain of <G, x> + R(x) / eta.

    G is the sum of the gradients so far. With psi(u) = R(u) - R(first action), eta_T the rate of
    the last action played and D the domain's diameter, `regret_bound` under `L2` is

        psi(u) / eta_T + sum_t min(eta_t |g_t|^2 / 2, D |g_t|).

    `regret` is that of the linear losses <g_t, x>. The other regularisers state their own bounds,
    and `ElasticNet` its own regret. With `average`, the learner keeps its mean action.

    >>> learner = ftrl.FTRL(2, ftrl.Ball(1.0), eta=0.25)
    >>> learner.step([3, 4])
    array([-0.6, -0.8])
    >>> learner.regret(), learner.regret_bound()
    (5.0, 5.125)

    With `discount` = gamma below 1, G is multiplied by gamma after each round, and S by gamma^2, so
    about the last 1 / (1 - gamma) rounds count. It goes with `L2` and `Entropy`, at a constant or
    `Adaptive` rate. `regret` is then the discounted one, sum_t gamma^(T - t + 1) <g_t, x_t - u>,
    and the terms of its bound fade alike.

    >>> learner = ftrl.FTRL(1, eta=1.0, discount=0.5)
    >>> learner.step(8), learner.step(0)
    (array([-4.]), array([-2.]))
    """

    def __init__(
        self,
        dim: int,
        domain: Domain = _REALS,
        *,
        eta: float | Rate = _ADAPTIVE,
        regularizer: Regularizer = _L2,
        average: bool = False,
        discount: float = 1.0,
    ) -> None:
        parts = dict(dim=dim, domain=domain, eta=eta, regularizer=regularizer)
        _core.initialise(self, "FTRL", parts | dict(average=average, discount=discount))

    def average_action(self) -> Array:
        """The mean of the actions played, without storing them. Needs `average=True`.

        >>> learner = ftrl.FTRL(1, eta=1.0, average=True)
        >>> _ = learner.run([1, 1, 1])
        >>> learner.average_action()
        array([-1.])
        """
        return _core.average_action(self)
