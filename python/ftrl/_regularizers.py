"""Regularisers R: FTRL plays the minimiser of <G, x> + R(x) / eta."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import final

from numpy.typing import ArrayLike

from ftrl._parts import Part
from ftrl._types import Array


class Regularizer(Part):
    pass


@final
class L2(Regularizer, fields=("center",)):
    """R(x) = |x - center|^2 / 2, so the action is the projection of center - eta G.

    Unless given, the centre is a ball's own, and 0 on other domains. It may lie outside the domain.

    >>> ftrl.FTRL(1, ftrl.Box(0, 1), eta=0.75, regularizer=ftrl.L2(2.0)).step(2)
    array([0.5])
    """

    center: float | Array | None

    def __init__(self, center: ArrayLike | None = None) -> None:
        super().__init__(center)


@final
class ElasticNet(Regularizer, fields=("l1_per_round", "l2_per_round")):
    """L2, and the penalty phi(x) = l1 |x|_1 + l2 |x|^2 / 2 charged every round (dual averaging).

    After t rounds the action is clip(soft(-G, t l1) / (1 / eta + t l2)), with exact zeros. `regret`
    is the penalised one, sum_t <g_t, x_t - u> + phi(x_t) - phi(u), and its bound is that of `L2`
    plus phi(first action). Losses carry no penalty. For `Reals` and `Box`.

    >>> ftrl.FTRL(2, eta=1.0, regularizer=ftrl.ElasticNet(0.5)).step([2, 0.3])
    array([-1.5,  0. ])
    """

    l1_per_round: float
    l2_per_round: float

    def __init__(self, l1_per_round: float, l2_per_round: float = 0.0) -> None:
        super().__init__(l1_per_round, l2_per_round)


@final
class Entropy(Regularizer, fields=("prior",)):
    """R(x) = KL(x || prior) on `Simplex`: Hedge, with x proportional to prior * exp(-eta G).

    The prior is uniform unless given; it must be positive, and is normalised for you. The bound is
    KL(u || prior) / eta_T plus the sum of the mixability gaps,
    <g_t, x_t> + ln(sum_i x_ti exp(-eta_t g_ti)) / eta_t. With hints it is optimistic Hedge, and
    eta_t range(g_t - h_t)^2 / 8 takes the place of each gap.

    >>> hedge = ftrl.FTRL(2, ftrl.Simplex(), eta=np.log(3), regularizer=ftrl.Entropy())
    >>> hedge.step([1, 0])
    array([0.25, 0.75])
    """

    prior: float | Array | None

    def __init__(self, prior: ArrayLike | None = None) -> None:
        super().__init__(prior)


@final
class MirrorMap(Regularizer, fields=("argmin", "value", "strong_convexity", "dual_norm")):
    """Your own regulariser R, through the gradient of its Fenchel conjugate.

    The bound is (R(u) - R(x_1)) / eta_T + sum_t eta_t dual_norm(g_t)^2 / (2 strong_convexity).

    Args:
        argmin: theta -> the minimiser over the domain of R(x) - <theta, x>. It gets -eta G.
        value: x -> R(x).
        strong_convexity: R's modulus, in the norm whose dual is `dual_norm`.
        dual_norm: g -> its dual norm; Euclidean unless given.

    >>> double = ftrl.MirrorMap(lambda theta: theta / 2, lambda x: x @ x, strong_convexity=2)
    >>> ftrl.FTRL(2, eta=1.0, regularizer=double).step([1, -4])
    array([-0.5,  2. ])
    """

    argmin: Callable[[Array], ArrayLike]
    value: Callable[[Array], float]
    strong_convexity: float
    dual_norm: Callable[[Array], float] | None

    def __init__(
        self,
        argmin: Callable[[Array], ArrayLike],
        value: Callable[[Array], float],
        strong_convexity: float = 1.0,
        dual_norm: Callable[[Array], float] | None = None,
    ) -> None:
        super().__init__(argmin, value, strong_convexity, dual_norm)


@final
@dataclass(frozen=True)
class Varying:
    """For `ExactFTRL`: a regulariser R_t that changes with the round.

    `function(t, x)` gives the value and the gradient of the convex R_t, for t = 1, 2, ... The
    action x_t minimises f_1 + ... + f_{t-1} + R_t / eta_t. Here R_t(x) = t x^2 / 2:

    >>> growing = ftrl.Varying(lambda t, x: (t * x @ x / 2, t * x))
    >>> learner = ftrl.ExactFTRL(1, eta=1.0, regularizer=growing)
    >>> learner.run([1, 1, 1], actions=True).actions[:, 0].round(4)
    array([ 0.    , -0.5   , -0.6667])
    """

    function: Callable[[int, Array], tuple[float, ArrayLike]]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError("Varying takes a function (t, x) -> (value, gradient)")
