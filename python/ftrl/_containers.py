"""Which kind of container a value is. Of their libraries it imports only NumPy."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sized
from typing import Any, Literal, TypeAlias

import numpy as np

Kind: TypeAlias = Literal[
    "pandas frame",
    "pandas series",
    "pandas array",  # an Index, or the array behind a Series
    "arrow table",  # in memory: of Polars, of PyArrow, or of whatever else exports Arrow
    "arrow column",
    "arrow stream",  # it may not fit in memory, and reading may use it up
    "sparse",
    "mapping",
    "list",
    "other",
]

FRAMES: tuple[Kind, ...] = ("pandas frame", "arrow table")
TABLES: tuple[Kind, ...] = (*FRAMES, "arrow stream")


def kind_of(value: object) -> Kind:
    kind = type(value)
    if isinstance(value, list | tuple):
        return "list"
    if hasattr(kind, "tocsr"):  # before mappings, since one of SciPy's formats is a dict
        return "sparse"
    if is_pandas(value, "DataFrame"):
        return "pandas frame"
    if is_pandas(value, "Series"):
        return "pandas series"
    if is_pandas(value, "Index") or kind.__module__.startswith("pandas"):
        return "pandas array"
    if hasattr(kind, "__arrow_c_stream__"):
        # A DuckDB relation has a length, but only by running.
        if not isinstance(value, Sized) or "duckdb" in kind.__module__:
            return "arrow stream"
        return "arrow table" if hasattr(kind, "columns") else "arrow column"
    if hasattr(kind, "__arrow_c_array__"):
        return "arrow column"
    return "mapping" if isinstance(value, Mapping) else "other"


def is_pandas(value: object, name: str) -> bool:
    """Whether it is of that one class of pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, name))


def polars_types(value: object) -> set[str]:
    """The types of a Polars frame's columns, or of a Series; none for anything else."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(value, polars.DataFrame | polars.Series):
        return set()
    return {type(t).__name__ for t in (value.dtypes if len(value.shape) == 2 else [value.dtype])}


def labels_of(X: Any) -> list[Any] | None:
    """Those of its columns. None for a list of dicts, whose names have no order."""
    if isinstance(X, Mapping):
        return list(X)
    is_pyarrow = kind_of(X) != "pandas frame" and hasattr(X, "column_names")
    labels = X.column_names if is_pyarrow else getattr(X, "columns", None)
    return None if labels is None else list(labels)


def is_capsule_only(value: object) -> bool:
    """Whether Arrow's PyCapsule methods are the only way to its values."""
    kind = type(value)
    exports = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return exports and not hasattr(kind, "__array__")


def with_named_columns(table: Any) -> Any:
    """A structured array or a frame of datatable as a dict of columns. A lazy frame is refused."""
    if isinstance(table, np.ndarray):
        is_structured = table.ndim == 1 and table.dtype.names
        return {name: table[name] for name in table.dtype.names or ()} if is_structured else table
    if type(table).__module__ == "datatable":
        return {name: table[name].to_numpy()[:, 0] for name in table.names}
    require_eager(table)
    if hasattr(type(table), "__dask_graph__") and hasattr(type(table), "columns"):
        raise TypeError("a Dask DataFrame is lazy; pass its .compute(), or each of its partitions")
    return table


def require_eager(value: object) -> None:
    if not hasattr(type(value), "__arrow_c_stream__"):
        for method, call in (("collect_schema", "collect"), ("scanner", "scanner().to_reader")):
            if hasattr(type(value), method):
                raise TypeError(f"a {type(value).__name__} is lazy; pass its .{call}()")
