"""Minimises a convex function over a domain with SciPy, and checks that it did."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ftrl._domains import Ball, Box, Domain, L1Ball, Simplex
from ftrl._leader.slsqp import Function, slsqp
from ftrl._types import Array

_MOST_RESTARTS = 60
_MOST_CUTS = 400
_MOST_PROBES = 10_000
FAR = 1e12
_LIMIT = 1e100
_PROBE = 1e-7  # of the length of a point
EPSILON = float(np.finfo(float).eps)
_NOT_CONVEX = "the solver failed: a loss is not convex, or its gradient is wrong"


class UnboundedError(RuntimeError):
    """The function falls without limit."""


class Point(NamedTuple):
    x: Array
    value: float  # infinite outside the losses' own domain
    gradient: Array


def size(vector: Array) -> float:
    return float(np.abs(vector).max())


def _width(domain: Domain) -> float:
    if isinstance(domain, Ball | L1Ball):
        return 2 * domain.radius
    if isinstance(domain, Box):
        return float(np.max(np.subtract(domain.upper, domain.lower)))
    return 1.0 if isinstance(domain, Simplex) else np.inf


def slope_along(gradient: Array, start: Array, end: Array) -> float:
    """Along the chord, with the rounding of its ends counted against a descent."""
    rounding = 4 * EPSILON * (np.abs(start) + np.abs(end)) * (start != end)
    return float(gradient @ (end - start) + np.abs(gradient) @ rounding)


class Problem:
    """loss + |. - center|^2 / (2 eta).

    Every scale is taken where it is used, since a slope elsewhere says nothing of this place.
    """

    def __init__(self, loss: Function, domain: Domain, center: Array, eta: float) -> None:
        self.loss, self.domain, self.center, self.eta = loss, domain, center, eta
        self.width = _width(domain)

    def regulariser(self, x: Array) -> tuple[float, Array]:
        gradient = (x - self.center) / self.eta
        return float(gradient @ (x - self.center)) / 2, gradient

    def bend(self, x: Array, move: Array) -> tuple[float, Array]:
        """What the regulariser has at x + move over its tangent at x."""
        return float(move @ (move / self.eta)) / 2, move / self.eta

    def steepness(self, p: Point) -> float:
        """The scale of a cutting plane at p."""
        return size(p.gradient) + size(self.regulariser(p.x)[1])

    def is_kink(self, p: Point, ahead: Point, further: Point) -> bool:
        """A smooth slope turns in proportion to the step, and `further` is 256 steps away."""
        near, far = ((q.gradient - p.gradient) @ (ahead.x - p.x) for q in (ahead, further))
        return bool(np.isfinite(further.value) and (np.isinf(ahead.value) or 16 * near > far))

    def at(self, x: Array) -> Point:
        (a, da), (b, db) = self.loss(x), self.regulariser(x)
        return Point(x, a + b, da + db)

    def length(self, p: Point) -> float:
        """What a move from p is large or small against."""
        pull = self.eta * size(p.gradient) if np.isfinite(self.eta) else np.inf
        length = min(self.width, max(size(p.x), min(1, size(p.x - self.center) + pull)))
        return max(length, 16 * EPSILON / _PROBE * size(p.x))

    def descend(self, p: Point) -> Point:
        """By SLSQP, which is quick where the function is smooth."""
        scale = float(np.hypot.reduce(np.abs(p.gradient)))
        unit = min(self.width, max(1, size(p.x)), self.eta * scale)
        if not unit * scale > 0:
            return p

        def scaled(v: Array) -> tuple[float, Array]:
            _, value, gradient = self.at(p.x + unit * v)
            rise = (value - p.value) / (unit * scale)
            return (rise, gradient / scale) if np.isfinite(rise) else (1e30, 0 * v)

        found = self.at(slsqp(scaled, self.domain, p.x, unit, 100.0))
        return found if found.value < p.value else p

    def follow(self, p: Point, direction: Array, probe: float) -> tuple[Point, bool]:
        """Goes downhill until the slope turns within `probe`. Says too whether it turns at a kink.

        It goes by slopes alone, which stay sharp where a difference of values is lost in rounding.
        """
        step, grows = probe, True
        for _ in range(_MOST_PROBES):
            x = self.domain.project(p.x + step * direction)
            # A wall that takes back all but the rounding of a move leaves nothing to follow.
            if size(p.x) >= _LIMIT or size(x - p.x) < 1e-6 * probe:
                break
            before = slope_along(p.gradient, p.x, x)
            ahead = self.at(x) if before < 0 else p
            after = slope_along(ahead.gradient, p.x, x) if np.isfinite(ahead.value) else np.inf
            if after < 0:
                if ahead.value - p.value > 1e-9 * abs(p.value) - before and step > 1e4 * probe:
                    raise RuntimeError(_NOT_CONVEX)
                p, step = ahead, step * (2 if grows else 1)
            elif step > probe:
                step, grows = step / 2, False
            elif before >= 0:
                break
            else:
                further = self.at(self.domain.project(p.x + 256 * probe * direction))
                return p, self.is_kink(p, ahead, further)
        return p, False

    def sweep(self, p: Point) -> tuple[Point, bool]:
        """Follows the steepest descent and each axis. At a smooth minimiser none of them moves."""
        probe, has_kink = _PROBE * self.length(p), False
        axes = np.eye(len(p.x))
        for direction in (-p.gradient / (size(p.gradient) or 1), *axes, *-axes):
            p, is_kink = self.follow(p, direction, probe)
            has_kink |= is_kink
        return p, has_kink

    def cut(self, p: Point) -> Point:
        """By cutting planes, which kinks don't stall, until their lower bound meets the value."""
        unit = self.length(p)
        across = self.domain.project(p.x - 1e-3 * unit * p.gradient / (size(p.gradient) or 1))
        points = [q for q in (p, self.at(across)) if np.isfinite(q.value)]
        scale = max(map(self.steepness, points)) or 1
        tolerance = 1e-11 * unit * scale + 64 * EPSILON * abs(p.value)

        def regulariser(v: Array) -> tuple[float, Array]:
            slope, (rise, turn) = self.regulariser(p.x)[1], self.bend(p.x, unit * v)
            return float(slope @ v + rise / unit) / scale, (slope + turn) / scale

        def plane(q: Point) -> Array:
            """The loss's tangent at q, as it stands to the whole value at p."""
            slope, gap = q.gradient - self.regulariser(q.x)[1], p.x - q.x
            height = q.value - p.value + q.gradient @ gap + self.bend(q.x, gap)[0]
            return np.asarray(np.r_[slope, height / unit] / scale)

        for _ in range(_MOST_CUTS):
            cuts = np.array([plane(q) for q in points])
            x = slsqp(regulariser, self.domain, p.x, unit, 1.0, cuts)
            v = (x - p.x) / unit
            lowest = unit * scale * ((cuts[:, :-1] @ v + cuts[:, -1]).max() + regulariser(v)[0])
            found = self.at(x)
            if min(found.value - p.value, 0) < lowest - 1e3 * tolerance:
                raise RuntimeError(_NOT_CONVEX)
            if min(found.value - p.value, 0) <= lowest + tolerance:
                return min(p, found, key=lambda q: q.value)
            # A plane far steeper than the rest would drown them, and one nearer cuts x off too.
            for _ in range(50):
                if np.isfinite(found.value) and self.steepness(found) <= 1e4 * scale:
                    break
                found = self.at((p.x + found.x) / 2)
            points.append(found)
            p = min(p, found, key=lambda q: q.value)
        raise RuntimeError(f"the solver failed: it did not converge in {_MOST_CUTS} cutting planes")


