"""The table models as scikit-learn estimators."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from ftrl import _core
from ftrl._containers import kind_of, labels_of, with_named_columns
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._learners.proximal import FTRLProximal
from ftrl._parts import Loss
from ftrl._sklearn import rows
from ftrl._sklearn.base import Classifier, Estimator, Regressor, Targets
from ftrl._tables import models
from ftrl._tables.features import Features
from ftrl._tables.input import (
    NamedValues,
    Vouched,
    as_series,
    as_table,
    as_targets,
    name_of,
    rows_at,
)
from ftrl._types import Array

_LEARNERS_DEFAULTS = {"dim": 2**20, "alpha": None, "rate_decay": 1.0, "fit_intercept": True}
_ROLES = "categorical", "numeric", "text", "time", "ignore"
# A sparse matrix up to this wide is learned as its dense form. In a wider one a zero is a gap, so
# that a row costs time only for its entries.
_WIDEST_DENSE = 256


class _Tabular(Estimator):
    model_: Any
    # For pickles that lack them.
    time: Any = ()
    tiles: int = 32
    horizon: int | None = None
    slots: int = 2**20
    _zeros_are_gaps: bool = False
    _saw_array: bool
    _names: list[str] | None  # of the columns so far, if they had an order

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _new_model(self, features: Features, **learning: Any) -> Any:
        raise NotImplementedError

    def _features(self, labels: list[Any] | None) -> Features:
        given = {option.name: getattr(self, option.name) for option in fields(Features)}
        given = {name: value for name, value in given.items() if value is not None}
        for role in given.keys() & _ROLES:
            given[role] = rows.by_position(given[role], labels, role)
        if isinstance(crosses := given.get("crosses"), list | tuple):
            given["crosses"] = [rows.by_position(cross, labels, "a cross") for cross in crosses]
        return Features(**given)

    def _learner(self) -> NormalizedFTRL | FTRLProximal | None:
        given = {name: getattr(self, name) for name in _LEARNERS_DEFAULTS}
        is_asked_for = self.learner is not None or given != _LEARNERS_DEFAULTS
        given = {name: value for name, value in given.items() if value is not None}
        if self.learner == "proximal":
            return FTRLProximal(**given, l1=self.l1, l2=self.l2)
        if self.learner not in (None, "normalized"):
            raise ValueError(
                f'learner must be None, "normalized" or "proximal", but is {self.learner!r}'
            )
        if self.l1 or self.l2:
            raise ValueError('l1 and l2 need learner="proximal"')
        return NormalizedFTRL(**given) if is_asked_for else None

    def _start(self, X: Any) -> Any:
        """Makes a new model, and returns X as its table."""
        self._saw_array = not rows.has_names(X)
        X = rows.as_matrix(X) if self._saw_array else X
        self._zeros_are_gaps = kind_of(X) == "sparse" and X.shape[1] > _WIDEST_DENSE
        labels = list(range(X.shape[1])) if self._saw_array else labels_of(X)
        learning = dict(tiles=self.tiles, horizon=self.horizon, slots=self.slots)
        self.model_ = self._new_model(self._features(labels), learner=self._learner(), **learning)
        self._name_columns(labels)
        return self._of_matrix(X) if self._saw_array else X

    def _name_columns(self, labels: list[Any] | None) -> None:
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        self._names = None if labels is None or self._zeros_are_gaps else list(map(str, labels))
        if labels is not None:
            self.n_features_in_ = len(labels)
            if labels == self._names:
                self.feature_names_in_ = np.array(labels, dtype=object)

    def _of_matrix(self, X: Any) -> Any:
        """Its columns take the names that `fit` saw, by position."""
        if self._zeros_are_gaps:
            return rows.entries_of(X)
        columns = X.toarray(order="F").T if kind_of(X) == "sparse" else X.T
        return dict(zip(self._names or (), columns, strict=True))

    def _table(self, X: Any) -> Any:
        """For a fitted model."""
        check_is_fitted(self)
        X = with_named_columns(X)
        if rows.has_names(X) and not self._saw_array:
            return X
        if not hasattr(self, "n_features_in_"):
            raise ValueError("this model was fitted on named values, so X must have names too")
        matrix = rows.as_matrix(X)
        validate_data(
            self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True
        )
        return self._of_matrix(matrix)

    def _learn(self, X: Any, targets: Targets, is_first: bool, is_fit: bool) -> None:
        table = self._start(with_named_columns(X)) if is_first else self._table(X)

        if is_first:
            features = self.model_.features
            self._require_no_coded_label(
                X, targets.labels, [n for role in _ROLES for n in getattr(features, role)]
            )

        def named(given: Any, values: Any, unscaled: Any = None) -> Any:
            name = None if self._saw_array else name_of(as_series(given))
            return None if values is None else NamedValues(name, values, unscaled)

        y = named(targets.given_y, targets.labels)
        weights = named(targets.given_weights, targets.weights, targets.own_weights)
        can_reorder = is_fit and rows.can_reorder(table)
        if is_fit and not can_reorder:
            self._require_one_pass_in_order(targets.labels)
        if can_reorder and (self.shuffle or self.n_passes > 1):
            given = as_targets(table, y, weights)
            _core.check_table(self.model_, as_table(table), *given, None, None)
            for order in self._orders(len(targets.labels), is_fit):
                X, labels, factors = (
                    part if order is None or part is None else rows_at(part, order)
                    for part in (table, y, weights)
                )
                passed = Vouched("passed", X)
                self.model_.learn(passed, labels, sample_weight=factors, predictions=False)
        else:
            self.model_.learn(table, y, sample_weight=weights, predictions=False)
        if not is_first and not self._saw_array and self._names is not None:
            self._name_new_columns(labels_of(table) or [], self._names)

    def _require_one_pass_in_order(self, labels: NDArray[Any]) -> None:
        if self.n_passes > 1:
            raise ValueError("a stream can be read only once, so n_passes must be 1")
        runs = 1 + np.count_nonzero(labels[1:] != labels[:-1])
        if self.shuffle and len(labels) >= 100 and runs == len(getattr(self, "classes_", ())):
            raise ValueError(
                "X is sorted by class, and a stream cannot be shuffled; pass it whole, as "
                "pyarrow.table(X), or set shuffle=False to learn it in this order"
            )

    def _name_new_columns(self, labels: list[Any], known: list[str]) -> None:
        if new := set(map(str, labels)).difference(known).intersection(self.model_.columns):
            self._name_columns(known + [label for label in labels if str(label) in new])


class TableClassifier(Classifier, _Tabular):
    """`ftrl.TableClassifier` with flat parameters. Once fitted, that model is `model_`.

    X is any table, or an array or a sparse matrix, whose columns are named 0, 1, ... The first nine
    parameters are those of `ftrl.Features`, and take columns by position or by mask too. The next
    three are those of the self-tuning model. `learner` may be "normalized" or "proximal" in its
    place, with the next six as its settings; changing one of those alone asks for "normalized".
    `class_weight` is a dict or "balanced". `fit` makes `n_passes` passes, each in an order drawn
    from `random_state` unless `shuffle` is off or X is a stream.

    >>> rows = [["JFK", 41.0], ["LGA", 70.0]] * 9
    >>> ftrl.sklearn.TableClassifier().fit(rows, ["late", "on time"] * 9).predict([["JFK", 40.0]])
    array(['late'], dtype='<U7')
    """

    def __init__(
        self,
        *,
        categorical: Any = (),
        numeric: Any = (),
        text: Any = (),
        time: Any = (),
        ignore: Any = (),
        crosses: Any = (),
        ngrams: int = 2,
        bins: bool = True,
        seed: int = 0,
        tiles: int = 32,
        horizon: int | None = None,
        slots: int = 2**20,
        learner: str | None = None,
        dim: int = 2**20,
        alpha: float | None = None,
        rate_decay: float = 1.0,
        fit_intercept: bool = True,
        l1: float = 0.0,
        l2: float = 0.0,
        class_weight: Any = None,
        n_passes: int = 1,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def _new_model(self, features: Features, **learning: Any) -> Any:
        return models.TableClassifier(features, classes=self.classes_, **learning)

    def _answers(self, X: Any, wanted: str) -> Array:
        table = as_table(self._table(X))
        return _core.predict_table(self.model_, table, wanted)[0]

    def decision_function(self, X: Any) -> Array:
        """The margins: of the second class if there are two, else one column for each."""
        return self._answers(X, "margin")

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class."""
        places = self._answers(X, "class").astype(np.intp)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`."""
        return self._answers(X, "prediction")

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        return self._log_chances(self.decision_function(X))


class TableRegressor(Regressor, _Tabular):
    """`ftrl.TableRegressor` with flat parameters, which are `loss` and those of `TableClassifier`.

    >>> model = ftrl.sklearn.TableRegressor(n_passes=500).fit({"town": ["Ely", "Rye"]}, [200, 400])
    >>> model.predict({"town": ["Rye"]}).round()
    array([400.])
    """

    def __init__(
        self,
        *,
        categorical: Any = (),
        numeric: Any = (),
        text: Any = (),
        time: Any = (),
        ignore: Any = (),
        crosses: Any = (),
        ngrams: int = 2,
        bins: bool = True,
        seed: int = 0,
        tiles: int = 32,
        horizon: int | None = None,
        slots: int = 2**20,
        learner: str | None = None,
        dim: int = 2**20,
        alpha: float | None = None,
        rate_decay: float = 1.0,
        fit_intercept: bool = True,
        l1: float = 0.0,
        l2: float = 0.0,
        loss: str | Loss = "squared",
        n_passes: int = 1,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def _new_model(self, features: Features, **learning: Any) -> Any:
        return models.TableRegressor(features, loss=self.loss, **learning)

    def predict(self, X: Any) -> Array:
        """The margin, or under the Poisson loss its exponential, the predicted mean."""
        table = self._table(X)
        values: Array = self.model_.predict(table)
        return values
