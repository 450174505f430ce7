"""Online gradient descent."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._domains import Domain
from ftrl._protocol import Certified, GradientSums, Predictor, Rated
from ftrl._rates import Adaptive, Rate

_ADAPTIVE = Adaptive()


class OGD(Predictor, GradientSums, Rated, Certified):
    """Online gradient descent with greedy projection: x <- Proj(x - eta_t g).

    The first action x_1 is the projection of `start`: by default a ball's centre, or the origin.
    `regret` is that of the linear losses. Its bound is sum_t eta_t |g_t|^2 / 2, plus
    |u - x_1|^2 / (2 eta) at a constant rate, or D^2 / (2 eta_T) at a falling one. So an unbounded
    domain takes only a constant rate. A round costs O(dim), even on a sparse row.

    >>> learner = ftrl.OGD(1, ftrl.Box(-1, 1), eta=1.0)
    >>> learner.step(2), learner.step(-1)
    (array([-1.]), array([0.]))
    """

    def __init__(
        self,
        dim: int,
        domain: Domain,
        *,
        eta: float | Rate = _ADAPTIVE,
        start: ArrayLike | None = None,
    ) -> None:
        _core.initialise(self, "OGD", dict(dim=dim, domain=domain, eta=eta, start=start))
