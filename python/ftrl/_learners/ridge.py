"""Exact online least squares."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._parts import Loss
from ftrl._protocol import Certified, WithIntercept
from ftrl._trace import Trace


class OnlineRidge(WithIntercept, Certified):
    """Ridge regression on all rows so far, kept exact in O(dim^2) a row. dim is at most 4,096.

    The action x minimises sum_t weight_t (y_t - <x, a_t> - intercept)^2 / 2 + l2 |x|^2 / 2, as
    scikit-learn's `Ridge(alpha=l2)` does. It rotates each row into a triangular factor of
    A = l2 I + sum_t weight_t a_t a_t', and forms no inverse, so the columns may be badly scaled.

    `regret` is the true one. With q_t = a_t' A^-1 a_t and e_t the error, both from before round t,
    its bound at weights of 1 is

        l2 |u|^2 / 2 + sum_t e_t^2 q_t / (2 (1 + q_t)).

    The best fixed action is that of plain least squares, and may take O(dim^3) to find. It misses
    features whose squares add up to less than 1e-12 l2. With an intercept, a comparator may have
    one more entry at its end, and `best_action` has.

    Args:
        l2: the penalty, from 1e-100 to 1e100.
        discount: below 1, past losses and the regret are multiplied by it after each round. The
            penalty is topped up, one weight a round, so that unvisited directions stay at 0.
        vaw: forecast as Vovk, Azoury and Warmuth do, dividing by 1 + q. That shrinks the forecasts
            of unfamiliar rows, and puts the label y_t for e_t in the bound. `action` is the same.
        fit_intercept: the intercept has no penalty.

    >>> model = ftrl.OnlineRidge(2)
    >>> model.learn([[1, 0], [1, 1], [1, 2]], [1, 2, 4]).predictions.round(6)
    array([0. , 0.5, 2. ])
    >>> model.action.round(6), round(model.regret([1, 1]), 6)
    (array([0.8     , 1.266667]), 3.125)
    """

    def __init__(
        self,
        dim: int,
        *,
        l2: float = 1.0,
        discount: float = 1.0,
        vaw: bool = False,
        fit_intercept: bool = False,
    ) -> None:
        numbers = dict(dim=dim, l2=l2, discount=discount)
        _core.initialise(self, "OnlineRidge", numbers | dict(vaw=vaw, fit_intercept=fit_intercept))

    def learn(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        loss: str | Loss = "squared",
        sample_weight: ArrayLike | None = None,
        actions: bool = False,
        regret: bool = False,
        comparator: ArrayLike | None = None,
        progress: bool = False,
    ) -> Trace:
        """For each row: predict p, suffer weight * (y - p)^2 / 2, and add the row to the fit.

        The arguments are those of the other learners, but there is no other loss. Regret curves
        are much quicker with a `comparator`.

        >>> model = ftrl.OnlineRidge(1, l2=1e-9, fit_intercept=True)
        >>> model.learn([1, 2, 3], [12, 14, 16]).predictions.round(6)
        array([ 0., 12., 16.])
        """
        return super().learn(
            X,
            y,
            loss=loss,
            sample_weight=sample_weight,
            actions=actions,
            regret=regret,
            comparator=comparator,
            progress=progress,
        )
