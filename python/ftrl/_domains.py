"""The closed convex sets in which a learner plays."""

from __future__ import annotations

from typing import final

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._parts import Part
from ftrl._types import Array


class Domain(Part):
    def project(self, x: ArrayLike) -> Array:
        """The point u of the domain that minimises |u - x|, for one point or each row of a matrix.

        It is right for every finite float64 input.

        >>> ftrl.Ball(1.0).project([[3e200, 4e200], [0.1, 0.2]])
        array([[0.6, 0.8],
               [0.1, 0.2]])
        """
        return _core.project(self._spec, x)

    def contains(self, x: ArrayLike, tolerance: float = 1e-9) -> bool:
        """Whether the point `x` breaks no constraint by more than `tolerance`.

        The rounding of a norm or a sum is allowed for too. NaN and infinity are in no domain.

        >>> ftrl.Box(0, 1).contains([0.5, 1.1])
        False
        """
        return _core.contains(self._spec, x, tolerance)


@final
class Reals(Domain, fields=()):
    """No constraint. There is a best fixed action only while G = 0, so give regret a comparator.

    >>> ftrl.FTRL(2, ftrl.Reals(), eta=0.5).step([2, -6])
    array([-1.,  3.])
    """

    def __init__(self) -> None:
        super().__init__()


@final
class Box(Domain, fields=("lower", "upper")):
    """lower <= x <= upper in each coordinate. Bounds are scalars or vectors, and may be infinite.

    >>> ftrl.Box(0, [1, np.inf]).project([5, 5])
    array([1., 5.])
    """

    lower: float | Array
    upper: float | Array

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        super().__init__(lower, upper)


class _NormBall(Domain):
    radius: float
    center: float | Array | None

    def __init__(self, radius: float = 1.0, center: ArrayLike | None = None) -> None:
        super().__init__(radius, center)


@final
class Ball(_NormBall, fields=("radius", "center")):
    """|x - center| <= radius, in the Euclidean norm. The centre is the origin unless given.

    >>> ftrl.Ball(5.0, center=[10, 0]).project([16, 8])
    array([13.,  4.])
    """


@final
class L1Ball(_NormBall, fields=("radius", "center")):
    """sum |x_i - center_i| <= radius. The centre is the origin unless given.

    >>> ftrl.L1Ball(1.0).project([2, -1.5, 0.1])
    array([ 0.75, -0.25,  0.  ])
    """


@final
class Simplex(Domain, fields=("upper",)):
    """Probability vectors: x_i >= 0 and sum x_i = 1.

    `upper`, one number, caps every entry, as a limit on positions does. It must be at least
    1 / dim. The projection of v is clip(v - tau, 0, upper), with the tau that makes the sum 1.

    >>> ftrl.Simplex().project([0, 0.5, 1])
    array([0.  , 0.25, 0.75])
    >>> ftrl.Simplex(upper=0.5).project([0.9, 0.3, 0.2, -1])
    array([0.5, 0.3, 0.2, 0. ])
    """

    upper: float | None

    def __init__(self, upper: float | None = None) -> None:
        super().__init__(upper)
