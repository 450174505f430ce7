"""`FTRLProximal` as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_expit, softmax
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from ftrl import _core, losses
from ftrl._arrays import screened
from ftrl._indexes import LEAK_ROWS
from ftrl._learners.proximal import FTRLProximal
from ftrl._parts import Loss
from ftrl._sklearn.base import Classifier, Estimator, Regressor, Targets, is_loss
from ftrl._sklearn.scaling import Scaling, blocks
from ftrl._types import Array

_ROWS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "order": "C"}
_SAMPLE_ROWS = 1000  # which set the scaling of rows that come in order


class _Linear(Estimator):
    _LOSSES: tuple[type[Loss], ...]
    _CHOICES: str
    loss: str | Loss
    _models: list[FTRLProximal]
    _loss: str | Loss  # as it was at the first call
    # As an estimator that was pickled without them behaved.
    scale: bool = False
    _scaling: Scaling | None = None
    _weight_unit: float  # if there is a scaling
    # The rows, labels and weights so far, while they are too few to settle the scaling.
    _sample: tuple[Any, Any, Array] | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_models")

    def _loss_is(self, *kinds: type[Loss]) -> bool:
        return is_loss(getattr(self, "_loss", self.loss), *kinds)

    def _validated(self, X: Any, *, reset: bool) -> Any:
        """Names are checked on X as it was given, and all else on its values."""
        rows = check_array(screened(X, "X", are_rows=True), estimator=self, input_name="X", **_ROWS)
        validate_data(
            self, X if hasattr(X, "columns") else rows, reset=reset, skip_check_array=True
        )
        return rows

    def _learn(self, X: Any, targets: Targets, is_first: bool, is_fit: bool) -> None:
        rows, labels = self._validated(X, reset=is_first), targets.labels
        check_consistent_length(rows, labels)
        self._loss = self.loss if is_first else getattr(self, "_loss", self.loss)
        if not self._loss_is(*self._LOSSES):
            raise ValueError(f"loss must be one of {self._CHOICES}, but is {self._loss!r}")
        # Now, while the rows are in the caller's order and units.
        _core.checked_targets(self._loss, next(self._outputs(labels)), targets.weights, len(labels))
        weights = np.ones(len(labels)) if targets.weights is None else targets.weights
        if is_first:
            self._require_no_coded_label(X, labels)
            names = "alpha", "beta", "l1", "l2", "fit_intercept"
            self._start(rows.shape[1], {name: getattr(self, name) for name in names})
            self._scaling = self._sample = None
        is_early = is_first or self._sample is not None
        if self.scale if is_first else is_early:
            rows, labels, weights = self._rescale(rows, labels, weights, is_fit)
        if is_early:
            self._require_no_leak(rows, labels)
        if is_fit and self.shuffle and not self.scale:
            self._models[0].predict(rows)  # which names a bad row by its own place
        for order in self._orders(len(labels), is_fit):
            # A model that has learned before takes one block, so that a bad row changes nothing.
            if not is_early or (self._scaling is None and order is None):
                self._play(rows, labels, weights)
                continue
            for block in blocks(rows):
                chosen = block if order is None else order[block]
                self._play(rows[chosen], labels[chosen], weights[chosen])

    def _require_no_leak(self, rows: Any, labels: NDArray[Any]) -> None:
        if (
            len(labels) < LEAK_ROWS
            or labels.dtype.kind not in "biuf"
            or (labels == labels[0]).all()
        ):
            return
        if not hasattr(self, "feature_names_in_") or sparse.issparse(rows):
            return
        for place in np.flatnonzero((rows[:LEAK_ROWS] == labels[:LEAK_ROWS, None]).all(axis=0)):
            if np.array_equal(rows[:, place], labels):
                raise ValueError(
                    f"the column {self.feature_names_in_[place]!r} equals y in every row, so the "
                    "model would learn the label from itself; drop the column, or if it is known "
                    "before the label is, pass X.to_numpy()"
                )

    def _start(self, width: int, settings: dict[str, Any]) -> None:
        count = len(self.classes_) if len(getattr(self, "classes_", ())) > 2 else 1
        self._models = [FTRLProximal(**{"dim": width, **settings}) for _ in range(count)]

    def _rescale(self, rows: Any, labels: Any, weights: Array, is_fit: bool) -> tuple[Any, ...]:
        """Starts anew, and returns all the rows so far. So their cuts change no bit."""
        if self._sample is not None:
            known, known_labels, known_weights = self._sample
            is_sparse = sparse.issparse(known) or sparse.issparse(rows)
            rows = (
                sparse.vstack([sparse.csr_array(known), rows], "csr")
                if is_sparse
                else np.vstack([known, rows])
            )
            labels, weights = np.append(known_labels, labels), np.append(known_weights, weights)
            self._start(rows.shape[1], dict(self._models[0].settings))
        counted = np.flatnonzero(weights[: None if is_fit and self.shuffle else _SAMPLE_ROWS])
        chosen: Any = (
            slice(None) if len(counted) == len(labels) else counted if len(counted) else [0]
        )
        self._set_scaling(rows[chosen], labels[chosen], self._models[0].settings["fit_intercept"])
        # Small weights would shrink the steps, while large ones hardly change them.
        self._weight_unit = min(weights[chosen].mean(), 1) or 1
        is_settled = is_fit or len(labels) >= _SAMPLE_ROWS
        self._sample = None if is_settled else (rows.copy(), labels.copy(), weights.copy())
        return rows, labels, weights

    def _set_scaling(self, rows: Any, labels: Any, has_intercept: bool) -> None:
        self._scaling = Scaling.of_features(rows, has_intercept)

    def _outputs(self, labels: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """What each model learns."""
        yield labels

    def _play(self, rows: Any, labels: Any, weights: Array, loss: str | Loss | None = None) -> None:
        if self._scaling is not None:
            self._scaling = self._scaling.widened(rows if weights.all() else rows[weights != 0])
            rows, weights = self._scaling.applied(rows), weights / self._weight_unit
        for model, y in zip(self._models, self._outputs(labels), strict=True):
            model.learn(rows, y, loss=loss or self._loss, sample_weight=weights)

    def _margins(self, X: Any) -> Array:
        check_is_fitted(self)
        rows, scaling = self._validated(X, reset=False), self._scaling
        parts = (scaling.applied(rows[block]) for block in blocks(rows)) if scaling else [rows]
        return np.vstack(
            [np.column_stack([m.predict(part) for m in self._models]) for part in parts]
        )

    def _parameters(self) -> tuple[Array, Array]:
        """The weights and the intercept of each model, on the caller's features."""
        check_is_fitted(self)
        weights = np.array([model.action for model in self._models])
        weights, shifts = self._scaling.in_own_units(weights) if self._scaling else (weights, 0)
        return weights, np.array([model.intercept for model in self._models]) + shifts

    @property
    def intercept_(self) -> Array:
        """One intercept for each model."""
        return self._parameters()[1]


