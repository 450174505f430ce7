"""A Panel gives the bits of each series run alone."""

import copy
import pickle
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from catalogue import CASES, every_pair
from helpers import assert_same_trace, has_regret, state, with_help_from_threads
from scipy.sparse import csr_array

import ftrl

from .streams import EVERYTHING, every_rule, experts, joined, refused


def assert_as_alone(learner, member, keys, by_row, **shared):
    """Plays the rows in two calls, with a copy in between. `by_row` has what differs by row."""

    def play(player, rows, **more):
        return getattr(player, member)(**{k: v[rows] for k, v in by_row.items()}, **shared, **more)

    panel, traces = ftrl.Panel(learner), []
    for rows in np.array_split(np.arange(len(keys)), 2):
        traces.append(play(panel, rows, keys=keys[rows]))
        panel = copy.deepcopy(panel)
    assert panel.keys() == list(panel) == list(dict.fromkeys(keys.tolist()))
    assert (len(panel), panel.rounds) == (len(set(keys)), len(keys))
    for key in panel:
        alone, its = copy.copy(learner), keys == key
        found = ftrl.Trace(*(f if f is None else f[its] for f in vars(joined(traces)).values()))
        assert_same_trace(found, play(alone, its))
        assert pickle.dumps(panel[key]) == pickle.dumps(alone)
    return panel


def unequal_keys(rng, count):
    return rng.choice(["s1", "s2", "s10", ""], count, p=[0.6, 0.3, 0.09, 0.01])


@pytest.mark.every_isa
@every_rule
@pytest.mark.parametrize("dim", [1, 5, 19])
@pytest.mark.parametrize("options", ["plain", "everything", "shared"])
def test_mixtures(rule, dim, options, rng):
    forecasts, y = experts(rng, 900, dim, absent=0.05)
    keys, by_row, shared = unequal_keys(rng, 900), {"forecasts": forecasts, "y": y}, {}
    if options == "everything":
        by_row |= {"awake": rng.random((900, dim), "f4"), "delay": rng.integers(0, 5, 900)}
        shared = EVERYTHING
    if options == "shared":
        by_row["forecasts"], shared = (
            forecasts.astype("f4"),
            {"awake": rng.random((1, dim)), "delay": 3},
        )
    mixture = ftrl.Mixture(dim, rule=rule, coverage=None if options == "plain" else 0.8)
    panel = assert_as_alone(mixture, "learn", keys, by_row, **shared)
    expected = [
        panel[key].predict([row])[0] for key, row in zip(keys[:20], forecasts, strict=False)
    ]
    np.testing.assert_array_equal(panel.predict(forecasts[:20], keys=keys[:20]), expected)


def test_delayed_outcomes_are_used_in_a_later_call_with_no_delay():
    panel = ftrl.Panel(ftrl.Mixture(2, rule=ftrl.rules.MLPoly()))
    panel.learn([[0, 4]], [0], keys=[1], delay=1)
    assert panel.learn([[0, 4]] * 4, [2] * 4, keys=[2, 2, 1, 1]).predictions.tolist() == [
        2,
        2,
        2,
        0,
    ]


def test_trackers(rng):
    keys = unequal_keys(rng, 2000)
    by_row = {"scores": np.where(rng.random(2000) < 0.1, np.nan, rng.random(2000))}
    assert_as_alone(
        ftrl.QuantileTracker(0.9), "learn", keys, by_row | {"delay": rng.integers(0, 5, 2000)}
    )
    panel = assert_as_alone(ftrl.QuantileTracker(0.9), "learn", keys, by_row)
    assert panel.predict(keys=["s2", "s1"]).tolist() == [
        panel["s2"].threshold,
        panel["s1"].threshold,
    ]


def can_be_saved(case):
    return not case.make(3)._core_state()[1]


