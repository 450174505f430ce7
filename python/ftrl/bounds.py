"""The classical figures of L2 FTRL. A learner's own `regret_bound` is tighter."""

from ftrl import _core

__all__ = ["l2", "tuned", "tuned_eta"]


def l2(comparator_norm: float, eta: float, squared_gradient_sum: float) -> float:
    """|u|^2 / (2 eta) + eta S, the textbook bound on the regret against u at a constant rate.

    >>> ftrl.bounds.l2(1.0, 0.25, 43.0)
    12.75
    """
    return _core.l2_bound(comparator_norm, eta, squared_gradient_sum)


def tuned_eta(radius: float, gradient_bound: float, horizon: int) -> float:
    """B / (V sqrt(2 T)), the rate that minimises `l2` for |u| <= B and S <= T V^2.

    >>> ftrl.bounds.tuned_eta(1.0, 2.0, 50)
    0.05
    """
    return _core.tuned_eta(radius, gradient_bound, horizon)


def tuned(radius: float, gradient_bound: float, horizon: int) -> float:
    """B V sqrt(2 T), the value of `l2` at `tuned_eta`.

    >>> ftrl.bounds.tuned(1.0, 2.0, 50)
    20.0
    """
    return _core.tuned_bound(radius, gradient_bound, horizon)
