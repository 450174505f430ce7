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
from ftrl._hindsight.kinked import Kinked, minimise_kinked
from ftrl._hindsight.smooth import minimise_smooth
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._learners.ftrl import FTRL
from ftrl._parts import Loss, from_core
from ftrl._types import Array
from ftrl.losses import Absolute, Hinge, Pinball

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
    solver fails, or if there is no minimiser, as for separable classes on the reals.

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
            action = _minimise(loss, rows, labels, weights / weights.max(), learner.domain, action)
    return action, float(_core.losses_at(loss, rows @ action, labels, weights)[0].sum())


def _minimise(
    loss: Loss, rows: Array, y: Array, weights: Array, domain: Domain, start: Array
) -> Array:
    if isinstance(loss, Hinge):
        problem = Kinked.hinge(rows, y, weights)
    elif isinstance(loss, Pinball | Absolute):
        problem = Kinked.pinball(rows, y, weights, getattr(loss, "quantile", 0.5))
    else:
        return minimise_smooth(loss, rows, y, weights, domain, start)
    return minimise_kinked(problem, domain, start)