class FTRLClassifier(Classifier, _Linear):
    """A linear classifier learned row by row; one model for two classes, one-vs-rest for more.

    The first parameters are those of `ftrl.FTRLProximal`. `loss` is "logistic" or "hinge".
    `class_weight`, a dict or "balanced", multiplies the weight of each row by that of its class.
    `fit` makes `n_passes` passes, which with `shuffle` take their orders from `random_state`.

    With `scale` it learns on each feature as (x - centre) / spread, to which `alpha` and the
    penalties then apply. `coef_` and `intercept_` are in the features' own units.

    >>> model = ftrl.sklearn.FTRLClassifier().fit([[1, 0], [0, 1]] * 9, ["spam", "ham"] * 9)
    >>> model.predict([[1, 0]])
    array(['spam'], dtype='<U4')
    """

    _LOSSES = (losses.Logistic, losses.Hinge)
    _CHOICES = "'logistic' and 'hinge'"

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 1.0,
        l1: float = 0.0,
        l2: float = 0.0,
        loss: str | Loss = "logistic",
        fit_intercept: bool = True,
        n_passes: int = 1,
        class_weight: Any = None,
        *,
        scale: bool = True,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The check of class weights needs more than one pass, and cannot ask for them.
        tags.classifier_tags.poor_score = True
        return tags

    def _outputs(self, labels: NDArray[Any]) -> Iterator[NDArray[Any]]:
        classes = self.classes_
        return (labels == label for label in (classes[1:] if len(classes) == 2 else classes))

    @property
    def coef_(self) -> Array:
        """The weights, with one row for each model."""
        return self._parameters()[0]

    def decision_function(self, X: Any) -> Array:
        """The margins: of the second class if there are two, else one column for each."""
        margins = self._margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest margin."""
        margins = self.decision_function(X)
        return np.take(self.classes_, margins > 0 if margins.ndim == 1 else margins.argmax(axis=1))

    @available_if(lambda self: self._loss_is(losses.Logistic))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The sigmoid of each margin, normalised over the classes. Only for the logistic loss."""
        margins = self.decision_function(X)
        if margins.ndim == 1:
            return np.column_stack([expit(-margins), expit(margins)])
        return np.asarray(softmax(log_expit(margins), axis=1))

    @available_if(lambda self: self._loss_is(losses.Logistic))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        margins = self.decision_function(X)
        return self._log_chances(margins if margins.ndim == 1 else log_expit(margins))


