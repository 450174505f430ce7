"""The forms in which forecasts come, bad input, and what the three classes share."""

import copy
import pickle
from collections import namedtuple

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_same_trace, close
from scipy.sparse import csr_array

import ftrl
from ftrl.rules import BOA, FixedShare, MLPoly

from .streams import experts, refused

NAMES = ["gam", "ar", "gbm"]
TABLES = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "a repeated other column": lambda frame: pd.concat([frame, frame["day"]], axis=1),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "reader": lambda frame: pa.Table.from_pandas(frame).to_reader(7),
    "duckdb": lambda frame: duckdb.from_arrow(pa.Table.from_pandas(frame)),
    "columns": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(),
    "dicts": lambda frame: [row.dropna().to_dict() for _, row in frame.iterrows()],
    "series": lambda frame: [row for _, row in frame.iterrows()],
}


def frame_of(matrix):
    frame = pd.DataFrame(matrix, columns=NAMES)
    return frame.assign(day=pd.date_range("2026", periods=len(frame)), note="x").iloc[:, ::-1]


@pytest.mark.parametrize("form", TABLES.values(), ids=TABLES)
def test_named_experts_are_found_in_any_table(form, rng):
    forecasts, y = experts(rng, 20, 3, absent=0.2)
    awake = rng.random((20, 3))
    expected = ftrl.Mixture(3).learn(forecasts, y, awake=awake)
    confidences = pd.DataFrame(awake, columns=NAMES).iloc[:, ::-1]
    assert_same_trace(
        ftrl.Mixture(NAMES).learn(form(frame_of(forecasts)), pd.Series(y), awake=confidences),
        expected,
    )
    panel = ftrl.Panel(ftrl.Mixture(NAMES))
    assert_same_trace(
        panel.learn(form(frame_of(forecasts)), y, awake=awake, keys=[1] * 20), expected
    )


@pytest.mark.parametrize(
    "name", [name for name in TABLES if name not in ("reader", "duckdb", "series")]
)
def test_arguments_may_name_columns(name, rng):
    forecasts, y = experts(rng, 40, 3, absent=0.2)
    y[5] = np.nan
    more = {"sold": y, "late": rng.integers(0, 3, 40), "shop": rng.choice(["a", "b"], 40)}
    table = TABLES[name](frame_of(forecasts).assign(**more))
    expected = ftrl.Mixture(3).learn(forecasts, y, delay=more["late"])
    assert_same_trace(ftrl.Mixture(NAMES).learn(table, "sold", delay="late"), expected)
    for named, keys in [("shop", more["shop"]), (["shop", "late"], [more["shop"], more["late"]])]:
        panel, plain = ftrl.Panel(ftrl.Mixture(NAMES)), ftrl.Panel(ftrl.Mixture(3))
        assert_same_trace(
            panel.learn(table, y="sold", keys=named, delay="late"),
            plain.learn(forecasts, y, keys=keys, delay=more["late"]),
        )
        assert panel.keys() == plain.keys()
        np.testing.assert_array_equal(
            panel.predict(table, keys=named), plain.predict(forecasts, keys=keys)
        )


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("learner", "options"), [(ftrl.Mixture(2), {}), (ftrl.OGD(2, ftrl.Ball()), {"loss": "squared"})]
)
def test_named_columns_are_not_taken_for_rows(form, learner, options, rng):
    (rows, y), keys = experts(rng, 9, 2), np.arange(9) % 2
    table = form({"y": y, "a": rows[:, 0], "key": keys, "b": rows[:, 1]})
    assert_same_trace(
        ftrl.Panel(learner).learn(table, "y", keys="key", **options),
        ftrl.Panel(learner).learn(rows, y, keys=keys, **options),
    )


