"""The table models as river estimators, for its pipelines. Needs the extra `river`.

As is usual in river, any key may come or go, so they take none for a misspelling.
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._containers import is_pandas
from ftrl._extras import require
from ftrl._indexes import require_same_order
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._model import LearnerSettings, refuse_assignment
from ftrl._parts import Loss
from ftrl._tables.features import Features
from ftrl._tables.input import AnyKeys, NamedValues, SparseRows, as_table, as_target, name_of
from ftrl._tables.models import TableClassifier, TableRegressor

require("river", "river")

from river import base

__all__ = ["Classifier", "Regressor"]


def _table(X: Any) -> Any:
    """The zeros of a sparse frame, such as river's bag of words, are the keys that a row lacks."""
    types = set(X.dtypes) if is_pandas(X, "DataFrame") else ()
    if types and all(is_pandas(kind, "SparseDtype") and kind.fill_value == 0 for kind in types):
        return SparseRows.of(X.sparse.to_coo(), list(map(str, X.columns)))
    return AnyKeys(X)


def _targets(X: Any, y: Any, w: Any) -> tuple[Any, Any]:
    require_same_order(X=X, y=y, w=w)
    return y, np.full(len(X), w) if np.isscalar(w) else w


def _answers(X: Any, kind: str, values: Any, **options: Any) -> Any:
    index = X.index if is_pandas(X, "DataFrame") else None
    return getattr(require("pandas", "river"), kind)(values, index=index, **options)


class _Adapter:
    # For pickles that lack them.
    tiles: int = 32
    horizon: int | None = 1
    slots: int = 2**20
    learner: LearnerSettings | None

    def __setattr__(self, name: str, value: object) -> None:
        settings = "features", "classes", "loss", "learner", "tiles", "horizon", "slots"
        if name in settings and "model" in vars(self):
            refuse_assignment(self, name)
        super().__setattr__(name, value)

    def _learning(self) -> dict[str, Any]:
        """With a learner, the default horizon is that of the model, which takes no other."""
        horizon = None if self.learner is not None and self.horizon == 1 else self.horizon
        return dict(learner=self.learner, tiles=self.tiles, horizon=horizon, slots=self.slots)


