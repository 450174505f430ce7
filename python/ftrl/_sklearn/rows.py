"""What the table estimators need to know of an X, whatever holds it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_array

from ftrl._batches import as_rows
from ftrl._containers import TABLES, is_capsule_only, kind_of
from ftrl._masks import with_nans
from ftrl._tables.input import SparseRows


def has_names(X: Any) -> bool:
    if kind_of(X) == "list":
        return len(X) > 0 and isinstance(X[0], Mapping)
    return kind_of(X) in (*TABLES, "mapping", "arrow column")  # which may be one of structs


def as_matrix(X: Any) -> Any:
    """Dense, or CSR."""
    is_list = isinstance(X, list | tuple)
    X = [with_nans(row) for row in X] if is_list else with_nans(as_rows(X, "X"))
    dtype = object if is_list else None  # NumPy would turn a list of mixed rows into strings
    return check_array(X, "csr", dtype=dtype, ensure_all_finite=False, input_name="X")


def can_reorder(X: Any) -> bool:
    if isinstance(X, Mapping):
        return all(map(can_reorder, X.values()))
    return kind_of(X) != "arrow stream" and not is_capsule_only(X)


def entries_of(X: Any) -> SparseRows:
    rows = csr_array(X, dtype=float, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return SparseRows(rows)


def by_position(given: Any, labels: list[Any] | None, argument: str) -> Any:
    """Names of columns, from a mask, or from positions that are not labels themselves."""
    if isinstance(given, str) and given == "from_dtype" and given not in (labels or ()):
        return ()  # as HistGradientBoostingClassifier spells the default
    if labels is None or isinstance(given, str) or not hasattr(given, "__len__"):
        return given
    if len(given) > 0 and all(isinstance(item, bool | np.bool_) for item in given):
        if len(given) != len(labels):
            raise ValueError(
                f"{argument} is a mask of {len(given)} columns, but X has {len(labels)}"
            )
        return [label for label, is_chosen in zip(labels, given, strict=True) if is_chosen]
    if len(given) > len(labels):
        return given
    names = set(map(str, labels))

    def named(item: Any) -> Any:
        if not isinstance(item, int | np.integer) or str(item) in names:
            return item
        if not -len(labels) <= item < len(labels):
            raise ValueError(f"{argument} has the position {item}, but X has {len(labels)} columns")
        return labels[item]

    return list(map(named, given))
