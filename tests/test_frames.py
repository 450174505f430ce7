"""Frames and masked arrays: each column is judged by its own type, and its name by its place."""

import copy
import datetime
import decimal
import pickle
import tracemalloc
from collections import UserList, deque
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from helpers import close, state

import ftrl
from ftrl.sklearn import FTRLClassifier, FTRLRegressor

pytestmark = pytest.mark.filterwarnings("error")

DAYS = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
TIMES = [datetime.datetime(2020, 1, day) for day in (1, 2, 3)]
SPANS = [datetime.timedelta(seconds=count) for count in (1, 2, 3)]
FRAMES = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}


def beside_numbers(column):
    return FRAMES.get(type(column), pa.table)({"n": [1, 2, 3], "odd": column})


class OwnMask:
    """As the masked arrays of other libraries, which are no subclass of NumPy's."""

    mask = np.array([False, False, True])

    def __array__(self, dtype=None, copy=None):
        return np.ones(3)


MISSING = [
    pd.Series(pd.Categorical([1, 0, None])),
    pd.Series(pd.Categorical([True, False, None])),
    *(pd.Series([1, 0, None], dtype=t) for t in ("Int64", "Float32", "boolean", "int8[pyarrow]")),
    pd.Series([1, 0, pd.NA], dtype=object),
    pd.Series(pd.arrays.SparseArray([1, 0, np.nan])),
    pl.Series([1, 0, None]),
    pl.Series([True, False, None]),
    pl.Series([1, 0, None], dtype=pl.Int128),
    pa.array([1, 0, None]),
    pa.array([1, 0, None]).dictionary_encode(),
    pa.array([1, 0, None]).dictionary_encode(null_encoding="encode"),
    pa.chunked_array([[1], [0, None]]),
]
MASKED = np.ma.array([1, 0, 1], mask=OwnMask.mask)
MASKS = [
    MASKED,
    OwnMask(),
    da.from_array(MASKED, asarray=False),
    [1, 0, np.ma.masked],
    UserList([1, 0, np.ma.masked]),
]
NOT_AMOUNTS = [
    *(kind(cells) for kind in (pd.Series, pl.Series, pa.array) for cells in (DAYS, TIMES, SPANS)),
    pd.Series(TIMES).dt.tz_localize("UTC"),
    pd.Series(pd.period_range("2020", periods=3, freq="D")),
    pd.Series(pd.Categorical(TIMES)),
    pl.Series([datetime.time(1)] * 3),
    pl.Series(["1", "2", "3"], dtype=pl.Categorical),
    pl.Series(["1", "2", "3"]),
]
AMOUNTS = [
    *(pd.Series([1, 0, 1], dtype=t) for t in (bool, "u1", "f4", object, "Int64", "boolean")),
    pd.Series(pd.arrays.SparseArray([1, 0, 1])),
    pd.Series(pd.Categorical([True, False, True])),
    pl.Series([True, False, True]),
    pl.Series([1, 0, 1], dtype=pl.Int128),
    pl.Series([decimal.Decimal(n) for n in (1, 0, 1)]),
    pa.array([5, 1, 0, 1])[1:],
]


def label(column):
    kind = getattr(column, "dtype", getattr(column, "type", ""))
    return f"{type(column).__module__.split('.')[0]}-{kind}"


def calls_on_rows(learner):
    return [
        learner.run,
        learner.predict,
        learner.snapshot().predict,
        lambda rows: learner.learn(rows, [0, 1, 0], loss="logistic"),
    ]


def calls_on_vectors(learner):
    return [
        learner.step,
        learner.predict_one,
        lambda v: learner.learn_one(v, 1, loss="logistic"),
        lambda v: learner.learn(np.eye(3), v, loss="squared"),
        lambda v: learner.learn(np.eye(3), [0, 1, 0], loss="squared", sample_weight=v),
        lambda v: learner.update([1, 1, 1], indices=v),
        lambda v: learner.run([v, v]),
        lambda v: FTRLRegressor().fit(np.eye(3), v),
        lambda v: FTRLRegressor().fit(np.eye(3), [0, 1, 0], sample_weight=v),
        lambda v: ftrl.Box(v, 1e99),
    ]


def assert_refused(learner, calls, given, errors, words=None):
    before = state(learner)
    for call in calls(learner):
        with pytest.raises(errors, match=words):
            call(given)
    assert state(learner) == before


