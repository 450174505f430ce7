"""The units in which the linear estimators learn: each column as (x - centre) / spread.

A spread is 0 for a column that has not varied yet. Its weight is then 0 too, so the first value
that differs can still set the spread.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ftrl import losses
from ftrl._parts import Loss
from ftrl._sklearn.base import is_loss
from ftrl._types import Array

_BLOCK_CELLS = 2**18
# Every weight takes a step of its own, so on a row with more entries their sum would overshoot.
_LONG_ROW = 64
_ROUNDING = 1e-12  # of a mean, beside which a spread is none


def blocks(X: Any) -> list[slice]:
    """Runs of rows whose copies stay in the cache."""
    cells = X.nnz if sparse.issparse(X) else X.size
    step = max(_BLOCK_CELLS * X.shape[0] // max(cells, 1), 1)
    return [slice(first, first + step) for first in range(0, X.shape[0], step)]


@dataclass(frozen=True)
class Scaling:
    centre: Array
    spread: Array

    @classmethod
    def of_features(cls, X: Any, has_intercept: bool) -> Scaling:
        """A column is centred only if it is mostly non-zero, so sparse rows stay sparse. Its spread
        is a mean over its non-zeros, so a rare indicator stays 1."""
        filled = _sums(X, lambda values: values != 0)
        share = np.clip(4 * filled / X.shape[0] - 2, 0, 1)
        centre = _sums(X, np.asarray) / X.shape[0] * share * has_intercept
        with np.errstate(over="ignore"):
            squares = sum(_sums(_shifted(X[rows], centre), np.square) for rows in blocks(X))
        length = max(filled.sum() / X.shape[0] / _LONG_ROW, 1)
        return cls._of(centre, np.sqrt(length * squares / np.maximum(filled, 1)), "X")

    @classmethod
    def of_targets(cls, y: Array, loss: str | Loss, has_intercept: bool) -> Scaling:
        """Under a robust loss both are quantiles, which wild targets leave alone."""
        if is_loss(loss, losses.Poisson):  # whose spread becomes part of the intercept
            centre, spread = 0.0, y.mean() if has_intercept else 1.0
        elif is_loss(loss, losses.Squared):
            centre = y.mean() * has_intercept
            spread = np.sqrt(np.square(y - centre).mean())
        else:
            centre = np.quantile(y, getattr(loss, "quantile", 0.5)) * has_intercept
            distances = np.abs(y[y != centre] - centre)
            spread = np.median(distances) if len(distances) else 0.0
        return cls._of(np.array([centre]), np.array([spread]), "y")

    @classmethod
    def _of(cls, centre: Array, spread: Array, argument: str) -> Scaling:
        if not np.isfinite(spread).all():
            raise ValueError(f"{argument} has a number that is too large; the limit is 1e100")
        return cls(centre, np.where(spread > _ROUNDING * np.abs(centre), spread, 0))

    def widened(self, X: Any) -> Scaling:
        """With a spread for each column that varies in X for the first time. One value tells little
        of a column, so it can only scale that down."""
        if sparse.issparse(X):
            entries = _shifted(X, self.centre)
            columns, sizes = entries.indices, np.abs(entries.data)
        else:
            flat = np.flatnonzero(self.spread == 0)
            columns, sizes = np.tile(flat, len(X)), np.abs(X[:, flat] - self.centre[flat]).ravel()
        is_new = (self.spread[columns] == 0) & (sizes > _ROUNDING * np.abs(self.centre[columns]))
        if not is_new.any():
            return self
        new, first = np.unique(columns[is_new], return_index=True)
        spread = self.spread.copy()
        spread[new] = np.maximum(sizes[is_new][first], 1)
        return Scaling(self.centre, spread)

    def applied(self, X: Any) -> Any:
        """A new matrix, in which a column that has not varied is 0."""
        scaled = _shifted(X, self.centre)
        is_sparse = sparse.issparse(X)
        values = scaled.data if is_sparse else scaled
        values *= _inverse(self.spread[scaled.indices] if is_sparse else self.spread)
        return scaled

    def in_own_units(self, weights: Array) -> tuple[Array, Array]:
        """Rows of weights on scaled columns as weights on the columns, and their intercepts."""
        own = weights * _inverse(self.spread)
        return own, -(own @ self.centre)

    def __reduce__(self) -> tuple[Any, ...]:
        """Hashed features have millions of columns, of which few are used."""
        used = np.flatnonzero((self.centre != 0) | (self.spread != 0))
        return _restored, (len(self.centre), used, self.centre[used], self.spread[used])


def _restored(width: int, used: Any, centre: Array, spread: Array) -> Scaling:
    scaling = Scaling(np.zeros(width), np.zeros(width))
    scaling.centre[used], scaling.spread[used] = centre, spread
    return scaling


def _inverse(spread: Array) -> Array:
    inverse: Array = np.divide(1, spread, out=np.zeros_like(spread), where=spread != 0)
    return inverse


def _sums(X: Any, function: Any) -> Any:
    """Of each column, for a function that keeps 0."""
    if sparse.issparse(X):
        return np.bincount(X.indices, function(X.data), X.shape[1])
    return function(X).sum(axis=0, dtype=float)


def _shifted(X: Any, centre: Array) -> Any:
    if not sparse.issparse(X):
        return X - centre
    columns, rows = np.flatnonzero(centre != 0), X.shape[0]
    if not len(columns):
        return X.astype(float)
    parts = (
        np.tile(centre[columns], rows),
        np.tile(columns, rows),
        np.arange(rows + 1) * len(columns),
    )
    return sparse.csr_array(X) - sparse.csr_array(parts, shape=X.shape)
