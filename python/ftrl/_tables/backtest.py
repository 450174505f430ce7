"""Playing a table as production would: group by group, with labels that come late."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ftrl import _core
from ftrl._batches import play
from ftrl._containers import kind_of, polars_types, with_named_columns
from ftrl._indexes import require_same_order
from ftrl._named_columns import NamedColumns, may_be_names
from ftrl._tables.input import Vouched, as_list, as_table, as_targets, require_column, rows_at
from ftrl._tables.models import TrainableTable, require_table_model
from ftrl._trace import Trace

_YEAR_FIRST = re.compile(r"(19|20)[0-9]{2}([-/._:+ TQWM0-9]*[0-9])?Z?")
Places = NDArray[np.intp]


def backtest(
    model: TrainableTable,
    table: Any,
    y: Any,
    *,
    by: Any,
    lag: int = 0,
    sample_weight: Any = None,
    progress: bool = False,
) -> Trace:
    """Predict each group of rows, and learn it once `lag` more groups have been predicted.

    So group g is predicted by a model that has learned the groups up to g - lag - 1, and no other.
    At the end the model has learned every row. The `Trace` is in the table's order, and has the
    losses of those predictions. Bad input raises and changes nothing.

    Args:
        model: a `TableClassifier` or a `TableRegressor`, which may be trained already.
        table, y, sample_weight, progress: as for `learn`, but the table is no stream.
        by: the name of a column, which stays a feature; a list of names; or a value for each row.
            Rows with one value are a group, and the groups go in ascending order.
        lag: how many groups late the labels come. It counts groups, and not days.

    >>> sales = {"day": [1, 1, 2, 2, 3, 3], "sold": [True] * 6}
    >>> trace = ftrl.backtest(ftrl.TableClassifier(), sales, "sold", by="day", lag=1)
    >>> trace.predictions[:, 1] > 0.5
    array([False, False, False, False,  True,  True])
    """
    require_table_model(model, learns=True)
    table = with_named_columns(table)
    if kind_of(table) == "arrow stream":
        raise TypeError("a backtest needs its table in memory; pass pyarrow.table(stream)")
    require_same_order(table=table, y=y, sample_weight=sample_weight, by=by)
    groups = _groups(table, by)
    plan = [0, *np.cumsum(np.bincount(groups)).tolist()], lag

    def run(rows: Any, *given: Any) -> Trace:
        return play(
            lambda report: _core.learn_table(
                model, as_table(rows), *as_targets(rows, *given), 1, True, report, plan
            ),
            progress,
        )

    if np.all(groups[:-1] <= groups[1:]):
        return run(table, y, sample_weight)
    order = np.argsort(groups, kind="stable")
    _core.check_table(model, as_table(table), *as_targets(table, y, sample_weight), None, plan)
    given = (
        g if g is None or isinstance(g, str) else rows_at(g, order) for g in (y, sample_weight)
    )
    trace = run(Vouched("passed", rows_at(table, order)), *given)
    assert trace.predictions is not None
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return replace(trace, losses=trace.losses[back], predictions=trace.predictions[back])


def _groups(table: Any, by: Any) -> Places:
    """The place of each row's group, in the order of time."""
    named = NamedColumns(table, "table")
    if isinstance(by, str):
        return _ranks(named.column(by, "by"))
    if not (may_be_names(by) and named.has_names(by, ())):
        require_column(by, "by")
        return _ranks(by)
    groups = _ranks(named.column(by[0], "by"))
    for name in by[1:]:
        groups = _ranks(groups * len(groups) + _ranks(named.column(name, "by")))
    return groups


def _ranks(column: Any) -> Places:
    if kind_of(column) in ("pandas series", "pandas array"):
        _require_no_gap(column.isna())
        if getattr(column.dtype, "ordered", False):
            return _ranks(getattr(column, "array", column).codes)
        codes, distinct = column.factorize()
        return _places(list(distinct), codes)
    if polars_types(column) == {"Enum"}:
        return _ranks(column.to_physical())
    if getattr(getattr(column, "type", None), "ordered", False):  # a dictionary of PyArrow
        return _ranks((column.combine_chunks() if hasattr(column, "chunks") else column).indices)
    if isinstance(column, list | tuple) or (values := np.asarray(column)).dtype.kind in "OUT":
        numbers: dict[Any, int] = {}
        codes = np.array([numbers.setdefault(v, len(numbers)) for v in as_list(column)], np.intp)
        _require_no_gap(np.array([_is_gap(value) for value in numbers], bool)[codes])
        return _places(list(numbers), codes)
    if values.ndim != 1:
        raise ValueError(f"by must be one-dimensional, but has shape {values.shape}")
    _require_no_gap((values != values) | np.ma.getmask(column))
    return np.unique(values, return_inverse=True)[1]


def _is_gap(value: Any) -> bool:
    """pandas.NA is neither equal nor unequal to itself."""
    return value is None or str(value == value) != "True"


def _require_no_gap(gaps: Any) -> None:
    if np.any(gaps):
        raise ValueError(f"by: row {np.argmax(gaps)} is missing, but every row needs a group")


def _places(distinct: list[Any], codes: Places) -> Places:
    """The values and their codes are in the order in which the rows first have them."""
    keys = distinct
    if distinct and all(isinstance(value, str) for value in distinct):
        keys = _text_keys(distinct, are_runs=bool(np.all(codes[:-1] <= codes[1:])))
    try:
        order = sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError as error:
        raise TypeError(f"the values of by must have an order, but {error}") from None
    return np.argsort(order)[codes]


def _text_keys(texts: list[str], *, are_runs: bool) -> list[Any]:
    """The alphabet would put "Feb" before "Jan", and "1/2/2025" before "9/1/2024"."""
    pieces = [re.split(r"([0-9]+)", text) for text in texts]
    numbers = [tuple(map(int, parts[1::2])) for parts in pieces]
    are_alike = len({tuple(parts[::2]) for parts in pieces}) == 1
    if are_alike and all(map(_YEAR_FIRST.fullmatch, texts)):
        return numbers
    counts = are_alike and len(numbers[0]) == 1 and not pieces[0][0].endswith("-")
    if counts and not are_runs:
        return numbers
    if are_runs and not (counts and numbers != sorted(numbers)):
        return list(range(len(texts)))
    raise ValueError(
        f"by is text, such as {texts[0]!r} and {texts[1]!r}, which has no sure order in time; "
        "convert it to dates, numbers or ordered categories"
    )
