"""Rules by which a `Mixture` turns its experts' regrets into weights.

In a round with the forecast p, expert i has the regret r_i = c_i loss'(p) (p - F_i), where c_i is
its confidence and F_i its forecast. R_i and V_i are the sums of r_i and of r_i^2.
"""

from __future__ import annotations

from typing import final

from ftrl._parts import Rule as _Rule

__all__ = ["BOA", "FixedShare", "MLPoly"]


@final
class MLPoly(_Rule, fields=()):
    """Weights in proportion to max(R_i, 0) / (B + V_i), where B is the largest r^2 so far.

    It needs no tuning, and is the fastest rule. While no R_i is positive, the weights are equal.

    >>> mix = ftrl.Mixture(3, rule=ftrl.rules.MLPoly())
    >>> _ = mix.learn([[0, 1, 4]], [1])
    >>> mix.weights.round(3)
    array([0.642, 0.358, 0.   ])
    """

    def __init__(self) -> None:
        super().__init__()


@final
class BOA(_Rule, fields=()):
    """Bernstein online aggregation: weights in proportion to eta_i exp(eta_i (R_i - E_i)).

    Here eta_i = 1 / sqrt(2.2 V_i), and E_i sums eta_i r_i^2. It needs no tuning.

    >>> mix = ftrl.Mixture(3, rule=ftrl.rules.BOA())
    >>> _ = mix.learn([[0, 1, 4]], [1])
    >>> mix.weights.round(3)
    array([0.271, 0.678, 0.05 ])
    """

    def __init__(self) -> None:
        super().__init__()


@final
class FixedShare(_Rule, fields=("eta", "share")):
    """Multiplies w_i by exp(eta r_i), normalises, and spreads the fraction `share` evenly.

    So it follows a best expert that changes. `share=0` gives plain exponential weights. `eta` is
    in the units of 1 / loss, so it must suit the scale of the data.

    >>> mix = ftrl.Mixture(2, rule=ftrl.rules.FixedShare(eta=100.0, share=0.1))
    >>> _ = mix.learn([[0, 4]], [0])
    >>> mix.weights.round(3)
    array([0.95, 0.05])
    """

    eta: float
    share: float

    def __init__(self, eta: float, share: float) -> None:
        super().__init__(eta, share)
