"""Rows that are stored by column, against the same rows in a C-order array."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pytest
from bench_l2 import run
from harness import Array, Race, stream
from results import Label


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
    gradients = stream(dim)
    ours = partial(run, LAYOUTS[layout](np.asfortranarray(gradients)), "ball")
    extra = extra_megabytes(ours)
    rivals = {"C order": partial(run, gradients, "ball")}
    answers = race.run(Label("Frames", layout, dim), len(gradients), ours, rivals)
    assert np.array_equal(answers["ftrl"][0], answers["C order"][0])
    race.within("C order", 2, headline="run on a pandas or Polars frame, or in Fortran order")
    race.record("extra peak MB", extra)
