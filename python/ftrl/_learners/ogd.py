"""Online gradient descent."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._domains import Domain
from ftrl._protocol import Certified, GradientSums, Predictor, Rated
from ftrl._rates import Adaptive, Rate
from ftrl._regularizers import L2, Entropy

_ADAPTIVE, _L2 = Adaptive(), L2()


class OGD(Predictor, GradientSums, Rated, Certified):
    """Online gradient descent with greedy projection: x <- Proj(x - eta_t g).

    The first action x_1 is the projection of `start`: by default a ball's centre, or the origin.
    `regret` is that of the linear losses. Its bound is sum_t eta_t |g_t|^2 / 2, plus
    |u - x_1|^2 / (2 eta) at a constant rate, or D^2 / (2 eta_T) at a falling one, which is infinite
    on an unbounded domain. A round costs O(dim), even on a sparse row.

    >>> learner = ftrl.OGD(1, ftrl.Box(-1, 1), eta=1.0)
    >>> learner.step(2), learner.step(-1)
    (array([-1.]), array([0.]))

    Under `Entropy` it is mirror descent on a `Simplex`: x starts at the prior, is multiplied by
    exp(-eta_t g), and is normalised. At a constant rate that is `FTRL` under `Entropy`, with its
    bound. At a falling rate the two differ, and the bound is infinite.

    >>> ftrl.OGD(2, ftrl.Simplex(), eta=np.log(3), regularizer=ftrl.Entropy()).step([1, 0])
    array([0.25, 0.75])
    """

    def __init__(
        self,
        dim: int,
        domain: Domain,
        *,
        eta: float | Rate = _ADAPTIVE,
        start: ArrayLike | None = None,
        regularizer: L2 | Entropy = _L2,
    ) -> None:
        settings = dict(dim=dim, domain=domain, eta=eta, start=start, regularizer=regularizer)
        _core.initialise(self, "OGD", settings)
