"""Tables as users hold them, in the few forms that the core reads.

A table is ("stream", capsule, whole), ("arrow", schema, array), ("rows", dicts), ("sparse", indptr,
indices, values) or ("columns", names, length, get), where get(place) gives a column. A "matrix" is
the last with places for names. See `Vouched` for ("any keys", table) and ("passed", table).

A column is ("array", type, values, validity bits), ("time", array, ticks a second, zoned),
("duration", array, ticks a second), ("vectors", array, length of each), ("objects", list or array),
("dictionary", codes, values), ("stream", capsule) or ("arrow", schema, array).
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ftrl._containers import (
    is_capsule_only,
    is_pandas,
    kind_of,
    polars_types,
    require_eager,
    with_named_columns,
)
from ftrl._indexes import require_same_order
from ftrl._masks import as_masked, computed
from ftrl._types import Spec

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class NamedValues:
    """What matters of a Series, for labels and weights that were derived from one."""

    name: object
    values: NDArray[Any]
    unscaled: NDArray[Any] | None = None  # the Series' own, if the values are not

    def __getitem__(self, rows: Any) -> NamedValues:
        unscaled = None if self.unscaled is None else self.unscaled[rows]
        return NamedValues(self.name, self.values[rows], unscaled)


@dataclass(frozen=True)
class SparseRows:
    """A CSR matrix as rows that have only its entries, in columns named 0, 1, ..."""

    matrix: Any

    def __getitem__(self, rows: Any) -> SparseRows:
        return SparseRows(self.matrix[rows])


@dataclass(frozen=True)
class Vouched:
    """A table that is spared some checks. With "any keys" it may lack columns, and have others that
    are named nearly the same. "passed" is for rows that `_core.check_table` has seen."""

    mark: Literal["any keys", "passed"]
    table: Any


def as_table(table: Any) -> Spec:
    if isinstance(table, Vouched):
        return table.mark, as_table(table.table)
    if isinstance(table, SparseRows):
        parts = table.matrix.indptr, table.matrix.indices, table.matrix.data
        return "any keys", ("sparse", *(_from_numpy(part, "X") for part in parts))
    table = with_named_columns(table)
    kind = kind_of(table)
    if kind == "pandas frame":  # pandas would copy it to export it, and only with PyArrow
        names = list(map(str, table.columns))
        return "columns", names, len(table), lambda k: as_column(table.iloc[:, k], names[k])
    if kind == "arrow table" and _has_polars_objects(table):
        table, kind = table.to_dict(), "mapping"
    if hasattr(type(table), "__arrow_c_stream__"):
        return "stream", table.__arrow_c_stream__(), kind != "arrow stream"
    if hasattr(type(table), "__arrow_c_array__"):
        return "arrow", *table.__arrow_c_array__()
    if kind == "mapping":
        require_same_order(table=table)
        names, columns = list(map(str, table)), list(table.values())
        for name, column in zip(names, columns, strict=True):
            require_column(column, f"the column {name!r}", "; one row goes to a method named *_one")
        length = 0 if not columns else len(columns[0]) if isinstance(columns[0], Sized) else None
        return "columns", names, length, lambda k: _as_feature(columns[k], names[k])
    if kind == "list":
        return "rows", list(table)
    is_array = kind == "other" and hasattr(type(table), "__array__")
    if is_array and (matrix := as_masked(table)).ndim == 2:
        if isinstance(matrix, np.matrix):  # whose columns would have two dimensions
            matrix = np.asarray(matrix)
        names = list(map(str, range(matrix.shape[1])))
        return "matrix", names, len(matrix), lambda k: _from_numpy(matrix[:, k], names[k])
    raise TypeError(
        "a table is a data frame, an Arrow table or stream, a 2-D array, a dict of columns or a "
        f"list of dicts, but got a {type(table).__name__}"
        + (f" of shape {matrix.shape}" if is_array else "")
    )


def rows_at(table: Any, places: NDArray[np.intp]) -> Any:
    """Those rows of a table or a column that is in memory."""
    if isinstance(table, Mapping):
        return {name: rows_at(column, places) for name, column in table.items()}
    if isinstance(table, Sequence):
        return [table[place] for place in places.tolist()]
    if isinstance(table, np.ndarray) or not hasattr(table, "take"):
        return table[places]
    try:
        return table.take(places)
    except NotImplementedError:  # as for PyArrow's views and runs
        if hasattr(table, "column_names"):
            return rows_at(dict(zip(table.column_names, table.columns, strict=True)), places)
        return rows_at(table.to_pylist(), places)


def as_targets(table: Any, y: Any, sample_weight: Any) -> tuple[Spec, Spec]:
    return as_target(y, "y", table), as_target(sample_weight, "sample_weight", table)


def as_target(target: Any, argument: str, table: Any) -> Spec:
    """y or sample_weight, as (the name of a column, values, unscaled values). Any may be None."""
    if target is None or isinstance(target, str):
        return _column_name(target, table), None, None
    if isinstance(target, NamedValues):
        unscaled = None if target.unscaled is None else as_column(target.unscaled, argument)
        return _column_name(target.name, table), as_column(target.values, argument), unscaled
    target = as_series(target)
    require_column(target, argument)
    return _column_name(name_of(target), table), as_column(target, argument), None


def _column_name(name: object, table: Any) -> str | None:
    """Under several levels of labels, pandas gives the column ("y", "") for "y"."""
    table = table.table if isinstance(table, Vouched) else table
    if name is not None and is_pandas(table, "DataFrame") and table.columns.nlevels > 1:
        start = name if isinstance(name, tuple) else (name,)
        name = start + ("",) * (table.columns.nlevels - len(start))
    return None if name is None else str(name)


def as_series(target: Any) -> Any:
    """The one column of a table or a matrix that has no other. Anything else stays as it is."""
    if getattr(target, "shape", ())[1:] != (1,):
        return target
    if kind_of(target) == "pandas frame":
        return target.iloc[:, 0]
    if hasattr(target, "to_series"):
        return target.to_series()
    return target.column(0) if hasattr(target, "column") else np.ravel(computed(target))


def as_list(column: Any) -> list[Any]:
    """Of Python's own values."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def name_of(series: Any) -> Any:
    """None if it has none.

    A column taken from a PyArrow table has no public name. Without this one private read, the
    labels in `learn(table, table["y"])` would be learned as a feature.
    """
    name = getattr(series, "name", getattr(series, "_name", None))
    return None if name == "" else name


