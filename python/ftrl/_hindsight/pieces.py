"""Losses made of straight lines and a parabola, and the proof that an action minimises them."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ftrl._domains import Ball, Box, Domain, L1Ball, Reals, Simplex
from ftrl._hindsight.squares import center_of, column_sizes, ends_of, failure, least_squares
from ftrl._learners.ftl import FTL
from ftrl._types import Array

ROUNDING = 1e-15


class Pieces(NamedTuple):
    """Row t loses the most that a r - softness_t a^2 / 2 can be, for low_t <= a <= high_t.

    Here r = y_t - <u, rows_t>. With no softness that is two straight lines and a kink.
    """

    rows: Array
    y: Array
    low: Array
    high: Array
    softness: Array | float = 0.0

    @classmethod
    def pinball(cls, rows: Array, y: Array, weights: Array, quantile: float = 0.5) -> Pieces:
        return cls(rows, y, (quantile - 1) * weights, quantile * weights)

    @classmethod
    def hinge(cls, rows: Array, y: Array, weights: Array) -> Pieces:
        return cls(
            rows * np.where(y > 0, 1.0, -1.0)[:, None], np.ones(len(y)), 0 * weights, weights
        )

    @classmethod
    def huber(cls, rows: Array, y: Array, weights: Array, delta: float) -> Pieces:
        return cls(rows, y, -delta * weights, delta * weights, 1 / weights)

    def pulls(self, r: Array) -> Array:
        """The a of each row."""
        return np.clip(np.where(r == 0, 0, r / self.softness), self.low, self.high)

    def losses(self, r: Array) -> Array:
        a = self.pulls(r)
        return np.asarray(a * (r - self.softness * a / 2))

    def total(self, u: Array) -> float:
        return float(self.losses(self.y - self.rows @ u).sum())

    def least_squares(self, domain: Domain, start: Array) -> Array:
        """The action with the least squared residuals, for a solver to begin from."""
        return least_squares(self.rows, self.y - self.rows @ start, domain, start)

    def noise(self, u: Array) -> Array:
        """The rounding of each residual."""
        return np.asarray(ROUNDING * (np.abs(self.rows) @ np.abs(u) + np.abs(self.y)))

    def unit(self, u: Array) -> float:
        """A typical residual among those that count, or 0 if none does."""
        r = self.y - self.rows @ u
        counts = (self.losses(r) > 0) & (np.abs(r) > self.noise(u))
        return float(np.quantile(np.abs(r[counts]), 0.5, method="lower")) if counts.any() else 0.0

    def is_fitted_by(self, u: Array, domain: Domain) -> bool:
        """Whether the fit is perfect but for rounding, which a ball spreads over all entries."""
        errors = 30 * self.noise(u)
        if isinstance(domain, Ball | L1Ball):
            spread = 30 * self.noise(np.full(len(u), domain.radius))
            errors += np.minimum(spread, 1e-11 * np.abs(self.y).max() or np.inf)
        return bool(self.total(u) <= self.losses(np.sign(self.y - self.rows @ u) * errors).sum())

    def slack(self, u: Array, share: float) -> float:
        """That share of the loss at u, and what rounding hides of it."""
        r, noise = self.y - self.rows @ u, self.noise(u)
        steepest = np.maximum(self.pulls(r + 1e4 * noise), -self.pulls(r - 1e4 * noise))
        return share * self.total(u) + float(steepest @ noise)


def proven(problem: Pieces, domain: Domain, x: Array, pulls: Array | None = None) -> Array:
    """x, if a duality gap shows that its loss is the least, to a millionth or to its rounding.

    For any a between low and high, no u loses less than the sum of a r(u) - softness a^2 / 2, which
    is linear in u. So the gap is what that lacks at x, plus the most that it falls from x. `pulls`
    is a solver's own a.
    """
    r, noise = problem.y - problem.rows @ x, problem.noise(x)
    slack = 4 * problem.slack(x, 2.5e-7)
    if problem.total(x) <= slack or problem.is_fitted_by(x, domain):  # a = 0 shows it
        return x
    pulls = problem.pulls(r) if pulls is None else np.clip(pulls, problem.low, problem.high)
    is_between = (pulls > problem.low) & (pulls < problem.high)
    may_be = is_between | (problem.pulls(r - 4 * noise) < problem.pulls(r + 4 * noise))
    steepest = (np.abs(pulls) + may_be * np.abs(pulls).max()) @ np.abs(problem.rows)
    near = 1e-3 * slack / len(x) / steepest
    # Where columns are nearly alike, rounding can leave x a little short of its walls.
    faces = _faces(domain, x, near) + _faces(domain, x, near + 1e-5 * np.abs(x).max())
    for least, moves, is_free in product((1e-14, 1e-10, 1e-6), faces, (is_between, may_be)):
        a = _balanced(problem, moves, pulls.copy(), is_free, least)
        lack = np.sum(problem.losses(r) - a * (r - problem.softness * a / 2))
        if lack + _fall(a @ problem.rows, 4 * ROUNDING * steepest, domain, x) <= slack:
            return x
    raise failure(
        "the duality gap does not show its answer to be a minimiser, as can happen where columns "
        "are nearly alike, or of very different sizes"
    )


def _faces(domain: Domain, x: Array, near: Array) -> list[Array]:
    """For each face that x may lie in, the directions along it.

    A wall that is this `near` counts as touched. It is infinite for a column that has no effect.
    """
    moves = np.eye(len(x))
    if isinstance(domain, Ball | L1Ball):
        offset = x - center_of(domain, len(x))
        normal = offset if isinstance(domain, Ball) else np.sign(offset)
        free = np.isfinite(near) if isinstance(domain, Ball) else np.abs(offset) > near
        return [moves, _level(moves[:, free], normal[free])]
    lower, upper = ends_of(domain)
    moves = moves[:, (x - lower > near) & (upper - x > near)]
    return [_level(moves, np.ones(moves.shape[1])) if isinstance(domain, Simplex) else moves]


def _level(moves: Array, rises: Array) -> Array:
    """The blends of the moves that do not rise: the steepest makes up for each of the others."""
    if not rises.any():
        return moves
    k = np.abs(rises).argmax()
    return np.asarray(np.delete(moves - moves[:, [k]] * (rises / rises[k]), k, axis=1))


def _balanced(
    problem: Pieces, moves: Array, a: Array, is_free: NDArray[np.bool_], least: float
) -> Array:
    """a, with its free entries changed until none of the moves has a slope.

    The residuals alone would not do: rounding disturbs them, and large rows magnify that. A move
    whose effect cancels to below `least` is left out.
    """
    shares = np.sqrt(
        1 / problem.softness if np.any(problem.softness) else problem.high - problem.low
    )
    changes = problem.rows @ moves / column_sizes(np.abs(problem.rows) @ np.abs(moves))
    for _ in range(20):
        if changes.size == 0 or not is_free.any():
            break
        left, singular, right = np.linalg.svd(
            (changes * shares[:, None])[is_free], full_matrices=False
        )
        inverse = (
            shares[is_free, None]
            * left
            @ (right / np.where(singular > least * shares.max(), singular, np.inf)[:, None])
        )
        for _ in range(2):  # the second time for what the first has left
            a[is_free] -= inverse @ (a @ changes)
        is_held = (a < problem.low) | (a > problem.high)
        if not is_held.any():
            break
        a, is_free = np.clip(a, problem.low, problem.high), is_free & ~is_held
    return a


def _fall(slopes: Array, blur: Array, domain: Domain, x: Array) -> float:
    """The most that <slopes, u - x> can be in the domain, beyond what their rounding could make."""
    steep = np.abs(slopes) > blur
    if isinstance(domain, Reals | Box):
        lower, upper = ends_of(domain)
        return float(slopes[steep] @ (np.where(slopes > 0, upper, lower) - x)[steep])
    slopes = slopes * steep
    move = FTL(len(x), domain).step(-slopes / (np.abs(slopes).max() or 1)) - x
    return max(float(slopes @ move - blur @ (steep * np.abs(move) + np.abs(x))), 0.0)
