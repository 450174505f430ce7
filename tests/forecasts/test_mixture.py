"""What a Mixture forecasts, and its certificate."""

import copy
import pickle

import numpy as np
import pytest
from entries import LOSSES
from helpers import assert_bounded, assert_same_trace, close

import ftrl
from ftrl.rules import BOA, FixedShare, MLPoly

from .reference import backtest
from .streams import EVERYTHING, REGRESSION_LOSSES, every_rule, experts, joined, scale_free_rules

pytestmark = pytest.mark.every_isa


def assert_as_reference(rule, loss, forecasts, y, **options):
    mixture = ftrl.Mixture(forecasts.shape[1], loss=LOSSES[loss], rule=rule)
    found = mixture.learn(forecasts, y, **options, **EVERYTHING)
    expected = backtest(rule, loss, forecasts, y, **options)
    for name in ("losses", "predictions", "actions", "regret", "bound"):
        close(getattr(found, name), getattr(expected, name), 1e-9)
    assert np.array_equal(
        [mixture.regret(), mixture.regret_bound()], [found.regret[-1], found.bound[-1]]
    )
    assert mixture.rounds == len(y)
    close(mixture.cumulative_loss, np.nansum(found.losses))


@every_rule
@pytest.mark.parametrize("dim", [1, 2, 3, 5, 8, 9, 17, 65])
def test_any_number_of_experts(rule, dim, rng):
    assert_as_reference(rule, "squared", *experts(rng, 40, dim))


@every_rule
@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
def test_absences_confidences_gaps_and_delays(rule, loss, rng):
    forecasts, y = experts(rng, 60, 4, absent=0.3)
    y[[0, 20, 21]] = np.nan
    awake = rng.choice([0, 0.25, 1, 1], (60, 4))
    assert_as_reference(rule, loss, forecasts, y, awake=awake, delay=rng.integers(0, 6, 60))


@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
@pytest.mark.parametrize("dim", [2, 3, 9])
@pytest.mark.parametrize("delay", [0, 3])
def test_the_default_among_wild_values(loss, dim, delay, rng):
    forecasts, y = experts(rng, 200, dim, absent=0.03)
    forecasts[[20, 21, 22, 60], 0] = forecasts[80:85, 1:] = -900
    y[[0, 40, 100, 110]] = 500
    if loss != "poisson":
        y[150:] += 300
        forecasts[150:, 0] += 300
    assert_as_reference(None, loss, forecasts, y, delay=delay)


def test_forgetting_over_many_rescalings(rng):
    assert_as_reference(None, "squared", *experts(rng, 800, 3))


@pytest.mark.parametrize(
    ("rule", "predictions", "regret", "bound"),
    [
        (MLPoly(), [0.218289085546, 3.23676561879, 2.34849676917], 5.79308215769, 19.430339505),
        (BOA(), [0.817860290019, 1.12885197219, 1.08630598556], 7.63804357673, 17.9529871241),
        (
            FixedShare(0.5, 0.1),
            [0.965360000858, 3.61853525554, 1.99719955361],
            2.00423852093,
            7.08728792824,
        ),
    ],
)
def test_worked_example(rule, predictions, regret, bound):
    """`regret` is the linearised one, which exceeds the true one by half the squared gaps."""
    mixture, awake = ftrl.Mixture(3, rule=rule), [[1, 1, 1], [1, 0.5, 1], [0, 1, 1], [1, 1, 1]]
    found = mixture.learn([[0, 1, 4]] * 4, [1, 3, 2, 1], awake=awake).predictions
    close(found, [5 / 3, *predictions])
    close(mixture.regret()[2] + np.sum((found - 4) ** 2) / 2, regret)
    close(mixture.regret_bound()[2], bound)


@every_rule
@pytest.mark.parametrize("loss", ["squared", "pinball"])
@pytest.mark.parametrize("backlog", [0, 12])
def test_the_bound_holds_against_outcomes_that_react(rule, loss, backlog, rng):
    mixture, waiting, regret = ftrl.Mixture(3, loss=LOSSES[loss], rule=rule), {}, np.zeros(3)
    highest = 0
    for key in range(400):
        forecasts = np.where(rng.random(3) < 0.2, np.nan, [0, 1, rng.standard_t(2)])
        awake = rng.choice([0.5, 1], 3) * ~np.isnan(forecasts)
        waiting[key] = mixture.issue(key, forecasts, awake=awake), forecasts, awake
        while len(waiting) > rng.integers(0, backlog + 1):
            due = rng.choice(list(waiting))
            issued, theirs, confidences = waiting.pop(due)
            y = float(issued < 0.5)
            alone = [ftrl.Mixture(1, loss=LOSSES[loss]).learn([f], [y]).losses[0] for f in theirs]
            regret += np.nan_to_num(confidences * (mixture.resolve(due, y) - np.array(alone)))
            assert_bounded(mixture.regret(), mixture.regret_bound())
            highest = max(highest, regret.max())
    close(mixture.regret(), regret)
    assert highest > 0