def test_a_list_of_texts_is_keys_unless_they_name_other_columns():
    frame = pd.DataFrame({"a": 0.0, "b": 4.0, "y": 1.0, "shop": ["x", "z"], "h": 1})
    for keys, expected in [
        (["a", "b"], ["a", "b"]),
        (["shop", "north"], ["shop", "north"]),
        (["shop", "h"], [("x", 1), ("z", 1)]),
        (["shop"], ["x", "z"]),
    ]:
        for table in (frame, frame.set_index("shop")):
            panel = ftrl.Panel(ftrl.Mixture(["a", "b"]))
            panel.learn(table, "y", keys=keys)
            assert panel.keys() == expected
    refused(panel, lambda: panel.learn(frame[:1], "y", keys=["shop", "H"]), "the column 'H', which")
    refused(panel, lambda: panel.learn(frame, "y", keys=["Shop", "h"]), "the column 'Shop', which")
    stream = pa.Table.from_pandas(frame).to_reader()
    refused(panel, lambda: panel.learn(stream, "y", keys="shop"), "table in memory", TypeError)


def test_a_slip_is_found_among_thousands_of_experts():
    mixture = ftrl.Mixture([f"model {k}" for k in range(4000)])
    row = {f"{'model' if k % 2 else 'note'} {k}": 1.0 for k in range(4000)}
    assert mixture.predict(row) == 1
    refused(mixture, lambda: mixture.predict(row | {"Modle_3000": 2}), "expert 'model 3000'")


def test_arrays_of_any_kind(rng):
    forecasts, y = experts(rng, 3000, 3, absent=0.2)
    forecasts, awake = forecasts.astype("f4"), rng.random((3000, 3), "f4")
    expected = ftrl.Mixture(3).learn(forecasts.astype(float), y, awake=awake.astype(float))
    masked = np.ma.array(np.nan_to_num(forecasts), mask=np.isnan(forecasts))
    for form in (
        forecasts,
        np.asfortranarray(forecasts),
        masked,
        forecasts.tolist(),
        pd.DataFrame(forecasts),
    ):
        assert_same_trace(ftrl.Mixture(3).learn(form, y[:, None], awake=awake), expected)


def test_one_row_in_any_form():
    row, mixture = {"gbm": 6.0, "day": "Monday", "gam": 2}, ftrl.Mixture(NAMES)
    named = namedtuple("Row", row)(**row)
    for form in (
        row,
        row | {"ar": None},
        pd.Series(row),
        named,
        [2, None, 6],
        pd.Series([2, None, 6]),
    ):
        assert mixture.predict(form) == mixture.issue(0, form) == 4
        mixture.cancel(0)
    assert mixture.issue(0, frame_of([[2, np.nan, 6]])) == 4
    for awake in ({"gam": 1 / 3}, {"gam": [1 / 3] * 2}, [1 / 3, 1, 1], np.array([1 / 3, 1, 1])):
        close(mixture.predict([row, row], awake=awake), [5, 5])
    assert mixture.predict(row, awake=[True, True, False]) == 2
    for call in (mixture.predict, lambda row: mixture.issue(1, row)):
        with pytest.raises(ValueError, match="lacks the expert 'gam', but has 'GAM '"):
            call({"GAM ": 2, "ar": 5})
        with pytest.raises(ValueError, match="has 'day', but no expert's name"):
            call({"day": 2})
    assert mixture.predict({"GAM ": 2, "gam": None, "ar": 5}) == 5


@pytest.mark.parametrize("in_panel", [False, True])
@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        ("forecasts", np.inf, "forecasts: row 199999 has inf for 'gbm', but a forecast must be"),
        ("forecasts", -2e100, "row 199999 has -2e\\+100"),
        ("awake", 1.5, "awake: row 199999 has 1.5 for 'gbm', but a confidence"),
        ("awake", -0.1, "awake: row 199999"),
        ("awake", np.nan, "awake: row 199999 has a NaN"),
        ("y", np.inf, "y: row 199999 is inf, but an outcome must be finite"),
        ("delay", -1, "delay: row 199999 is -1"),
        ("delay", 0.5, "delay: row 199999 is 0.5"),
    ],
)
def test_a_bad_last_row_is_named_and_changes_nothing(in_panel, delay, argument, value, message):
    count, mixture = 200_000, ftrl.Mixture(NAMES, rule=MLPoly())
    given = {"forecasts": np.tile([1.0, 2, 4], (count, 1)), "y": np.ones(count), "delay": delay}
    given |= {"awake": {"awake": np.ones((count, 3))}, "delay": {"delay": np.zeros(count)}}.get(
        argument, {}
    )
    learner = ftrl.Panel(mixture) if in_panel else mixture
    learner.learn([[1, 2, 4]], [1], delay=delay, **({"keys": [0]} if in_panel else {}))
    given |= {"keys": np.arange(count) % 50, "threads": 2} if in_panel else {}
    given[argument].flat[-1] = value
    refused(learner, lambda: learner.learn(**given), message)


