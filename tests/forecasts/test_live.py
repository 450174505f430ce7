"""Issuing and resolving has the bits of a backtest, and a mixture's intervals cover."""

import copy
import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_trace, close
from scipy.signal import lfilter

import ftrl

from .streams import EVERYTHING, every_rule, experts, refused

LEARNERS = {
    "default": ftrl.Mixture(4),
    "intervals": ftrl.Mixture(4, coverage=0.8),
    "BOA": ftrl.Mixture(4, rule=ftrl.rules.BOA(), loss="absolute", coverage=0.8),
    "tracker": ftrl.QuantileTracker(0.8),
    "fixed tracker": ftrl.QuantileTracker(0.8, eta=0.1),
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def rough_rows(rng, learner, count):
    """The arguments before the outcomes, and those. They have gaps and wild values."""
    forecasts, y = experts(rng, count, 4, absent=0.15)
    forecasts[rng.random(forecasts.shape) < 0.01] = 9999
    forecasts[7] = np.nan
    y[rng.random(count) < 0.05], y[rng.random(count) < 0.02] = np.nan, 5000
    return [forecasts] * isinstance(learner, ftrl.Mixture), y


def reopened(model, folder):
    model.save(folder / "saved")
    return ftrl.load(folder / "saved")


@pytest.mark.every_isa
@every_learner
@pytest.mark.parametrize("most_delay", [0, 6])
def test_one_series(learner, most_delay, rng, tmp_path):
    (rows, y), delays = rough_rows(rng, learner, 120), rng.integers(0, most_delay + 1, 120)
    tested, live, first = copy.copy(learner), copy.copy(learner), date(2024, 1, 1)
    trace = tested.learn(*rows, y, delay=delays)
    for t in range(120):
        margin = getattr(live, "margin", None)
        issued = live.issue(first + timedelta(t), *(part[t] for part in rows))
        np.testing.assert_equal(issued, trace.predictions[t])
        if margin is not None:
            np.testing.assert_equal(
                [issued - margin, issued + margin], [trace.lower[t], trace.upper[t]]
            )
        live = reopened(live, tmp_path) if t % 20 == 0 else pickle.loads(pickle.dumps(live))
        for s in np.flatnonzero(np.arange(120) + delays == t).tolist():
            np.testing.assert_equal(live.resolve(first + timedelta(s), y[s]), trace.losses[s])
    late = np.flatnonzero(np.arange(120) + delays >= 120).tolist()
    assert live.waiting == [first + timedelta(s) for s in late]
    assert live.rounds == 120 - len(late)
    assert (live.coverage, live.coverage_bound()) == (tested.coverage, tested.coverage_bound())


@pytest.mark.every_isa
@every_learner
@pytest.mark.parametrize("backtested_days", [0, 25])
def test_a_panel_of_shops_and_horizons(learner, backtested_days, rng, tmp_path):
    """It may go live after a backtest, whose delays still hold some outcomes back."""
    table = pd.MultiIndex.from_product(
        [range(60), ["a", "b"], [0, 1, 5]], names=["day", "shop", "late"]
    ).to_frame(index=False)
    (rows, y), keys, ids = (
        rough_rows(rng, learner, len(table)),
        table[["shop", "late"]],
        table["day"],
    )
    trace = ftrl.Panel(learner).learn(*rows, y, keys=keys, delay=table["late"])
    live, past = ftrl.Panel(learner), ids < backtested_days
    live.learn(*(part[past] for part in rows), y[past], keys=keys[past], delay=table["late"][past])
    for day in range(backtested_days, 60):
        new, due = ids == day, (ids + table["late"] == day) & ~past
        options = {"intervals": True} if trace.lower is not None else {}
        found = live.issue(ids[new], *(part[new] for part in rows), keys=keys[new], **options)
        expected = [trace.predictions, trace.lower, trace.upper] if options else trace.predictions
        np.testing.assert_array_equal(found, np.array(expected)[..., new])
        live = reopened(live, tmp_path) if day % 10 == 0 else copy.deepcopy(live)
        np.testing.assert_array_equal(
            live.resolve(ids[due], y[due], keys=keys[due]), trace.losses[due]
        )
    assert live.waiting == [
        ((shop, late), day) for shop in "ab" for late in (1, 5) for day in range(60 - late, 60)
    ]
    assert live["b", 1].waiting == [59]
    assert live.rounds == len(table) - 12 == pickle.loads(pickle.dumps(live)).rounds


@every_learner
def test_many_rows_of_a_series_in_one_call(learner, rng):
    (rows, y), keys, ids = (
        rough_rows(rng, learner, 900),
        rng.integers(0, 3, 900),
        rng.permutation(900),
    )
    rows, order = [part.astype("f4") for part in rows], rng.permutation(900)[:700]
    panel, alone = ftrl.Panel(learner), [copy.copy(learner) for _ in range(3)]
    issued = [alone[keys[r]].issue(ids[r], *(part[r] for part in rows)) for r in range(900)]
    np.testing.assert_array_equal(panel.issue(ids, *rows, keys=keys), issued)
    losses = [alone[keys[r]].resolve(ids[r], y[r]) for r in order[:600]]
    np.testing.assert_array_equal(
        panel.resolve(ids[order[:600]], y[order[:600]], keys=keys[order[:600]]), losses
    )
    panel.cancel(ids[order[600:]], keys=keys[order[600:]])
    for r in order[600:]:
        alone[keys[r]].cancel(ids[r])
    assert [pickle.dumps(panel[key]) for key in range(3)] == list(map(pickle.dumps, alone))
    panel.reset()
    assert pickle.dumps(panel) == pickle.dumps(ftrl.Panel(learner))


def test_a_panel_issues_from_named_columns_and_with_confidences():
    table = pd.DataFrame({"day": pd.Timestamp("2024-03-01"), "shop": ["x", "y"], "a": 0, "b": 6})
    panel = ftrl.Panel(ftrl.Mixture(["a", "b"]))
    close(panel.issue("day", table, keys="shop", awake={"a": 0.5}), [4, 4])
    assert panel.waiting == [(shop, datetime(2024, 3, 1)) for shop in "xy"]
    close(panel.resolve([date(2024, 3, 1)], [None], keys=["y"]), [np.nan])
    assert panel["y"].weights.tolist() == [0.5, 0.5]


@every_learner
def test_a_bad_row_is_named_and_changes_nothing(learner):
    panel, count = ftrl.Panel(learner), 1000
    rows = [np.ones((count, 4))] * isinstance(learner, ftrl.Mixture)
    keys, ids, y = np.arange(count) % 300, np.arange(count), np.ones(count)
    panel.issue(ids, *rows, keys=keys)

    def ending(column, last):
        return [*column[:-1].tolist(), last]

    for call, message in [
        (
            lambda: panel.issue(ending(ids + count, 99), *rows, keys=keys),
            "ids: row 999 is 99, which is repeated in the series 99",
        ),
        (
            lambda: panel.issue(ending(ids, 699), *rows, keys=keys + 300),
            "ids: row 999 is 699, which is repeated",
        ),
        (lambda: panel.issue(ending(ids, None), *rows, keys=keys + 300), "ids: row 999 is missing"),
        (
            lambda: panel.issue(ids, *rows, keys=ending(keys + 300, None)),
            "keys: row 999 is missing",
        ),
        (lambda: panel.issue(ids[1:], *rows, keys=keys + 300), "ids must have 1000 entries"),
        (
            lambda: panel.resolve(ending(ids, 0), y, keys=keys),
            "ids: row 999 is 0, which is unknown in the series 99",
        ),
        (
            lambda: panel.resolve(ending(ids, 99), y, keys=keys),
            "ids: row 999 is 99, which is repeated",
        ),
        (
            lambda: panel.resolve(ids, y, keys=ending(keys, ("x", date(2024, 5, 17)))),
            r"row 999 is the unknown key \('x', 2024-05-17\)",
        ),
        (lambda: panel.resolve(ids, ending(y, np.inf), keys=keys), "row 999 is inf"),
        (lambda: panel.resolve(ids, y, keys=["shop", "h"]), "keys must have 1000 entries"),
        (lambda: panel.resolve(ids, y[1:], keys=keys), "y must have 1000 entries"),
        (lambda: panel.resolve(pd.Series(ids), pd.Series(y)[::-1], keys=keys), "another order"),
        (lambda: panel.cancel(ending(ids, 0), keys=keys), "ids: row 999 is 0, which is unknown"),
    ]:
        refused(panel, call, message)
    if rows:
        rows[0][-1, 2] = np.inf
        refused(panel, lambda: panel.issue(ids, *rows, keys=keys + 300), "row 999 has inf")
    assert len(panel.resolve(ids, y, keys=keys)) == count
    assert (len(panel), panel.waiting) == (300, [])


@every_learner
@pytest.mark.parametrize("null", [None, np.nan, pd.NA, np.float32("nan")])
def test_any_null_ends_the_wait(learner, null):
    live = copy.copy(learner)
    live.issue(1, *[[0, 1, 2, 3]] * isinstance(live, ftrl.Mixture))
    assert np.isnan(live.resolve(1, null))
    assert (live.waiting, live.rounds, live.cumulative_loss) == ([], 1, 0)


def test_calls_for_another_kind_of_panel():
    mixtures, trackers = ftrl.Panel(ftrl.Mixture(1)), ftrl.Panel(ftrl.QuantileTracker(0.5))
    dense = ftrl.Panel(ftrl.FTRL(1))
    refused(mixtures, lambda: mixtures.issue([1], keys=[1]), "needs the experts", TypeError)
    refused(mixtures, lambda: mixtures.issue([1], [1], keys=[1], intervals=True), "has a coverage")
    refused(trackers, lambda: trackers.issue([1], [1], keys=[1]), "only ids and keys", TypeError)
    refused(dense, lambda: dense.cancel([1], keys=[1]), "mixtures or trackers", TypeError)


@every_rule
@pytest.mark.parametrize("delay", [0, 2])
def test_a_gap_in_the_outcomes_teaches_nothing(rule, delay, rng):
    forecasts, y = experts(rng, 60, 3)
    whole, cut = (ftrl.Mixture(3, rule=rule, coverage=0.9) for _ in range(2))
    trace = whole.learn(forecasts, np.ma.array(y, mask=np.arange(60) >= 40), delay=delay)
    cut.learn(forecasts[:40], y[:40], delay=delay)
    for key in range(delay):
        cut.issue(key, forecasts[0])
    assert np.array_equal(trace.predictions[42:], cut.predict(forecasts[42:]))
    assert np.isnan(trace.losses[40:]).all()
    assert (whole.rounds, whole.cumulative_loss, whole.margin) == (
        60,
        cut.cumulative_loss,
        cut.margin,
    )


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("delay", [0, 1, 7, 24])
def test_a_mixtures_intervals_cover(level, delay, rng):
    y = rng.normal(size=4000).cumsum()
    forecasts = y[:, None] + lfilter([1], [1, -0.9], rng.standard_t(3, (4000, 3)), axis=0)
    mixture = ftrl.Mixture(3, coverage=level)
    trace = mixture.learn(forecasts, y, delay=delay)
    inside = (trace.lower <= y) & (y <= trace.upper)
    assert abs(inside.mean() - level) < 0.02
    assert mixture.coverage == inside[: 4000 - delay].mean()
    assert abs(mixture.coverage - level) <= mixture.coverage_bound() < 0.05
    assert np.array_equal(np.isinf(trace.upper), np.arange(4000) <= delay)
    assert np.array_equal(
        trace.predictions, ftrl.Mixture(3).learn(forecasts, y, delay=delay).predictions
    )


@pytest.mark.parametrize("delay", [0, 3])
def test_intervals_are_the_same_in_any_cuts(delay, rng):
    forecasts, y = experts(rng, 50, 3, absent=0.4)
    whole, cut = (ftrl.Mixture(3, coverage=0.9) for _ in range(2))
    trace = whole.learn(forecasts, y, delay=delay)
    parts = [cut.learn(forecasts[[t]], y[[t]], delay=delay, **EVERYTHING) for t in range(50)]
    np.testing.assert_array_equal(trace.upper, [part.upper[0] for part in parts])
    assert pickle.dumps(whole) == pickle.dumps(cut)
    whole.reset()
    assert_same_trace(whole.learn(forecasts, y, delay=delay), trace)


def test_perfect_forecasts_give_no_empty_interval_and_are_not_paid_for_later(rng):
    y = rng.normal(size=3500) * (np.arange(3500) >= 3000)
    mixture = ftrl.Mixture(1, coverage=0.9)
    trace = mixture.learn(np.zeros(3500), y)
    inside = (trace.lower <= y) & (y <= trace.upper)
    assert inside[:3000].all()
    assert abs(inside[3000:].mean() - 0.9) < 0.02
    assert 0.08 < mixture.coverage - 0.9 <= mixture.coverage_bound()


def test_poisson_intervals_are_for_the_counts(rng):
    y = rng.poisson(50, 3000)
    trace = ftrl.Mixture(2, loss="poisson", coverage=0.9).learn(np.log([[40, 60]] * 3000), y)
    assert abs(np.mean((trace.lower <= y) & (y <= trace.upper)) - 0.9) < 0.01


def test_without_a_coverage_there_are_no_intervals():
    mixture = ftrl.Mixture(2)
    trace = mixture.learn([[0, 4]], [1])
    assert [
        trace.lower,
        trace.upper,
        mixture.margin,
        mixture.coverage,
        mixture.coverage_bound(),
    ] == [None] * 5
