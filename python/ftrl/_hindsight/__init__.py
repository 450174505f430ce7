"""The best fixed action for the true losses of a table of rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._arrays import read_array
from ftrl._batches import as_rows
from ftrl._containers import TABLES, kind_of
from ftrl._domains import Domain, Reals
from ftrl._hindsight.kinked import by_smoothing, minimise_kinked
from ftrl._hindsight.pieces import Pieces, proven
from ftrl._hindsight.smooth import minimise_smooth
from ftrl._hindsight.squares import failure
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._learners.ftrl import FTRL
from ftrl._parts import Loss, from_core
from ftrl._types import Array
from ftrl.losses import Absolute, Hinge, Huber, Pinball, Squared

_REALS = Reals()


def hindsight(
    X: Any,
    y: ArrayLike | None = None,
    *,
    loss: str | Loss,
    domain: Domain = _REALS,
    sample_weight: ArrayLike | None = None,
) -> tuple[Array, float]:
    """The u in the domain that minimises sum_t weight_t loss(<u, X_t>, y_t), and that sum.

    A learner's true regret is `trace.losses.sum()` less the sum. Under `Simplex()` u is the best
    fixed blend of experts, or with the log-wealth loss the best constant portfolio. Needs the extra
    `scipy`.

    The arguments are those of `learn`; sparse rows are made dense. Raises RuntimeError if the
    solver cannot show its answer to be the least, or if there is no minimiser, as for separable
    classes on the reals.

    >>> forecasts, y = [[9, 13], [19, 23]], [10, 20]
    >>> blend, least = ftrl.hindsight(forecasts, y, loss="squared", domain=ftrl.Simplex())
    >>> blend.round(6), round(least, 6)
    (array([0.75, 0.25]), 0.0)
    """
    require_same_order(X=X, y=y, sample_weight=sample_weight)
    require_label_apart(X, y)
    given = as_rows(X, "X")
    if kind_of(given) in TABLES:  # so that categories are refused as they are in `learn`
        given = read_array(given, "X", are_rows=True)[0]
    rows = _core.as_floats(given.toarray() if kind_of(given) == "sparse" else given, "X")
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2:
        raise ValueError(f"X must have shape (rows, dim), but has shape {rows.shape}")
    learner = FTRL(rows.shape[1], domain, eta=1.0)
    learner.predict(rows)  # which refuses the rows that any learner would
    spec, labels, weights = _core.checked_targets(loss, y, sample_weight, len(rows))
    loss, action, counts = from_core(spec), learner.action, weights > 0
    rows, labels, weights = rows[counts], labels[counts[: len(labels)]], weights[counts]
    if rows.any():
        with np.errstate(all="ignore"):
            solve = (
                _with_labels_drawn_in if isinstance(loss, Huber | Pinball | Absolute) else _minimise
            )
            action = solve(loss, rows, labels, weights / weights.max(), learner.domain, action)
    return action, float(_core.losses_at(loss, rows @ action, labels, weights)[0].sum())


def _with_labels_drawn_in(
    loss: Loss, rows: Array, y: Array, weights: Array, domain: Domain, x: Array
) -> Array:
    """One huge label would drown the other rows' losses in its rounding. But far out the loss is a
    straight line, so a label may be drawn nearer, as long as the answer keeps well clear of it."""
    stretch = np.full(len(y), 1e3)

    def reach(labels: Array, u: Array) -> Array:
        """Far beyond a typical residual, taken to be at least a millionth of a label."""
        problem, p = Pieces.pinball(rows, labels, weights), rows @ u
        median = np.quantile(np.abs(labels - p) + 1e-6 * np.abs(labels), 0.5, method="lower")
        typical = median + getattr(loss, "delta", 0) or problem.unit(u)
        return np.asarray(stretch * (typical + problem._replace(y=p).noise(u)))

    for _ in range(100):
        p, most = rows @ x, reach(y, x)
        is_far = np.abs(y - p) > most
        near = np.where(is_far, p + np.copysign(most, y - p), y)
        x = _minimise(loss, rows, near, weights, domain, x)
        left = near - rows @ x
        is_reached = is_far & (np.sign(y - p) * left <= most / 2)
        if not is_reached.any() and np.all(np.abs(left) <= 100 * reach(near, x)):
            return x
        stretch[is_reached] *= 1e3
    raise failure("the labels are of too many sizes")


def _minimise(
    loss: Loss, rows: Array, y: Array, weights: Array, domain: Domain, start: Array
) -> Array:
    if isinstance(loss, Hinge):
        problem = Pieces.hinge(rows, y, weights)
    elif isinstance(loss, Pinball | Absolute):
        problem = Pieces.pinball(rows, y, weights, getattr(loss, "quantile", 0.5))
    else:
        action = minimise_smooth(loss, rows, y, weights, domain, start)
        if not isinstance(loss, Huber | Squared):
            return action
        delta = getattr(loss, "delta", np.inf)
        return proven(Pieces.huber(rows, y, weights, delta), domain, action)
    try:
        return proven(problem, domain, *minimise_kinked(problem, domain, start))
    except RuntimeError:
        if isinstance(domain, Reals):
            raise
    # A linear program can lose sight of the walls where columns are of very different sizes.
    fitted = problem.least_squares(domain, start)
    return proven(problem, domain, *by_smoothing(problem, domain, fitted))