@pytest.mark.parametrize("case", every_pair(list(filter(can_be_saved, CASES))), ids=str)
def test_every_dense_learner(case, rng):
    learner, keys, rows = case.make(3), unequal_keys(rng, 60), rng.normal(size=(60, 3))
    curves = {"actions": True, "regret": bool(has_regret(learner))}
    if hasattr(learner, "run"):
        assert_as_alone(learner, "run", keys, {"gradients": rows}, **curves)
        assert_as_alone(learner, "run", keys, {"gradients": rows.astype("f4")})
    if hasattr(learner, "learn"):
        by_row = {"X": rows, "y": rng.normal(size=60), "sample_weight": rng.random(60)}
        loss = "absolute" if "absolute" in case.entry.losses else case.loss
        panel = assert_as_alone(learner, "learn", keys, by_row, loss=loss, **curves)
        assert np.array_equal(panel.predict(rows, keys=["s2"] * 60), panel["s2"].predict(rows))


def test_hints_and_a_comparator(rng):
    learner, rows = ftrl.FTRL(2, ftrl.Ball(), eta=0.1), rng.normal(size=(80, 2))
    by_row = {"gradients": rows, "next_hints": rows[::-1]}
    panel = assert_as_alone(
        learner, "run", unequal_keys(rng, 80), by_row, regret=True, comparator=[0.5, 0]
    )
    panel.run(rows, keys=["s1", "new"] * 40)
    learner.run(rows[1::2])
    assert state(panel["new"]) == state(learner)


@pytest.mark.alone
@pytest.mark.parametrize(
    "learner", [ftrl.Mixture(2), ftrl.OGD(2, ftrl.Ball())], ids=["mixture", "dense"]
)
def test_threads_and_windows_change_no_bit(learner, rng):
    forecasts, y = experts(rng, 400_000, 2)
    keys, loss = (
        rng.zipf(1.3, 400_000),
        {} if isinstance(learner, ftrl.Mixture) else {"loss": "squared"},
    )

    def play(threads):
        panel = ftrl.Panel(learner)
        trace = panel.learn(forecasts, y, keys=keys, threads=threads, **loss)
        return (
            trace.predictions,
            panel.predict(forecasts, keys=keys, threads=threads),
            pickle.dumps(panel),
        )

    one = play(1)
    np.testing.assert_equal(with_help_from_threads(lambda: play(2)), one)
    alone = copy.copy(learner).learn(forecasts[keys == 2], y[keys == 2], **loss)
    assert np.array_equal(one[0][keys == 2], alone.predictions)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_learner_that_stops_leaves_the_rows_before_it_learned(threads, rng):
    relatives, keys = (
        1 + rng.random((200_000, 2)),
        np.arange(200_000) % 1000 + np.arange(200_000) // 100,
    )
    relatives[[170_123, 170_900]] = 0
    stopped, expected = (ftrl.Panel(ftrl.OGD(2, ftrl.Simplex())) for _ in range(2))
    with pytest.raises(ValueError, match="X: row 170123 gives a wealth that is not positive"):
        stopped.learn(relatives, keys=keys, loss="log_wealth", threads=threads)
    expected.learn(relatives[:170_123], keys=keys[:170_123], loss="log_wealth")
    assert pickle.dumps(stopped) == pickle.dumps(expected)
    for panel in (stopped, expected):
        panel.learn(relatives[171_000:], keys=keys[171_000:], loss="log_wealth")
    assert pickle.dumps(stopped) == pickle.dumps(expected)


@pytest.mark.parametrize(
    "keys", [[7, -1, 0, 7], ["7", "é", "a key of more than thirty-two bytes", "7"]]
)
def test_keys_in_any_container(keys):
    forms = [tuple, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array, pd.array]
    forms += [
        lambda k: pa.chunked_array([k[:1], k[1:]]).dictionary_encode(),
        lambda k: pd.DataFrame({"key": k}),
    ]
    if keys[0] == 7:
        forms += [lambda k: np.array(k, "i1"), lambda k: np.array(k, float)]
    for form in forms:
        panel = ftrl.Panel(ftrl.QuantileTracker(0.5, eta=1))
        assert panel.learn([9] * 4, keys=form(keys)).predictions.tolist() == [0, 0, 0, 0.5]
        assert panel.keys() == keys[:3]


def keys_after(*forms):
    panel = ftrl.Panel(ftrl.QuantileTracker(0.5))
    for keys in forms:
        panel.learn([1, 1, 1], keys=keys)
    return pickle.loads(pickle.dumps(panel)).keys()


