"""FTRL-Proximal."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._model import Model
from ftrl._protocol import Certified, GradientSums, SparseModel
from ftrl._types import Array


class FTRLProximal(SparseModel, GradientSums, Certified):
    """FTRL-Proximal, Algorithm 1 of McMahan et al. (2013): sparse learning in O(non-zeros) a round.

    Each coordinate keeps z and n, 16 bytes in all. Its weight is

        x = -soft(z, l1) / ((beta + sqrt(n)) / alpha + l2),

    and a gradient g adds g - x (sqrt(n + g^2) - sqrt(n)) / alpha to z, and g^2 to n. The penalties
    are charged once, not every round. The intercept has none, and only `learn` moves it.

    With `rate_decay` below 1, each non-zero gradient first multiplies its coordinate's sqrt(n) by
    it. The weight stays and the rate stops falling, which suits data that drifts. `start` is the
    first action: `dim` weights, the pair that `nonzero` returns, or a learner or its snapshot.
    Those two give their intercept too, which stays fixed unless `fit_intercept` is set.

    With `track_regret`, which an intercept rules out, it also has `gradient_sum` and the regret of
    the linear losses, without penalties. The domain is `Reals`, so give `regret` a comparator.

    >>> model = ftrl.FTRLProximal(2, alpha=1.0, l1=0.25, l2=0.5)
    >>> _ = model.learn([[1, 0]], [1], loss="logistic")
    >>> model.action
    array([0.125, 0.   ])
    >>> ftrl.FTRLProximal(2, start=model).action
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
        rate_decay: float = 1.0,
        start: ArrayLike | tuple[ArrayLike, ArrayLike] | Model | None = None,
    ) -> None:
        rates = dict(dim=dim, alpha=alpha, beta=beta, l1=l1, l2=l2, rate_decay=rate_decay)
        flags = dict(fit_intercept=fit_intercept, track_regret=track_regret)
        _core.initialise(self, "FTRLProximal", {**rates, **flags, "start": start})

    @property
    def gradient_sum(self) -> Array:
        """G, the sum of the gradients so far. Needs `track_regret=True`."""
        if not self._arguments()["track_regret"]:
            raise AttributeError("gradient_sum needs an FTRLProximal with track_regret=True")
        return super().gradient_sum
