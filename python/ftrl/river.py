"""The table models as river estimators, for its pipelines. Needs the extra `river`."""

from __future__ import annotations

from typing import Any

from ftrl import _core
from ftrl._extras import require
from ftrl._learners.normalized import NormalizedFTRL
from ftrl._model import LearnerSettings, refuse_assignment
from ftrl._parts import Loss
from ftrl._tables.features import Features
from ftrl._tables.models import TableClassifier, TableRegressor

require("river", "river")

from river import base

__all__ = ["Classifier", "Regressor"]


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


class Classifier(_Adapter, base.Classifier):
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
            self.model.learn_one(x, y, sample_weight=w)
        elif self._labels:
            self._learn_new_label(x, y, w)
        else:
            # A lone label is learned against one that stands in for the second.
            other = f"not {y}" if isinstance(y, str) else y == 0
            model = self._new_model(sorted([y, other]) if y in (0, 1) else [y, other])
            model.learn_one(x, y, sample_weight=w)
            self.model, self._labels = model, [False, True] if isinstance(y, bool) else [y]

    def _learn_new_label(self, x: dict[Any, Any], y: Any, w: float) -> None:
        # A row that is refused must add no class, so its cells and its weight are tried first.
        self.model.predict_one(x)
        trial = TableClassifier(self.model.features, learner=NormalizedFTRL(1))
        trial.learn_one(x, 0, sample_weight=w)
        if len(self._labels) == 1:
            _core.rename_class(self.model, 1 - (self.model.classes or ()).index(*self._labels), [y])
        else:
            self.model.add_classes([y])
        self._labels.append(y)
        self.model.learn_one(x, y, sample_weight=w)

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        """A dict of class -> probability, which is empty before any label is known."""
        if len(self._labels) < 2:
            return dict.fromkeys(self._labels, 1.0)
        return self.model.predict_proba_one(x)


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
        self.model.learn_one(x, y, sample_weight=w)

    def predict_one(self, x: dict[Any, Any]) -> Any:
        """The predicted value."""
        return self.model.predict_one(x)
