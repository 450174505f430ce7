"""Table models on the partitions of a Dask DataFrame.

Dask may run a task twice, so none changes its input.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._batches import progress_bar
from ftrl._extras import require
from ftrl._tables.models import TrainableTable, require_table_model
from ftrl._tables.predictors import ClassPredictor, TablePredictor
from ftrl._types import Array

_SETTLED_ROUNDS = 1024  # by then the columns' roles and tiles are in place


class _Packed:
    """A model, or its changes since `start`. Dask takes this class for small, and so moves it to
    the rows, and not the rows to it."""

    def __init__(self, model: TrainableTable, start: _Packed | None = None) -> None:
        self.form: tuple[Any, Array] = _core.pack(model, None if start is None else start.form)


def learn(
    model: TrainableTable,
    frame: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    merges: int = 8,
    progress: bool = False,
) -> Array:
    """Train a table model on a Dask DataFrame, and return the mean loss of each partition.

    The partitions are taken in order, in `merges` stages. In a stage each is learned by a copy of
    the model, where it lies, and the copies are then merged. So partitions / merges workers are
    busy at once. A new model first learns one partition alone. The same partitions give the same
    bits on any scheduler, and each is read once. An error names its partition, and leaves the model
    as it was. An empty partition has a loss of NaN.

    Args:
        model: a `TableClassifier` or a `TableRegressor` with no `learner`.
        y, sample_weight: names of columns, or Dask Series.
        merges: more come nearer to one stream's model, and keep fewer workers busy.
        progress: show a tqdm bar.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"town": ["Ely", "Rye"] * 800, "sold": [0, 1] * 800}, npartitions=4)
    >>> model = ftrl.TableClassifier()
    >>> ftrl.distributed.learn(model, frame, "sold", merges=1).round(1)
    array([0., 0., 0., 0.])
    >>> model.rounds, model.predict_one({"town": "Rye"})
    (1600, 1)
    """
    dask = require("dask", "dask")
    require_table_model(model, learns=True)
    if not isinstance(merges, Integral):
        raise TypeError(f"merges must be an integer, but is {merges!r}")
    if merges < 1:
        raise ValueError(f"merges must be at least 1, but is {merges}")
    frame, targets = _with_targets(frame, y=y, sample_weight=sample_weight)
    state = _shared(_Packed(model))
    # Dask's last optimisation would join small partitions, and so change their numbers.
    parts = frame.simplify().to_delayed(optimize_graph=False)
    stages = _stages(len(parts), merges, is_new=model.rounds < _SETTLED_ROUNDS)
    means: list[float] = []
    with progress_bar(progress, " partitions") as report:
        for batch in _batches(parts, stages):
            losses = []
            for stage in batch:
                state, own = _learn_stage(state, stage, targets)
                losses += own
            state, *losses = dask.persist(state, *losses)
            means += dask.compute(*losses)
            if report:
                report(len(means), len(parts))
    model.merge([_core.unpack(state.compute().form)])
    return np.array(means)


def predict(model: TablePredictor, frame: Any) -> Any:
    """The predictions for a Dask DataFrame, as a lazy result with its index and its partitions.

    A regressor gives a Series. A classifier gives a DataFrame with the chance of each class, and
    quantiles give a column for each level. One snapshot is taken now, and goes to each worker once.

    >>> import dask.dataframe as dd
    >>> frame = dd.from_dict({"town": ["Ely", "Rye"]}, npartitions=2)
    >>> ftrl.distributed.predict(ftrl.TableClassifier(classes=["a", "b"]), frame).compute()
         a    b
    0  0.5  0.5
    1  0.5  0.5
    """
    require_table_model(model)
    _require_frame(frame)
    served: Any = _core.table_snapshot(model) if isinstance(model, TrainableTable) else model
    empty = _as_pandas(served, _answers(served, []), frame._meta.index)
    return frame.map_partitions(_predict_part, _shared(served), meta=empty)


def _require_frame(frame: Any) -> None:
    if not isinstance(frame, require("dask.dataframe", "dask").DataFrame):
        raise TypeError(
            f"frame must be a Dask DataFrame, but is a {type(frame).__name__}; the model's own "
            "methods take any other table"
        )


def _with_targets(frame: Any, **given: Any) -> tuple[Any, dict[str, Any]]:
    """A Series joins the frame, so that each file is read once, and becomes (column, its name)."""
    _require_frame(frame)
    targets: dict[str, Any] = {}
    for argument, target in given.items():
        if isinstance(target, require("dask.dataframe", "dask").Series):
            if target.npartitions != frame.npartitions:
                raise ValueError(
                    f"{argument} has {target.npartitions} partitions, but the frame has "
                    f"{frame.npartitions}; make it a column of the frame, and pass its name"
                )
            column = f"({argument})"
            meta = frame._meta.assign(**{column: target._meta})
            frame = frame.map_partitions(
                _joined,
                target,
                argument,
                column,
                meta=meta,
                align_dataframes=False,
                enforce_metadata=False,
            )
            targets[argument] = column, target.name
        elif isinstance(target, str):
            if target not in map(str, frame.columns):
                raise ValueError(f"{argument} names the column {target!r}, which the frame lacks")
            targets[argument] = target
        elif target is not None or argument == "y":
            raise TypeError(
                f"{argument} must be the name of a column or a Dask Series, but is a "
                f"{type(target).__name__}"
            )
    return frame, targets


def _joined(part: Any, values: Any, argument: str, column: str, partition_info: Any = None) -> Any:
    """Dask's own `assign` would pair the rows by an index that may start anew in each file."""
    if not values.index.equals(part.index):
        raise ValueError(
            f"partition {partition_info['number']}: {argument} has another index than the frame; "
            "make it a column of the frame, and pass its name"
        )
    return part.assign(**{column: values.array})


