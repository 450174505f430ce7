"""Of a function's minimisers, finds the one with the least regulariser."""

from __future__ import annotations

import numpy as np

from ftrl._domains import Ball, Domain, Simplex
from ftrl._hindsight.squares import center_of
from ftrl._leader.slsqp import Function, slsqp
from ftrl._leader.solver import EPSILON, Point, Problem, minimise, size, slope_along
from ftrl._types import Array

_SHARE = 1 / 64  # a turn is found to within this much of the chord beyond it
_LEVEL = 1e-6  # the angle with a wall under which a chord may run along the minimisers
_MOST_SOLVES = 8


def _turn(problem: Problem, x: Array, aim: Array) -> tuple[Array, Point | None]:
    """The last point of the chord that is no worse than x, and one just after it if that rises."""
    low, high, rising, share = 0.0, 1.0, None, _SHARE
    while True:
        p = problem.at(aim if share == 1 else x + share * (aim - x))
        if np.isinf(p.value) or slope_along(p.gradient, aim, x) < 0:
            high, rising = share, p if np.isfinite(p.value) else None
        elif share == 1:
            return aim, None
        else:
            low = share
        if high - low <= max(EPSILON, 0 if rising is None else _SHARE * (1 - low)):
            return x + low * (aim - x), rising
        share = 1.0 if low == share == _SHARE else (low + high) / 2


def _presses_on_sphere(domain: Domain, p: Point, tolerance: float) -> bool:
    """Then its wall leaves no other point of the ball, which SLSQP is slow to find out."""
    if not isinstance(domain, Ball):
        return False
    outwards = -p.gradient / np.hypot.reduce(np.abs(p.gradient))
    return size(center_of(domain, len(p.x)) + domain.radius * outwards - p.x) <= tolerance


@np.errstate(all="ignore")
def break_tie(problem: Problem, regulariser: Function, first: Array, found: Array) -> Array:
    """`found` is a minimiser of the problem, and `first` is that of the regulariser.

    No minimiser lies uphill of any point, so each gradient gives a wall. It aims at the least
    regulariser within the walls, and builds the next where the way there starts to rise. Walls need
    no values, in which a slight slope would be lost, and no step leads to a worse point.
    """
    height, pull = regulariser(found)
    unit, scale = size(found - first), max(size(pull), size(pull - regulariser(first)[1]))
    tolerance, least = 1e-7 * unit + 16 * EPSILON * size(found), problem.at(found)
    if not unit * scale > 0 or _presses_on_sphere(problem.domain, least, tolerance):
        return found

    def scaled(v: Array) -> tuple[float, Array]:
        value, gradient = regulariser(x + unit * v)
        return min((value - height) / (unit * scale), 1e30), gradient / scale

    x, aim, solves, is_stuck = found, first, 0, False
    normals, offsets = np.empty((0, len(x))), np.empty(0)
    # Among the minimisers a gradient may be all rounding, and its wall would be false.
    if problem.at(first).value <= least.value + 16 * EPSILON * abs(least.value):
        x = minimise(problem, first)
    for _ in range(100 + 50 * len(x)):
        x, rising = _turn(problem, x, aim)
        if rising is None or size(aim - x) <= tolerance or solves == _MOST_SOLVES:
            break
        normal = rising.gradient - isinstance(problem.domain, Simplex) * rising.gradient.mean()
        normal /= size(normal) or 1
        if is_stuck or normal @ (aim - x) <= _LEVEL * size(aim - x):
            before, x, solves = x, minimise(problem, aim), solves + 1
            if min(size(x - aim), size(x - before)) <= 10 * tolerance:
                break
        normals = np.vstack([normals, normal])
        offsets = np.r_[offsets, normal @ (rising.x - found)]
        walls = np.c_[normals, (normals @ (x - found) - offsets) / unit]
        before, aim = aim, slsqp(scaled, problem.domain, x, unit, np.inf, walls=walls)
        is_stuck = size(aim - before) <= 1e-3 * tolerance
    return found if size(x - found) <= 10 * tolerance else x
