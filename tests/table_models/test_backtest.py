"""`backtest`, against the loop that one would write by hand."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_same_trace

import ftrl
from table_models.shards import KINDS, answers, sales, saved

LINEAR = {"linear": lambda: ftrl.TableClassifier(learner=ftrl.FTRLProximal(64))}


def by_hand(model, table, lag):
    found, waiting = [], []
    for _, day in table.groupby("day"):
        found.append(pd.DataFrame(answers(model, day), day.index))
        waiting.append(day)
        if len(waiting) > lag:
            model.learn(waiting.pop(0), "y", sample_weight="w")
    for day in waiting:
        model.learn(day, "y", sample_weight="w")
    return pd.concat(found).loc[table.index].to_numpy().squeeze()


@pytest.mark.every_isa
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("lag", [0, 2, 2**62])
@pytest.mark.parametrize("kind", [*KINDS, *LINEAR])
def test_it_equals_the_loop_by_hand(kind, lag, shuffled, rng):
    table = sales("binary" if kind in LINEAR else kind, 420).assign(w=rng.choice([0, 1, 3], 420))
    table = table.sample(frac=1, random_state=0) if shuffled else table
    model = (KINDS | LINEAR)[kind]()
    model.learn(table[:30], "y", sample_weight="w")
    twin = copy.copy(model)
    trace = ftrl.backtest(model, table, "y", by="day", lag=lag, sample_weight="w")
    assert np.array_equal(trace.predictions, by_hand(twin, table, lag))
    assert saved(model) == saved(twin)


@pytest.mark.every_isa
@pytest.mark.parametrize("kind", KINDS)
def test_with_a_group_for_each_row_it_is_learn(kind, rng):
    table, weights = sales(kind, 300), rng.choice([0, 1, 3], 300)
    trace = ftrl.backtest(KINDS[kind](), table, "y", by=range(300), sample_weight=weights)
    expected = KINDS[kind]().learn(table, "y", sample_weight=weights)
    assert np.array_equal(trace.predictions, expected.predictions)
    np.testing.assert_allclose(trace.losses, expected.losses, 1e-12)
    assert (trace.classes, trace.quantiles) == (expected.classes, expected.quantiles)


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_no_prediction_sees_a_label_too_soon(lag):
    table = sales("squared", 500).sample(frac=1, random_state=0)
    days = (table.day - table.day.min()).dt.days.to_numpy()
    before, after = (
        ftrl.backtest(ftrl.TableRegressor(), table.assign(y=y), "y", by="day", lag=lag).predictions
        for y in (table.y, table.y + 500 * (days == 4))
    )
    assert np.array_equal(before != after, days > 4 + lag)


def test_a_class_that_comes_late_has_its_column_from_the_start():
    table = {"day": [1, 1, 2, 2], "y": ["b", "b", "c", "a"]}
    trace = ftrl.backtest(ftrl.TableClassifier(), table, "y", by="day")
    assert trace.classes == ("a", "b", "c")
    np.testing.assert_allclose(trace.losses[:2], np.log(3))


TABLE = sales("binary", 700)
TABLE["day"] += pd.Timedelta(days=360)  # over the new year
SHUFFLED = TABLE.sample(frac=1, random_state=0)
NUMBERS = (SHUFFLED.day - TABLE.day[0]).dt.days
WORDS = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
]


def played(table, y="y", by="day"):
    return ftrl.backtest(
        ftrl.TableClassifier(ftrl.Features(ignore="day"), slots=99), table, y, by=by, lag=1
    )


@pytest.mark.parametrize("table", [TABLE, SHUFFLED], ids=["sorted", "shuffled"])
@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pa.Table.from_batches(
            pa.Table.from_pandas(frame, preserve_index=False).to_batches(33)
        ),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_records(index=False),
        lambda frame: frame.set_index("day"),
    ],
)
def test_every_kind_of_table(convert, table):
    given = convert(table)
    assert_same_trace(played(given), played(table))
    if isinstance(given, pl.DataFrame | pa.Table | pd.DataFrame):
        assert_same_trace(played(given, given["y"]), played(table))


@pytest.mark.parametrize(
    "by",
    [
        NUMBERS,
        NUMBERS.tolist(),
        pa.array(NUMBERS / 2),
        SHUFFLED.day.dt.date,
        SHUFFLED.day.dt.to_period("D"),
        SHUFFLED.day.dt.tz_localize("UTC"),
        SHUFFLED.day.astype(str),
        SHUFFLED.day.astype(str).astype("category"),
        pl.Series([f"day {number}" for number in NUMBERS]),
        pd.Series(pd.Categorical.from_codes(NUMBERS, WORDS, ordered=True)),
        pd.Categorical.from_codes(NUMBERS, WORDS, ordered=True),
        pa.chunked_array([pa.array(pd.Categorical.from_codes(NUMBERS, WORDS, ordered=True))]),
        pl.Series([WORDS[number] for number in NUMBERS], dtype=pl.Enum(WORDS)),
    ],
    ids=lambda by: type(by).__name__,
)
def test_groups_go_in_the_order_of_time(by):
    by = by.set_axis(SHUFFLED.index) if isinstance(by, pd.Series) else by
    assert_same_trace(played(SHUFFLED, by=by), played(SHUFFLED))


def test_several_columns_make_a_group():
    table = SHUFFLED.assign(year=SHUFFLED.day.dt.year, date=SHUFFLED.day.dt.day)
    assert_same_trace(played(table, by=["year", "date"]), played(table))


@pytest.mark.parametrize("pattern", ["day %j", "%m%d%Y"])
def test_a_number_in_text_that_goes_against_the_table_is_refused(pattern):
    with pytest.raises(ValueError, match="no sure order"):
        played(TABLE, by=TABLE.day.dt.strftime(pattern))


@pytest.mark.parametrize(
    "pattern", ["%m/%d/%Y", "%d %b", "D-%j", "%Y-%m-%d %I %p", "%Y%m%d" * 8 + "_1.csv"]
)
def test_other_text_needs_its_rows_in_order(pattern):
    assert_same_trace(played(TABLE, by=TABLE.day.dt.strftime(pattern)), played(TABLE))
    with pytest.raises(ValueError, match="no sure order"):
        played(SHUFFLED, by=SHUFFLED.day.dt.strftime(pattern))


@pytest.mark.parametrize("table", [TABLE, SHUFFLED], ids=["sorted", "shuffled"])
def test_bad_input_is_named_in_the_tables_order_and_changes_nothing(table):
    model, is_bad = ftrl.TableClassifier(), np.arange(700) == 612
    for kind, message, arguments in [
        (ValueError, "row 612", {"table": table.assign(price=table.price.mask(is_bad, np.inf))}),
        (ValueError, "by: row 612 is missing", {"by": table.day.mask(is_bad)}),
        (ValueError, "by: row 612 is missing", {"by": np.where(is_bad, None, 1).tolist()}),
        (ValueError, "by: row 612 is missing", {"by": np.ma.array(np.ones(700), mask=is_bad)}),
        (ValueError, "by must have 700 entries", {"by": table.day[:650].to_numpy()}),
        (ValueError, "another order", {"by": table.day[::-1]}),
        (ValueError, "'date', which table lacks", {"by": "date"}),
        (TypeError, "must have an order", {"by": [1, "a"] * 350}),
        (TypeError, "a value for each row", {"by": 3}),
        (ValueError, "lag must be 0 or more", {"lag": -1}),
        (TypeError, "lag", {"lag": 1.5}),
        (TypeError, "in memory", {"table": pa.table(table).to_reader()}),
        (TypeError, "TableClassifier", {"model": model.snapshot()}),
    ]:
        with pytest.raises(kind, match=message):
            ftrl.backtest(**{"model": model, "table": table, "y": "y", "by": "day"} | arguments)
        assert saved(model) == saved(ftrl.TableClassifier())


def test_an_empty_table_and_a_progress_bar(capsys):
    assert played(TABLE[:0]).losses.shape == (0,)
    ftrl.backtest(ftrl.TableClassifier(), TABLE, "y", by="day", progress=True)
    assert "700/700" in capsys.readouterr().err
