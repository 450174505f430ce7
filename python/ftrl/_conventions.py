"""The conventions of scikit-learn that the four estimators share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, unique_labels

from ftrl import _core, losses
from ftrl._masks import as_masked, computed
from ftrl._parts import Loss
from ftrl._tables.input import as_series
from ftrl._types import Array


@contextmanager
def unchanged_on_error(estimator: object) -> Iterator[None]:
    """scikit-learn's validation notes the new columns before the rest of a fit is checked."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(before)
        raise


def is_loss(loss: object, *kinds: type[Loss]) -> bool:
    names = [kind.__name__.lower() for kind in kinds if not kind._fields]  # others have none
    return isinstance(loss, kinds) or (isinstance(loss, str) and loss in names)


def regressor_tags(tags: Any, loss: object) -> Any:
    # The checks take alpha for a penalty and set it to 0.01: too small a rate for one pass.
    tags.regressor_tags.poor_score = True
    tags.target_tags.positive_only = is_loss(loss, losses.Poisson)
    return tags


def checked_passes(n_passes: object) -> int:
    if not isinstance(n_passes, Integral) or n_passes < 1:
        raise ValueError(f"n_passes must be a positive integer, but is {n_passes!r}")
    return int(n_passes)


def unmasked_labels(y: Any) -> Any:
    """scikit-learn would take the labels that lie under a mask."""
    y = computed(y)
    if hasattr(type(y), "__array__") and np.ma.is_masked(masked := as_masked(y)):
        row = np.nonzero(np.atleast_1d(np.ma.getmaskarray(masked)))[0][0]
        raise ValueError(f"y: row {row} is masked")
    nulls = getattr(y, "null_count", 0)  # of Arrow, or a method of a Polars Series
    if hasattr(y, "is_null") and (nulls() if callable(nulls) else nulls):
        raise ValueError(f"y: row {np.argmax(np.asarray(y.is_null()))} is missing")
    return y


def row_weights(sample_weight: Any, rows: int, is_first: bool) -> Array | None:
    """One for each row, though one number may stand for all. The core checks their values."""
    if sample_weight is None:
        return None
    weights = _core.as_floats(as_series(sample_weight), "sample_weight")
    if is_first and not weights.any():
        raise ValueError("sample_weight must hold at least one non-zero weight")
    if weights.ndim > 0 and weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), but has shape {weights.shape}")
    return np.full(rows, weights) if weights.ndim == 0 else weights


def classes_of(labels: NDArray[Any], given: Any) -> NDArray[Any]:
    if given is None:  # otherwise it is no sign of a regression that few labels repeat
        check_classification_targets(labels)
    classes: NDArray[Any] = unique_labels(labels if given is None else given)
    if len(classes) < 2:
        raise ValueError("a classifier needs at least two classes, but there is only one class")
    if not np.isin(labels, classes).all():
        raise ValueError(f"y has labels that are not among the classes {classes}")
    return classes


def classes_to_learn_on(estimator: Any, given: Any) -> Any:
    """The classes for a call of `partial_fit`."""
    if not estimator.__sklearn_is_fitted__():
        if isinstance(estimator.class_weight, str) and estimator.class_weight == "balanced":
            raise ValueError('class_weight="balanced" needs all of y at once; give a dict instead')
        if given is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        return given
    if given is not None and not np.array_equal(unique_labels(given), estimator.classes_):
        raise ValueError(f"classes must stay as they were, {estimator.classes_}")
    return estimator.classes_


def class_factors(class_weight: Any, classes: NDArray[Any], labels: NDArray[Any]) -> Array | None:
    """What multiplies the weight of a row of each class."""
    if class_weight is None:
        return None
    if isinstance(class_weight, dict):  # scikit-learn would want every class among the labels
        labels = classes
    factors = np.asarray(compute_class_weight(class_weight, classes=classes, y=labels))
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative, but is {class_weight!r}")
    return factors


def weighted(
    weights: Array | None, factors: Array | None, classes: Any, labels: Any
) -> Array | None:
    if factors is None:
        return weights
    of_rows: Array = factors[np.searchsorted(classes, labels)]
    return of_rows if weights is None else of_rows * weights