def _stages(parts: int, merges: int, *, is_new: bool) -> list[range]:
    """Any smaller stages come first, while the model changes most."""
    alone = int(is_new)
    sizes = [len(stage) for stage in np.array_split(range(parts - alone), min(merges, parts))]
    edges = np.cumsum([0, alone, *reversed(sizes)]).tolist()
    return [range(first, end) for first, end in pairwise(edges) if first < end]


def _batches(parts: list[Any], stages: list[range]) -> list[list[dict[int, Any]]]:
    """The stages to give to Dask at once, each with its partitions by their numbers.

    One at a time, so that an idle worker does not read far ahead. But a task that several stages
    need, such as a shuffle, would then run for each.
    """
    cull, delayed = (
        require("dask.optimization", "dask").cull,
        require("dask.delayed", "dask").Delayed,
    )
    whole = dict(parts[0].dask)
    graphs = [cull(whole, [parts[k].key for k in stage])[0] for stage in stages]
    found = [
        {k: delayed(parts[k].key, graph) for k in stage}
        for stage, graph in zip(stages, graphs, strict=True)
    ]
    are_apart = sum(map(len, graphs)) == len(set().union(*graphs))
    return [[stage] for stage in found] if are_apart else [found]


def _learn_stage(
    start: Any, parts: dict[int, Any], targets: dict[str, Any]
) -> tuple[Any, list[Any]]:
    """The model after it, and each partition's loss. All are lazy."""
    delayed, is_merged = require("dask", "dask").delayed, len(parts) > 1
    learned = [
        delayed(_learn_part, nout=2)(start, part, k, targets, is_merged)
        for k, part in parts.items()
    ]
    copies, losses = zip(*learned, strict=True)
    place = f"partitions {min(parts)} to {max(parts)}"
    return delayed(_merge_parts)(start, place, *copies) if is_merged else copies[0], list(losses)


def _shared(model: object) -> Any:
    """It goes to a cluster once. Unlike scattered data, it outlives the workers that hold it."""
    dask = require("dask", "dask")
    require("distributed", "dask")  # or leaving the block would drop the settings that it adds
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return dask.delayed(model, traverse=False).persist()


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{place}: {error}") from None


def _learn_part(
    start: _Packed, part: Any, number: int, targets: dict[str, Any], is_merged: bool
) -> tuple[_Packed, float]:
    model, arguments = _core.unpack(start.form), dict(targets)
    for argument, target in targets.items():
        if not isinstance(target, str):
            column, name = target
            part, arguments[argument] = part.drop(columns=column), part[column].rename(name)
    with _naming(f"partition {number}"):
        losses = model.learn(part, **arguments, predictions=False).losses
    return _Packed(model, start if is_merged else None), losses.mean() if len(losses) else np.nan


def _merge_parts(start: _Packed, place: str, *copies: _Packed) -> _Packed:
    model = _core.unpack(start.form)
    with _naming(place):
        _core.merge_packed(model, [copy.form for copy in copies])
    return _Packed(model)


def _answers(served: Any, table: Any) -> Any:
    return (
        served.predict_proba(table) if isinstance(served, ClassPredictor) else served.predict(table)
    )


def _as_pandas(served: Any, answers: Array, index: Any) -> Any:
    pandas = require("pandas", "dask")
    if answers.ndim == 1:
        return pandas.Series(answers, index, name="prediction")
    columns = served.classes if isinstance(served, ClassPredictor) else served.quantiles
    return pandas.DataFrame(answers, index, None if columns is None else list(columns))


def _predict_part(part: Any, served: Any, partition_info: Any = None) -> Any:
    with _naming(f"partition {partition_info['number']}"):
        return _as_pandas(served, _answers(served, part), part.index)
