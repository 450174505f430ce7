"""The default rule on short series, among wild values, and where the world really changes."""

import numpy as np
import pytest
from helpers import assert_bounded, close
from scipy.signal import lfilter

import ftrl

NOISE = np.array([0.2, 1, 1, 1, 1, 1])


def predictions(forecasts, y, loss="squared", **options):
    mixture = ftrl.Mixture(forecasts.shape[1], loss=loss)
    trace = mixture.learn(forecasts, y, regret=True, **options)
    assert_bounded(trace.regret, trace.bound)
    return trace.predictions


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def lagged_experts(y, delay=0):
    """The last value known, three running means, and the value of a season ago."""
    smooth = [lfilter([a], [1, a - 1], y - y[0]) + y[0] for a in (0.5, 0.2)]
    window = np.convolve(y, np.ones(12) / 12)[: len(y)]
    known = [v[11 : -1 - delay] for v in (y, *smooth, window)]
    return np.column_stack([*known, y[delay:-12]]), y[12 + delay :]


def monthly_series(rng, rows):
    season = rng.uniform(0, 3) * np.sin(np.arange(rows) * np.pi / 6)
    return 100 + season + rng.uniform(0, 1) * rng.normal(size=rows).cumsum() + rng.normal(size=rows)


def test_on_short_series_it_is_as_good_as_simple_weights(rng):
    ratios = []
    for _ in range(300):
        forecasts, y = lagged_experts(monthly_series(rng, 48))
        losses = np.square(forecasts - y[:, None])
        weights = (np.cumsum(losses, axis=0) - losses + 1e-30) ** -2
        simple = np.average(forecasts, axis=1, weights=weights)
        ratios.append(rmse(predictions(forecasts, y) - y) / rmse(simple - y))
    assert np.exp(np.log(ratios).mean()) < 1.01


@pytest.mark.parametrize("rows", [[0], [1], [5], [1000], [300, 600, 900]])
@pytest.mark.parametrize("wild", [15, -9999, 1e100])
@pytest.mark.parametrize("delay", [0, 24])
def test_a_wild_outcome_costs_little_afterwards(rows, wild, delay, rng):
    forecasts, y = rng.normal(size=(3000, 6)) * NOISE, np.zeros(3000)
    clean = predictions(forecasts, y, delay=delay)
    y[rows] = wild
    after = slice(rows[-1] + 1, None)
    assert rmse(predictions(forecasts, y, delay=delay)[after]) < 1.05 * rmse(clean[after])


@pytest.mark.parametrize("loss", ["absolute", ftrl.losses.Huber(5.0), "poisson"])
def test_so_it_does_under_other_losses(loss, rng):
    forecasts, y = 3 + 0.3 * rng.normal(size=(3000, 6)) * NOISE, np.full(3000, 3.0)
    y = rng.poisson(np.exp(y)).astype(float) if loss == "poisson" else y
    clean = predictions(forecasts, y, loss)
    y[500] = 1e7
    assert rmse(predictions(forecasts, y, loss)[501:] - 3) < 1.05 * rmse(clean[501:] - 3)


@pytest.mark.parametrize("loss", ["squared", ftrl.losses.Huber(1.0), "poisson"])
@pytest.mark.parametrize("wild", [1e8, 1e30])
def test_the_rounding_of_a_wild_round_does_not_pass_the_bound(loss, wild, rng):
    for _ in range(50):
        trace = ftrl.Mixture(4, loss=loss).learn(rng.random((3, 4)), [wild, 1, 0], regret=True)
        assert np.all(trace.regret <= trace.bound)


@pytest.mark.parametrize("delay", [0, 6])
@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [0, 2, 3]])
def test_so_it_does_where_the_experts_repeat_it(delay, columns, rng):
    series = monthly_series(rng, 3000)
    forecasts, y = lagged_experts(series, delay)
    clean = predictions(forecasts[:, columns], y, delay=delay)
    forecasts, wild = lagged_experts(np.where(np.arange(3000) == 500, 9999, series), delay)
    forecasts[-1, 0] = 9999  # the guard must still be up
    hurt = predictions(forecasts[:, columns], wild, delay=delay)
    assert rmse((hurt - y)[550:]) < 1.05 * rmse((clean - y)[550:])


@pytest.mark.parametrize("rows", [[0], [1], [400], range(400, 480), [100, 200, 300]])
@pytest.mark.parametrize("wild", [9999, -1e100])
@pytest.mark.parametrize("dim", [3, 6])
def test_a_wild_forecast_is_an_absent_one(rows, wild, dim, rng):
    forecasts, y = 10 + rng.normal(size=(500, dim)) * NOISE[:dim], np.full(500, 10.0)
    traces = []
    for value in (wild, np.nan):
        forecasts[rows, 0] = value
        traces.append(ftrl.Mixture(dim).learn(forecasts, y, delay=2, actions=True, regret=True))
    for field in ("predictions", "actions", "regret", "bound"):
        close(*(getattr(trace, field) for trace in traces), 1e-6)