class Classifier(_Adapter, base.MiniBatchClassifier):
    """`ftrl.TableClassifier`, which is its attribute `model`. It needs no encoder and no scaler.

    Without `classes`, it takes on each new label as it comes, and forgets nothing. `horizon` is 1,
    since in river a label comes before the next row.

    >>> model = ftrl.river.Classifier()
    >>> for word, label in [("free", "spam"), ("hello", "ham"), ("invoice", "work")] * 3:
    ...     model.learn_one({"word": word}, label)
    >>> model.predict_one({"word": "hello"})
    'ham'
    """

    def __init__(
        self,
        features: Features | None = None,
        classes: list[Any] | None = None,
        learner: LearnerSettings | None = None,
        tiles: int = 32,
        horizon: int | None = 1,
        slots: int = 2**20,
    ) -> None:
        self.features = features
        self.classes = classes
        self.learner = learner
        self.tiles, self.horizon, self.slots = tiles, horizon, slots
        self.model = self._new_model(classes)
        self._labels: list[Any] = list(self.model.classes or ())

    @property
    def _multiclass(self) -> bool:
        return self.classes is None or len(self._labels) > 2

    def _new_model(self, classes: list[Any] | None) -> TableClassifier:
        return TableClassifier(self.features or Features(), classes=classes, **self._learning())

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with the weight `w`."""
        if self.classes is not None or y in self._labels:
            self.model._learn_any(x, y, sample_weight=w)
            return
        # A row that is refused must add no class, so its cells and its weight are tried first.
        self.model._predict_any(x)
        trial = TableClassifier(self.model.features, learner=NormalizedFTRL(1))
        trial._learn_any(x, 0, sample_weight=w)
        self._add_label(y)
        self.model._learn_any(x, y, sample_weight=w)

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a frame, as `learn_one` would. `w` is one weight, or one for each."""
        y, w = _targets(X, y, w)
        labels = y.to_list() if hasattr(y, "to_list") else list(y)
        new = (
            []
            if self.classes is not None
            else [label for label in dict.fromkeys(labels) if label not in self._labels]
        )
        if not new:
            self.model.learn(_table(X), y, sample_weight=w, predictions=False)
            return
        # So that a bad row adds no class, and is named by its own place.
        trial = copy.deepcopy(self)
        for label in new:
            trial._add_label(label)
        targets = as_target(y, "y", X), as_target(w, "w", X)
        _core.check_table(trial.model, as_table(_table(X)), *targets)
        starts = sorted({0, *map(labels.index, new)})
        for rows in map(slice, starts, [*starts[1:], None]):
            if labels[rows.start] not in self._labels:
                self._add_label(labels[rows.start])
            weights = None if w is None else NamedValues(name_of(w), np.asarray(w)[rows])
            part = _table(X[rows]), NamedValues(name_of(y), np.asarray(y)[rows])
            self.model.learn(*part, sample_weight=weights, predictions=False)

    def _add_label(self, y: Any) -> None:
        if not self._labels:
            # A lone label is learned against one that stands in for the second.
            other = f"not {y}" if isinstance(y, str) else y == 0
            self.model = self._new_model(sorted([y, other]) if y in (0, 1) else [y, other])
            self._labels = [False, True] if isinstance(y, bool) else [y]
            return
        if len(self._labels) == 1:
            _core.rename_class(self.model, 1 - (self.model.classes or ()).index(*self._labels), [y])
        else:
            self.model.add_classes([y])
        self._labels.append(y)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """A dict of class -> probability, which is empty before any label is known."""
        if len(self._labels) < 2:
            return dict.fromkeys(self._labels, 1.0)
        return self.model._weigh_any(x)

    def predict_proba_many(self, X: Any) -> Any:
        """A pandas frame with a column of probabilities for each class."""
        if len(self._labels) < 2:
            return _answers(
                X, "DataFrame", np.ones((len(X), len(self._labels))), columns=self._labels
            )
        return _answers(
            X, "DataFrame", self.model.predict_proba(_table(X)), columns=self.model.classes
        )

    def predict_many(self, X: Any) -> Any:
        """A pandas Series of the likeliest classes, which are None before any label is known."""
        if len(self._labels) < 2:
            return _answers(X, "Series", (self._labels or [None]) * len(X))
        return _answers(X, "Series", self.model.predict(_table(X)))


class Regressor(_Adapter, base.MiniBatchRegressor):
    """`ftrl.TableRegressor`, which is its attribute `model`. It needs no encoder and no scaler.

    >>> model = ftrl.river.Regressor()
    >>> for _ in range(100):
    ...     model.learn_one({"town": "Ely"}, 200.0)
    >>> round(model.predict_one({"town": "Ely"}))
    200
    """

    def __init__(
        self,
        features: Features | None = None,
        loss: str | Loss = "squared",
        learner: LearnerSettings | None = None,
        tiles: int = 32,
        horizon: int | None = 1,
        slots: int = 2**20,
    ) -> None:
        self.features = features
        self.loss = loss
        self.learner = learner
        self.tiles, self.horizon, self.slots = tiles, horizon, slots
        self.model = TableRegressor(features or Features(), loss=loss, **self._learning())

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with the weight `w`."""
        self.model._learn_any(x, y, sample_weight=w)

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a frame, as `learn_one` would. `w` is one weight, or one for each."""
        y, w = _targets(X, y, w)
        self.model.learn(_table(X), y, sample_weight=w, predictions=False)

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """The predicted value."""
        return self.model._predict_any(x)

    def predict_many(self, X: Any) -> Any:
        """A pandas Series of the predicted values."""
        return _answers(X, "Series", self.model.predict(_table(X)))
