"""Arrays from the containers in which `np.asarray` would hide something.

That is a mask, a missing value, a column's type or its name. Frames go through the reader of the
table models, a column at a time, so each is judged by its own type. The core calls this module.
"""

from __future__ import annotations

import sys
from collections import deque
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._masks import computed, with_nans
from ftrl._tables.input import as_table, is_pandas
from ftrl._warnings import warn


class Names(NamedTuple):
    joined: bytes  # with a NUL between each two
    size: int
    are_text: bool
    # A Series may be labelled by rows or dates, and a learner must not take those for its columns.
    are_columns: bool


def read_array(
    value: Any, argument: str, are_rows: bool = False, parses_text: bool = False
) -> tuple[Any, list[Names]]:
    """What `np.asarray` can be trusted with, in which a missing value is NaN; and any names."""
    value = computed(value)
    if isinstance(value, list | tuple | deque):
        return _from_items(value, argument)
    if is_pandas(value, "DataFrame"):
        names = [_frame_names(value.columns)]
        if all(map(_is_real, types := set(value.dtypes.array))):
            return value.to_numpy(np.float32 if types == {np.dtype("f4")} else float), names
        return _amounts(value, value.shape[1], argument, are_rows, parses_text)[0], names
    if is_pandas(value, "Series") and _is_real(value.dtype):
        return value.to_numpy(), _series_names(value.index)
    if not _has_typed_columns(value):
        return with_nans(value), []
    if len(getattr(value, "shape", ())) == 2:
        width = value.shape[1]
        matrix, columns = _amounts(_exportable(value), width, argument, are_rows, parses_text)
        return matrix, [_names(columns, are_columns=True)]
    if _polars_types(value) == {"Array"}:  # a row in each entry
        return read_array(value.arr.to_struct(), argument, are_rows, parses_text)[0], []
    if _polars_types(value) == {"Struct"}:
        return read_array(value.struct.unnest(), argument, are_rows, parses_text)
    name = getattr(value, "name", None)
    column = _amounts({name or "": _exportable(value)}, 1, argument, are_rows, parses_text)[0]
    return column[:, 0], _series_names(value.index) if is_pandas(value, "Series") else []


def screened(value: Any, argument: str, are_rows: bool = False) -> Any:
    """For scikit-learn's validation, which goes by `np.asarray` and reads dates as numbers."""
    if value is None or hasattr(type(value), "tocsr"):
        return as_rows(value, argument)
    is_plain_list = isinstance(value, list | tuple) and all(
        type(item) in (list, tuple, np.ndarray) or np.isscalar(item) for item in value
    )
    array = np.asarray(value if is_plain_list else read_array(value, argument, are_rows, True)[0])
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if kinds & {np.datetime64, np.timedelta64}:
        raise TypeError(f"{argument} must hold real numbers, but has dates or durations")
    return value if is_plain_list else array


def _is_real(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _polars_types(value: Any) -> set[str]:
    """The types of a Polars frame's columns, or of a Series; none for anything else."""
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(value, polars.DataFrame | polars.Series):
        return set()
    return {type(t).__name__ for t in (value.dtypes if len(value.shape) == 2 else [value.dtype])}


def _has_typed_columns(value: Any) -> bool:
    kind = type(value)
    is_arrow = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    is_pandas_array = is_pandas(value, "Series", "Index") or kind.__module__.startswith("pandas")
    # One that is no array may be a stream, which reading would use up.
    return (is_arrow or is_pandas_array) and hasattr(kind, "__array__")


def _exportable(value: Any) -> Any:
    """Polars has numbers for which Arrow has no type."""
    if not _polars_types(value) & {"Int128", "UInt128", "Object"}:
        return value
    return {c.name: _exportable(c) for c in value} if len(value.shape) == 2 else value.to_list()


def _amounts(
    table: Any, width: int, argument: str, are_rows: bool, parses_text: bool
) -> tuple[Any, list[str]]:
    matrix, names, categorical = _core.read_amounts(as_table(table), width, argument, parses_text)
    if are_rows and categorical and not np.isnan(matrix).any():
        where = f" in {', '.join(map(repr, sorted(categorical)))}" if any(categorical) else ""
        warn(
            f"{argument} has categories{where}, which are read as amounts. TableClassifier and "
            "TableRegressor learn them as categories; if they are amounts, convert them to float"
        )
    return matrix, names


def _from_items(items: Any, argument: str) -> tuple[list[Any], list[Names]]:
    rows, names = list(items), dict[Names, None]()
    for r, item in enumerate(rows):
        if isinstance(item, list | tuple | deque) or hasattr(type(item), "__array__"):
            place = argument if np.isscalar(item) else f"{argument}: row {r}"
            row, its_names = read_array(item, place)
            rows[r] = _core.as_floats(row, place)
            names.update(dict.fromkeys(its_names))
    return rows, list(names)


def _names(labels: Any, are_columns: bool) -> Names:
    are_text = all(type(label) is str for label in labels)
    texts = labels if are_text else list(map(str, labels))
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(text.replace("\0", "\\0") for text in texts)
    return Names(
        joined.encode(errors="backslashreplace"), len(texts), are_text, are_columns or are_text
    )


@lru_cache(maxsize=1)
def _numbered(labels: range) -> Names:
    return _names(labels, are_columns=True)


def _frame_names(index: Any) -> Names:
    if is_pandas(index, "RangeIndex"):
        return _numbered(range(index.start, index.stop, index.step))
    return _names(np.asarray(index).tolist(), are_columns=True)


def _series_names(index: Any) -> list[Names]:
    if index.dtype.kind not in "OUiu" or (is_pandas(index, "RangeIndex") and index.step > 0):
        return []
    return [_names(np.asarray(index).tolist(), are_columns=False)]
