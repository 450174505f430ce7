"""Learning rates. A larger eta means weaker regularisation."""

from __future__ import annotations

from collections.abc import Callable
from typing import final

from numpy.typing import ArrayLike

from ftrl._parts import Part
from ftrl._types import Array


class Rate(Part):
    pass


@final
class Tuned(Rate, fields=("horizon", "gradient_bound")):
    """The constant rate for T = `horizon` rounds of gradients bounded by V = `gradient_bound`.

    Under `L2`, and for `OGD`, it is B / (V sqrt(2 T)), and regret is at most B V sqrt(2 T). V
    bounds each gradient's norm, and B is the domain's radius as seen from the regulariser's centre.
    Under `Entropy` it is sqrt(8 ln(dim) / T) / V, and V bounds each gradient's range, max - min.

    >>> ftrl.FTRL(3, ftrl.Ball(1.0), eta=ftrl.Tuned(50, 1.0)).eta
    0.1
    """

    horizon: int
    gradient_bound: float

    def __init__(self, horizon: int, gradient_bound: float) -> None:
        super().__init__(horizon, gradient_bound)


@final
class Adaptive(Rate, fields=("scale",)):
    """A rate under which rescaling all gradients leaves the actions as they are.

    It needs no tuning on a bounded domain. On an unbounded one, set `scale` to about the distance
    from the first action to a good one.

    Under `L2` and `ElasticNet` it is SOLO, scale / sqrt(S), with S the sum of the squared gradient
    norms so far; the default scale is B / sqrt(2), or 1 on an unbounded domain. Under `Entropy` it
    is AdaHedge's rate times `scale`. For `OGD` it is scale / sqrt(S) with the current gradient in
    S, and the default scale is the domain's diameter over sqrt(2).

    >>> learner = ftrl.FTRL(2, eta=ftrl.Adaptive(1.0))
    >>> learner.step([3, 4]), learner.eta
    (array([-0.6, -0.8]), 0.2)
    """

    scale: float | None

    def __init__(self, scale: float | None = None) -> None:
        super().__init__(scale)


@final
class AdaGrad(Rate, fields=("scale",)):
    """One adaptive rate for each coordinate, scale_i / sqrt(S_i). The learner's `eta` is a vector.

    On `Reals` and `Box` it is one `Adaptive` learner for each coordinate, with that coordinate's
    default scale. On a `Ball` the projection is weighted by the rates, as the bound requires.

    >>> ftrl.FTRL(2, eta=ftrl.AdaGrad(1.0)).step([0.001, -1000])
    array([-1.,  1.])
    """

    scale: float | None

    def __init__(self, scale: float | None = None) -> None:
        super().__init__(scale)


@final
class InverseSqrt(Rate, fields=("scale",)):
    """eta_t = scale / sqrt(t). With scale = B / (V sqrt(2)), L2 regret is at most B V sqrt(2 T).

    >>> ftrl.FTRL(1, eta=ftrl.InverseSqrt(2.0)).run([1, 1, 1, 1], actions=True).actions[-1]
    array([-3.])
    """

    scale: float

    def __init__(self, scale: float) -> None:
        super().__init__(scale)


@final
class Doubling(Rate, fields=("gradient_bound",)):
    """The doubling trick, for an unknown horizon and gradients bounded by V = `gradient_bound`.

    Epoch k lasts 2^k rounds and starts afresh. Under `L2` it uses B / (V sqrt(2^k)), and regret is
    at most (2 + sqrt(2)) B V sqrt(T). Under `Entropy` it uses the rate of `Tuned` for 2^k rounds.

    >>> learner = ftrl.FTRL(1, ftrl.Ball(1.0), eta=ftrl.Doubling(1.0))
    >>> learner.run([1] * 6, actions=True).actions[3:, 0]
    array([ 0. , -0.5, -1. ])
    """

    gradient_bound: float

    def __init__(self, gradient_bound: float) -> None:
        super().__init__(gradient_bound)


@final
class Rates(Rate, fields=("values",)):
    """Your own eta_1, eta_2, ...: a sequence, whose last value repeats, or a function of t >= 1.

    They must never rise, or the bound would be false. A round of `FTRL` forms the next action, so
    round t calls the function with t + 1; if that fails, the round is not played.

    >>> learner = ftrl.FTRL(1, eta=ftrl.Rates(lambda t: 1 / t))
    >>> learner.step(1), learner.eta
    (array([-0.5]), 0.5)
    """

    values: Array | Callable[[int], float]

    def __init__(self, values: ArrayLike | Callable[[int], float]) -> None:
        super().__init__(values)
