"""Tracking a quantile of a stream of scores."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import play
from ftrl._forecasts.live import Live
from ftrl._indexes import require_same_order
from ftrl._model import Trainable
from ftrl._trace import Trace
from ftrl._types import Key, Spec


def learn_scores(
    owner: Trainable,
    keyed: Spec | None,
    /,
    scores: ArrayLike,
    *,
    delay: ArrayLike = 0,
    progress: bool = False,
) -> Trace:
    """`learn`, for a tracker or for a panel of them."""
    return play(lambda report: _core.track(owner, keyed, report, scores, delay), progress)


class QuantileTracker(Live, _core.Tracker):
    """Plays a threshold that covers the share `quantile` of the scores, on any stream.

    A score is covered if it is at most the threshold that was published for it, however late it
    comes. With E = quantile * scores - the number covered, the threshold is start + eta * E. The
    promise is for the long run, not for any one round. With the scores |y - forecast|, forecast
    +- threshold is a prediction interval. While the scores have all been positive, no threshold is
    negative. A score that is NaN or missing teaches nothing.

    Args:
        quantile: between 0 and 1.
        eta: the step, in the units of the scores. None needs no tuning: after the first round,
            `start` and the step then follow the running level and spread of the scores.
        start: the first threshold.

    >>> tracker = ftrl.QuantileTracker(0.9)
    >>> _ = tracker.learn(np.random.default_rng(0).exponential(1e6, 5000))
    >>> round(tracker.coverage, 2), tracker.coverage_bound() < 0.01
    (0.9, True)
    """

    def __init__(self, quantile: float, *, eta: float | None = None, start: float = 0.0) -> None:
        _core.initialise_tracker(self, dict(quantile=quantile, eta=eta, start=start))

    def _arguments(self) -> dict[str, Any]:
        return _core.tracker_settings(self)

    @property
    def threshold(self) -> float:
        """The threshold to play now."""
        return _core.threshold(self)

    @property
    def coverage(self) -> float:
        """The share of the scores used so far that were covered; NaN before the first."""
        return _core.coverage(self)

    def learn(self, scores: ArrayLike, *, delay: ArrayLike = 0, progress: bool = False) -> Trace:
        """A round for each score. The predictions are the thresholds, played before it was seen.

        The losses are their pinball losses. `delay` is how many later thresholds are played before
        a score is used: one number, or one for each row.

        >>> ftrl.QuantileTracker(0.75, eta=1.0).learn([1, 0.5, 0.5, 1]).predictions
        array([0.  , 0.75, 0.5 , 0.25])
        """
        require_same_order(scores=scores, delay=delay)
        return learn_scores(self, None, scores, delay=delay, progress=progress)

    def issue(self, key: Key) -> float:
        """Publish the threshold, and keep it under `key` until `resolve` or `cancel`.

        >>> tracker = ftrl.QuantileTracker(0.75, eta=1.0, start=2.0)
        >>> tracker.issue("Monday"), tracker.issue("Tuesday"), tracker.waiting
        (2.0, 2.0, ['Monday', 'Tuesday'])
        """
        return _core.issue_threshold(self, key)

    def resolve(self, key: Key, score: float) -> float:
        """Judge a score against what was issued under `key`, and return its loss.

        >>> tracker = ftrl.QuantileTracker(0.75, eta=1.0, start=2.0)
        >>> _ = tracker.issue("Monday")
        >>> tracker.resolve("Monday", 3.0), tracker.threshold
        (0.75, 2.75)
        """
        return _core.resolve(self, key, score, "score")

    def coverage_bound(self) -> float:
        """A proven bound on |coverage - quantile|.

        It is about (1 + the longest delay + max |score - start| / eta) / scores. With `eta=None`,
        each score is measured by the start and the step of its own round. One wild score adds at
        most 1 / scores.

        >>> tracker = ftrl.QuantileTracker(0.75, eta=1.0)
        >>> _ = tracker.learn([1, 0.5, 0.5, 1] * 25)
        >>> round(tracker.coverage_bound(), 6)
        0.02
        """
        return _core.coverage_bound(self)
