"""The models that learn from tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ftrl import _core
from ftrl._batches import play
from ftrl._indexes import require_same_order
from ftrl._model import LearnerSettings, Trainable
from ftrl._parts import Loss, from_core, require_no_subclass
from ftrl._snapshots import ClassifierSnapshot, RegressorSnapshot
from ftrl._tables.features import Features
from ftrl._tables.input import as_table, as_targets
from ftrl._tables.predictors import ClassPredictor, Label, TablePredictor, ValuePredictor
from ftrl._trace import Trace
from ftrl._types import Array

_PLAIN = Features()


def _labels(labels: Iterable[Label], argument: str) -> Iterator[Label]:
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{argument} must be a list of labels, but is {labels!r}")
    # A set's order differs from one process to the next.
    return iter(sorted(labels) if isinstance(labels, set | frozenset) else labels)


def _enough(labels: Iterable[Label]) -> list[Label]:
    """All of them, or enough for the core to refuse."""
    return list(islice(labels, _core.MOST_CLASSES + 1))


def _distinct(labels: Iterable[Label]) -> Iterator[Label]:
    seen = set()
    for label in labels:
        if label not in seen:
            seen.add(label)
            yield label


class TrainableTable(Trainable, TablePredictor, _core.TrainableTable):
    def _start(self, features: Features, task: dict[str, Any], learner: Any, **tuning: Any) -> None:
        if not isinstance(features, Features):
            raise TypeError(f"features must be a ftrl.Features, but is a {type(features).__name__}")
        require_no_subclass(features)
        _core.initialise_table(self, features._options(), task, learner, tuning)

    def _task(self) -> dict[str, Any]:
        raise NotImplementedError

    def _arguments(self) -> dict[str, Any]:
        return {"features": self.features, **self._task(), **_core.table_learning(self)}

    @property
    def cumulative_loss(self) -> float:
        """The sum of every loss suffered so far."""
        return _core.table_cumulative_loss(self)

    def learn(
        self,
        table: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        threads: int = 1,
        progress: bool = False,
        predictions: bool = True,
    ) -> Trace:
        """Predict each row, and then learn it. So the mean of the losses is an honest score.

        The predictions are shaped as those of `predict_proba`, or of a regressor's `predict`.
        Bad input raises and changes nothing. In a stream it undoes its own batch only, and
        `rounds` says where that began.

        Args:
            table: a pandas frame, anything with `__arrow_c_stream__` (Polars, PyArrow, DuckDB), a
                dict of columns, a list of dicts, or a 2-D array, whose columns are named 0, 1, ...
                New columns are taken on.
            y: the labels, or the name of their column, which is then no feature. Nor is a column
                whose name and values are those of a Series. With other values that is refused, and
                so is a feature that equals the labels throughout 100 rows or more.
            sample_weight: weights of 0 or more, given in the same way.
            threads: with more than one, the others make features ahead. They change no bit.
            progress: show a tqdm bar.
            predictions: False keeps only the losses, since rows x classes can be large.

        >>> table = {"origin": ["JFK", "LGA"] * 100, "late": [True, False] * 100}
        >>> trace = ftrl.TableClassifier().learn(table, "late")
        >>> trace.predictions[[0, -1]].round(1)
        array([[0.5, 0.5],
               [1. , 0. ]])
        """
        require_same_order(table=table, y=y, sample_weight=sample_weight)
        targets = as_targets(table, y, sample_weight)
        return play(
            lambda report: _core.learn_table(
                self, as_table(table), *targets, threads, predictions, report, None
            ),
            progress,
        )

    def merge(self, copies: Iterable[TrainableTable]) -> None:
        """Fold in copies of this model, each of which has learned a shard of the rows.

        The moves of a weight add up where the copies have seen little of it, as with a rare id, and
        are averaged where they have seen much. With x_k the progress of copy k on it, X their sum
        and f(x) about 1 - exp(-x), w += f(X) / X * sum_k x_k (w_k - w) / f(x_k). Counts and
        summaries are pooled.

        Learn some rows before copying, so that the copies agree on the columns and the classes. A
        model that did not start from this one as it is now is refused, as is one with a `learner`.
        An error changes nothing.

        >>> import copy
        >>> model = ftrl.TableClassifier()
        >>> _ = model.learn({"word": ["free", "hello"]}, ["spam", "ham"])
        >>> one, other = copy.copy(model), copy.copy(model)
        >>> _ = one.learn({"word": ["prize"] * 9}, ["spam"] * 9)
        >>> _ = other.learn({"word": ["lunch"] * 9}, ["ham"] * 9)
        >>> model.merge([one, other])
        >>> model.rounds, model.predict({"word": ["prize", "lunch"]}).tolist()
        (20, ['spam', 'ham'])
        """
        if not isinstance(copies, Iterable):
            raise TypeError(f"copies must be a list of models, but is one {type(copies).__name__}")
        _core.merge(self, tuple(copies))

    def reset(self) -> None:
        """Go back to round 0, and forget the columns and any classes that were not given."""
        super().reset()


def require_table_model(model: object, *, learns: bool = False) -> None:
    if not isinstance(model, TrainableTable if learns else TablePredictor):
        wanted = (
            "a TableClassifier or a TableRegressor" if learns else "a table model or its snapshot"
        )
        raise TypeError(f"model must be {wanted}, but is a {type(model).__name__}")


class TableClassifier(TrainableTable, ClassPredictor):
    """Predicts a class from raw rows, with nothing to encode, scale or tune.

    A row's margin is m = c + <w, its features>, where c is the log odds of the labels so far. For
    more than two classes each has its own. The loss is -log p(y), where p is the sigmoid or the
    softmax of m. The features include each number's rank, and tiles: indicators of the row's cell
    in random grids over a few columns. w is a mix of weights learned at three rates, which the
    model judges as it goes. No regret bound is claimed for it.

    Args:
        features: the recipe.
        classes: bools, integers or strings. By default they are the sorted labels of the first
            call, or both 0 and 1 if it shows only one of them. Any other label is refused.
        learner: an untrained `NormalizedFTRL` or `FTRLProximal`, whose settings are copied. It
            learns a linear model on the rows of `Features.transform`, and the next three settings
            are then refused.
        tiles: how many interactions it tries. 0 gives an additive model; more is better and slower.
        horizon: for how many rows its answers must stay good. None suits a model that is frozen or
            updated in batches, and 1 one whose labels come at once.
        slots: how many weights the hash chooses among. The tiles have as many again. Memory is
            taken only for those in use.

    >>> model = ftrl.TableClassifier(ftrl.Features(text=["note"]))
    >>> notes = ["lost my card", "wrong fee", "new address"]
    >>> _ = model.learn({"note": notes}, ["card", "fees", "account"])
    >>> model.predict_one({"note": "My card is lost!"})
    'card'
    """

    def __init__(
        self,
        features: Features = _PLAIN,
        *,
        classes: Iterable[Label] | None = None,
        learner: LearnerSettings | None = None,
        tiles: int = 32,
        horizon: int | None = None,
        slots: int = 2**20,
    ) -> None:
        labels = None if classes is None else _enough(_labels(classes, "classes"))
        self._start(
            features, {"classes": labels}, learner, tiles=tiles, horizon=horizon, slots=slots
        )

    def _task(self) -> dict[str, Any]:
        classes, given = _core.table_classes(self)
        return {"classes": classes if given else None}

    def add_classes(self, labels: Iterable[Label]) -> None:
        """Append the labels that are new, with weights of 0. The old classes keep their odds.

        >>> model = ftrl.TableClassifier(classes=["a", "b"])
        >>> model.add_classes(["c"])
        >>> model.classes
        ('a', 'b', 'c')
        """
        _core.add_classes(self, _enough(_distinct(_labels(labels, "labels"))))

    def snapshot(self) -> ClassifierSnapshot:
        """An immutable predictor with this model's bits, and only its non-zero weights.

        Any number of threads may use it while the model learns on.

        >>> ftrl.TableClassifier().snapshot().predict_proba_one({})
        {0: 0.5, 1: 0.5}
        """
        snapshot: ClassifierSnapshot = _core.table_snapshot(self)
        return snapshot


class TableRegressor(TrainableTable, ValuePredictor):
    """Predicts a number from raw rows: the mean target so far, plus <w, their features>.

    The targets may have any offset and scale. One far beyond all the others is learned as if it
    were nearer, and its loss is reported as it is.

    Args:
        features: the recipe.
        loss: a regression loss from `ftrl.losses`, or its name.
        quantiles: ascending levels between 0 and 1, in place of a loss. Each is learned under its
            pinball loss. One that would cross its neighbour nearer to 1/2 is held at it. A row's
            loss is the mean over the levels.
        learner, tiles, horizon, slots: as for `TableClassifier`. Quantiles take no learner.

    >>> model = ftrl.TableRegressor()
    >>> _ = model.learn({"town": ["Ely", "Rye"] * 500}, [200_000, 400_000] * 500)
    >>> round(model.predict_one({"town": "Rye"}), -4)
    400000.0
    """

    def __init__(
        self,
        features: Features = _PLAIN,
        *,
        loss: str | Loss = "squared",
        quantiles: Sequence[float] | Array | None = None,
        learner: LearnerSettings | None = None,
        tiles: int = 32,
        horizon: int | None = None,
        slots: int = 2**20,
    ) -> None:
        if loss is None:
            raise TypeError("loss must be one of ftrl.losses, or its name, but is None")
        if quantiles is not None and loss != "squared":
            raise ValueError("quantiles are learned under the pinball loss; leave out loss")
        task = {"loss": loss} if quantiles is None else {"quantiles": quantiles}
        self._start(features, task, learner, tiles=tiles, horizon=horizon, slots=slots)

    def _task(self) -> dict[str, Any]:
        if self.quantiles is not None:
            return {"quantiles": self.quantiles}
        return {"loss": from_core(_core.table_loss(self)), "quantiles": None}

    def snapshot(self) -> RegressorSnapshot:
        """An immutable predictor with this model's bits, and only its non-zero weights.

        Any number of threads may use it while the model learns on.

        >>> ftrl.TableRegressor().snapshot().predict_one({})
        0.0
        """
        snapshot: RegressorSnapshot = _core.table_snapshot(self)
        return snapshot
