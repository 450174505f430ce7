"""Arguments that name columns of the table of rows, in place of holding values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from ftrl import _core
from ftrl._containers import FRAMES, kind_of, labels_of, require_eager

_NAME_ONE = ("y", "delay", "sample_weight")
_NAME_SEVERAL = ("keys", "ids")


def with_columns(
    arguments: dict[str, Any], rows: str, experts: Callable[[], Collection[str]]
) -> dict[str, Any]:
    """The arguments, with a column of `arguments[rows]` for each name of one.

    A learner with no named experts takes every column, so those are also taken out of its rows.
    """
    naming = {name: given for name, given in arguments.items() if _may_name(name, given)}
    if not naming:
        return arguments
    table, found, used = NamedColumns(arguments.get(rows), rows), dict(arguments), set[str]()
    own = set(experts()) if table.labels else set()
    for argument, given in naming.items():
        if isinstance(given, str):
            if argument == "y" and given in own:
                raise ValueError(f"y names {given!r}, which is an expert, and not the outcome")
            found[argument] = table.column(given, argument)
            used.add(given)
        elif table.has_names(given, own):
            found[argument] = {name: table.column(name, argument) for name in given}
            used.update(given)
    if used and not own:
        found[rows] = table.without(used)
    return found


def _may_name(argument: str, given: Any) -> bool:
    if isinstance(given, str):
        return argument in _NAME_ONE + _NAME_SEVERAL
    return argument in _NAME_SEVERAL and may_be_names(given)


def may_be_names(given: Any) -> bool:
    is_short = isinstance(given, list | tuple) and 0 < len(given) <= 16  # the parts of a key
    return is_short and all(isinstance(name, str) for name in given)


class NamedColumns:
    def __init__(self, table: Any, argument: str) -> None:
        self.table, self.argument, self.kind = table, argument, kind_of(table)
        labels: Any = ()
        if self.kind in (*FRAMES, "mapping"):
            labels = labels_of(table) or ()
        elif self.kind == "list" and table and isinstance(table[0], Mapping):
            labels = dict.fromkeys(label for row in table for label in row)
        elif isinstance(table, np.ndarray):
            labels = table.dtype.names or ()
        self.levels = [n for n in table.index.names if n] if self.kind == "pandas frame" else []
        self.labels = {str(label): label for label in (*self.levels, *labels)}

    def has_names(self, given: Collection[str], experts: Collection[str]) -> bool:
        """Whether these are names of columns, and not a key for each row."""
        known = [name in self.labels and name not in experts for name in given]
        if all(known) and len(set(given)) == len(given):
            return True
        if not any(known):
            return False
        rows = self.column(next(name for name in given if name in self.labels), "keys")
        if len(given) != (len(rows) if hasattr(rows, "__len__") else 1):
            return True
        unknown = [name for name in given if name not in self.labels]
        return _core.first_slip(unknown, list(self.labels)) is not None

    def column(self, name: str, argument: str) -> Any:
        if not self.labels:
            require_eager(self.table)
            raise TypeError(
                f"{argument} must have a value for each row, or else name a column of a table in "
                f"memory, but is {name!r}"
                + (
                    f", and {self.argument} is a {type(self.table).__name__}"
                    if self.argument
                    else ""
                )
            )
        if name not in self.labels:
            raise ValueError(f"{argument} names the column {name!r}, which {self.argument} lacks")
        label = self.labels[name]
        if self.kind == "list":
            return [row.get(label) for row in self.table]
        if label in self.levels and label not in self.table.columns:
            return self.table.index.get_level_values(label)
        column = self.table[label]
        if self.kind == "pandas frame" and column.ndim > 1:
            raise ValueError(f"{self.argument} has more than one column {name!r}")
        return column

    def without(self, names: Collection[str]) -> Any:
        if self.kind not in FRAMES:
            return self.table
        if self.kind == "pandas frame":
            return self.table.loc[:, [str(label) not in names for label in self.table.columns]]
        return self.table.select([label for label in self.labels if label not in names])