@pytest.mark.parametrize("column", MISSING, ids=label)
def test_a_missing_cell_is_refused_by_its_row(column):
    frame = beside_numbers(column)
    assert_refused(ftrl.FTRLProximal(2), calls_on_rows, frame, ValueError, "row 2")
    with pytest.raises(ValueError, match="NaN"):
        FTRLClassifier().fit(frame, [0, 1, 0])


@pytest.mark.parametrize("vector", MISSING + MASKS, ids=label)
def test_a_missing_or_masked_entry_is_refused_in_any_argument(vector):
    assert_refused(ftrl.FTRLProximal(3), calls_on_vectors, vector, (ValueError, TypeError))


@pytest.mark.parametrize("column", NOT_AMOUNTS, ids=label)
def test_what_is_no_amount_is_refused_by_its_column(column):
    assert_refused(ftrl.FTRLProximal(2), calls_on_rows, beside_numbers(column), TypeError, "odd")


@pytest.mark.parametrize("column", NOT_AMOUNTS[:-2], ids=label)
def test_times_are_refused_in_any_argument(column):
    assert_refused(ftrl.FTRLProximal(3), calls_on_vectors, column, TypeError)
    with pytest.raises(TypeError, match="odd"):
        FTRLRegressor().fit(beside_numbers(column), [0, 1, 0])


@pytest.mark.parametrize(
    "time", [np.timedelta64(5, "s"), np.timedelta64(5), np.datetime64(5, "ns")]
)
def test_a_time_is_no_number(time):
    def calls(learner):
        return [
            lambda t: learner.learn_one([1.0], t, loss="squared"),
            lambda t: learner.learn_one([1.0], 1, loss="squared", sample_weight=t),
            lambda t: learner.run(np.array([1.0, t], dtype=object)),
            lambda t: learner.update([1.0], indices=[t]),
            lambda t: ftrl.FTRL(t),
            lambda t: ftrl.Ball(t),
        ]

    assert_refused(ftrl.FTRL(1), calls, time, TypeError)


@pytest.mark.parametrize(
    "indices", [True, [True], [0, True], [0, np.True_], deque([0, True]), pd.Series([True])]
)
def test_a_bool_is_no_index(indices):
    with pytest.raises(TypeError, match="integers"):
        ftrl.FTRL(2).update(np.ones(np.size(indices)), indices=indices)


@pytest.mark.parametrize("column", AMOUNTS, ids=label)
def test_amounts_of_any_type_give_the_bits_of_their_floats(column):
    from_frame, from_array = ftrl.FTRL(2), ftrl.FTRL(2)
    from_frame.run(beside_numbers(column))
    from_array.run([[1.0, 1.0], [2.0, 0.0], [3.0, 1.0]])
    assert state(from_frame) == state(from_array)


@pytest.mark.parametrize("column", [pd.Series([7, 9, 7], dtype="category"), MISSING[-3][:2]])
def test_categories_that_are_numbers_are_refused(column):
    learner = ftrl.FTRLProximal(1, track_regret=True)
    frame = FRAMES.get(type(column), pa.table)({"zip": column})
    y = [0, 1, 0][: len(column)]
    for call in (
        learner.run,
        lambda rows: FTRLClassifier().fit(rows, y),
        lambda rows: ftrl.Mixture(["zip"]).learn(rows, y),
        lambda rows: ftrl.hindsight(rows, y, loss="squared"),
    ):
        with pytest.raises(ValueError, match=r"'zip'.*float.*TableClassifier"):
            call(frame)


def test_a_run_end_encoded_vector():
    assert ftrl.FTRL(2, eta=1).step(pa.RunEndEncodedArray.from_arrays([2], [3])).tolist() == [
        -3,
        -3,
    ]


