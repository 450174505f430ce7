"""Immutable predictors. Pickles name this module and its classes, so they stay where they are."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._model import Model
from ftrl._tables.predictors import ClassPredictor, ValuePredictor
from ftrl._types import Array


class Snapshot(Model):
    """A learner's non-zero weights as they were. It predicts with that learner's bits."""

    def __repr__(self) -> str:
        return f"<Snapshot(dim={self.dim}), rounds={self.rounds}>"

    @property
    def dim(self) -> int:
        """The number of columns."""
        return _core.dim(self)

    def predict(self, X: Any) -> Array:
        """The margin of each row, dense or SciPy sparse."""
        return _core.predict_snapshot(self, as_rows(X, "X", self))

    def predict_one(self, values: ArrayLike, *, indices: ArrayLike | None = None) -> float:
        """The margin of one row. With `indices`, it is sparse."""
        return _core.predict_snapshot_one(self, values, indices)

    def __setstate__(self, state: Any) -> None:
        """An older pickle has only the checkpoint's bytes."""
        super().__setstate__((state, {}) if isinstance(state, bytes) else state)


class ClassifierSnapshot(ClassPredictor):
    """A `TableClassifier`'s recipe and non-zero weights. It predicts with that model's bits."""

    def __repr__(self) -> str:
        return f"<ClassifierSnapshot({self.features!r}), rounds={self.rounds}>"


class RegressorSnapshot(ValuePredictor):
    """A `TableRegressor`'s recipe and non-zero weights. It predicts with that model's bits."""

    def __repr__(self) -> str:
        return f"<RegressorSnapshot({self.features!r}), rounds={self.rounds}>"
