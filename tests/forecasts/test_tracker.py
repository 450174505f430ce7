import pickle

import numpy as np
import pytest
from helpers import close
from scipy.signal import lfilter

import ftrl

from .reference import thresholds
from .streams import refused

ROUNDS = np.arange(6000)
STREAMS = {
    "heavy tails": lambda rng: np.abs(rng.standard_cauchy(6000)),
    "far from 0": lambda rng: 1e6 + rng.normal(size=6000),
    "jumps of scale": lambda rng: rng.random(6000) * np.repeat([1, 1e4, 1e-3], 2000),
    "a trend": lambda rng: ROUNDS + rng.normal(size=6000),
    "weekly spikes": lambda rng: 1.0 * (ROUNDS % 7 == 0),
    "zeros first": lambda rng: rng.random(6000) * (ROUNDS > 3000),
    "constant": lambda rng: np.full(6000, 5.0),
}


def test_worked_example():
    tracker = ftrl.QuantileTracker(0.75, eta=1)
    assert np.isnan(tracker.coverage)
    assert tracker.coverage_bound() == np.inf
    trace = tracker.learn([1, 0.5, 0.5, 1])
    assert [*trace.predictions, tracker.threshold] == [0, 0.75, 0.5, 0.25, 1]
    assert trace.losses.tolist() == [0.75, 0.0625, 0, 0.5625]
    assert (tracker.coverage, tracker.rounds, tracker.cumulative_loss) == (0.5, 4, 1.375)


@pytest.mark.parametrize("quantile", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("eta", [None, 0.3])
def test_against_the_reference_in_any_cuts(quantile, eta, rng):
    scores = rng.standard_t(2, 300)
    whole, cut = (ftrl.QuantileTracker(quantile, eta=eta, start=2) for _ in range(2))
    played = whole.learn(scores).predictions
    close([*played, whole.threshold], thresholds(scores, quantile, eta, 2))
    assert whole.coverage == np.mean(scores <= played)
    for score, threshold in zip(scores, played, strict=True):
        assert cut.threshold == cut.learn_one(score) == threshold
        cut = pickle.loads(pickle.dumps(cut))
    assert pickle.dumps(cut) == pickle.dumps(whole)
    whole.reset()
    assert np.array_equal(whole.learn(scores).predictions, played)


@pytest.mark.parametrize("stream", STREAMS.values(), ids=STREAMS)
@pytest.mark.parametrize("quantile", [0.1, 0.9, 0.99])
def test_coverage_needs_no_tuning(stream, quantile, rng):
    tracker = ftrl.QuantileTracker(quantile)
    tracker.learn(stream(rng))
    assert abs(tracker.coverage - quantile) <= min(0.01, tracker.coverage_bound())
    assert tracker.coverage_bound() < 0.1


@pytest.mark.parametrize("eta", [None, 1e-20, 0.05])
@pytest.mark.parametrize("reply", [lambda q: q, lambda q: np.nextafter(q, 9), lambda q: 2 * q + 1])
def test_the_bound_holds_against_scores_that_react(eta, reply):
    tracker = ftrl.QuantileTracker(0.8, eta=eta, start=1)
    for _ in range(1000):
        tracker.learn_one(np.clip(reply(tracker.threshold), 0, 2))
        assert abs(tracker.coverage - 0.8) <= tracker.coverage_bound() + 1e-15
    if eta == 0.05:
        assert tracker.coverage_bound() <= (2 + eta) / (eta * 1000)


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e99, 0), (3, 1000)])
def test_thresholds_follow_the_scale_and_the_level(scale, shift, rng):
    scores = rng.random(2000)
    plain = ftrl.QuantileTracker(0.9).learn(scores).predictions
    moved = ftrl.QuantileTracker(0.9, start=shift).learn(scale * scores + shift).predictions
    close((moved - shift) / scale, plain, 1e-9)


@pytest.mark.parametrize(("count", "most"), [(1, 1.5), (2, 4)])
def test_wild_scores_hardly_move_it(count, most, rng):
    scores = rng.random(600)
    scores[300 : 300 + count] = 1e12
    assert ftrl.QuantileTracker(0.9).learn(scores).predictions[300:].max() < most


def test_short_series_are_nearly_covered(rng):
    scores, keys = np.abs(rng.normal(size=50_000)), np.arange(50_000) % 500
    played = ftrl.Panel(ftrl.QuantileTracker(0.9)).learn(scores, keys=keys).predictions
    assert 0.88 < np.mean(scores <= played) < 0.92