def test_so_it_is_among_experts_that_always_agreed():
    mixture = ftrl.Mixture(3)
    mixture.learn([[10, 10, 10]] * 5, [9, 11, 10, 9, 11])
    assert mixture.predict([10, 9999, 10]) == 10


@pytest.mark.parametrize("stuck", [0, 9999])
@pytest.mark.parametrize("delay", [0, 6, 12])
def test_a_stuck_expert_stays_out_while_the_series_moves(stuck, delay, rng):
    y = 1000 + 500 * np.sin(np.arange(500) * np.pi / 12)
    forecasts = y[:, None] + rng.normal(size=(500, 4))
    forecasts[100:, 0] = stuck
    assert np.abs(predictions(forecasts, y, delay=delay) - y).max() < 10


def test_it_is_back_for_only_a_round_if_an_outcome_is_as_wild(rng):
    forecasts, y = 10 + rng.normal(size=(400, 4)), np.full(400, 10.0)
    forecasts[100:, 0] = y[300] = 9999
    assert np.flatnonzero(predictions(forecasts, y) > 20).tolist() == [301]


@pytest.mark.parametrize(("dim", "stuck"), [(2, 1), (3, 2), (6, 4)])
def test_where_most_go_wild_the_first_outcome_settles_it(dim, stuck, rng):
    forecasts, y = 10 + rng.normal(size=(600, dim)) * NOISE[:dim], np.full(600, 10.0)
    clean = predictions(forecasts, y)
    forecasts[200:300, :stuck] = 9999
    hurt = predictions(forecasts, y)
    assert np.abs(hurt[201:] - 10).max() < 5
    assert rmse(hurt[300:] - 10) < 1.1 * rmse(clean[300:] - 10)


def test_experts_that_all_drift_apart_are_all_kept(rng):
    forecasts = rng.normal(size=(101, 7))
    forecasts[100] = 1e4 * np.arange(7)
    trace = ftrl.Mixture(7, rule=None).learn(forecasts, np.zeros(101), actions=True, regret=True)
    assert np.all(trace.regret[100] != trace.regret[99])


@pytest.mark.parametrize("dim", [2, 3, 6])
@pytest.mark.parametrize("shift", [30, -1e3, 1e9])
@pytest.mark.parametrize("delay", [0, 5])
def test_an_expert_that_alone_foresees_a_shift_is_followed(dim, shift, delay, rng):
    forecasts, y = rng.normal(size=(700, dim)) * NOISE[:dim], rng.normal(0, 0.2, 700)
    y[500:] += shift
    forecasts[500:, -1] += shift
    errors = (predictions(forecasts, y, delay=delay) - y)[503 + 2 * delay :]
    assert np.abs(errors[:10]).mean() < 2 + 0.1 * abs(shift)
    assert np.abs(errors).mean() < 2 + 0.02 * abs(shift)


@pytest.mark.parametrize("shift", [50, 1e6])
def test_a_shift_that_nobody_foresaw_is_followed(shift, rng):
    series = monthly_series(rng, 1500)
    forecasts, y = lagged_experts(series + shift * (np.arange(1500) >= 512))
    errors = predictions(forecasts, y) - y
    assert np.abs(errors[504:]).max() < 6 + 0.1 * shift
    forecasts, y = lagged_experts(series)
    assert rmse(errors[700:]) < 1.1 * rmse((predictions(forecasts, y) - y)[700:])


def test_a_shift_beyond_every_expert_moves_it_to_the_nearest(rng):
    y = rng.normal(1, 0.3, 520) + np.repeat([0, 1000], [500, 20])
    assert np.all(predictions(np.tile([0.0, 1, 4], (520, 1)), y)[506:] > 3)


def test_a_stormy_start_does_not_settle_the_weights(rng):
    noise = np.where(np.arange(2000)[:, None] < 100, [10, 10, 10, 30, 20], [3, 2, 2, 0.3, 0.1])
    errors = []
    for _ in range(10):
        *forecasts, y = (noise * rng.normal(size=(2000, 5))).T
        errors.append((predictions(np.transpose(forecasts), y) - y)[1000:])
    assert rmse(errors) < 2 * np.hypot(0.3, 0.1)  # which is the best expert's


def test_an_expert_that_foresees_rare_peaks_is_left_out_only_once(rng):
    forecasts, y = rng.normal(size=(1000, 4)), np.zeros(1000)
    y[100::100] = 500
    forecasts[100::100, 0] += 500
    first, second, *later = predictions(forecasts, y)[100::100]
    assert first < 5
    assert second > 50
    assert np.mean(later) > 400


def test_spikes_that_recur_are_no_glitch(rng):
    y = 100.0 * (rng.random(20_000) < 0.02)
    found = predictions(np.tile([0.0, 1, 4], (20_000, 1)), y)
    assert abs(found[2000:].mean() - y.mean()) < 0.4