class FTRLRegressor(Regressor, _Linear):
    """A linear regression learned row by row.

    The parameters are those of `FTRLClassifier`, and `scale` covers the targets too. `loss` is
    "squared", "absolute", "poisson", or a `Pinball` or `Huber` from `ftrl.losses`.

    >>> rooms, prices = [[1], [2], [3]] * 300, [150_000, 200_000, 250_000] * 300
    >>> model = ftrl.sklearn.FTRLRegressor().fit(rooms, prices)
    >>> model.coef_.round(-3), model.predict([[4]]).round(-4)
    (array([50000.]), array([300000.]))
    """

    _LOSSES = (losses.Squared, losses.Absolute, losses.Poisson, losses.Pinball, losses.Huber)
    _CHOICES = (
        "'squared', 'absolute', 'poisson', ftrl.losses.Pinball(0.9) and ftrl.losses.Huber(1.0)"
    )
    _target_scaling: Scaling  # if there is one of the features

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 1.0,
        l1: float = 0.0,
        l2: float = 0.0,
        loss: str | Loss = "squared",
        fit_intercept: bool = True,
        n_passes: int = 1,
        *,
        scale: bool = True,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def _labels(self, y: Any) -> Any:
        return super()._labels(screened(y, "y")).astype(float, copy=False)

    def _set_scaling(self, rows: Any, labels: Any, has_intercept: bool) -> None:
        super()._set_scaling(rows, labels, has_intercept)
        self._target_scaling = Scaling.of_targets(labels, self._loss, has_intercept)

    def _play(self, rows: Any, labels: Any, weights: Array, loss: str | Loss | None = None) -> None:
        if self._scaling is not None:
            self._target_scaling = self._target_scaling.widened(labels[weights != 0, None])
            labels = self._target_scaling.applied(labels[:, None])[:, 0]
            if isinstance(self._loss, losses.Huber):
                # Its slope is at most delta, which would make steps far below the targets' spread.
                loss = losses.Huber(self._loss.delta / (self._target_scaling.spread[0] or 1))
                weights = weights / min(loss.delta, 1)
        super()._play(rows, labels, weights, loss)

    def _margin_units(self) -> tuple[float, float]:
        """The caller's margin is the first plus the second times the model's."""
        if self._scaling is None:
            return 0, 1
        centre, spread = self._target_scaling.centre[0], self._target_scaling.spread[0]
        return (np.log(spread or 1), 1) if self._loss_is(losses.Poisson) else (centre, spread)

    def _parameters(self) -> tuple[Array, Array]:
        (weights, intercepts), (shift, unit) = super()._parameters(), self._margin_units()
        return unit * weights, shift + unit * intercepts

    @property
    def coef_(self) -> Array:
        """The weights."""
        return self._parameters()[0].ravel()

    def predict(self, X: Any) -> Array:
        """The margin, or under the Poisson loss its exponential, the predicted mean."""
        own, (shift, unit) = self._margins(X)[:, 0], self._margin_units()
        return np.exp(shift + own) if self._loss_is(losses.Poisson) else shift + unit * own
