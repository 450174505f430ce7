"""The table models as river estimators, for its pipelines. Needs the extra `river`.

As is usual in river, any key may come or go, so they take none for a misspelling.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ftrl import _core
from ftrl._containers import is_pandas, kind_of
from ftrl._extras import require
from ftrl._indexes import require_same_order
from ftrl._model import LearnerSettings, refuse_assignment
from ftrl._parts import Loss
from ftrl._tables.features import Features
from ftrl._tables.input import (
    NamedValues,
    Vouched,
    as_list,
    as_series,
    as_table,
    as_target,
    name_of,
    rows_at,
)
from ftrl._tables.models import TableClassifier, TableRegressor

require("river", "river")

from river import base

__all__ = ["Classifier", "Regressor"]

_NUMBERS = (int, float, np.number, np.bool_)


def _answers(X: Any, kind: str, values: Any, **options: Any) -> Any:
    index = X.index if is_pandas(X, "DataFrame") else None
    return getattr(require("pandas", "river"), kind)(values, index=index, **options)


class _Adapter:
    # For pickles that lack them.
    tiles: int = 32
    horizon: int | None = 1
    slots: int = 2**20
    # The columns that were first learned from sparse frames, in which a zero is an absent key.
    _sparse_keys: frozenset[str] = frozenset()
    learner: LearnerSettings | None
    model: Any

    def __setattr__(self, name: str, value: object) -> None:
        settings = "features", "classes", "loss", "learner", "tiles", "horizon", "slots"
        if name in settings and "model" in vars(self):
            refuse_assignment(self, name)
        super().__setattr__(name, value)

    def _learning(self) -> dict[str, Any]:
        """With a learner, the default horizon is that of the model, which takes no other."""
        horizon = None if self.learner is not None and self.horizon == 1 else self.horizon
        return dict(learner=self.learner, tiles=self.tiles, horizon=horizon, slots=self.slots)

    def _row(self, x: dict[Any, Any]) -> dict[Any, Any]:
        if not (keys := self._sparse_keys):
            return x
        return {
            key: value
            for key, value in x.items()
            if not (isinstance(value, _NUMBERS) and value == 0 and str(key) in keys)
        }

    def _frame(self, X: Any, *targets: Any) -> tuple[Any, frozenset[str]]:
        """X with gaps for the zeros that are absent keys, and the columns that have such zeros.

        river's bag of words leaves a zero out of a row, and its one-hot encoder keeps it, but both
        make sparse frames. So each column keeps to what it has learned.
        """
        if not is_pandas(X, "DataFrame") or not X.columns.is_unique:
            return X, self._sparse_keys
        keys = self._sparse_keys.union(
            str(label)
            for label, kind in X.dtypes.items()
            if is_pandas(kind, "SparseDtype")
            and kind.fill_value == 0
            and label not in map(name_of, targets)
            and not _core.has_learned_zero(self.model, str(label))
        )
        if keys.isdisjoint(map(str, X.columns)):
            return X, keys
        return {
            label: np.ma.masked_equal(np.asarray(column), 0) if str(label) in keys else column
            for label, column in X.items()
        }, keys

    def _learn_frame(self, X: Any, y: Any, w: Any) -> None:
        require_same_order(X=X, y=y, w=w)
        y, w = (X[given] if isinstance(given, str) else as_series(given) for given in (y, w))
        table, keys = self._frame(X, y, w)
        self._learn_table(table, y, np.full(len(y), w) if np.isscalar(w) else w)
        self._sparse_keys = keys

    def _learn_table(self, table: Any, y: Any, w: Any) -> None:
        self.model.learn(Vouched("any keys", table), y, sample_weight=w, predictions=False)

    def _request(self, X: Any) -> Vouched:
        return Vouched("any keys", self._frame(X)[0])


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
            self.model._learn_any(self._row(x), y, sample_weight=w)
        else:
            self._learn_table([self._row(x)], [y], [w])

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a frame, as `learn_one` would. `w` is one weight, or one for each."""
        self._learn_frame(X, y, w)

    def _learn_table(self, table: Any, y: Any, w: Any) -> None:
        labels = as_list(y)
        new = [label for label in dict.fromkeys(labels) if label not in self._labels]
        if self.classes is not None or not new:
            super()._learn_table(table, y, w)
            return
        if kind_of(table) == "arrow stream":
            raise TypeError("a stream needs `classes`; give them, or pass pyarrow.table(X)")
        # The rows are checked first, so that a bad one adds no class.
        model: Any = self.model if self._labels else self._first_model(new[0])
        targets = as_target(y, "y", table), as_target(w, "w", table)
        classes = list(dict.fromkeys([*model.classes[:2], *labels]))
        _core.check_table(model, as_table(Vouched("any keys", table)), *targets, classes, None)
        self.model, starts = model, sorted({0, *map(labels.index, new)})
        for rows in np.split(np.arange(len(labels)), starts[1:]):
            if labels[rows[0]] not in self._labels:
                self._add_label(labels[rows[0]])
            part = (
                Vouched("passed", rows_at(table, rows)),
                NamedValues(name_of(y), np.asarray(y)[rows]),
            )
            weights = None if w is None else NamedValues(name_of(w), np.asarray(w)[rows])
            model.learn(*part, sample_weight=weights, predictions=False)

    def _first_model(self, y: Any) -> TableClassifier:
        """A lone label is learned against one that stands in for the second."""
        other = f"not {y}" if isinstance(y, str) else y == 0
        return self._new_model(sorted([y, other]) if y in (0, 1) else [y, other])

    def _add_label(self, y: Any) -> None:
        if len(self._labels) == 1:
            _core.rename_class(self.model, 1 - self.model.classes.index(*self._labels), [y])
        elif self._labels:
            self.model.add_classes([y])
        self._labels += [False, True] if isinstance(y, bool) and not self._labels else [y]

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """A dict of class -> probability, which is empty before any label is known."""
        if len(self._labels) < 2:
            return dict.fromkeys(self._labels, 1.0)
        chances: dict[Any, float] = self.model._weigh_any(self._row(x))
        return chances

    def predict_proba_many(self, X: Any) -> Any:
        """A pandas frame with a column of probabilities for each class."""
        if len(self._labels) < 2:
            return _answers(
                X, "DataFrame", np.ones((len(X), len(self._labels))), columns=self._labels
            )
        return _answers(
            X, "DataFrame", self.model.predict_proba(self._request(X)), columns=self.model.classes
        )

    def predict_many(self, X: Any) -> Any:
        """A pandas Series of the likeliest classes, which are None before any label is known."""
        if len(self._labels) < 2:
            return _answers(X, "Series", (self._labels or [None]) * len(X))
        return _answers(X, "Series", self.model.predict(self._request(X)))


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
        self.model._learn_any(self._row(x), y, sample_weight=w)

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a frame, as `learn_one` would. `w` is one weight, or one for each."""
        self._learn_frame(X, y, w)

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """The predicted value."""
        return self.model._predict_any(self._row(x))

    def predict_many(self, X: Any) -> Any:
        """A pandas Series of the predicted values."""
        return _answers(X, "Series", self.model.predict(self._request(X)))
