"""Keys in the forms that the core reads, and the times that it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import Any

from ftrl._containers import is_pandas, kind_of, labels_of
from ftrl._masks import as_masked
from ftrl._tables.input import as_column, require_column
from ftrl._types import Key, Spec


def key_columns(keys: Any, argument: str) -> dict[str, Any]:
    """The one column or the several that make up each row's key, by what messages call them."""
    columns = _several(keys) or [keys]
    places = [argument] if len(columns) == 1 else [f"{argument}[{k}]" for k in range(len(columns))]
    for place, column in zip(places, columns, strict=True):
        require_column(column, place)
    return dict(zip(places, columns, strict=True))


def as_keys(columns: Mapping[str, Any]) -> list[Spec]:
    return [as_column(column, place) for place, column in columns.items()]


def _several(keys: Any) -> list[Any]:
    kind = kind_of(keys)
    if kind == "pandas frame":
        return [column for _, column in keys.items()]
    if kind in ("arrow table", "mapping"):
        return [keys[label] for label in labels_of(keys) or ()]
    if is_pandas(keys, "MultiIndex"):
        return [keys.get_level_values(level) for level in range(keys.nlevels)]
    if kind == "list":  # of columns, since a list or a tuple in it is one row's key
        are_columns = all(hasattr(item, "__array__") and getattr(item, "ndim", 1) for item in keys)
        return list(keys) if are_columns else []
    return list(as_masked(keys).T) if getattr(keys, "ndim", 1) == 2 else []


def time_of(microseconds: int, kind: int) -> Key:
    """The core calls this. `kind` is that of a TimeKey."""
    duration = timedelta(microseconds=microseconds)
    if kind == 3:
        return duration
    moment = datetime(1970, 1, 1, tzinfo=timezone.utc if kind == 1 else None) + duration
    return moment.time() if kind == 2 else moment.date() if kind == 4 else moment
