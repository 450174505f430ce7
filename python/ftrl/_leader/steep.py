"""Regularisers that grow steep at the domain's edge, as the entropy and barriers do."""

from __future__ import annotations

import numpy as np

from ftrl._domains import Ball, Domain, L1Ball, Simplex
from ftrl._hindsight.squares import center_of, ends_of, least_squares
from ftrl._leader.slsqp import Function
from ftrl._leader.solver import Point, Problem, size, slope_along
from ftrl._types import Array

_MARGIN = 1e-10  # of the way from the edge to the middle
_MOST_STEPS = 50


def middle_of(domain: Domain, dim: int) -> Array:
    """A point well inside."""
    if isinstance(domain, Ball | L1Ball):
        return center_of(domain, dim)
    if isinstance(domain, Simplex):
        return np.full(dim, 1 / dim)
    lower, upper = (np.full(dim, end) for end in ends_of(domain))
    reach = np.where(np.isfinite(upper - lower), (upper - lower) / 2, 1)
    return np.asarray(np.clip(0, lower + reach, upper - reach))


def from_inside(function: Function, middle: Array) -> Function:
    """The function at a point slightly nearer the middle, so that it is finite on the edge."""
    return lambda x: function(x + _MARGIN * (middle - x))


def is_steep(function: Function, domain: Domain, middle: Array) -> bool:
    """Whether its gradient still changes much in the last millionth of the way to an edge."""
    axes = np.eye(len(middle))
    for edge in domain.project(middle + 1e100 * np.r_[axes, -axes]):
        if size(edge - middle) < 1e99:
            at_edge, near, inside = (
                function(edge + share * (middle - edge))[1] for share in (_MARGIN, 1e-6, 1)
            )
            if size(at_edge - near) > 1e-3 * size(near - inside):
                return True
    return False


class SteepProblem(Problem):
    """loss + steep / eta, for a `steep` that is smooth inside the domain and finite on its edge."""

    def __init__(
        self, loss: Function, domain: Domain, middle: Array, steep: Function, eta: float
    ) -> None:
        super().__init__(loss, domain, middle, np.inf)
        self.steep, self.rate = steep, eta

    def regulariser(self, x: Array) -> tuple[float, Array]:
        value, gradient = self.steep(x)
        return value / self.rate, gradient / self.rate

    def bend(self, x: Array, move: Array) -> tuple[float, Array]:
        (a, da), (b, db) = self.regulariser(x), self.regulariser(x + move)
        return min(b - a - float(da @ move), 1e30), db - da

    def _of_loss(self, p: Point) -> Point:
        return p._replace(gradient=p.gradient - self.regulariser(p.x)[1])

    def steepness(self, p: Point) -> float:
        return size(self._of_loss(p).gradient)

    def is_kink(self, p: Point, ahead: Point, further: Point) -> bool:
        """Near the edge the regulariser turns as sharply as a kink, so only the loss counts."""
        of_loss = [self._of_loss(q) for q in (p, ahead, further)]
        turn = size(of_loss[1].gradient - of_loss[0].gradient)
        is_more_than_rounding = turn > 1e-9 * (size(ahead.gradient) + self.steepness(p))
        return is_more_than_rounding and super().is_kink(*of_loss)

    def descend(self, p: Point) -> Point:
        """Then by Newton's method, which does not mind that some weights are tiny."""
        p = super().descend(p)
        for _ in range(_MOST_STEPS):
            room = self._room(p.x)
            aim = self._newton_aim(p, 1e-4 * room)
            start, p = p, self._towards(p, aim)
            if np.all(np.abs(p.x - start.x) <= 1e-5 * room):
                break
        return p

    def _room(self, x: Array) -> Array:
        """How far each coordinate is from the edge, where the curvature may be quite another."""
        lower, upper = ends_of(self.domain)
        room = x if isinstance(self.domain, Simplex) else np.minimum(x - lower, upper - x)
        if isinstance(self.domain, Ball | L1Ball):
            norm = np.linalg.norm(x - self.center, 2 if isinstance(self.domain, Ball) else 1)
            room = np.full(len(x), max(self.domain.radius - norm, 0))
        least = _MARGIN * np.abs(x - self.center)
        return np.asarray(np.minimum(room, np.maximum(1, np.abs(x))) + least)

    def _newton_aim(self, p: Point, steps: Array) -> Array:
        """The minimiser of the quadratic whose curvature the gradients `steps` away suggest."""
        moves = np.eye(len(p.x))
        if isinstance(self.domain, Simplex):  # the largest weight gives what any other takes
            moves -= moves[p.x.argmax()]
        turns = [self.at(x).gradient - p.gradient for x in p.x + steps[:, None] * moves]
        hessian = np.nan_to_num(turns @ moves.T / steps[:, None], posinf=0, neginf=0)
        hessian = np.where(steps[:, None] >= steps, hessian, hessian.T)  # the sharper of the two
        curvatures = hessian.diagonal()
        if not np.any(curvatures > 0):
            return p.x
        units = np.sqrt(np.maximum(curvatures, curvatures[curvatures > 0].min()))
        values, axes = np.linalg.eigh(hessian / units / units[:, None])
        roots = np.sqrt(np.maximum(np.abs(values), 1e-10))
        residuals = -(moves @ p.gradient / units) @ axes / roots
        return least_squares(roots[:, None] * axes.T * units, residuals, self.domain, p.x)

    def _towards(self, p: Point, aim: Array) -> Point:
        """The furthest point found on the chord at which it still leads down."""
        start, low, high, share = p.x, 0.0, 1.0, 1.0
        while high - low > 1e-3:
            q = self.at(start + share * (aim - start))
            if np.isfinite(q.value) and slope_along(q.gradient, start, aim) < 0:
                p, low = q, share
            else:
                high = share
            share = (low + high) / 2
        return p