@pytest.mark.parametrize("eta", [None, 0.3])
@pytest.mark.parametrize("fold", [np.abs, np.positive])
def test_late_scores_and_gaps_against_the_reference(eta, fold, rng):
    scores, delays = fold(rng.standard_t(2, 800)), rng.integers(0, 9, 800)
    scores[rng.random(800) < 0.1] = np.nan
    tracker = ftrl.QuantileTracker(0.2, eta=eta, start=2)
    trace = tracker.learn(scores, delay=delays)
    close([*trace.predictions, tracker.threshold], thresholds(scores, 0.2, eta, 2, delays))
    assert np.array_equal(np.isnan(trace.losses), np.isnan(scores))
    used = (np.arange(800) + delays < 800) & ~np.isnan(scores)
    assert tracker.coverage == np.mean((scores <= trace.predictions)[used])
    assert tracker.rounds == 800
    close(tracker.cumulative_loss, np.nansum(trace.losses))


LATE_STREAMS = STREAMS | {
    "errors that last": lambda rng: np.abs(lfilter([1], [1, -0.95], rng.normal(size=6000)))
}


@pytest.mark.parametrize("stream", LATE_STREAMS.values(), ids=LATE_STREAMS)
@pytest.mark.parametrize("quantile", [0.5, 0.9, 0.95])
def test_published_thresholds_cover_at_any_delay(stream, quantile, rng):
    scores = stream(rng)
    for delay in (1, 6, 24):
        tracker = ftrl.QuantileTracker(quantile)
        covered = scores <= tracker.learn(scores, delay=delay).predictions
        assert abs(covered.mean() - quantile) < 0.02
        assert tracker.coverage == covered[:-delay].mean()
        assert abs(tracker.coverage - quantile) <= tracker.coverage_bound()


@pytest.mark.parametrize("eta", [None, 0.05, 5.0])
@pytest.mark.parametrize("reply", [lambda q: q, lambda q: q + 1e-9, lambda q: 0, lambda q: 2])
def test_the_bound_holds_in_any_order_of_scores(eta, reply, rng):
    tracker, published, covered = ftrl.QuantileTracker(0.8, eta=eta, start=1), {}, []
    for key in range(1500):
        published[key] = tracker.issue(key)
        while len(published) > (0 if key % 60 == 59 else rng.integers(20, 40)):
            due = rng.choice(list(published))
            score = 0.5 if key < 30 else np.clip(reply(published[due]), 0, 2)
            covered.append(score <= published.pop(due))
            tracker.resolve(due, score)
            assert abs(tracker.coverage - 0.8) <= tracker.coverage_bound() + 1e-15
    assert tracker.coverage == np.mean(covered)


@pytest.mark.parametrize("rows", [[0], [1], [2], [4], [5], [0, 1], [0, 3]])
@pytest.mark.parametrize("wild", [50, 9999, -1e100])
@pytest.mark.parametrize("delay", [0, 24])
def test_wild_first_scores_are_soon_forgotten(rows, wild, delay, rng):
    scores = np.abs(rng.normal(0, 0.1, 500))
    clean = ftrl.QuantileTracker(0.9).learn(scores, delay=delay).predictions
    scores[rows] = wild
    played = ftrl.QuantileTracker(0.9).learn(scores, delay=delay).predictions
    assert np.all(np.abs(np.log(played[50:] / clean[50:])) < np.log(2))


@pytest.mark.parametrize("eta", [None, 10.0])
@pytest.mark.parametrize("quantile", [0.05, 0.9])
@pytest.mark.parametrize("delay", [0, 24])
def test_positive_scores_get_no_negative_threshold(eta, quantile, delay, rng):
    scores = rng.exponential(size=3000) * np.repeat([100, 1, 0.01], 1000)
    tracker = ftrl.QuantileTracker(quantile, eta=eta)
    assert tracker.learn(scores, delay=delay).predictions.min() == 0
    assert tracker.learn(-scores, delay=delay).predictions.min() < 0


def test_a_true_rise_of_the_scores_is_followed(rng):
    scores = rng.random(600) + np.repeat([0, 1000], [500, 100])
    played = ftrl.QuantileTracker(0.9).learn(scores).predictions
    assert np.mean(scores[512:] <= played[512:]) > 0.9


def test_a_bad_score_changes_nothing():
    tracker = ftrl.QuantileTracker(0.9)
    refused(tracker, lambda: tracker.learn([1, None, np.inf]), "scores: row 2 is inf")
    refused(tracker, lambda: tracker.learn([1, 2], delay=[0, -1]), "delay: row 1 is -1")
    refused(tracker, lambda: tracker.learn([1, 2], delay=[0]), "delay must have 2 entries")
    refused(tracker, lambda: tracker.learn([[1, 2]]), "one-dimensional")
    refused(tracker, lambda: tracker.learn_one(np.inf), "score is inf")
    refused(tracker, lambda: tracker.learn_one("1"), "real numbers", TypeError)
