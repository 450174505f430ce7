"""Losses of a prediction p against a label y, for `learn`.

Below, r = y - p, and s is +1 for a label of 1 or true, and -1 for 0, -1 or false. At a kink the
derivative is 0. A loss without a parameter may also be named: "squared", "absolute", "poisson",
"log_wealth", "logistic" or "hinge".
"""

from __future__ import annotations

from typing import final

from ftrl._parts import Loss as _Loss

__all__ = ["Absolute", "Hinge", "Huber", "LogWealth", "Logistic", "Pinball", "Poisson", "Squared"]


class _Plain(_Loss):
    def __init__(self) -> None:
        super().__init__()


@final
class Squared(_Plain, fields=()):
    """r^2 / 2.

    >>> ftrl.FTRL(1).learn([1], [3], loss=ftrl.losses.Squared()).losses
    array([4.5])
    """


@final
class Absolute(_Plain, fields=()):
    """|r|.

    >>> ftrl.FTRL(1).learn([1], [-3], loss="absolute").losses
    array([3.])
    """


@final
class Pinball(_Loss, fields=("quantile",)):
    """max(q r, (q - 1) r), which the q-quantile of y minimises. 0 < q < 1.

    >>> ftrl.FTRL(1).learn([1], [2], loss=ftrl.losses.Pinball(0.9)).losses
    array([1.8])
    """

    quantile: float

    def __init__(self, quantile: float) -> None:
        super().__init__(quantile)


@final
class Huber(_Loss, fields=("delta",)):
    """r^2 / 2 up to |r| = delta, and delta (|r| - delta / 2) beyond.

    >>> ftrl.FTRL(1).learn([1], [3], loss=ftrl.losses.Huber(1.0)).losses
    array([2.5])
    """

    delta: float

    def __init__(self, delta: float) -> None:
        super().__init__(delta)


@final
class Poisson(_Plain, fields=()):
    """exp(p) - y p, for counts y >= 0. The predicted mean is exp(p).

    >>> ftrl.FTRL(1).learn([1], [4], loss="poisson").losses
    array([1.])
    """


@final
class LogWealth(_Plain, fields=()):
    """-ln p, for rows of price relatives and no y. Wealth is exp(-cumulative_loss).

    At p <= 0 the call stops before that row, with ValueError.

    >>> np.exp(-ftrl.FTRL(2, ftrl.Simplex()).learn([[1.0, 1.2]], loss="log_wealth").losses)
    array([1.1])
    """


@final
class Logistic(_Plain, fields=()):
    """ln(1 + exp(-s p)). The predicted probability is 1 / (1 + exp(-p)).

    >>> ftrl.FTRL(1).learn([1], [True], loss="logistic").losses.round(4)
    array([0.6931])
    """


@final
class Hinge(_Plain, fields=()):
    """max(0, 1 - s p).

    >>> ftrl.FTRL(1).learn([1, 1], [1, 1], loss="hinge").losses
    array([1., 0.])
    """