def test_other_bad_calls_change_nothing():
    mix, row = ftrl.Mixture(NAMES), [1.0, 2, 4]
    mix.issue("a", row)
    frame = frame_of([row])
    for call, message in [
        (lambda: mix.issue("a", row), "the key 'a' is repeated"),
        (lambda: mix.issue("b", [1, np.inf, 2]), "forecasts has inf for 'ar'"),
        (lambda: mix.issue("b", [row, row]), "must be one row"),
        (lambda: mix.issue("b", row[:2]), "must have 3 entries"),
        (lambda: mix.issue("b", row, awake=[1, 2, 1]), "awake has 2"),
        (lambda: mix.issue(1.5, row), "key is the number 1.5"),
        (lambda: mix.issue(None, row), "key is missing"),
        (lambda: mix.resolve("b", 1), "the key 'b' is unknown"),
        (lambda: mix.resolve("a", np.inf), "y is inf"),
        (lambda: mix.issue((), row), "key must have 1 to 16 parts"),
        (lambda: mix.learn(frame, "y"), "y names the column 'y', which forecasts lacks"),
        (lambda: mix.learn(frame, "ar"), "'ar', which is an expert"),
        (lambda: mix.cancel(7), "the key 7 is unknown"),
        (lambda: mix.learn([row], [1, 2]), "y must have 1 entries"),
        (lambda: mix.learn([row], None), "y must have 1 entries"),
        (lambda: mix.learn([row], [1], delay=[1, 2]), "delay must have 1 entries"),
        (lambda: mix.learn([row], [1], delay=-1), "delay is -1"),
        (lambda: mix.learn([row] * 3, [1] * 3, awake=np.ones((2, 3))), "awake must have 3 rows"),
        (lambda: mix.learn([row] * 3, [1] * 3, awake=[1, 1, 2]), "awake has 2"),
        (lambda: mix.learn([row], [1], awake={"gma": 0}), "'gma', which is no expert's"),
        (lambda: mix.learn([[1, 2]], [1]), r"shape \(rows, 3\)"),
        (lambda: mix.learn(frame.drop(columns="ar"), [1]), "lacks the column 'ar'"),
        (lambda: mix.learn(pl.from_pandas(frame).drop("ar"), [1]), "lacks the column 'ar'"),
        (lambda: mix.learn(frame.rename(columns={"note": "ar"}), [1]), "more than one column 'ar'"),
        (lambda: mix.predict([row, [1, 2, -np.inf]]), "row 1 has -inf"),
    ]:
        refused(mix, call, message)
    refused(mix, lambda: mix.cancel("b"), "unknown", KeyError)
    refused(mix, lambda: mix.issue({1}, row), "key is a value of type set", TypeError)
    refused(mix, lambda: mix.learn(frame.assign(ar="x"), [1]), "in the column 'ar'", TypeError)
    refused(mix, lambda: mix.learn(csr_array([row]), [1]), "must be dense", TypeError)
    refused(mix, lambda: mix.learn(np.array([row]), "y"), "a table in memory", TypeError)
    counts = ftrl.Mixture(1, loss="poisson")
    refused(counts, lambda: counts.learn([300], [300]), "logarithm of a mean")
    refused(counts, lambda: counts.learn([1], [-1]), "a Poisson outcome must be from 0")
    refused(counts, lambda: counts.learn([{"a": 1}], [1]), "only a count", TypeError)
    refused(counts, lambda: counts.learn(duckdb.sql("select 1"), [1]), "only a count", TypeError)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: ftrl.Mixture(0), ValueError, "from 1 to 2\\^20"),
        (lambda: ftrl.Mixture([]), ValueError, "from 1 to 2\\^20"),
        (lambda: ftrl.Mixture(2**40), ValueError, "from 1 to 2\\^20"),
        (lambda: ftrl.Mixture(["a", "a"]), ValueError, "'a' twice"),
        (lambda: ftrl.Mixture("gam"), TypeError, "a count or a list"),
        (lambda: ftrl.Mixture(2.0), TypeError, "must be an integer"),
        (
            lambda: ftrl.Mixture(2, loss="logistic"),
            ValueError,
            "use Squared, .* or Poisson instead",
        ),
        (lambda: ftrl.Mixture(2, rule=BOA), TypeError, "one of ftrl.rules"),
        (lambda: ftrl.Mixture(2, rule="BOA"), TypeError, "one of ftrl.rules"),
        (lambda: ftrl.Mixture(2, coverage=90), ValueError, "coverage must be between 0 and 1"),
        (lambda: FixedShare(0, 0.1), ValueError, "eta must be positive"),
        (lambda: FixedShare(1, np.nan), ValueError, "share must be"),
        (lambda: ftrl.QuantileTracker(1), ValueError, "between 0 and 1"),
        (lambda: ftrl.QuantileTracker(0.9, eta=0), ValueError, "eta must be positive"),
        (lambda: ftrl.QuantileTracker(0.9, start=np.inf), ValueError, "start has an infinite"),
    ],
)
def test_bad_settings(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("keys", [{}, {"keys": [1]}])
def test_unnamed_experts_keep_the_order_of_the_first_frame(keys):
    learner = ftrl.Panel(ftrl.Mixture(3)) if keys else ftrl.Mixture(3)
    frame = pd.DataFrame([[1, 2, 4]], columns=NAMES)
    learner.learn(frame, [1], **keys)
    learner = copy.deepcopy(learner)
    refused(learner, lambda: learner.learn(frame.iloc[:, ::-1], [1], **keys), "same order")
    refused(learner, lambda: learner.predict(frame.iloc[:, ::-1], **keys), "same order")
    learner.reset()
    learner.learn(frame.iloc[:, ::-1], [1], **keys)


@pytest.mark.parametrize(
    ("learner", "shown"),
    [
        (
            ftrl.Mixture(pd.Index(["a", "b"]), loss="absolute", rule=FixedShare(1, 0.5)),
            "experts=('a', 'b'), loss=Absolute(), rule=FixedShare(eta=1.0, share=0.5), "
            "coverage=None",
        ),
        (ftrl.QuantileTracker(0.9, eta=2, start=1), "quantile=0.9, eta=2.0, start=1.0"),
        (
            ftrl.Panel(ftrl.Mixture(2)),
            "learner=<Mixture(experts=2, loss=Squared(), rule=None, coverage=None), rounds=0>",
        ),
    ],
)
def test_settings_make_the_same_learner_again(learner, shown):
    kind = type(learner)
    assert (
        repr(learner) == repr(kind(**learner.settings)) == f"<{kind.__name__}({shown}), rounds=0>"
    )
    with pytest.raises(AttributeError, match="is fixed"):
        setattr(copy.copy(learner), next(iter(learner.settings)), 0.5)


class Tagged(ftrl.Mixture):
    def __init__(self, tag):
        super().__init__(2, rule=MLPoly())
        self.tag = tag


def test_a_subclass_is_copied_whole():
    tagged = Tagged("north")
    tagged.learn([[0, 4]], [0])
    copied = pickle.loads(pickle.dumps(tagged))
    assert (type(copied), copied.tag, copied.weights.tolist()) == (Tagged, "north", [1, 0])
