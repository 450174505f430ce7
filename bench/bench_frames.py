"""Rows that are stored by column, against the same rows in a C-order array."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pytest
from bench_l2 import check_run, numba_run, run
from harness import TARGET_TURNS, Array, Race, stream
from results import Label
from targets import Target


def apart(by_column: Array) -> dict[str, Array]:
    return {f"x{i}": column.copy() for i, column in enumerate(by_column.T)}


def in_polars(by_column: Array, chunks: int = 1) -> Any:
    polars = pytest.importorskip("polars")
    parts = [polars.DataFrame(apart(part)) for part in np.array_split(by_column, chunks)]
    return polars.concat(parts, rechunk=False)


# Each starts from an array in Fortran order.
LAYOUTS: dict[str, Callable[[Array], Any]] = {
    "Fortran order": lambda array: array,
    "pandas, one block": lambda array: pd.DataFrame(array, copy=False),
    "pandas, separate columns": lambda array: pd.DataFrame(apart(array), copy=False),
    "Polars": in_polars,
    "Polars, in 8 chunks": partial(in_polars, chunks=8),
}


def in_c_order(frame: Any) -> Array:
    is_polars = hasattr(frame, "get_columns")
    return np.ascontiguousarray(frame.to_numpy(order="c") if is_polars else frame)


def extra_megabytes(play: Callable[[], tuple[Array, float]]) -> float:
    """The most that Python and NumPy hold during a call, beyond its losses."""
    tracemalloc.start()
    try:
        losses = play()[0]
        return (tracemalloc.get_traced_memory()[1] - losses.nbytes) / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dim", [8, 64, 1024])
@pytest.mark.parametrize("layout", LAYOUTS)
def bench_frame(race: Race, layout: str, dim: int) -> None:
    gradients = stream(dim, "compute")
    frame = LAYOUTS[layout](np.asfortranarray(gradients))
    ours = partial(run, frame, "ball")
    extra = extra_megabytes(ours)
    rivals = {
        "C order": partial(run, gradients, "ball"),
        "a copy and Numba": lambda: numba_run(in_c_order(frame), "ball"),
    }
    label = Label("Frames", "run", dim, layout)
    answers = race.run(label, len(gradients), ours, rivals, repeats=TARGET_TURNS)
    assert np.array_equal(answers["ftrl"][0], answers["C order"][0])
    check_run(answers["a copy and Numba"], answers["ftrl"][0], gradients)
    race.within("C order")
    race.faster_than("a copy and Numba", Target.FRAMES)
    race.record("extra peak MB", extra)
