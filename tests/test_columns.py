"""Floats that lie by columns are read in place, with the bits of the same rows in C order."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_same_trace, state

import ftrl


def apart(rows):
    return {f"x{i}": column.copy() for i, column in enumerate(rows.T)}


def mixed(rows):
    return {
        name: column.astype("f4" if i % 3 else "f8")
        for i, (name, column) in enumerate(apart(rows).items())
    }


def in_chunks(rows):
    parts = [pa.table(apart(part)) for part in np.split(np.vstack([rows[:3], rows]), [40, 40, 45])]
    return pa.concat_tables(parts).slice(3)


def polars_in_chunks(rows):
    """Each column is cut at rows of its own."""
    columns = {}
    for i, (name, column) in enumerate(mixed(rows).items()):
        parts = np.split(column, [5, 300 + i][: (i + 2) % 3])
        columns[name] = pl.concat([pl.Series(part.copy()) for part in parts], rechunk=False)
    return pl.DataFrame(columns)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "fortran float32": lambda rows: np.asfortranarray(rows, "f4"),
    "part of fortran": lambda rows: np.asfortranarray(np.pad(rows[:, ::-1], 1))[1:-1, -2:0:-1],
    "pandas": lambda rows: pd.DataFrame(np.asfortranarray(rows), copy=False),
    "pandas apart": lambda rows: pd.DataFrame(apart(rows), copy=False),
    "pandas mixed": lambda rows: pd.DataFrame(mixed(rows), copy=False),
    "pandas arrow": lambda rows: pa.table(apart(rows)).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda rows: pl.DataFrame(apart(rows)),
    "polars mixed": lambda rows: pl.DataFrame(mixed(rows)),
    "polars in chunks": polars_in_chunks,
    "arrow in chunks": in_chunks,
    "pandas arrow in chunks": lambda rows: in_chunks(rows).to_pandas(types_mapper=pd.ArrowDtype),
}
every_layout = pytest.mark.parametrize("lay_out", LAYOUTS.values(), ids=LAYOUTS)


def exact_in_float32(rng, shape):
    return rng.normal(size=shape).astype("f4").astype(float)


@pytest.mark.every_isa
@every_layout
@pytest.mark.parametrize("dim", [1, 2, 7, 8, 21])
def test_every_call_gives_the_bits_of_c_order(lay_out, dim, rng):
    rows = exact_in_float32(rng, (2101, dim))
    y = rng.integers(0, 2, len(rows))
    found = []
    for given in (rows, lay_out(rows)):
        learner, model = ftrl.FTRL(dim, ftrl.Ball()), ftrl.NormalizedFTRL(dim)
        traces = [
            learner.run(given, actions=True, regret=True),
            learner.run(given, next_hints=given),
            model.learn(given, y, loss="logistic"),
        ]
        found.append((traces, model.predict(given), model.snapshot().predict(given)))
    for ours, expected in zip(found[1][0], found[0][0], strict=True):
        assert_same_trace(ours, expected)
    assert np.array_equal(found[1][1:], found[0][1:])


@pytest.mark.every_isa
@pytest.mark.parametrize("layout", ["fortran", "polars in chunks", "arrow in chunks"])
@pytest.mark.parametrize("dim", [256, 768])
def test_rows_that_come_in_groups(layout, dim, rng):
    """A multiple of 256 columns leaves gaps in the block, and a chunk may end inside a group."""
    rows = exact_in_float32(rng, (301, dim))
    traces = []
    for given in (rows, LAYOUTS[layout](rows)):
        learner = ftrl.FTRL(dim, ftrl.Ball())
        first = learner.run(given, actions=True, regret=True)
        model = ftrl.NormalizedFTRL(dim)
        model.learn(given, rows[:, 0], loss="squared")
        predictions = learner.predict(given), model.snapshot().predict(given)
        traces.append((first, learner.run(given, next_hints=given), predictions))
    assert_same_trace(traces[1][0], traces[0][0])
    assert_same_trace(traces[1][1], traces[0][1])
    assert np.array_equal(traces[1][2], traces[0][2])


@pytest.mark.parametrize("shape", [(45, 40_000), (600, 2048)])
def test_rows_wider_than_a_block_and_threads(shape, rng):
    rows = rng.normal(size=shape)
    first, second = (ftrl.FTRL(shape[1], ftrl.Ball()) for _ in range(2))
    assert_same_trace(first.run(np.asfortranarray(rows), threads=2), second.run(rows))


@every_layout
def test_a_bad_row_is_named_and_changes_nothing(lay_out, rng):
    rows = exact_in_float32(rng, (2101, 3))
    learner = ftrl.FTRL(3, ftrl.Box(-1, 1))
    learner.run(rows[:5])
    before = state(learner)
    rows[2050, 1] = np.inf
    for call in (learner.run, learner.predict):
        with pytest.raises(ValueError, match="row 2050 has an infinite"):
            call(lay_out(rows))
    with pytest.raises(ValueError, match=r"shape \(rows, 3\), but has shape \(2101, 2\)"):
        learner.run(lay_out(rows[:, :2]))
    assert state(learner) == before


@every_layout
def test_no_copy_is_made(lay_out):
    rows = np.ones((20_000, 40))
    given, learner = lay_out(rows), ftrl.FTRL(40, ftrl.Ball())
    tracemalloc.start()
    learner.run(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 10


def test_a_bad_row_inside_a_group_is_named(rng):
    rows = np.asfortranarray(rng.normal(size=(301, 512)))
    rows[275, 300] = np.inf
    learner = ftrl.FTRL(512, ftrl.Ball())
    before = state(learner)
    with pytest.raises(ValueError, match="row 275 has an infinite"):
        learner.run(rows)
    assert state(learner) == before


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Int128])
def test_chunked_polars_that_must_be_copied(dtype):
    part = pl.DataFrame({"a": pl.Series([1, 2], dtype=dtype), "b": [0.5, -1.0]})
    frame = pl.concat([part, part], rechunk=False)
    assert_same_trace(ftrl.FTRL(2).run(frame), ftrl.FTRL(2).run([[1, 0.5], [2, -1]] * 2))


def test_polars_is_not_made_to_join_its_chunks(rng):
    frame = polars_in_chunks(rng.normal(size=(2101, 3)))
    ftrl.FTRL(3).run(frame)
    assert frame.n_chunks("all") == [3, 1, 2]


def test_a_null_in_a_later_chunk_is_found():
    parts = [pl.DataFrame({"a": [1.0, 2.0]}), pl.DataFrame({"a": [3.0, None]})]
    with pytest.raises(ValueError, match="row 3 has"):
        ftrl.FTRL(1).run(pl.concat(parts, rechunk=False))


@pytest.mark.parametrize("name", ["pandas apart", "polars", "polars in chunks"])
def test_names_are_still_checked(name, rng):
    frame, learner = LAYOUTS[name](rng.normal(size=(2101, 2))), ftrl.FTRL(2)
    learner.run(frame)
    with pytest.raises(ValueError, match="order"):
        learner.run(frame[["x1", "x0"]])


def test_a_panel_takes_them_too(rng):
    rows, keys = rng.normal(size=(50, 3)), rng.integers(0, 4, 50)
    first, second = (ftrl.Panel(ftrl.FTRL(3, ftrl.Ball())) for _ in range(2))
    fortran = np.asfortranarray(rows)
    assert_same_trace(
        first.run(fortran, keys=keys, next_hints=fortran),
        second.run(rows, keys=keys, next_hints=rows),
    )
    assert np.array_equal(first.predict(fortran, keys=keys), second.predict(rows, keys=keys))


def test_a_long_frame_with_no_columns_is_refused():
    with pytest.raises(ValueError, match="gradients"):
        ftrl.FTRL(2).run(pd.DataFrame(index=range(3000)))
