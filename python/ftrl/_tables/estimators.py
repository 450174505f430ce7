"""The table models as scikit-learn estimators. `ftrl.sklearn` exports them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from ftrl import _conventions as conventions
from ftrl import _core
from ftrl._containers import TABLES, kind_of
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._learners.proximal import FTRLProximal
from ftrl._masks import with_nans
from ftrl._parts import Loss
from ftrl._tables import models
from ftrl._tables.features import Features
from ftrl._tables.input import NamedValues, as_series, as_table, name_of
from ftrl._types import Array

_LEARNERS_DEFAULTS = {"dim": 2**20, "alpha": None, "rate_decay": 1.0, "fit_intercept": True}


def _has_names(X: Any) -> bool:
    if kind_of(X) == "list":
        return len(X) > 0 and isinstance(X[0], Mapping)
    return kind_of(X) in (*TABLES, "mapping", "arrow column")  # which may be one of structs


def _columns(X: Any) -> list[Any] | None:
    """None for a list of dicts, whose names have no order."""
    if isinstance(X, Mapping):
        return list(X)
    names = (
        getattr(X, "columns", None)
        if kind_of(X) == "pandas frame"
        else getattr(X, "column_names", getattr(X, "columns", None))
    )
    return None if names is None else list(names)


def _is_column_of(X: Any, series: Any) -> bool:
    """Whether X has its values under its name. Of a stream, only the name can be known."""
    name = name_of(series)
    if name is None or not _has_names(X):
        return False
    if kind_of(X) == "arrow stream":
        return True
    try:
        if isinstance(X, list | tuple):
            return np.array_equal([row.get(name) for row in X], series)
        return name in (_columns(X) or ()) and np.array_equal(X[name], series)
    except TypeError:  # pd.NA, which is no label, refuses to be compared
        return False


def _as_matrix(X: Any) -> Any:
    # NumPy would turn a list of mixed rows into strings.
    dtype = object if isinstance(X, list | tuple) else None
    X = [with_nans(row) for row in X] if isinstance(X, list | tuple) else with_nans(X)
    return check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")


class _TableEstimator(BaseEstimator):  # type: ignore[misc]
    model_: Any
    # For pickles that lack them.
    time: Any = ()
    tiles: int = 32
    horizon: int | None = None
    slots: int = 2**20
    _saw_array: bool
    _names: list[str] | None  # of the columns in `fit`, if they had an order

    def _store(self, parameters: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, parameters[name])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _features(self) -> Features:
        given = {option.name: getattr(self, option.name) for option in fields(Features)}
        return Features(**{name: value for name, value in given.items() if value is not None})

    def _learning(self) -> dict[str, Any]:
        return dict(
            learner=self._learner(), tiles=self.tiles, horizon=self.horizon, slots=self.slots
        )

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

    def _table(self, X: Any) -> Any:
        """For a fitted model. An array's columns take the names that `fit` saw, by position."""
        check_is_fitted(self)
        if _has_names(X) and not self._saw_array:
            return X
        X = _as_matrix(X)
        if self._names is None:
            raise ValueError("this model was fitted on named values, so X must have names too")
        if X.shape[1] != len(self._names):
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(self._names)} features as input"
            )
        return dict(zip(self._names, X.T, strict=True))

    def _labels(self, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labels = column_or_1d(conventions.unmasked_labels(y), warn=True)
        return check_array(labels, ensure_2d=False, dtype=None, input_name="y")

    def _target(self, X: Any, given: Any, values: Any, learns_on: bool) -> Any:
        """Labels or weights that are a column of X keep that column out of the features."""
        if values is None:
            return None
        series = as_series(given)
        is_feature = learns_on and str(name_of(series)) in self.model_.columns
        name = name_of(series) if not is_feature and _is_column_of(X, series) else None
        return NamedValues(name, values)

    def _start(self, model: Any, X: Any, y: Any, sample_weight: Any, passes: int) -> None:
        """Trains a new model, which replaces the old one only if all goes well."""
        saw_array = not _has_names(X)
        if passes > 1 and not saw_array and kind_of(X) == "arrow stream":
            raise ValueError("a stream can be read only once, so n_passes must be 1")
        if saw_array:
            X = dict(enumerate(_as_matrix(X).T))
        columns = _columns(X)
        for _ in range(passes):
            model.learn(X, y, sample_weight=sample_weight)
        for stale in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        self.model_, self._saw_array = model, saw_array
        self._names = None if columns is None else list(map(str, columns))
        if columns is not None:
            self.n_features_in_ = len(columns)
            if columns == self._names:
                self.feature_names_in_ = np.array(columns, dtype=object)

    def _learn(self, X: Any, y: Any, sample_weight: Any, new_model: Any, passes: int) -> None:
        """With no `new_model`, the fitted one learns on."""
        if new_model is None:
            self.model_.learn(self._table(X), y, sample_weight=sample_weight)
        else:
            self._start(new_model, X, y, sample_weight, passes)


class TableClassifier(ClassifierMixin, _TableEstimator):  # type: ignore[misc]
    """`ftrl.TableClassifier` with flat parameters. Once fitted, that model is `model_`.

    X is any table, or an array whose columns are named 0, 1, ... The first nine parameters are
    those of `ftrl.Features`, and the next three those of the self-tuning model. `learner` may be
    "normalized" or "proximal" in its place, with the next six as its settings; changing one of
    those alone asks for "normalized". `class_weight` is a dict or "balanced". `fit` makes
    `n_passes` passes, in the order of the rows, so shuffle data that is sorted by class.

    >>> rows = [["JFK", 41.0], ["LGA", 70.0]] * 9
    >>> ftrl.sklearn.TableClassifier().fit(rows, ["late", "on time"] * 9).predict([["JFK", 40.0]])
    array(['late'], dtype='<U7')
    """

    classes_: NDArray[Any]
    _class_factors: Array | None = None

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
    ) -> None:
        self._store(locals())

    def _fit(self, X: Any, y: Any, classes: Any, weights: Any, passes: int | None) -> Any:
        labels = self._labels(y)
        classes = conventions.classes_of(labels, classes)
        learns_on, factors = passes is None, self._class_factors
        if not learns_on:
            factors = conventions.class_factors(self.class_weight, classes, labels)
        scaled = conventions.row_weights(weights, len(labels), not learns_on)
        scaled = conventions.weighted(scaled, factors, classes, labels)
        y, weights = (
            self._target(X, y, labels, learns_on),
            self._target(X, weights, scaled, learns_on),
        )
        model = None
        if passes is not None:
            model = models.TableClassifier(self._features(), classes=classes, **self._learning())
        self._learn(X, y, weights, model, passes or 0)
        self.classes_, self._class_factors = classes, factors
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Learn from scratch."""
        return self._fit(X, y, None, sample_weight, conventions.checked_passes(self.n_passes))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Any:
        """Learn on. The first call names all the `classes`, and fixes the settings."""
        classes = conventions.classes_to_learn_on(self, classes)
        return self._fit(X, y, classes, sample_weight, None if self.__sklearn_is_fitted__() else 1)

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
        margins = self.decision_function(X)
        if margins.ndim == 1:
            return np.column_stack([log_expit(-margins), log_expit(margins)])
        return np.asarray(log_softmax(margins, axis=1))


class TableRegressor(RegressorMixin, _TableEstimator):  # type: ignore[misc]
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
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        return conventions.regressor_tags(super().__sklearn_tags__(), self.loss)

    def _fit(self, X: Any, y: Any, weights: Any, passes: int | None) -> Any:
        model = None
        if passes is not None:
            model = models.TableRegressor(self._features(), loss=self.loss, **self._learning())
        labels, learns_on = self._labels(y), passes is None
        values = conventions.row_weights(weights, len(labels), not learns_on)
        y = self._target(X, y, labels, learns_on)
        self._learn(X, y, self._target(X, weights, values, learns_on), model, passes or 0)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Learn from scratch."""
        return self._fit(X, y, sample_weight, conventions.checked_passes(self.n_passes))

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Learn these rows once more. The first call fixes the settings."""
        return self._fit(X, y, sample_weight, None if self.__sklearn_is_fitted__() else 1)

    def predict(self, X: Any) -> Array:
        """The margin, or under the Poisson loss its exponential, the predicted mean."""
        table = self._table(X)
        values: Array = self.model_.predict(table)
        return values