def require_column(column: object, place: str, advice: str = "") -> None:
    is_array = hasattr(column, "__array__") and getattr(column, "ndim", 1) > 0
    is_list = isinstance(column, Sequence) and not isinstance(column, str | bytes)
    if not (is_array or is_list or is_capsule_only(column)):
        require_eager(column)
        raise TypeError(
            f"{place} must have a value for each row, but is one {type(column).__name__}{advice}"
        )


def _has_polars_objects(value: Any) -> bool:
    """Polars would export their addresses, as bytes."""
    return "Object" in polars_types(value)


def _as_feature(column: Any, name: str) -> Spec:
    """A matrix of numbers has a vector in each row."""
    if not (
        isinstance(column, np.ndarray)
        and column.ndim == 2
        and column.dtype.kind in "biuf"
        and column.shape[1] > 0
    ):
        return as_column(column, name)
    numbers = column if column.dtype.kind == "f" else column.astype(float)
    return "vectors", _from_numpy(np.ravel(numbers), name), column.shape[1]


def as_column(column: Any, name: str) -> Spec:
    column = column.to_list() if _has_polars_objects(column) else computed(column)
    if is_pandas(column, "Series") or is_pandas(column, "Index"):
        column = column.array
    if isinstance(column, np.ndarray):
        return _from_numpy(as_masked(column), name)
    if is_pandas(column, "Categorical"):
        values = _from_numpy(np.asarray(column.categories), name)
        return "dictionary", _from_numpy(column.codes, name), values
    if kind_of(column) == "pandas array":
        return _from_pandas(column, name)
    if hasattr(column, "__arrow_c_stream__"):
        return "stream", column.__arrow_c_stream__()
    if hasattr(column, "__arrow_c_array__"):
        return "arrow", *column.__arrow_c_array__()
    if isinstance(column, Sequence):
        return "objects", list(column)
    return _from_numpy(as_masked(column), name)


def _from_pandas(array: Any, name: str) -> Spec:
    if isinstance(array, sys.modules["pandas"].arrays.ArrowExtensionArray):
        return as_column(array.__arrow_array__(), name)
    if getattr(array, "tz", None) is not None:
        return _times(np.asarray(array.tz_convert(None)), name, zoned=True)
    if type(array).__name__ in ("IntegerArray", "FloatingArray", "BooleanArray"):
        values = array.to_numpy(array.dtype.numpy_dtype, na_value=0)
        return _from_numpy(np.ma.array(values, mask=array.isna()), name)
    return _from_numpy(np.asarray(array), name)


def _from_numpy(array: NDArray[Any], name: str) -> Spec:
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {array.shape}")
    kind = array.dtype.kind
    if kind == "M":
        return _times(array, name, zoned=False)
    if kind == "m":
        ticks, per_second = ticks_of_duration(array)
        if per_second:
            return "duration", _from_numpy(ticks, name), per_second
        return _unread(str(array.dtype), np.ma.filled(np.isnat(array), True))
    if array.dtype.names:
        return "objects", [dict(zip(array.dtype.names, row, strict=True)) for row in array]
    if kind not in "biuf":
        return "objects", array if kind == "O" and type(array) is np.ndarray else array.tolist()
    code = f"{kind}{min(array.itemsize, 8)}"
    validity = _validity(np.ma.getmaskarray(array)) if np.ma.is_masked(array) else None
    return "array", code, np.asarray(array, dtype=code), validity


def _times(array: NDArray[Any], name: str, *, zoned: bool) -> Spec:
    unit = np.datetime_data(array.dtype)[0]
    unit = unit if unit in _TICKS_A_SECOND else "s"
    ticks = array.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
    return "time", _from_numpy(ticks, name), _TICKS_A_SECOND[unit], zoned


def ticks_of_duration(durations: Any) -> tuple[Any, int]:
    """And the ticks in a second, or 0 for a unit with no one length. The core calls this too."""
    unit = np.datetime_data(durations.dtype)[0]
    if unit in ("Y", "M", "generic"):
        return durations.view(np.int64), 0
    unit = unit if unit in _TICKS_A_SECOND else "s" if unit in "WDhm" else "ns"
    return durations.astype(f"timedelta64[{unit}]", copy=False).view(np.int64), _TICKS_A_SECOND[
        unit
    ]


def _unread(type_name: str, nulls: NDArray[np.bool_]) -> Spec:
    """A column of a type that is refused, unless it is all null."""
    return "array", type_name, nulls, _validity(nulls)


def _validity(nulls: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(~nulls, bitorder="little")
