"""Arrays from the containers in which `np.asarray` would hide something.

That is a mask, a missing value, a column's type or its name. Frames go through the reader of the
table models, a column at a time, so each is judged by its own type. The core calls this module.
"""

from __future__ import annotations

from collections import UserList, deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._containers import is_capsule_only, is_pandas, kind_of, polars_types, require_eager
from ftrl._masks import computed, with_nans
from ftrl._names import Names
from ftrl._tables.input import as_table
from ftrl._types import Spec

_LISTS = (list, tuple, deque, UserList)
_FLOATS = {np.dtype(code): code for code in ("f4", "f8")}
_LEAST_ROWS_IN_PLACE = 2048  # fewer are quicker to copy


def read_array(
    value: Any,
    argument: str,
    are_rows: bool = False,
    parses_text: bool = False,
    in_place: bool = False,
) -> tuple[Any, list[Names]]:
    """What `np.asarray` can be trusted with, in which a missing value is NaN; and any names.

    With `in_place`, a frame of floats may come as a `_core.FloatFrame`, and not as a copy.
    """
    value = computed(value)
    if isinstance(value, _LISTS):
        return _from_items(value, argument)
    kind = kind_of(value)
    if kind == "pandas frame":
        names = [Names(value.columns, of_frame=True)]
        if all(map(_is_real, types := set(value.dtypes.array))):
            worth_it = (
                in_place and len(value) >= _LEAST_ROWS_IN_PLACE and set() < types <= _FLOATS.keys()
            )
            if worth_it and (floats := _float_frame(value, argument)) is not None:
                return floats, names
            return value.to_numpy(np.float32 if types == {np.dtype("f4")} else float), names
        form = as_table(value)
        return _amounts(form, value.shape[1], argument, are_rows, parses_text, in_place)[0], names
    if kind == "pandas series" and _is_real(value.dtype):
        return value.to_numpy(), [Names(value.index, of_frame=False)]
    if kind in ("sparse", "mapping", "other"):
        require_eager(value)
        return with_nans(value), []
    is_table = are_rows or hasattr(value, "schema")
    if is_table and is_capsule_only(value):  # a stream, which even a refused call would use up
        kind_name = type(value).__name__
        raise TypeError(f"{argument} must be in memory, but is a {kind_name}; use pyarrow.table")
    if len(getattr(value, "shape", ())) == 2:
        # Polars would join its chunks, by a copy, to export a whole frame.
        is_split = (
            in_place
            and (types := polars_types(value))
            and "Object" not in types
            and max(value.n_chunks("all")) > 1
        )
        form = _column_streams(value) if is_split else as_table(value)
        matrix, columns = _amounts(form, value.shape[1], argument, are_rows, parses_text, in_place)
        return matrix, [Names(columns, of_frame=True)]
    if polars_types(value) == {"Array"}:  # a row in each entry
        return read_array(value.arr.to_struct(), argument, are_rows, parses_text)[0], []
    if polars_types(value) == {"Struct"}:
        return read_array(value.struct.unnest(), argument, are_rows, parses_text)
    name = getattr(value, "name", None)
    form = as_table({name or "": value})
    column = _amounts(form, 1, argument, are_rows, parses_text)[0]
    return column[:, 0], [Names(value.index, of_frame=False)] if kind == "pandas series" else []


def read_columns(table: Any, names: Sequence[str], argument: str) -> Any:
    """A matrix of those columns of a table, in that order. The others may hold anything."""
    if kind_of(table) == "pandas frame":
        places = {str(label): place for place, label in enumerate(table.columns.tolist())}
        if len(places) == table.shape[1] and all(name in places for name in names):
            # Far quicker than a column at a time, where the frame is short.
            chosen = table.take([places[name] for name in names], axis=1)
            return read_array(chosen, argument, True)[0]
    form = as_table(table)
    return _amounts(form, len(names), argument, True, False, wanted=names)[0]


def screened(value: Any, argument: str, are_rows: bool = False) -> Any:
    """For scikit-learn's validation, which goes by `np.asarray` and reads dates as numbers."""
    if value is None or kind_of(value) == "sparse":
        return as_rows(value, argument)
    if kind_of(value) == "pandas frame" and all(map(_is_sparse, value.dtypes)):
        return value  # which scikit-learn keeps sparse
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


def _float_frame(frame: Any, argument: str) -> Any:
    """Its columns where they lie, or None if `to_numpy` does as well."""
    if frame.iloc[:, 0].to_numpy().base is frame.iloc[:, -1].to_numpy().base:
        head = frame.iloc[:1]
        if np.may_share_memory(head.to_numpy(), head.to_numpy()):  # it is one block
            return None
    arrays = [column.to_numpy() for _, column in frame.items()]
    if not all(array.flags.c_contiguous for array in arrays):
        return None
    columns = [("array", _FLOATS[array.dtype], array, None) for array in arrays]
    form = "columns", [""] * len(columns), len(frame), columns.__getitem__
    return _amounts(form, len(columns), argument, False, False, in_place=True)[0]


def _is_sparse(dtype: Any) -> bool:
    return is_pandas(dtype, "SparseDtype") and _is_real(dtype.subtype) and dtype.fill_value == 0


def _column_streams(frame: Any) -> Spec:
    """A Polars frame by columns, without the probing of each that `as_table` gives a dict."""
    columns = frame.get_columns()
    return (
        "columns",
        frame.columns,
        len(frame),
        lambda k: ("stream", columns[k].__arrow_c_stream__()),
    )


def _amounts(
    form: Spec,
    width: int,
    argument: str,
    are_rows: bool,
    parses_text: bool,
    in_place: bool = False,
    wanted: Sequence[str] = (),
) -> tuple[Any, list[str]]:
    return _core.read_amounts(form, width, argument, are_rows, parses_text, wanted, in_place)


def _from_items(items: Any, argument: str) -> tuple[list[Any], list[Names]]:
    rows, names = list(items), []
    for r, item in enumerate(rows):
        if isinstance(item, _LISTS) or hasattr(type(item), "__array__"):
            place = argument if np.isscalar(item) else f"{argument}: row {r}"
            row, its_names = read_array(item, place)
            rows[r] = _core.as_floats(row, place)
            names += its_names
    return rows, names