@every_rule
@pytest.mark.parametrize("dim", [3, 7, 12, 21])
@pytest.mark.parametrize("delay", [0, 3])
def test_cuts_and_copies_change_no_bit(rule, dim, delay, rng, tmp_path):
    forecasts, y = experts(rng, 50, dim, absent=0.2 / dim)
    whole, cut, traces = ftrl.Mixture(dim, rule=rule), ftrl.Mixture(dim, rule=rule), []
    for rows in np.split(np.arange(50), [1, 2, 2, 9, 30]):
        traces.append(cut.learn(forecasts[rows], y[rows], delay=delay, **EVERYTHING))
        cut.save(tmp_path / "saved")
        cut = copy.deepcopy(ftrl.load(tmp_path / "saved"))
    plain = whole.learn(forecasts, y, delay=delay)
    assert np.array_equal(plain.predictions, joined(traces).predictions, equal_nan=True)
    assert pickle.dumps(whole) == pickle.dumps(cut)
    whole.reset()
    assert_same_trace(whole.learn(forecasts, y, delay=delay, **EVERYTHING), joined(traces))


@every_rule
@pytest.mark.parametrize("delay", [0, 4])
def test_live_use_has_the_bits_of_a_backtest(rule, delay, rng):
    forecasts, y = experts(rng, 30, 6, absent=0.1)
    tested, live = ftrl.Mixture(6, rule=rule), ftrl.Mixture(6, rule=rule)
    trace = tested.learn(forecasts, y, delay=delay)
    for t, row in enumerate(forecasts):
        assert live.predict(row) == live.issue(f"day {t}", row) == trace.predictions[t]
        live.issue(t, row + 1)
        live = pickle.loads(pickle.dumps(live))
        live.cancel(t)
        if t >= delay:
            assert live.resolve(f"day {t - delay}", y[t - delay]) == trace.losses[t - delay]
    assert live.waiting == [f"day {t}" for t in range(30 - delay, 30)]
    for member in ("regret", "regret_bound"):
        assert np.array_equal(getattr(live, member)(), getattr(tested, member)())
    assert np.array_equal(live.weights, tested.weights)


def test_an_issued_row_brings_delayed_outcomes_nearer():
    mixture = ftrl.Mixture(2, rule=MLPoly())
    mixture.learn([[0, 4]], [0], delay=2)
    assert [mixture.issue(key, [0, 4]) for key in range(3)] == [2, 2, 0]


@every_rule
def test_a_backtest_does_not_see_the_future(rule, rng):
    forecasts, y = experts(rng, 40, 4)
    before = ftrl.Mixture(4, rule=rule).learn(forecasts, y, delay=7).predictions
    y[10] += 1
    after = ftrl.Mixture(4, rule=rule).learn(forecasts, y, delay=7).predictions
    assert np.flatnonzero(before != after)[0] == 18


@every_rule
def test_an_absent_expert_gives_up_its_weight_and_returns(rule, rng):
    mixture = ftrl.Mixture(3, rule=rule)
    mixture.learn([[np.nan] * 3], [5], actions=True)
    assert np.array_equal(mixture.regret(), [0, 0, 0])
    mixture.learn(rng.normal(size=(200, 3)), np.zeros(200))
    weights = mixture.weights
    trace = mixture.learn(
        [[np.nan, 1, 2], [np.nan] * 3, [1, 2, 3]], [0, 0, 0], delay=9, actions=True
    )
    close(trace.actions[1:], [np.zeros(3), weights])
    assert np.isnan([trace.predictions[1], trace.losses[1]]).all()
    assert trace.actions[0, 0] == 0
    if rule is not None:  # whose members each share it out
        close(trace.actions[0, 1:], weights[1:] / weights[1:].sum())


@every_rule
@pytest.mark.parametrize("dim", [1, 3, 7, 1000])
def test_experts_that_agree_teach_nothing(rule, dim, rng):
    mixture, agreed = ftrl.Mixture(dim, rule=rule), rng.normal(size=50)
    trace = mixture.learn(np.tile(agreed[:, None], dim), rng.normal(size=50))
    assert np.array_equal(trace.predictions, agreed)
    close(mixture.weights, np.full(dim, 1 / dim))


