"""What batch calls take from the ecosystem: SciPy's sparse formats and tqdm's bars."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ftrl._containers import kind_of
from ftrl._extras import require
from ftrl._trace import Trace

Report = Callable[[int, int | None], None]


def as_rows(matrix: Any, name: str, owner: Any = None) -> Any:
    """Any sparse format as CSR, with the caller's object untouched; anything else as it is.

    A sparse vector is a column if the `dim` of `owner` is 1. Otherwise it stays, to be refused.
    """
    if kind_of(matrix) != "sparse" or (matrix.format == "csr" and matrix.ndim == 2):
        return matrix
    if matrix.ndim != 2 and (matrix.ndim, getattr(owner, "dim", None)) != (1, 1):
        return matrix
    sparse = require("scipy.sparse", "scipy")
    # SciPy's converters trust their input, so it is rebuilt by constructors that check it.
    try:
        if hasattr(matrix, "indptr"):
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
            matrix.check_format(full_check=True)
            if np.any(np.diff(matrix.indptr) < 0):
                raise ValueError("indptr must be non-decreasing")
        entries = matrix.tocoo()
        if entries.ndim == 1:
            entries = entries.reshape(-1, 1)
        # Repeats must add up in float64: two int8 entries can overflow, and two True are one.
        data = entries.data.astype(float) if entries.dtype.kind in "biuf" else entries.data
        return sparse.coo_array((data, (entries.row, entries.col)), shape=entries.shape).tocsr()
    except ValueError as error:
        raise ValueError(f"{name} is not a valid sparse matrix: {error}") from None


@contextmanager
def progress_bar(is_wanted: bool, unit: str) -> Iterator[Report | None]:
    """Gives a function of what is done and of any total, which moves the bar."""
    if not is_wanted:
        yield None
        return
    with require("tqdm.auto", "progress").tqdm(unit=unit, unit_scale=unit == " rounds") as bar:

        def report(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report


def play(call: Callable[[Report | None], Trace], progress: bool) -> Trace:
    """Makes a batch call, giving it a function that moves a progress bar if one is wanted."""
    if not progress:  # a short call would feel even an idle `with`
        return call(None)
    with progress_bar(True, " rounds") as report:
        return call(report)
