"""Which kind of container a value is. It imports none of their libraries."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sized
from typing import Literal, TypeAlias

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

TABLES: tuple[Kind, ...] = ("pandas frame", "arrow table", "arrow stream")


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
