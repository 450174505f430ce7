"""Rows go by position, where pandas would pair them by index."""

from __future__ import annotations

import sys
from typing import Any


def require_same_order(**arguments: Any) -> None:
    """Refuses pandas arguments that have the same rows in different orders."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return
    indexed, first, known = (pandas.DataFrame, pandas.Series), "", None
    for argument, given in arguments.items():
        for name, part in given.items() if isinstance(given, dict) else [(None, given)]:
            if not isinstance(part, indexed):
                continue
            place = argument if name is None else f"{argument}[{name!r}]"
            if known is None:
                first, known = place, part.index
            elif _is_reordered(part.index, known):
                raise ValueError(
                    f"{place} has the index of {first} in another order; to pair the rows by "
                    f"index, pass {place}.loc[{first}.index], or by position, {place}.to_numpy()"
                )


def _is_reordered(index: Any, known: Any) -> bool:
    if len(index) != len(known) or index.nlevels != known.nlevels or index.equals(known):
        return False
    if not (index.isin(known).all() and known.isin(index).all()):
        return False
    return bool(index.tolist() != known.tolist())  # `equals` also tells some types apart
