"""The learners of the C++ core."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ftrl import _core
from ftrl._domains import Domain, Reals
from ftrl._protocol import GradientLearner, Predictor, RatedLearner
from ftrl._rates import Adaptive, Rate
from ftrl._regularizers import L2, Regularizer
from ftrl._types import Array

_REALS, _ADAPTIVE, _L2 = Reals(), Adaptive(), L2()


class FTRL(Predictor, RatedLearner):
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
    """

    def __init__(
        self,
        dim: int,
        domain: Domain = _REALS,
        *,
        eta: float | Rate = _ADAPTIVE,
        regularizer: Regularizer = _L2,
        average: bool = False,
    ) -> None:
        _core.initialise(
            self,
            "FTRL",
            dict(dim=dim, domain=domain, eta=eta, regularizer=regularizer, average=average),
        )

    def average_action(self) -> Array:
        """The mean of the actions played, without storing them. Needs `average=True`.

        >>> learner = ftrl.FTRL(1, eta=1.0, average=True)
        >>> _ = learner.run([1, 1, 1])
        >>> learner.average_action()
        array([-1.])
        """
        return _core.average_action(self)


class FTL(Predictor, RatedLearner):
    """Follow the leader: play the minimiser of <G, x> over a bounded domain.

    Of several minimisers it plays the one nearest a ball's centre, or the origin. Ties are exact:
    0.1 + 0.2 - 0.3 is none. `regret` is that of the linear losses. It can grow linearly, and the
    bound is only D sum_t |g_t|, for D the domain's diameter.

    >>> learner = ftrl.FTL(1, ftrl.Box(-1, 1))
    >>> _ = learner.run(ftrl.adversaries.alternating(6))
    >>> learner.regret(), learner.regret_bound()
    (5.5, 11.0)
    """

    def __init__(self, dim: int, domain: Domain) -> None:
        _core.initialise(self, "FTL", dict(dim=dim, domain=domain))


class OGD(Predictor, RatedLearner):
    """Online gradient descent with greedy projection: x <- Proj(x - eta_t g).

    `regret` is that of the linear losses. Its bound is sum_t eta_t |g_t|^2 / 2, plus
    |u - x_1|^2 / (2 eta) at a constant rate, or D^2 / (2 eta_T) at a falling one. So an unbounded
    domain takes only a constant rate.

    >>> learner = ftrl.OGD(1, ftrl.Box(-1, 1), eta=1.0)
    >>> learner.step(2), learner.step(-1)
    (array([-1.]), array([0.]))
    """

    def __init__(self, dim: int, domain: Domain, *, eta: float | Rate = _ADAPTIVE) -> None:
        _core.initialise(self, "OGD", dict(dim=dim, domain=domain, eta=eta))


class StronglyConvexFTL(GradientLearner):
    """For mu-strongly convex losses: follow the leader of their quadratic lower bounds.

    Those surrogates are <g_t, x - x_t> + mu |x - x_t|^2 / 2, and `regret` is theirs. It is never
    below the true regret, and at most sum_t |g_t|^2 / (2 mu t). The regret of the linear losses
    obeys no such bound. An overstated mu cannot be detected, and voids the link to the true regret.

    >>> ftrl.StronglyConvexFTL(1, mu=2.0).step(-6)
    array([3.])
    """

    def __init__(self, dim: int, domain: Domain = _REALS, *, mu: float) -> None:
        _core.initialise(self, "StronglyConvexFTL", dict(dim=dim, domain=domain, mu=mu))


class QuadraticFTL(RatedLearner):
    """A round receives an observation z, and costs |x - z|^2 / 2. Plays the projected running mean.

    A finite eta adds the regulariser |x|^2 / (2 eta). `regret` is the true, quadratic regret, and
    its bound is (|u|^2 - |x_1|^2) / (2 eta) + sum_t |x_t - z_t|^2 / (2 (t + 1 / eta)).

    >>> learner = ftrl.QuadraticFTL(1, ftrl.Box(-1, 1))
    >>> _ = learner.run([4, -2, -2, 2])
    >>> learner.action, learner.regret(), learner.regret_bound()
    (array([0.5]), 5.5, 12.25)
    """

    def __init__(self, dim: int, domain: Domain = _REALS, *, eta: float = math.inf) -> None:
        _core.initialise(self, "QuadraticFTL", dict(dim=dim, domain=domain, eta=eta))


class FTRLProximal(Predictor):
    """FTRL-Proximal, Algorithm 1 of McMahan et al. (2013): sparse learning in O(non-zeros) a round.

    Each coordinate keeps z and n, 16 bytes in all. Its weight is

        x = -soft(z, l1) / ((beta + sqrt(n)) / alpha + l2),

    and a gradient g adds g - x (sqrt(n + g^2) - sqrt(n)) / alpha to z, and g^2 to n. The penalties
    are charged once, not every round. The intercept has none, and only `learn` moves it.

    With `track_regret`, which an intercept rules out, it also has `gradient_sum` and the regret of
    the linear losses, without penalties. The domain is `Reals`, so give `regret` a comparator.

    >>> model = ftrl.FTRLProximal(2, alpha=1.0, l1=0.25, l2=0.5)
    >>> _ = model.learn([[1, 0]], [1], loss="logistic")
    >>> model.action
    array([0.125, 0.   ])
    """

    def __init__(
        self,
        dim: int,
        *,
        alpha: float = 0.1,
        beta: float = 1.0,
        l1: float = 0.0,
        l2: float = 0.0,
        fit_intercept: bool = False,
        track_regret: bool = False,
    ) -> None:
        rates = dict(dim=dim, alpha=alpha, beta=beta, l1=l1, l2=l2)
        flags = dict(fit_intercept=fit_intercept, track_regret=track_regret)
        _core.initialise(self, "FTRLProximal", rates | flags)

    @property
    def gradient_sum(self) -> Array:
        """G, the sum of the gradients so far. Needs `track_regret=True`."""
        if not self._arguments()["track_regret"]:
            raise AttributeError("gradient_sum needs an FTRLProximal with track_regret=True")
        return super().gradient_sum

    @property
    def intercept(self) -> float:
        """What `predict` adds to <action, row>; 0 without `fit_intercept`."""
        return _core.intercept(self)

    def nonzero(self) -> tuple[NDArray[np.int64], Array]:
        """The indices of the non-zero weights, ascending, and those weights.

        >>> model = ftrl.FTRLProximal(2**20, alpha=1.0, l1=1.0)
        >>> model.update([3, 0.5], indices=[7, 9])
        >>> model.nonzero()
        (array([7]), array([-0.5]))
        """
        return _core.nonzero(self)


def load(path: str | os.PathLike[str]) -> Any:
    """The learner that `save` wrote, from Python or from C++. Runs no code from the file.

    On the instruction set that saved it, the run continues bit for bit. A truncated, altered,
    foreign or newer file raises ValueError, which says which.

    >>> learner = ftrl.FTL(2, ftrl.Simplex())
    >>> learner.update([3, 1])
    >>> learner.save("leader.ftrl")
    >>> ftrl.load("leader.ftrl")
    <FTL(dim=2, domain=Simplex()), rounds=1>
    """
    kinds = FTRL, FTL, OGD, StronglyConvexFTL, QuadraticFTL, FTRLProximal
    return _core.load(path, {kind.__name__: kind for kind in kinds})
