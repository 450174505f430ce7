"""The table models as river estimators, for its pipelines. Needs the extra `river`."""

from __future__ import annotations

from collections import deque
from typing import Any

from ftrl._extras import require
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._model import LearnerSettings, refuse_assignment
from ftrl._parts import Loss
from ftrl._tables.features import Features
from ftrl._tables.models import TableClassifier, TableRegressor

require("river", "river")

from river import base

__all__ = ["Classifier", "Regressor"]

_KEPT_ROWS = 1000


class _Adapter:
    def __setattr__(self, name: str, value: object) -> None:
        if name in ("features", "classes", "loss", "learner") and "model" in vars(self):
            refuse_assignment(self, name)
        super().__setattr__(name, value)


class Classifier(_Adapter, base.Classifier):
    """`ftrl.TableClassifier`, which is its attribute `model`. It needs no encoder and no scaler.

    Without `classes`, it takes on each new label. The second and the third change the kind of
    model, which is then learned again from the last 1,000 rows. So it keeps those until it has
    seen three labels, unless they are bools.

    >>> model = ftrl.river.Classifier()
    >>> for word, label in [("free", "spam"), ("hello", "ham"), ("invoice", "work")]:
    ...     model.learn_one({"word": word}, label)
    >>> model.predict_one({"word": "hello"})
    'ham'
    """

    def __init__(
        self,
        features: Features | None = None,
        classes: list[Any] | None = None,
        learner: LearnerSettings | None = None,
    ) -> None:
        self.features = features
        self.classes = classes
        self.learner = learner
        self.model = self._new_model(classes)
        self._labels: list[Any] = list(self.model.classes or ())
        self._recent: deque[tuple[dict[Any, Any], Any, float]] = deque(maxlen=_KEPT_ROWS)

    @property
    def _multiclass(self) -> bool:
        return self.classes is None or len(self._labels) > 2

    def _new_model(self, classes: list[Any] | None) -> TableClassifier:
        return TableClassifier(self.features or Features(), classes=classes, learner=self.learner)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with the weight `w`."""
        if self.classes is None and y not in self._labels:
            self._learn_new_label(x, y, w)
        else:
            self.model.learn_one(x, y, sample_weight=w)
        if self.classes is None and len(self._labels) < 3 and not isinstance(y, bool):
            self._recent.append((dict(x), y, w))

    def _learn_new_label(self, x: dict[Any, Any], y: Any, w: float) -> None:
        if len(self._labels) >= 3:
            # A row that is refused must add no class, so its cells and its weight are tried first.
            self.model.predict_one(x)
            trial = TableClassifier(self.model.features, learner=NormalizedFTRL(1))
            trial.learn_one(x, 0, sample_weight=w)
            self.model.add_classes([y])
            self._labels.append(y)
            self.model.learn_one(x, y, sample_weight=w)
            return
        labels = [False, True] if isinstance(y, bool) and not self._labels else [*self._labels, y]
        # A lone label is learned against one that never comes.
        other = f"not {y}" if isinstance(y, str) else y == 0
        model = self._new_model(sorted(labels if len(labels) > 1 else [y, other], key=_order))
        for row, label, weight in (*self._recent, (x, y, w)):
            model.learn_one(row, label, sample_weight=weight)
        self.model, self._labels = model, labels
        if len(labels) == 3:
            self._recent.clear()

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """A dict of class -> probability, which is empty before any label is known."""
        if len(self._labels) < 2:
            return dict.fromkeys(self._labels, 1.0)
        return self.model.predict_proba_one(x)


def _order(label: Any) -> tuple[bool, Any]:
    """Mixed labels sort, so that it is the model that refuses them."""
    return (False, label) if isinstance(label, int) else (True, str(label))


class Regressor(_Adapter, base.Regressor):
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
    ) -> None:
        self.features = features
        self.loss = loss
        self.learner = learner
        self.model = TableRegressor(features or Features(), loss=loss, learner=learner)

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn one row, with the weight `w`."""
        self.model.learn_one(x, y, sample_weight=w)

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """The predicted value."""
        return self.model.predict_one(x)