@pytest.mark.parametrize(
    "keys",
    [
        [date(2024, 2, 29), date(1969, 12, 31)],
        [datetime(2024, 1, 1), datetime(1900, 1, 1, 8, 30, 0, 7)],
        [datetime(2024, 1, 1, hour, tzinfo=timezone(timedelta(hours=2))) for hour in (0, 1)],
        [time(0), time(23, 59, 59, 999_999)],
        [timedelta(days=400, microseconds=1), timedelta(hours=-1)],
    ],
)
def test_times_as_keys(keys):
    column = [*keys, keys[0]]
    forms = [form(column) for form in (list, pd.Series, pl.Series, pa.array, pd.Categorical)]
    assert keys_after(*forms) == keys
    for form in forms:
        assert keys_after(form) == keys


def test_a_date_is_its_midnight_and_nothing_else():
    days = [date(2024, 1, k) for k in (1, 2, 3)]
    same = [pd.to_datetime(days), np.array(days, "M8[D]"), np.array(days, "M8[ns]")]
    assert keys_after(days, *same) == days
    assert len(keys_after(days, pd.to_datetime(days, utc=True), list(map(str, days)))) == 9


def test_a_period_is_its_start():
    months = pd.period_range("2024-01", periods=3, freq="M")
    starts = [datetime(2024, month, 1) for month in (1, 2, 3)]
    assert keys_after(months, pd.Series(months), list(months), starts) == starts


def test_several_columns_as_keys():
    keys = [("x", 1, date(2024, 1, 1)), ("x1", 2**63, date(2024, 1, 2))]
    rows = [*keys, keys[0]]
    columns = {
        "shop": ["x", "x1", "x"],
        "h": np.array([1, 2**63, 1], "u8"),
        "day": [r[2] for r in rows],
    }
    frame = pd.DataFrame(columns)
    forms = [rows, list(map(list, rows)), pd.Series(rows), np.array(rows, object), columns, frame]
    forms += [[frame[name] for name in frame], pl.DataFrame(columns), pa.table(columns)]
    forms += [pl.DataFrame(columns).to_struct()]
    for form in forms:
        assert keys_after(form) == keys
    assert keys_after(*forms, pd.MultiIndex.from_frame(frame)) == keys
    apart = [("a", "bc"), ("ab", "c"), ("a", "b", "c")], [(1, 2), ("1", 2), (2, 1)]
    assert keys_after(*apart) == [*apart[0], *apart[1]]
    assert keys_after([(7,), 7, [7]]) == [7]


def test_distinct_keys_stay_apart():
    panel, keys = (
        ftrl.Panel(ftrl.QuantileTracker(0.5)),
        [7, "7", -1, 2**64 - 1, 2**63, -(2**63), "", "\0"],
    )
    panel.learn(np.ones(8), keys=keys)
    panel.learn([1, 1], keys=np.array([7, 2**63], "u8"))
    panel = pickle.loads(pickle.dumps(panel))
    assert [panel[key].rounds for key in keys] == [2, 1, 1, 1, 2, 1, 1, 1]
    assert panel.keys() == keys
    assert [key in panel for key in (np.int8(7), 7.0, 8, None, (7, 7))] == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_a_series_is_handed_out_as_a_copy_and_reset_forgets_it():
    learner = ftrl.Mixture(2, rule=ftrl.rules.MLPoly())
    panel = ftrl.Panel(learner)
    learner.learn([[0, 4]], [4])
    panel.learn([[0, 4]], [0], keys=[1], delay=0)
    panel[1].reset()
    assert panel[1].weights.tolist() == [1, 0]
    panel.learn([[0, 4]], [0], keys=[2], delay=5)
    panel.reset()
    assert pickle.dumps(panel) == pickle.dumps(ftrl.Panel(**panel.settings))
    assert len(panel.learn(np.empty((0, 2)), [], keys=[]).losses) == len(panel) == 0


