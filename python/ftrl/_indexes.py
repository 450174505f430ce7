"""Whether the arguments of a call belong together, as far as their names and indexes tell."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ftrl._containers import FRAMES, kind_of, labels_of

LEAK_ROWS = 100  # fewer may equal their labels by chance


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
                    f"{place} has the index of {first} in another order; if its rows are in the "
                    f"right order, as after reset_index, pass {place}.to_numpy(), and if the index "
                    f"pairs them, pass {place}.loc[{first}.index]"
                )


def require_label_apart(X: Any, y: Any) -> None:
    """For a learner of arrays, which takes every column of a frame."""
    name = getattr(y, "name", None)
    if name is None or kind_of(X) not in FRAMES or len(X) < LEAK_ROWS:
        return
    if name in (labels_of(X) or ()) and np.array_equal(X[name], y):
        raise ValueError(
            f"the column {name!r} is y, so the model would learn the label from itself; drop the "
            "column, or if it is known before the label is, pass y.to_numpy()"
        )


def _is_reordered(index: Any, known: Any) -> bool:
    if len(index) != len(known) or index.nlevels != known.nlevels or index.equals(known):
        return False
    if not (index.isin(known).all() and known.isin(index).all()):
        return False
    return bool(index.tolist() != known.tolist())  # `equals` also tells some types apart
