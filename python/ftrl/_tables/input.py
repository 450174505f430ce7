"""Tables as users hold them, in the few forms that the core reads.

A table is ("stream", capsule, whole), ("rows", dicts) or ("columns", names, length, get), where
get(place) gives a column; "matrix" is the last with places for names. A column is ("array", type,
values, validity bits), ("time", array, ticks a second, zoned), ("objects", list), ("dictionary",
codes, values), ("stream", capsule) or ("arrow", schema, array).
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ftrl._containers import is_pandas, kind_of
from ftrl._masks import as_masked, computed
from ftrl._types import Spec

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class NamedValues:
    """What matters of a Series, for labels and weights that were derived from one."""

    name: object
    values: NDArray[Any]

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        return self.values

    @property
    def ndim(self) -> int:
        return self.values.ndim


def as_table(table: Any) -> Spec:
    kind = kind_of(table)
    if kind == "pandas frame":  # pandas would copy it to export it, and only with PyArrow
        names = list(map(str, table.columns))
        return "columns", names, len(table), lambda k: as_column(table.iloc[:, k], names[k])
    if hasattr(type(table), "__arrow_c_stream__"):
        return "stream", table.__arrow_c_stream__(), kind != "arrow stream"
    if kind == "mapping":
        names, columns = list(map(str, table)), list(table.values())
        for name, column in zip(names, columns, strict=True):
            require_column(column, f"the column {name!r}", "; one row goes to a method named *_one")
        length = len(columns[0]) if columns else 0
        return "columns", names, length, lambda k: as_column(columns[k], names[k])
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


def as_target(target: Any, argument: str) -> Spec:
    """y or sample_weight, as (the name of a column, values). Either may be None."""
    if target is None or isinstance(target, str):
        return target, None
    target = as_series(target)
    require_column(target, argument)
    name = name_of(target)
    return None if name is None else str(name), as_column(target, argument)


def as_series(target: Any) -> Any:
    """The one column of a table or a matrix that has no other. Anything else stays as it is."""
    if getattr(target, "shape", ())[1:] != (1,):
        return target
    if kind_of(target) == "pandas frame":
        return target.iloc[:, 0]
    if hasattr(target, "to_series"):
        return target.to_series()
    return target.column(0) if hasattr(target, "column") else np.ravel(target)


def name_of(series: Any) -> Any:
    """None if it has none.

    A column taken from a PyArrow table has no public name. Without this one private read, the
    labels in `learn(table, table["y"])` would be learned as a feature.
    """
    name = getattr(series, "name", getattr(series, "_name", None))
    return None if name == "" else name


def require_column(column: object, place: str, advice: str = "") -> None:
    is_array = hasattr(column, "__array__") and getattr(column, "ndim", 1) > 0
    if not (is_array or isinstance(column, Sequence)) or isinstance(column, str | bytes):
        raise TypeError(
            f"{place} must have a value for each row, but is one {type(column).__name__}{advice}"
        )


def as_column(column: Any, name: str) -> Spec:
    column = computed(column)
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
        return _unread(str(array.dtype), np.ma.filled(np.isnat(array), True))
    if kind not in "biuf":
        return "objects", array.tolist()
    code = f"{kind}{min(array.itemsize, 8)}"
    validity = _validity(np.ma.getmaskarray(array)) if np.ma.is_masked(array) else None
    return "array", code, np.asarray(array, dtype=code), validity


def _times(array: NDArray[Any], name: str, *, zoned: bool) -> Spec:
    unit = np.datetime_data(array.dtype)[0]
    unit = unit if unit in _TICKS_A_SECOND else "s"
    ticks = array.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
    return "time", _from_numpy(ticks, name), _TICKS_A_SECOND[unit], zoned


def _unread(type_name: str, nulls: NDArray[np.bool_]) -> Spec:
    """A column of a type that is refused, unless it is all null."""
    return "array", type_name, nulls, _validity(nulls)


def _validity(nulls: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(~nulls, bitorder="little")
