"""What the estimators share: scikit-learn's conventions for fitting, labels and weights."""

from __future__ import annotations

import traceback
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_array, check_random_state, column_or_1d

from ftrl import _core, losses
from ftrl._containers import FRAMES, is_capsule_only, kind_of, labels_of
from ftrl._indexes import LEAK_ROWS, require_same_order
from ftrl._masks import as_masked, computed
from ftrl._parts import Loss
from ftrl._tables.input import as_list, as_series
from ftrl._types import Array

_MOST_CLASSES = 2**20


@dataclass(frozen=True)
class Targets:
    """y and sample_weight, checked, and as the caller gave them."""

    labels: NDArray[Any]
    weights: Array | None  # with those of the classes
    own_weights: Array | None
    given_y: Any
    given_weights: Any


class Estimator(BaseEstimator):  # type: ignore[misc]
    n_passes: int
    # As an estimator that was pickled without them behaved.
    shuffle: bool = False
    random_state: Any = 0

    def _store(self, parameters: dict[str, Any]) -> None:
        self.__dict__.update(
            {name: value for name, value in parameters.items() if value is not self}
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Learn from scratch, in `n_passes` passes. Each shuffles the rows, if `shuffle` is set."""
        return self._train(X, y, sample_weight, None, is_fit=True)

    def _train(self, X: Any, y: Any, sample_weight: Any, classes: Any, *, is_fit: bool) -> Any:
        """A call that is refused leaves the estimator as it was."""
        if not isinstance(self.n_passes, Integral) or self.n_passes < 1:
            raise ValueError(f"n_passes must be a positive integer, but is {self.n_passes!r}")
        require_same_order(X=X, y=y, sample_weight=sample_weight)
        before, is_first = dict(vars(self)), is_fit or not self.__sklearn_is_fitted__()
        try:
            labels = self._labels(y)
            own = _row_weights(sample_weight, len(labels), is_fit)
            factors = self._factors(labels, classes, is_first)
            weights = own if factors is None else factors if own is None else factors * own
            self._learn(X, Targets(labels, weights, own, y, sample_weight), is_first, is_fit)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise
        return self

    def _labels(self, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labels = column_or_1d(_unmasked(y), warn=True)
        return check_array(labels, ensure_2d=False, dtype=None, input_name="y")

    def _factors(self, labels: NDArray[Any], classes: Any, is_first: bool) -> Array | None:
        """What multiplies each row's weight."""
        return None

    def _learn(self, X: Any, targets: Targets, is_first: bool, is_fit: bool) -> None:
        raise NotImplementedError

    def _require_no_coded_label(self, X: Any, labels: Any, settled: Collection[str] = ()) -> None:
        """For probabilities, `cross_val_predict` gives an estimator each label's rank in its place.
        The label's own column then has neither the name of y nor its values."""
        if len(labels) < LEAK_ROWS or not _is_given_ranks() or kind_of(X) not in FRAMES:
            return
        for name in labels_of(X) or ():
            if str(name) not in settled and all(
                _have_same_ranks(as_list(X[name][:n]), labels[:n]) for n in (LEAK_ROWS, None)
            ):
                raise ValueError(
                    f"the column {name!r} is y, which cross_val_predict has numbered, so the model "
                    "would learn the label from itself; drop the column, or if it is known before "
                    "the label is, name its role in a table estimator"
                )

    def _orders(self, rows: int, is_fit: bool) -> Iterator[NDArray[np.intp] | None]:
        """The rows of each pass. None leaves them as they are."""
        random = check_random_state(self.random_state) if is_fit and self.shuffle else None
        for _ in range(self.n_passes if is_fit else 1):
            yield None if random is None else random.permutation(rows)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: NDArray[Any]
    # For pickles that lack them.
    class_weight: Any = None
    _class_factors: Array | None = None

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The share of rows whose class is predicted."""
        require_same_order(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Any:
        """Learn these rows once, in order. The first call names all the `classes`, and fixes the
        settings."""
        if classes is not None:
            if isinstance(classes, range) and classes[_MOST_CLASSES:]:  # before it is listed
                raise ValueError(f"classes must have at most {_MOST_CLASSES:,} labels")
            classes = unique_labels(classes)
        if self.__sklearn_is_fitted__():
            if classes is not None and not np.array_equal(classes, self.classes_):
                raise ValueError(f"classes must stay as they were, {self.classes_}")
            classes = self.classes_
        elif isinstance(self.class_weight, str) and self.class_weight == "balanced":
            raise ValueError('class_weight="balanced" needs all of y at once; give a dict instead')
        elif classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        return self._train(X, y, sample_weight, classes, is_fit=False)

    def _factors(self, labels: NDArray[Any], classes: Any, is_first: bool) -> Array | None:
        if classes is None:  # otherwise it is no sign of a regression that few labels repeat
            check_classification_targets(labels)
            classes = unique_labels(labels)
        if len(classes) < 2:
            raise ValueError("a classifier needs at least two classes, but there is only one class")
        if not np.isin(labels, classes).all():
            raise ValueError(f"y has labels that are not among the classes {classes}")
        self.classes_ = classes
        if is_first:
            self._class_factors = _class_factors(self.class_weight, classes, labels)
        factors = self._class_factors
        return None if factors is None else factors[np.searchsorted(classes, labels)]

    @staticmethod
    def _log_chances(margins: Array) -> Array:
        """From the second class's log odds, or from a score for each class."""
        if margins.ndim == 1:
            return np.column_stack([log_expit(-margins), log_expit(margins)])
        return np.asarray(log_softmax(margins, axis=1))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    loss: str | Loss

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The checks take alpha for a penalty and set it to 0.01: too small a rate for one pass.
        tags.regressor_tags.poor_score = True
        tags.target_tags.positive_only = is_loss(self.loss, losses.Poisson)
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """R², the share of the variance that is explained."""
        require_same_order(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Learn these rows once, in order. The first call fixes the settings."""
        return self._train(X, y, sample_weight, None, is_fit=False)


def is_loss(loss: object, *kinds: type[Loss]) -> bool:
    names = [kind.__name__.lower() for kind in kinds if not kind._fields]  # others have none
    return isinstance(loss, kinds) or (isinstance(loss, str) and loss in names)


def _is_given_ranks() -> bool:
    """Only the calls that led here can tell those from labels that a feature predicts well."""
    return any(
        frame.f_code.co_name == "_fit_and_predict" and frame.f_locals.get("method") != "predict"
        for frame, _ in traceback.walk_stack(None)
    )


def _have_same_ranks(column: Any, labels: Any) -> bool:
    try:
        own, given = (np.unique(values, return_inverse=True)[1] for values in (column, labels))
    except (TypeError, ValueError):  # a column with gaps or lists, as labels have none
        return False
    return np.array_equal(own, given)


def _unmasked(y: Any) -> Any:
    """scikit-learn would take the labels that lie under a mask."""
    y = computed(y)
    if is_capsule_only(y):
        raise TypeError(
            f"scikit-learn cannot read a {type(y).__name__}; pass pyarrow.chunked_array(y)"
        )
    if hasattr(type(y), "__array__") and np.ma.is_masked(masked := as_masked(y)):
        row = np.nonzero(np.atleast_1d(np.ma.getmaskarray(masked)))[0][0]
        raise ValueError(f"y: row {row} is masked")
    nulls = getattr(y, "null_count", 0)  # of Arrow, or a method of a Polars Series
    if hasattr(y, "is_null") and (nulls() if callable(nulls) else nulls):
        raise ValueError(f"y: row {np.argmax(np.asarray(y.is_null()))} is missing")
    return y


def _row_weights(sample_weight: Any, rows: int, is_fit: bool) -> Array | None:
    """One for each row, though one number may stand for all. The core checks their values."""
    if sample_weight is None:
        return None
    weights = _core.as_floats(as_series(sample_weight), "sample_weight")
    if is_fit and not weights.any():
        raise ValueError("sample_weight must hold at least one non-zero weight")
    if weights.ndim > 0 and weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), but has shape {weights.shape}")
    return np.full(rows, weights) if weights.ndim == 0 else weights


def _class_factors(class_weight: Any, classes: NDArray[Any], labels: NDArray[Any]) -> Array | None:
    if class_weight is None:
        return None
    if isinstance(class_weight, dict):  # scikit-learn would want every class among the labels
        labels = classes
    factors = np.asarray(compute_class_weight(class_weight, classes=classes, y=labels))
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative, but is {class_weight!r}")
    return factors
