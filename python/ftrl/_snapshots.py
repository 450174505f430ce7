"""Immutable predictors. Pickles name this module and its classes, so they stay where they are."""

from __future__ import annotations

import os
from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._tables.predictors import ClassPredictor, ValuePredictor
from ftrl._types import Array


class Snapshot:
    """A learner's non-zero weights as they were. It predicts with that learner's bits."""

    def __init__(self, weights: _core.Snapshot) -> None:
        self._weights = weights

    def __repr__(self) -> str:
        return f"<Snapshot(dim={self.dim}), rounds={self.rounds}>"

    @property
    def dim(self) -> int:
        """The number of columns."""
        return self._weights.dim()

    @property
    def rounds(self) -> int:
        """The rounds that the learner had completed."""
        return self._weights.rounds()

    def predict(self, X: Any) -> Array:
        """The margin of each row, dense or SciPy sparse."""
        return self._weights.predict(as_rows(X, "X", self))

    def predict_one(self, values: ArrayLike, *, indices: ArrayLike | None = None) -> float:
        """The margin of one row. With `indices`, it is sparse."""
        return self._weights.predict_one(values, indices)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it, atomically, for `ftrl.load` or for C++."""
        _core.save(self._weights, path)

    def __getstate__(self) -> bytes:
        return _core.to_bytes(self._weights)

    def __setstate__(self, frame: bytes) -> None:
        self._weights = _core.snapshot_from_bytes(frame)


class ClassifierSnapshot(ClassPredictor):
    """A `TableClassifier`'s recipe and non-zero weights. It predicts with that model's bits."""

    def __repr__(self) -> str:
        return f"<ClassifierSnapshot({self.features!r}), rounds={self.rounds}>"


class RegressorSnapshot(ValuePredictor):
    """A `TableRegressor`'s recipe and non-zero weights. It predicts with that model's bits."""

    def __repr__(self) -> str:
        return f"<RegressorSnapshot({self.features!r}), rounds={self.rounds}>"
