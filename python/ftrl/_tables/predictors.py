"""The members that table models share with their snapshots."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ftrl import _core
from ftrl._model import Model
from ftrl._tables.features import Features
from ftrl._tables.input import as_table
from ftrl._types import Array

Label: TypeAlias = bool | int | str


class TablePredictor(Model, _core.TablePredictor):
    @property
    def features(self) -> Features:
        """The recipe."""
        return Features(**_core.table_features(self))

    @property
    def columns(self) -> dict[str, str]:
        """Each column learned so far, and its role: categorical, numeric, text or time."""
        return _core.table_columns(self)

    def explain(self, row: Any) -> dict[str, float]:
        """Each feature's part of one row's margin, with "intercept", the largest in size first.

        They add up to the margin: the log odds of the second class, under softmax the predicted
        class's score, or a regressor's value (under Poisson, its log). A tile is named by
        its columns.

        >>> model = ftrl.TableClassifier()
        >>> _ = model.learn({"origin": ["JFK", "LGA"], "temp": [41, 70]}, [1, 0])
        >>> sorted(model.explain({"origin": "JFK", "temp": 41}))
        ['intercept', 'origin & temp', 'origin=JFK', 'temp', 'temp in [32, 48)',
         'temp in [40, 42)', 'temp=41']
        """
        return dict(_core.explain(self, row))

    def importances(self, table: Any) -> dict[str | tuple[str, ...], float]:
        """For each column and cross, the mean of |its part of the margin - that part's mean|.

        The largest comes first. A tile's part is shared equally among its columns, and columns
        that tell the same thing share their importance. Beyond about a million cells, the outer
        mean is over a sample of the rows.

        >>> table = {"origin": ["JFK", "LGA"] * 50, "day": ["mon", "mon", "tue", "tue"] * 25}
        >>> model = ftrl.TableClassifier()
        >>> _ = model.learn(table, [1, 0] * 50)
        >>> list(model.importances(table))
        ['origin', 'day']
        """
        found = _core.importances(self, as_table(table))
        return {names[0] if len(names) == 1 else tuple(names): size for names, size in found}


class ClassPredictor(TablePredictor, _core.ClassPredictor):
    @property
    def classes(self) -> tuple[Label, ...] | None:
        """The classes, in the order of `predict_proba`. None until they are given or learned."""
        return _core.table_classes(self)[0]

    def predict(self, table: Any) -> NDArray[Any]:
        """The likeliest class of each row. Unknown columns are passed over.

        >>> model = ftrl.TableClassifier()
        >>> _ = model.learn({"word": ["free", "hello"]}, ["spam", "ham"])
        >>> model.predict({"word": ["hello", "free"]}).tolist()
        ['ham', 'spam']
        """
        places, classes = _core.predict_table(self, as_table(table), "class")
        return np.array(classes).take(places.astype(np.intp))

    def predict_proba(self, table: Any) -> Array:
        """(rows, classes): the sigmoid of the margin for two, and the softmax for more.

        >>> ftrl.TableClassifier(classes=[1, 2, 3, 4]).predict_proba([{}])
        array([[0.25, 0.25, 0.25, 0.25]])
        """
        return _core.predict_table(self, as_table(table), "prediction")[0]


class ValuePredictor(TablePredictor):
    @property
    def quantiles(self) -> tuple[float, ...] | None:
        """The levels that it predicts, or None."""
        return _core.table_quantiles(self)

    def predict(self, table: Any) -> Array:
        """The margin of each row, or under Poisson its exponential, the mean.

        With `quantiles` it is (rows, levels), and no row descends.

        >>> ftrl.TableRegressor().predict([{"rooms": 3}])
        array([0.])
        """
        return _core.predict_table(self, as_table(table), "prediction")[0]