@np.errstate(all="ignore")
def minimise(problem: Problem, x: Array) -> Array:
    """A minimiser, starting from the feasible point x.

    A point stands once no probe around it leads downhill, and at a kink once cutting planes agree.
    Where the losses only flatten out, so that there is no minimiser, it is a point on the flat.
    """
    p = problem.at(x)
    has_no_floor = np.isinf(problem.eta) and np.isinf(problem.width)
    far, flat_slope = FAR * (1 + size(x)), 1e-8 * min(1, size(p.gradient))
    flat, is_cut = None, False
    for _ in range(_MOST_RESTARTS):
        if not is_cut:
            p = problem.descend(p)
        if has_no_floor and flat is None and size(p.gradient) <= flat_slope:
            flat = p
        start = p
        p, has_kink = problem.sweep(p)
        if flat is not None and p is not flat:
            beyond = problem.at(problem.domain.project(flat.x + 4 * (p.x - flat.x)))
            if beyond.value <= p.value:
                return flat.x
        if has_no_floor and size(p.x) > far:
            raise UnboundedError("the losses fall without limit, so there is no minimiser")
        if size(p.x) >= _LIMIT:
            raise RuntimeError(f"the solver failed: the minimiser lies beyond {_LIMIT}")
        # At a kink, values place the point, and they are half as sharp as slopes.
        moved = size(p.x - start.x) / (problem.length(p) or 1)
        if is_cut and moved <= 1e3 * _PROBE:
            return p.x
        if not has_kink and moved <= 4 * _PROBE:
            return p.x
        if is_cut := has_kink:
            p = problem.cut(p)
    raise RuntimeError(f"the solver failed: it did not settle in {_MOST_RESTARTS} restarts")
