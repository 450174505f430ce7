"""The learner that needs no settings."""

from __future__ import annotations

from ftrl import _core
from ftrl._protocol import Certified, SparseModel


class NormalizedFTRL(SparseModel, Certified):
    """A linear model for raw features: it needs no scaling and no tuning, in O(non-zeros) a row.

    It is FTRL-Proximal on features divided by their largest size so far, with a damped step.
    Rescaling a feature changes no prediction, and rescaling the targets of a regression rescales
    them. Shifts do matter. Each coordinate keeps a weight w, that largest size m, and an inverse
    rate r, 24 bytes in all. For a row a, over its non-zeros:

        m' = max(m, |a|)    k = m / m'    b = a / m'    p = sum w b    N = sum b^2
        r' = sqrt(k^2 r^2 + N (W^2 (1 - k^2) + e^2 b^2))      w -= f s alpha b / r'

    s is the sample weight times loss'(p). e is s, or the sample weight under the squared loss. W is
    the mean sample weight so far, so their unit does not matter. f <= 1 keeps the step from
    overshooting. The loss is "logistic", "squared", "absolute" or a `Pinball`; under the last two,
    r is measured against the mean absolute error so far.

    `action` is w / m. `predict` clips each feature to +-m, so it **does not extrapolate**. There is
    no `step`, `update` or `run`, since a bare gradient has no row.

    With `rate_decay` below 1, a coordinate's r is multiplied by it each time that it is touched,
    down to a floor of one unit. The weight stays and the rate stops falling, which suits data that
    drifts. With `track_regret`, `regret` is that of tangents to the losses, which is never below
    the true regret. Give it a comparator; with an intercept, that may have one more entry at its
    end.

    >>> rooms_and_area = [[2, 450.0], [3, 900.0], [5, 1400.0]] * 200
    >>> model = ftrl.NormalizedFTRL(2, fit_intercept=True)
    >>> _ = model.learn(rooms_and_area, [150e3, 280e3, 440e3] * 200, loss="squared")
    >>> model.predict([[3, 900.0]]).round(-4)
    array([280000.])
    """

    def __init__(
        self,
        dim: int,
        *,
        alpha: float = 1.0,
        fit_intercept: bool = False,
        rate_decay: float = 1.0,
        track_regret: bool = False,
    ) -> None:
        rates = dict(dim=dim, alpha=alpha, rate_decay=rate_decay)
        flags = dict(fit_intercept=fit_intercept, track_regret=track_regret)
        _core.initialise(self, "NormalizedFTRL", rates | flags)
