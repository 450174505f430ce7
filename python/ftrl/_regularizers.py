"""Regularisers R: FTRL plays the minimiser of <G, x> + R(x) / eta."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ftrl._parts import Part
from ftrl._types import Array


class Regularizer(Part):
    pass


class L2(Regularizer, fields=("center",)):
    """R(x) = |x - center|^2 / 2, so the action is the projection of center - eta G.

    Unless given, the centre is a ball's own, and 0 on other domains. It may lie outside the domain.

    >>> ftrl.FTRL(1, ftrl.Box(0, 1), eta=0.75, regularizer=ftrl.L2(2.0)).step(2)
    array([0.5])
    """

    center: float | Array | None

    def __init__(self, center: ArrayLike | None = None) -> None:
        super().__init__(center)