def test_a_sparse_frame_stays_sparse_in_an_estimator():
    frame = pd.get_dummies(pd.Series(np.arange(4000) % 500), sparse=True, dtype=float)
    tracemalloc.start()
    FTRLClassifier().fit(frame, np.arange(4000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * frame.size  # a dense copy takes 8


def test_a_bool_column_makes_no_python_objects(rng):
    frame = pd.DataFrame(rng.normal(size=(20_000, 10))).assign(flag=True)
    tracemalloc.start()
    ftrl.FTRL(11).run(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * frame.size  # two copies at most; an object and its pointer take 32


COLUMNS = {"a": [1.0, 0.0, 2.0], "b": [0.0, 1.0, 5.0]}
REORDERED = dict(reversed(COLUMNS.items()))


def named(make=pd.DataFrame):
    learner = ftrl.FTRLProximal(2)
    learner.learn(make(COLUMNS), [1, 0, 1], loss="logistic")
    return learner


@pytest.mark.parametrize("first", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("later", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_same_names_in_another_order_are_refused(first, later, tmp_path):
    learner = named(first)
    learner.save(tmp_path / "m")
    for kept in (learner, ftrl.load(tmp_path / "m"), copy.deepcopy(learner)):
        assert_refused(kept, calls_on_rows, later(REORDERED), ValueError, "same order")
        expected = kept.predict(np.column_stack(list(COLUMNS.values())))
        assert np.array_equal(kept.predict(later(COLUMNS)), expected)


def test_a_reordered_series_is_refused():
    def calls(learner):
        rows = [learner.step, learner.update, learner.predict_one, learner.snapshot().predict_one]
        return [
            *rows,
            lambda row: learner.learn_one(row, 1, loss="hinge"),
            lambda row: learner.run([row]),
        ]

    from_a_row = ftrl.FTRLProximal(2)
    from_a_row.step(pd.Series({"a": 1.0, "b": 2.0}))
    for learner in (named(), from_a_row):
        assert_refused(learner, calls, pd.Series({"b": 2.0, "a": 1.0}), ValueError, "same order")


@pytest.mark.parametrize(
    "labels", [[0.1, 0.9], [1, 0], TIMES[:2], pd.Index(list(np.array(["a", "b"])), dtype=object)]
)
def test_a_series_is_compared_whatever_its_labels(labels):
    frame, learner = pd.DataFrame([[1.0, 2.0]], columns=labels), ftrl.FTRL(2)
    learner.run(frame)
    learner.step(frame.iloc[0])
    with pytest.raises(ValueError, match="same order"):
        learner.step(pd.Series([2.0, 1.0]) if labels[0] == 1 else frame.iloc[0, ::-1])


def test_the_labels_of_rows_are_no_names():
    class Unspoken(int):
        def __str__(self):
            raise AssertionError

    y = pd.Series([1.0, 2.0], index=pd.Index([Unspoken(1), Unspoken(0)], dtype=object))
    learner = ftrl.FTRL(2)
    learner.step(y)
    learner.step(y[::-1])
    learner.learn(pd.DataFrame(COLUMNS)[:2], y[::-1], loss="squared")
    assert learner.rounds == 4


def test_other_names_go_by_position_unless_one_has_moved():
    learner = named()
    expected = learner.predict([[1, 2]])
    assert learner.predict(pd.DataFrame({"x": [1], "b": [2]})) == expected
    with pytest.raises(ValueError, match="'a' at position 1"):
        learner.predict(pd.DataFrame({"x": [1], "a": [2]}))


def test_names_come_only_with_a_round_and_go_with_a_reset():
    learner = ftrl.FTRLProximal(2)
    learner.predict(pd.DataFrame(REORDERED))
    with pytest.raises(ValueError, match="row 1"):
        learner.learn(pd.DataFrame(REORDERED), [0, 7, 1], loss="logistic")
    learner.run(pd.DataFrame(COLUMNS))
    learner.reset()
    learner.run(pd.DataFrame(REORDERED))
    assert learner.rounds == 3


def test_saved_samples_keep_their_names():
    folder = Path(__file__).parent / "saved" / "v2"
    for name, fresh in [("named", named()), ("tables/named_snapshot", named().snapshot())]:
        pickled = pickle.loads((folder / f"{name}.pickle").read_bytes())
        for loaded in (ftrl.load(folder / f"{name}.ftrl"), pickled):
            close(loaded.predict(pd.DataFrame(COLUMNS)), fresh.predict(pd.DataFrame(COLUMNS)))
            with pytest.raises(ValueError, match="same order"):
                loaded.predict(pd.DataFrame(REORDERED))


def test_messages_show_what_was_given():
    learner = ftrl.FTRLProximal(3)
    with pytest.raises(ValueError, match=r"has shape \(3,\)"):
        learner.predict(sp.coo_array(np.ones(3)))
    for indices in ([2**63], np.array([2**63], dtype=np.uint64)):
        with pytest.raises(ValueError, match=f"index {2**63}"):
            learner.update([1.0], indices=indices)
    with pytest.raises(TypeError, match=r"unexpected argument '\\ud800'"):
        learner.step([1, 2, 3], **{"\ud800": 1})


def test_ctrl_c_while_an_argument_is_inspected_is_not_swallowed():
    class Interrupted:
        def __getattr__(self, name):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ftrl.FTRL(2, Interrupted())
    with pytest.raises(KeyboardInterrupt):
        ftrl.TableClassifier().learn_one(Interrupted(), 1)
