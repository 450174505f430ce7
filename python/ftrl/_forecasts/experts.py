"""Finding named experts in frames, dicts and rows. Anything without names goes by position."""

from __future__ import annotations

from collections.abc import Iterable, KeysView, Mapping, Sequence
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._arrays import read_columns
from ftrl._containers import TABLES, is_capsule_only, kind_of, require_eager
from ftrl._masks import computed


def by_expert(owner: _core.Model, forecasts: Any, awake: Any) -> tuple[Any, Any]:
    """Both arguments, with their columns in the order of the owner's experts."""
    if _is_bare(forecasts) and _is_bare(awake):
        return forecasts, awake
    names = dict.fromkeys(_core.expert_names(owner)).keys()  # in order, and quick to search
    return _in_order(forecasts, names, "forecasts"), _in_order(awake, names, "awake")


def _is_bare(value: Any) -> bool:
    return value is None or (type(value) is np.ndarray and value.dtype.names is None)


def _in_order(value: Any, names: KeysView[str], argument: str) -> Any:
    if kind_of(value) == "sparse":
        raise TypeError(f"{argument} must be dense, since a mixture takes no zero for granted")
    value = computed(value)
    require_eager(value)
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    rows = value if isinstance(value, list | tuple) else [value]
    if not names:
        if kind_of(value) == "arrow stream" or any(isinstance(row, Mapping) for row in rows[:1]):
            raise TypeError(
                f"{argument} goes by names, but this mixture has only a count of experts"
            )
        return value
    if _is_table(value, names):
        if argument == "awake" and isinstance(value, Mapping):
            _require_experts(value, names)
            value = dict.fromkeys(names, np.ones(len(next(iter(value.values()))))) | dict(value)
        return read_columns(value, list(names), argument)
    if _is_named_row(value, names):
        return _rows([value], names, argument)[0]
    return _rows(rows, names, argument) if rows and _is_named_row(rows[0], names) else value


def _is_table(value: Any, names: KeysView[str]) -> bool:
    if isinstance(value, Mapping):
        entries = [entry for label, entry in value.items() if str(label) in names]
        return any(hasattr(e, "__len__") and not np.isscalar(e) for e in entries or value.values())
    return kind_of(value) in TABLES or is_capsule_only(value)


def _is_named_row(value: Any, names: KeysView[str]) -> bool:
    if kind_of(value) != "pandas series":
        return isinstance(value, Mapping) or hasattr(value, "_asdict")
    labels = value.index
    if len(names) == 1:  # then a Series may be a column
        return len(labels) < 2**16 and next(iter(names)) in labels
    return any(isinstance(label, str) or str(label) in names for label in labels)


def _rows(rows: Sequence[Any], names: KeysView[str], argument: str) -> list[Any]:
    """An expert that a row leaves out has no forecast, and full confidence."""
    found, checked = list(rows), set[frozenset[str]]()
    for r, row in enumerate(rows):
        if not _is_named_row(row, names):
            continue
        items = (row._asdict() if hasattr(row, "_asdict") else row).items()
        entries = {str(label): entry for label, entry in items}
        if len(entries) < len(row):
            raise ValueError(f"{argument} has a name twice")
        found[r] = [entries.get(name, 1.0 if argument == "awake" else None) for name in names]
        if (keys := frozenset(entries)) not in checked:
            checked.add(keys)
            (_require_experts if argument == "awake" else _require_no_slip)(keys, names)
    return found


def _require_experts(labels: Iterable[object], names: KeysView[str]) -> None:
    if unknown := {name for name in map(str, labels) if name not in names}:
        raise ValueError(f"awake has the name {min(unknown)!r}, which is no expert's")


def _require_no_slip(labels: frozenset[str], names: KeysView[str]) -> None:
    others, absent = (
        sorted(labels.difference(names)),
        [name for name in names if name not in labels],
    )
    if others and absent and (slip := _core.first_slip(absent, others)):
        name, label = slip
        raise ValueError(
            f"forecasts lacks the expert {name!r}, but has {label!r}; spell the two alike, or "
            f"give {name!r} as None if the other is something else"
        )
    if others and len(absent) == len(names):
        raise ValueError(
            f"forecasts has {others[0]!r}, but no expert's name, such as {absent[0]!r}; use their "
            "names, or give one of them as None if all are absent"
        )
