"""The losses that are two straight lines: absolute, pinball and hinge."""

from __future__ import annotations

from functools import partial

import numpy as np

from ftrl._domains import Ball, Domain, L1Ball, Reals, Simplex
from ftrl._hindsight.newton import newton
from ftrl._hindsight.pieces import Pieces
from ftrl._hindsight.squares import (
    center_of,
    column_sizes,
    ends_of,
    failure,
    optimize,
    typical_sizes,
)
from ftrl._types import Array


def minimise_kinked(problem: Pieces, domain: Domain, start: Array) -> tuple[Array, Array]:
    """The minimiser, and the solution of the dual: each row's a."""
    rows = problem.rows
    if not isinstance(domain, Ball | L1Ball):
        return _by_program(problem, domain, start)
    free, pulls = _by_program(problem, Reals(), start)
    if domain.contains(free, 0.0):
        return free, pulls
    if isinstance(domain, Ball):
        fitted = problem.least_squares(domain, start)
        return by_smoothing(problem, domain, min(domain.project(free), fitted, key=problem.total))
    # An L1 ball is the blends of its corners.
    center = center_of(domain, len(start))
    corners = problem._replace(
        rows=domain.radius * np.hstack([rows, -rows]), y=problem.y - rows @ center
    )
    even = np.full(2 * len(start), 0.5 / len(start))
    blend, pulls = _by_program(corners, Simplex(), even)
    up, down = blend.reshape(2, -1)
    return domain.project(center + domain.radius * (up - down)), pulls


def _by_program(problem: Pieces, domain: Domain, start: Array) -> tuple[Array, Array]:
    """A linear program is solved only to a tolerance. So it is posed again about each answer, in
    that answer's units, until one finds nothing better."""
    x = domain.project(problem.least_squares(domain, start))
    # Answers only shrink towards a perfect fit at 0, since their rounding shrinks with them.
    x = min(x, start, domain.project(0 * x), key=problem.total)
    pulls = np.zeros(len(problem.y))
    for _ in range(20):
        if (unit := problem.unit(x)) == 0:
            break
        found, pulls = _solve_dual(problem, domain, x, unit)
        gain = problem.total(x) - problem.total(found)
        x = found if gain > 0 else x
        if gain <= problem.slack(x, 1e-8):
            break
    return x, pulls


def _solve_dual(problem: Pieces, domain: Domain, x: Array, unit: float) -> tuple[Array, Array]:
    """The minimiser, and a.

    With u = x + moves z and walls z <= room, the dual maximises <a, residuals> - <m, room> over
    low <= a <= high and m >= 0, under (rows moves)' a = walls' m. That has a constraint for each
    column, not for each row, and their multipliers are z.
    """
    moves = unit * _even_moves(problem.rows, domain, x)
    if moves.size == 0:
        return x, problem.pulls(problem.y - problem.rows @ x)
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
    return domain.project(x - moves @ found.eqlin.marginals), found.x[: len(r)]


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


def by_smoothing(problem: Pieces, domain: Domain, x: Array) -> tuple[Array, Array]:
    """Rounds each kink off over a width that shrinks. That moves a loss by less than the width."""

    def losses(width: Array, p: Array) -> tuple[Array, Array, Array]:
        r, stiffness = problem.y - p, (problem.high - problem.low) / width
        pull = np.clip(stiffness * r, problem.low, problem.high)
        curvatures = np.where(pull == stiffness * r, stiffness, 1e-3 * np.abs(pull / r))
        return pull * (r - pull / stiffness / 2), -pull, curvatures

    if (unit := problem.unit(x)) == 0 or problem.is_fitted_by(x, domain):
        return x, np.zeros(len(problem.y))
    for share in 0.1 ** np.arange(11):
        width = np.maximum(share * unit, 10 * problem.noise(x))
        x = newton(partial(losses, width), problem.rows, domain, x)
    return x, -losses(width, problem.rows @ x)[1]
