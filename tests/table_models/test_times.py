"""The role `time`."""

import datetime as dt
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ftrl

from .reference import assert_hashed_as

NAIVE = [
    dt.datetime(2024, 2, 29, 23, 59, 59),
    None,
    dt.datetime(1969, 12, 31, 6),
    dt.datetime(1900, 1, 1),
]
CROSSED = ftrl.Features(crosses=[("at", "town")])


def rows_of(times):
    return [{"at": time, "town": "Ely"} for time in times]


def table_of(column):
    return {"at": column, "town": ["Ely"] * len(column)}


@pytest.mark.parametrize(
    "hold",
    [
        list,
        pd.Series,
        pl.Series,
        lambda times: list(pd.to_datetime(times)),
        lambda times: list(np.array(times, "M8[ns]")),
        *(lambda times, unit=unit: np.array(times, f"M8[{unit}]") for unit in ("s", "ms", "ns")),
        *(
            lambda times, unit=unit: pa.array(times, pa.timestamp(unit))
            for unit in ("s", "ms", "us", "ns")
        ),
        lambda times: np.array(times, ">M8[us]"),
    ],
)
def test_timestamps_in_any_container(hold):
    assert_hashed_as(table_of(hold(NAIVE)), rows_of(NAIVE), CROSSED)


def test_every_day_of_the_calendar(rng):
    times = [
        dt.datetime(1, 1, 1) + dt.timedelta(minutes=int(m))
        for m in rng.integers(5 * 10**9, size=500)
    ]
    assert_hashed_as(table_of(np.array(times, "M8[m]")), rows_of(times), CROSSED)
    assert_hashed_as(rows_of(times), rows_of(times), CROSSED)
    as_text = ftrl.Features(time="at", crosses=CROSSED.crosses)
    assert (
        as_text.transform(rows_of(t.isoformat() for t in times), 99)
        != CROSSED.transform(rows_of(times), 99)
    ).nnz == 0


def test_a_date_is_its_midnight():
    dates = [time and time.date() for time in NAIVE]
    midnights = rows_of(date and dt.datetime.combine(date, dt.time()) for date in dates)
    for column in (dates, pa.array(dates), pa.array(dates, pa.date64()), np.array(dates, "M8[D]")):
        assert_hashed_as(table_of(column), midnights, CROSSED)


def test_a_zoned_time_is_read_in_utc():
    zoned = (
        pd.Series(NAIVE).dt.tz_localize("UTC").dt.tz_convert(dt.timezone(-dt.timedelta(hours=9.5)))
    )
    objects = [None if pd.isna(time) else time.to_pydatetime() for time in zoned]
    for column in (zoned, list(zoned), objects, pa.array(zoned)):
        assert_hashed_as(table_of(column), rows_of(NAIVE), CROSSED)


@pytest.mark.parametrize("learner", [None, ftrl.NormalizedFTRL(2**20)])
def test_a_daily_cycle_is_learned_and_served_from_text(learner):
    at = pd.date_range("2024-01-01", periods=3000, freq="h", tz="UTC")
    y = np.where((at.hour >= 8) & (at.hour < 18), 100.0, 10.0)
    for column, spellings in [
        (at, ["2024-05-06T09:00Z", "2024-05-06 11:00:00.000+02:00", "2024-05-05T23:30-0930"]),
        (at.tz_localize(None), ["2024-05-06 09:00", np.datetime64("2024-05-06T09")]),
        (pa.array(at.time), ["09:00:00", dt.time(9)]),
    ]:
        model = ftrl.TableRegressor(learner=learner)
        model.learn({"at": column}, y)
        served = pickle.loads(pickle.dumps(model.snapshot()))
        assert served.columns == {"at": "time"}
        (found,) = {served.predict_one({"at": time}) for time in spellings}
        assert found == pytest.approx(100, abs=8)


@pytest.mark.parametrize(
    ("cell", "error", "words"),
    [
        (
            dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc),
            ValueError,
            "2024-01-01T00:00:00Z, .* no zone",
        ),
        (dt.time(9), ValueError, "no zone"),
        (dt.time(9, tzinfo=dt.timezone.utc), TypeError, "time with a zone"),
        (1700000000, TypeError, "holds times"),
        *(
            (text, TypeError, "ISO text")
            for text in (
                "?",
                "1/2/2024",
                "2023-02-29",
                "2024-01-01T24:00",
                "2024-01-01T",
                "2024-01-01T08:00+",
            )
        ),
    ],
)
def test_what_is_not_the_columns_kind_of_time_changes_nothing(cell, error, words):
    model = ftrl.TableRegressor()
    for table in (rows_of([NAIVE[0], cell]), table_of([NAIVE[0], cell])):
        with pytest.raises(error, match=f"'at': row 1 .*{words}"):
            model.learn(table, [1, 2])
    assert pickle.dumps(model) == pickle.dumps(ftrl.TableRegressor())


def test_a_time_named_as_a_category_is_its_iso_text_and_as_a_number_its_seconds():
    times = pd.to_datetime(["2024-05-17", "2024-05-17 08:30:00.25"], format="ISO8601")
    for column in (times, list(times), pd.Categorical(times)):
        spelled = rows_of(["2024-05-17", "2024-05-17T08:30:00.25"])
        assert_hashed_as(table_of(column), spelled, ftrl.Features(categorical="at"))
    assert_hashed_as(
        table_of(times), rows_of(t.timestamp() for t in times), ftrl.Features(numeric="at")
    )


def test_times_at_the_ends_of_their_type_are_finite():
    ends = duckdb.sql("select unnest(['infinity', '-infinity', '2024-01-01']::timestamp[]) as at")
    table = pa.table(ends)
    extremes = {"at": np.array([2**63 - 1, 1 - 2**63, 0]).view("M8[s]")}
    for rows in (table, extremes):
        assert np.isfinite(ftrl.TableRegressor().learn(rows, [1, 2, 3]).predictions).all()


def test_moments_as_text_are_times_but_bare_dates_are_categories():
    at = pd.Series(pd.date_range("2024-01-01", periods=50, freq="7h")).mask(lambda s: s.index == 3)
    table = {"at": at.dt.strftime("%Y-%m-%d %H:%M").fillna(""), "day": ["2024-05-17"] * 50}
    as_text, clean = ftrl.TableRegressor(), ftrl.TableRegressor()
    as_text.learn(table, range(50))
    clean.learn(table | {"at": at}, range(50))
    assert as_text.columns == {"at": "time", "day": "categorical"}
    assert pickle.dumps(as_text) == pickle.dumps(clean)


def test_moments_after_a_placeholder_need_a_role():
    table = {"at": ["", "2024-05-17 08:30"]}
    with pytest.raises(ValueError, match=r"'at': row 1 .* in time.* in categorical"):
        ftrl.TableRegressor().learn(table, [1, 2])
    clean = {"at": [None, dt.datetime(2024, 5, 17, 8, 30)]}
    for features in (ftrl.Features(time="at"), ftrl.Features(numeric="at")):
        assert (features.transform(table, 99) != features.transform(clean, 99)).nnz == 0