@pytest.mark.parametrize("bias", [0, 1])
def test_a_leader_and_its_twins_are_followed_for_good(bias, rng):
    y = rng.normal(size=5000)
    forecasts = (y + bias)[:, None] + [0, 0, 0, 1] * (1 + rng.random((5000, 1)))
    trace = ftrl.Mixture(4, rule=MLPoly()).learn(forecasts, y)
    assert np.array_equal(trace.predictions[1:], forecasts[1:, 0])
    # The default's simple weights leave no expert out, but the last one's soon all but vanishes.
    close(ftrl.Mixture(4).learn(forecasts, y).predictions[20:], forecasts[20:, 0])


@scale_free_rules
@pytest.mark.parametrize("loss", ["squared", "pinball"])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-100, 0), (3e-7, 0), (1e3, -1e6), (-1, 0), (1e99, 0)]
)
def test_scales_and_shifts_change_no_weight(rule, loss, scale, shift):
    mirrored = ftrl.losses.Pinball(0.2) if loss == "pinball" and scale < 0 else LOSSES[loss]
    for seed in range(12):
        forecasts, y = experts(np.random.default_rng(seed), 600, 3, absent=0.4 * (seed % 2))
        plain = ftrl.Mixture(3, loss=LOSSES[loss], rule=rule).learn(forecasts, y, actions=True)
        moved = ftrl.Mixture(3, loss=mirrored, rule=rule)
        trace = moved.learn(scale * forecasts + shift, scale * y + shift, **EVERYTHING)
        close(trace.actions, plain.actions, 1e-7)
        assert np.all(trace.regret <= trace.bound + 1e-9 * np.abs(trace.bound).max())


@every_rule
@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
def test_values_at_the_limits_leave_a_state_that_works(rule, loss, rng):
    sizes = [0, 5e-324, 1e-200, 1e-100, 1, 1e50, 1e100]
    for _ in range(40):
        used = rng.choice(sizes, 3)
        forecasts = rng.choice(used, (30, 3)) * rng.choice([-1, 0.5, 1, np.nan], (30, 3))
        forecasts = np.minimum(forecasts, 230) if loss == "poisson" else forecasts
        awake = rng.choice([5e-324, 1e-20, 1, 1], (30, 3))
        mixture = ftrl.Mixture(3, loss=LOSSES[loss], rule=rule)
        trace = mixture.learn(
            forecasts, rng.choice(used, 30), awake=awake, delay=rng.integers(3), **EVERYTHING
        )
        close(trace.actions.sum(axis=1), ~np.isnan(forecasts).all(axis=1))
        assert np.isfinite([trace.regret, trace.bound]).all()
        close(copy.copy(mixture).weights.sum(), 1)


def test_the_default_follows_a_change_of_leader(rng):
    noise = np.repeat([[0.1, 1, 1], [1, 0.1, 1], [1, 1, 0.1]] * 2, 400, axis=0)
    forecasts, y = noise * rng.normal(size=noise.shape), np.zeros(len(noise))
    default, plain = (
        ftrl.Mixture(3, rule=r).learn(forecasts, y).losses.sum() for r in (None, MLPoly())
    )
    assert default < 0.61 * plain


@scale_free_rules
@pytest.mark.parametrize("idle", [[1, 1, 1], [1e100, np.nan, np.nan], [0, 0, 0]])
def test_rounds_that_teach_nothing_change_no_later_forecast(rule, idle, rng):
    (forecasts, y), last = experts(rng, 40, 3), [[1e99, 2e99, 3e99]]
    plain, rested = ftrl.Mixture(3, rule=rule), ftrl.Mixture(3, rule=rule)
    for rows in (slice(20), slice(20, 40)):
        rested.learn([idle] * 3000, np.zeros(3000))
        close(rested.predict(last), plain.predict(last))
        close(*(mixture.learn(forecasts[rows], y[rows]).predictions for mixture in (rested, plain)))
    close(rested.regret_bound(), plain.regret_bound())


@scale_free_rules
def test_the_bound_of_an_expert_that_missed_a_huge_round(rule):
    mixture = ftrl.Mixture(3, rule=rule)
    for row in ([0, 4, 5], [np.nan, 1e100, -1e99], [0, 4, 5]):
        mixture.learn([row] * 5, [0] * 5)
        assert np.all(mixture.regret() <= mixture.regret_bound())


def test_a_long_run_of_slight_regrets_before_a_huge_forecast():
    mixture = ftrl.Mixture(3)
    mixture.learn([[0, 1, 8]] + [[1e-130, 2e-130, 4e-130]] * 3000, np.zeros(3001))
    assert 1e99 <= mixture.predict([1e99, 2e99, 3e99]) <= 3e99
