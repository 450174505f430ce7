"""The losses that have a slope everywhere."""

from __future__ import annotations

import numpy as np

from ftrl import _core
from ftrl._domains import Box, Domain, Reals
from ftrl._hindsight.kinked import minimise_kinked
from ftrl._hindsight.newton import newton
from ftrl._hindsight.pieces import Pieces
from ftrl._hindsight.squares import (
    column_sizes,
    ends_of,
    failure,
    least_squares,
    optimize,
    typical_sizes,
)
from ftrl._parts import Loss
from ftrl._types import Array
from ftrl.losses import Huber, Logistic, LogWealth, Poisson


def minimise_smooth(
    loss: Loss, rows: Array, y: Array, weights: Array, domain: Domain, start: Array
) -> Array:
    def losses(p: Array) -> tuple[Array, Array, Array]:
        values, slopes = _core.losses_at(loss, p, y, weights)
        return values, slopes, weights * _curvatures(loss, p, y, np.abs(slopes) / weights)

    if isinstance(loss, LogWealth):
        _require_floor(rows, np.ones(len(rows)), domain)
        start = _solvent(rows, domain, start)
    elif not isinstance(loss, Logistic):
        aims = np.log(y + 0.5) if isinstance(loss, Poisson) else y
        start = least_squares(rows, aims - rows @ start, domain, start)
    # Seen from far enough, two of the losses have a kink, round which Newton's steps would creep.
    if isinstance(loss, Huber) and np.abs(y - rows @ start).max() > 1e4 * loss.delta:
        start = minimise_kinked(Pieces.pinball(rows, y, weights), domain, start)[0]
    if isinstance(loss, Logistic) and np.abs(rows @ start).max() > 1e4:
        start = minimise_kinked(Pieces.hinge(rows, y, weights), domain, start)[0]
    action = newton(losses, rows, domain, start)
    # Where the losses only flatten out, Newton's method stops at a point on the flat.
    if isinstance(loss, Logistic | Poisson):
        ways = np.where(y > 0, 1.0 if isinstance(loss, Logistic) else 0.0, -1.0)
        if np.any(ways * (rows @ action) > 14):
            _require_floor(rows, ways, domain)
    return action


def _curvatures(loss: Loss, p: Array, y: Array, steepness: Array) -> Array:
    if isinstance(loss, Huber):
        return np.where(steepness < loss.delta * (1 - 1e-12), 1.0, 1e-3 * steepness / np.abs(y - p))
    if isinstance(loss, Logistic):
        return steepness * np.maximum(1 - steepness, 1e-6)
    if isinstance(loss, Poisson):
        return np.maximum(np.exp(p), 1e-6 * y)
    return steepness**2 if isinstance(loss, LogWealth) else np.ones(len(p))


def _solvent(rows: Array, domain: Domain, start: Array) -> Array:
    """A portfolio that no row ruins."""
    if not np.all(rows @ start > 0):
        ones = np.ones(len(rows))
        least = 1e-6 * np.abs(rows).max(axis=1)
        start = minimise_kinked(Pieces(rows, least, 0 * ones, ones), domain, start)[0]
    if not np.all(rows @ start > 0):
        raise failure("it found no action in the domain under which every wealth is positive")
    return start


def _require_floor(rows: Array, ways: Array, domain: Domain) -> None:
    """Refuses a direction in which no loss rises and some fall, and which the domain has no end to.

    A row's loss falls for ever as its prediction moves the way of its sign in `ways`, or never.
    """
    if not isinstance(domain, Reals | Box):
        return
    bounds = np.column_stack(
        [np.where(np.isinf(e), np.sign(e), np.zeros(rows.shape[1])) for e in ends_of(domain)]
    )
    if not bounds.any():
        return
    scaled = rows / typical_sizes(rows)
    scaled /= column_sizes(scaled.T)[:, None]
    gains, fixed = (ways[:, None] * scaled)[ways != 0], scaled[ways == 0]
    found = optimize().linprog(
        -gains.sum(axis=0), -gains, np.zeros(len(gains)), fixed, np.zeros(len(fixed)), bounds
    )
    if found.status != 0:
        raise failure(found.message)
    if (gains @ found.x).max() > 1e-5:
        raise failure(
            "the losses fall for ever in some direction, so there is no minimiser; bound the domain"
        )
