"""Learning rates. A larger eta means weaker regularisation."""

from __future__ import annotations

from ftrl._parts import Part


class Rate(Part):
    pass


class Tuned(Rate, fields=("horizon", "gradient_bound")):
    """The constant rate for T = `horizon` rounds of gradients bounded by V = `gradient_bound`.

    Under `L2`, and for `OGD`, it is B / (V sqrt(2 T)), and regret is at most B V sqrt(2 T). V bounds
    each gradient's norm, and B is the domain's radius as seen from the regulariser's centre. Under
    `Entropy` it is sqrt(8 ln(dim) / T) / V, and V bounds each gradient's range, max - min.

    >>> ftrl.FTRL(3, ftrl.Ball(1.0), eta=ftrl.Tuned(50, 1.0)).eta
    0.1
    """

    horizon: int
    gradient_bound: float

    def __init__(self, horizon: int, gradient_bound: float) -> None:
        super().__init__(horizon, gradient_bound)


class Adaptive(Rate, fields=("scale",)):
    """A rate that needs no tuning: rescaling all gradients leaves the actions as they are.

    Under `L2` and `ElasticNet` it is SOLO, scale / sqrt(S), with S the sum of the squared gradient
    norms so far; the default scale is B / sqrt(2), or 1 on an unbounded domain. Under `Entropy` it
    is AdaHedge's rate times `scale`. For `OGD` it is scale / sqrt(S) with the current gradient in S,
    and the default scale is the domain's diameter over sqrt(2).

    >>> learner = ftrl.FTRL(2, eta=ftrl.Adaptive(1.0))
    >>> learner.step([3, 4]), learner.eta
    (array([-0.6, -0.8]), 0.2)
    """

    scale: float | None

    def __init__(self, scale: float | None = None) -> None:
        super().__init__(scale)
