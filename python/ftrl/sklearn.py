"""scikit-learn estimators over `FTRLProximal` and the table models. Needs the extra `sklearn`.

They pass scikit-learn's estimator checks, but for the two on sample weights. Those expect a weight
of 2 to equal a repeated row in any order, and an online learner depends on the order of its rows.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ftrl import losses
from ftrl._arrays import screened
from ftrl._extras import require
from ftrl._learners.proximal import FTRLProximal
from ftrl._parts import Loss
from ftrl._types import Array

require("sklearn", "sklearn")

from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from ftrl import _conventions as conventions
from ftrl._tables.estimators import TableClassifier, TableRegressor

__all__ = ["FTRLClassifier", "FTRLRegressor", "TableClassifier", "TableRegressor"]
TableClassifier.__module__ = TableRegressor.__module__ = __name__  # which pickles then name


_ROWS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "order": "C"}


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _LOSSES: tuple[type[Loss], ...]
    _CHOICES: str
    _models: list[FTRLProximal]
    _loss: str | Loss  # as it was at the first call

    def __init__(
        self,
        alpha: float,
        beta: float,
        l1: float,
        l2: float,
        loss: str | Loss,
        fit_intercept: bool,
        n_passes: int,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.l1 = l1
        self.l2 = l2
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.n_passes = n_passes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_models")

    def _loss_is(self, *kinds: type[Loss]) -> bool:
        return conventions.is_loss(getattr(self, "_loss", self.loss), *kinds)

    def _validated(self, X: Any, *y: Any, reset: bool, **checks: bool) -> Any:
        """X, or X and y. Names are checked on X as it was given, and all else on its values."""
        check = check_X_y if y else partial(check_array, input_name="X")
        checked = check(screened(X, "X", are_rows=True), *y, estimator=self, **_ROWS, **checks)
        named = X if hasattr(X, "columns") else checked[0] if y else checked
        validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    def _learn(self, X: Any, targets: list[Any], weights: Array | None, passes: int | None) -> None:
        """Fits afresh in `passes` passes, or with None goes on for one. A model for each target."""
        models: list[FTRLProximal] | None = None if passes else getattr(self, "_models", None)
        self._loss = getattr(self, "_loss", self.loss) if models else self.loss
        if not self._loss_is(*self._LOSSES):
            raise ValueError(f"loss must be one of {self._CHOICES}, but is {self._loss!r}")
        conventions.checked_passes(self.n_passes)
        if models is None:
            settings = {k: getattr(self, k) for k in ("alpha", "beta", "l1", "l2", "fit_intercept")}
            models = [FTRLProximal(X.shape[1], **settings) for _ in targets]
        for model, y in zip(models, targets, strict=True):
            for _ in range(passes or 1):
                model.learn(X, y, loss=self._loss, sample_weight=weights)
        self._models = models

    def _margins(self, X: Any) -> Array:
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        return np.column_stack([model.predict(X) for model in self._models])

    @property
    def intercept_(self) -> Array:
        """One intercept for each model."""
        check_is_fitted(self)
        return np.array([model.intercept for model in self._models])


class FTRLClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A linear classifier learned row by row; one model for two classes, one-vs-rest for more.

    The parameters are those of `ftrl.FTRLProximal`. `loss` is "logistic" or "hinge". `fit` makes
    `n_passes` passes, in the order of the rows, so shuffle data that is sorted by class.
    `class_weight`, a dict or "balanced", multiplies the weight of each row by that of its class.

    >>> model = ftrl.sklearn.FTRLClassifier().fit([[1, 0], [0, 1]] * 9, ["spam", "ham"] * 9)
    >>> model.predict([[1, 0]])
    array(['spam'], dtype='<U4')
    """

    _LOSSES = (losses.Logistic, losses.Hinge)
    _CHOICES = "'logistic' and 'hinge'"
    classes_: NDArray[Any]
    # The defaults of a model that was pickled without them.
    class_weight: Any = None
    _class_factors: Array | None = None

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
    ) -> None:
        super().__init__(alpha, beta, l1, l2, loss, fit_intercept, n_passes)
        self.class_weight = class_weight

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The check of class weights needs more than one pass, and cannot ask for them.
        tags.classifier_tags.poor_score = True
        return tags

    def _fit(self, X: Any, y: Any, classes: Any, sample_weight: Any, passes: int | None) -> None:
        with conventions.unchanged_on_error(self):
            is_first = passes is not None or not self.__sklearn_is_fitted__()
            X, y = self._validated(X, conventions.unmasked_labels(y), reset=is_first)
            self.classes_ = classes = conventions.classes_of(y, classes)
            if is_first:
                self._class_factors = conventions.class_factors(self.class_weight, classes, y)
            weights = conventions.row_weights(sample_weight, len(y), passes is not None)
            weights = conventions.weighted(weights, self._class_factors, classes, y)
            positives = classes[1:] if len(classes) == 2 else classes
            self._learn(X, [y == label for label in positives], weights, passes)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> FTRLClassifier:
        """Learn from scratch."""
        self._fit(X, y, None, sample_weight, self.n_passes)
        return self

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> FTRLClassifier:
        """Learn on. The first call names all the `classes`, and fixes the settings."""
        self._fit(X, y, conventions.classes_to_learn_on(self, classes), sample_weight, None)
        return self

    @property
    def coef_(self) -> Array:
        """The weights, with one row for each model."""
        check_is_fitted(self)
        return np.array([model.action for model in self._models])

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
        if margins.ndim == 1:
            return np.column_stack([log_expit(-margins), log_expit(margins)])
        return np.asarray(log_softmax(log_expit(margins), axis=1))


class FTRLRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A linear regression learned row by row.

    The parameters are those of `ftrl.FTRLProximal`. `loss` is "squared", "absolute", "poisson", or
    a `Pinball` or `Huber` from `ftrl.losses`. A weight moves by at most about `alpha` a row, so
    scale y, or raise `alpha` or `n_passes`.

    >>> model = ftrl.sklearn.FTRLRegressor(alpha=1.0, n_passes=200).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(3)
    array([7.])
    """

    _LOSSES = (losses.Squared, losses.Absolute, losses.Poisson, losses.Pinball, losses.Huber)
    _CHOICES = (
        "'squared', 'absolute', 'poisson', ftrl.losses.Pinball(0.9) and ftrl.losses.Huber(1.0)"
    )

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 1.0,
        l1: float = 0.0,
        l2: float = 0.0,
        loss: str | Loss = "squared",
        fit_intercept: bool = True,
        n_passes: int = 1,
    ) -> None:
        super().__init__(alpha, beta, l1, l2, loss, fit_intercept, n_passes)

    def __sklearn_tags__(self) -> Any:
        return conventions.regressor_tags(super().__sklearn_tags__(), self.loss)

    def _fit(self, X: Any, y: Any, sample_weight: Any, passes: int | None) -> FTRLRegressor:
        with conventions.unchanged_on_error(self):
            is_first = passes is not None or not self.__sklearn_is_fitted__()
            X, y = self._validated(X, screened(y, "y"), reset=is_first, y_numeric=True)
            weights = conventions.row_weights(sample_weight, len(y), passes is not None)
            self._learn(X, [y], weights, passes)
        return self

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> FTRLRegressor:
        """Learn from scratch."""
        return self._fit(X, y, sample_weight, self.n_passes)

    def partial_fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> FTRLRegressor:
        """Learn these rows once more. The first call fixes the settings."""
        return self._fit(X, y, sample_weight, None)

    @property
    def coef_(self) -> Array:
        """The weights."""
        check_is_fitted(self)
        return self._models[0].action

    def predict(self, X: Any) -> Array:
        """The margin, or under the Poisson loss its exponential, the predicted mean."""
        margins = self._margins(X)[:, 0]
        return np.exp(margins) if self._loss_is(losses.Poisson) else margins