def test_bad_calls_change_nothing():
    mixtures, dense, rows = (
        ftrl.Panel(ftrl.Mixture(2, rule=ftrl.rules.MLPoly())),
        ftrl.Panel(ftrl.FTRL(2, ftrl.Ball())),
        [[0, 4]] * 2,
    )
    mixtures.learn(rows, [0, 0], keys=[1, 2])
    for keys, error, message in [
        ([3, None], ValueError, "keys: row 1 is missing"),
        (pd.Series([3, np.nan]), ValueError, "keys: row 1 is missing"),
        ([3, 0.5], ValueError, "keys: row 1 is the number 0.5"),
        ([3, 2**64], ValueError, "keys: row 1 .* at most 64 bits"),
        ([3], ValueError, "keys must have 2 entries"),
        ([3, (1, None)], ValueError, "keys: row 1 is missing"),
        ([3, (1, (2, 3))], TypeError, "keys: row 1 .* nested too deeply"),
        (pd.to_datetime([0, 1]), ValueError, "keys: row 1 .* whole microseconds"),
        (np.array([0, 10**7], "M8[D]"), ValueError, "keys: row 1 .* years 1 to 9999"),
        (pd.DataFrame([[1, 2], [3, 0.5]]), ValueError, "keys: row 1 is the number 0.5"),
        ([np.ones(2), np.ones(3)], ValueError, "equally long"),
        (np.ones((2, 17)), ValueError, "1 to 16 columns"),
        ("ab", TypeError, "a value for each row"),
    ]:
        refused(mixtures, lambda keys=keys: mixtures.learn(rows, [0, 0], keys=keys), message, error)
    refused(
        mixtures, lambda: mixtures.predict(rows, keys=[1, 3]), "keys: row 1 is the unknown key 3"
    )
    refused(mixtures, lambda: mixtures["1"], "the key '1' is unknown", KeyError)
    refused(mixtures, lambda: mixtures.learn(rows, [0, 0], keys=[1, 2], threads=0), "threads")
    refused(mixtures, lambda: mixtures.run(rows, keys=[1, 2]), "use learn", TypeError)
    assert mixtures.predict(rows, keys=[1, 3], allow_new=True).tolist() == [0, 2]
    assert len(mixtures) == 2
    refused(
        mixtures,
        lambda: mixtures.learn(rows, [0, 0], keys=[1, 2], loss=1),
        r"Panel.learn\(\)",
        TypeError,
    )
    for call, message in [
        (lambda: dense.run([[0, 1], [np.nan, 1]], keys=[1, 2]), "gradients: row 1 has a NaN"),
        (
            lambda: dense.run(rows, keys=[1, 2], next_hints=[[0, 0], [np.inf, 0]]),
            "next_hints: row 1",
        ),
        (lambda: dense.run(rows, keys=[1, 2], comparator=[9, 9]), "comparator"),
        (lambda: dense.run(csr_array(rows), keys=[1, 2]), "takes dense rows"),
        (lambda: dense.learn(rows, [1, 2], keys=[1, 2], loss="logistic"), "y: row 1"),
        (lambda: dense.predict([[0, 1], [np.nan, 1]], keys=[1, 2]), "X: row 1"),
    ]:
        refused(dense, call, message)


def test_names_are_kept_exactly_if_a_row_is():
    panel, frame = ftrl.Panel(ftrl.OGD(2, ftrl.Simplex())), pd.DataFrame({"a": [1, 0], "b": [2, 0]})
    refused(panel, lambda: panel.learn(frame[::-1], keys=[1, 1], loss="log_wealth"), "row 0")
    with pytest.raises(ValueError, match="row 1"):
        panel.learn(frame, keys=[1, 1], loss="log_wealth")
    refused(panel, lambda: panel.predict(frame[["b", "a"]], keys=[1, 1]), "same order")


def test_learners_that_it_cannot_take():
    trained, waiting = ftrl.QuantileTracker(0.5), ftrl.Mixture(1)
    trained.learn_one(1)
    waiting.issue(0, [1])
    for learner, error, message in [
        (trained, ValueError, "untrained"),
        (waiting, ValueError, "untrained"),
        (ftrl.FTRL(1, eta=ftrl.Rates(lambda t: 1)), ValueError, "holds a callable"),
        (ftrl.Mixture, TypeError, "is a type"),
        (ftrl.TableRegressor(), TypeError, "is a TableRegressor"),
        (ftrl.Panel(ftrl.Mixture(1)), TypeError, "is a Panel"),
    ]:
        with pytest.raises(error, match=message):
            ftrl.Panel(learner)
