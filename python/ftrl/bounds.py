"""The classical figures of L2 FTRL. A learner's own `regret_bound` is tighter.

Arguments broadcast as NumPy's do, and numbers alone give a float.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core

__all__ = ["l2", "tuned", "tuned_eta"]


def _broadcast(figure: Callable[..., float], *arguments: ArrayLike) -> Any:
    figures = np.vectorize(figure, otypes=[float])(*arguments)
    return figures if figures.ndim else float(figures)


def l2(comparator_norm: ArrayLike, eta: ArrayLike, squared_gradient_sum: ArrayLike) -> Any:
    """|u|^2 / (2 eta) + eta S, the textbook bound on the regret against u at a constant rate.

    >>> ftrl.bounds.l2(1.0, 0.25, 43.0), ftrl.bounds.l2(1, [0.1, 1], 100)
    (12.75, array([ 15. , 100.5]))
    """
    return _broadcast(_core.l2_bound, comparator_norm, eta, squared_gradient_sum)


def tuned_eta(radius: ArrayLike, gradient_bound: ArrayLike, horizon: ArrayLike) -> Any:
    """B / (V sqrt(2 T)), the rate that minimises `l2` for |u| <= B and S <= T V^2.

    >>> ftrl.bounds.tuned_eta(1.0, 2.0, 50)
    0.05
    """
    return _broadcast(_core.tuned_eta, radius, gradient_bound, horizon)


def tuned(radius: ArrayLike, gradient_bound: ArrayLike, horizon: ArrayLike) -> Any:
    """B V sqrt(2 T), the value of `l2` at `tuned_eta`.

    >>> ftrl.bounds.tuned(1.0, 2.0, 50)
    20.0
    """
    return _broadcast(_core.tuned_bound, radius, gradient_bound, horizon)
