"""The losses that are two straight lines: absolute, pinball and hinge."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ftrl._domains import Ball, Domain, L1Ball, Reals, Simplex
from ftrl._hindsight.newton import newton
from ftrl._hindsight.squares import (
    center_of,
    column_sizes,
    ends_of,
    failure,
    least_squares,
    optimize,
    typical_sizes,
)
from ftrl._types import Array


class Kinked(NamedTuple):
    """Row t loses max(low_t r, high_t r), where r = y_t - <u, rows_t>."""

    rows: Array
    y: Array
    low: Array
    high: Array

    @classmethod
    def pinball(cls, rows: Array, y: Array, weights: Array, quantile: float = 0.5) -> Kinked:
        return cls(rows, y, (quantile - 1) * weights, quantile * weights)

    @classmethod
    def hinge(cls, rows: Array, y: Array, weights: Array) -> Kinked:
        return cls(
            rows * np.where(y > 0, 1.0, -1.0)[:, None], np.ones(len(y)), 0 * weights, weights
        )

    def total(self, u: Array) -> float:
        r = self.y - self.rows @ u
        return float(np.maximum(self.low * r, self.high * r).sum())

    def noise(self, u: Array) -> Array:
        """The rounding of each residual."""
        return np.asarray(1e-14 * (np.abs(self.rows) @ np.abs(u) + np.abs(self.y)))

    def unit(self, u: Array) -> float:
        """A typical residual among those that count, or 0 if none does."""
        r = self.y - self.rows @ u
        counts = (np.maximum(self.low * r, self.high * r) > 0) & (np.abs(r) > self.noise(u))
        return float(np.quantile(np.abs(r[counts]), 0.5, method="lower")) if counts.any() else 0.0


def minimise_kinked(problem: Kinked, domain: Domain, start: Array) -> Array:
    rows = problem.rows
    if not isinstance(domain, Ball | L1Ball):
        return _by_program(problem, domain, start)
    if domain.contains(free := _by_program(problem, Reals(), start), 0.0):
        return free
    if isinstance(domain, Ball):
        return _by_smoothing(problem, domain, domain.project(free))
    # An L1 ball is the blends of its corners.
    center = center_of(domain, len(start))
    corners = problem._replace(
        rows=domain.radius * np.hstack([rows, -rows]), y=problem.y - rows @ center
    )
    even = np.full(2 * len(start), 0.5 / len(start))
    up, down = _by_program(corners, Simplex(), even).reshape(2, -1)
    return domain.project(center + domain.radius * (up - down))


def _by_program(problem: Kinked, domain: Domain, start: Array) -> Array:
    """A linear program is solved only to a tolerance. So it is posed again about each answer, in
    that answer's units, until one finds nothing better and its dual agrees."""
    x = domain.project(least_squares(problem.rows, problem.y - problem.rows @ start, domain, start))
    # Answers only shrink towards a perfect fit at 0, since their rounding shrinks with them.
    x = min(x, start, domain.project(0 * x), key=problem.total)
    perfect = 1e-8 * min(problem.total(x), float((problem.high - problem.low) @ np.abs(problem.y)))
    for _ in range(20):
        if (unit := problem.unit(x)) == 0:
            return x
        found, gain = _solve_dual(problem, domain, x, unit)
        before, after = problem.total(x), problem.total(found)
        slack = 1e-8 * after + float((problem.high - problem.low) @ problem.noise(found))
        if before - after <= slack:
            if min(gain, before) > 100 * slack and before > perfect:
                break
            return found if after < before else x
        x = found
    raise failure("the linear program's answer is not a minimiser")


def _solve_dual(problem: Kinked, domain: Domain, x: Array, unit: float) -> tuple[Array, float]:
    """The minimiser, and the most that the dual says it can gain over x.

    With u = x + moves z and walls z <= room, the dual maximises <a, residuals> - <m, room> over
    low <= a <= high and m >= 0, under (rows moves)' a = walls' m. That has a constraint for each
    column, not for each row, and their multipliers are z.
    """
    moves = unit * _even_moves(problem.rows, domain, x)
    if moves.size == 0:
        return x, 0.0
    lower, upper = ends_of(domain)
    walls, room = np.vstack([moves, -moves]), np.r_[upper - x, x - lower]
    sizes = column_sizes(walls.T)
    walls, room = walls / sizes[:, None], room / sizes
    walls, room = walls[room < 1e15], room[room < 1e15]
    r = (problem.y - problem.rows @ x) / unit
    found = optimize().linprog(
        np.r_[np.clip(-r, -1e15, 1e15), room],
        A_eq=np.hstack([(problem.rows @ moves / unit).T, -walls.T]),
        b_eq=np.zeros(moves.shape[1]),
        bounds=np.c_[np.r_[problem.low, 0 * room], np.r_[problem.high, room + np.inf]],
        method="highs-ipm",
        options={"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9},
    )
    if found.status != 0:
        raise failure(found.message)
    a, m = np.split(found.x, [len(r)])
    gain = np.sum(np.maximum(problem.low * r, problem.high * r) - a * r) + m @ room
    return domain.project(x - moves @ found.eqlin.marginals), unit * float(gain)


def _even_moves(rows: Array, domain: Domain, x: Array) -> Array:
    """Directions within the domain, each of which moves a typical prediction by about 1."""
    moves = np.eye(len(x))
    if isinstance(domain, Simplex):  # the heaviest expert gives what any other takes
        moves = np.delete(moves - moves[:, [x.argmax()]], x.argmax(), axis=1)
    matters = (rows @ moves).any(axis=0)
    if not matters.any():
        return moves[:, matters]
    sizes = typical_sizes(rows @ moves)
    moves = moves / np.where(matters, sizes, sizes[matters].min())
    # Under a cap, a copy of the heaviest expert can take weight that it cannot.
    if not (isinstance(domain, Simplex) and np.isfinite(ends_of(domain)[1])):
        moves = moves[:, matters]
    # Forecasts of one quantity are nearly the same column, and only their differences tell.
    changes = rows @ moves
    changes /= np.maximum(np.abs(changes).max(axis=1), 1)[:, None] * np.sqrt(len(rows))
    _, singular, turns = np.linalg.svd(np.linalg.qr(changes, mode="r"))
    singular = np.pad(singular, (0, len(turns) - len(singular)))
    moves = moves @ turns.T / np.where(singular > 1e-13 * singular[0], singular, 1)
    return np.asarray(moves)


def _by_smoothing(problem: Kinked, ball: Ball, x: Array) -> Array:
    """Rounds each kink off over a width that shrinks. That moves a loss by less than the width."""

    def losses(width: float, p: Array) -> tuple[Array, Array, Array]:
        r, stiffness = problem.y - p, (problem.high - problem.low) / width
        pull = np.clip(stiffness * r, problem.low, problem.high)
        curvatures = np.where(pull == stiffness * r, stiffness, 1e-6 * np.abs(pull / r))
        return pull * (r - pull / stiffness / 2), -pull, curvatures

    if (unit := problem.unit(x)) == 0:
        return x
    for width in unit * 0.1 ** np.arange(11):
        x = newton(partial(losses, width), problem.rows, ball, x)
    return x
