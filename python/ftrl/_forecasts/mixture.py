"""Combining the forecasts of experts."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import play
from ftrl._forecasts.experts import by_expert
from ftrl._forecasts.live import Live
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._model import Trainable
from ftrl._named_columns import with_columns
from ftrl._parts import Loss, Rule, from_core
from ftrl._trace import Trace
from ftrl._types import Array, Key, Spec

_MOST_EXPERTS = 2**20  # the core refuses one more


def learn_forecasts(
    owner: Trainable,
    keyed: Spec | None,
    /,
    forecasts: Any,
    y: ArrayLike,
    *,
    awake: Any = None,
    delay: ArrayLike = 0,
    actions: bool = False,
    regret: bool = False,
    progress: bool = False,
) -> Trace:
    """`learn`, for a mixture or for a panel of them."""
    if hasattr(y, "name") and not _core.expert_names(owner):
        require_label_apart(forecasts, y)
    given = *by_expert(owner, forecasts, awake), y, delay, bool(actions), bool(regret)
    trace = play(lambda report: _core.learn_forecasts(owner, keyed, report, *given), progress)
    names = _core.expert_names(owner) if actions or regret else ()
    return replace(trace, names=tuple(names)) if names else trace


def predict_forecasts(
    owner: Trainable, keyed: Spec | None, /, forecasts: Any, *, awake: Any = None
) -> Any:
    return _core.predict_forecasts(owner, keyed, *by_expert(owner, forecasts, awake))


class Mixture(Live):
    """Forecasts a weighted mean of its experts' forecasts, and learns the weights as it goes.

    With weights w, confidences c and forecasts F, it forecasts p = sum(c w F) / sum(c w). A
    forecast that is NaN or missing is an absent expert, whose c is 0. The rule learns from the
    slope of the loss at p, so it competes with the best fixed blend, not only the best expert.

    Args:
        experts: their names, by which a frame's columns are then found; or their number.
        loss: a regression loss from `ftrl.losses`, or its name.
        rule: one of `ftrl.rules`. The default needs no tuning. It blends weights from each expert's
            mean loss with five forms of `MLPoly`, and is not misled by a wild forecast or outcome.
        coverage: a level, such as 0.9. It then tracks its own errors, as a `QuantileTracker` would,
            and gives an interval with each forecast.

    >>> mix = ftrl.Mixture(["low", "high"])
    >>> trace = mix.learn({"low": [9.0] * 200, "high": [13.0] * 200}, [10.0] * 200)
    >>> mix.weights.round(2), round(mix.predict({"low": 20.0, "high": 24.0}), 1)
    (array([0.75, 0.25]), 21.0)
    """

    def __init__(
        self,
        experts: int | Iterable[str],
        *,
        loss: str | Loss = "squared",
        rule: Rule | None = None,
        coverage: float | None = None,
    ) -> None:
        if isinstance(experts, str | bytes | set | frozenset):
            raise TypeError(f"experts must be a count or a list of names, but is {experts!r}")
        is_list = isinstance(experts, Iterable) and getattr(experts, "ndim", 1) > 0
        names = list(map(str, islice(experts, _MOST_EXPERTS + 1))) if is_list else []  # type: ignore[arg-type]
        arguments = dict(experts=names, loss=loss, rule=rule, coverage=coverage)
        _core.initialise_mixture(self, len(names) if is_list else experts, arguments)

    def _arguments(self) -> dict[str, Any]:
        names, loss, rule, coverage = _core.mixture_settings(self).values()
        parts = {"loss": from_core(loss), "rule": from_core(rule)}
        return {"experts": names or self.dim, **parts, "coverage": coverage}

    @property
    def dim(self) -> int:
        """The number of experts."""
        return _core.dim(self)

    @property
    def weights(self) -> Array:
        """The weights that it would use now with every expert awake, as a new array."""
        return _core.mixture_weights(self)

    @property
    def margin(self) -> float | None:
        """The half-width of the interval for the next forecast; None without a `coverage`.

        It is infinite until an error has been seen. Under the Poisson loss, the interval is around
        exp(forecast).
        """
        return _core.margin(self)

    @property
    def coverage(self) -> float | None:
        """The share of the outcomes used that were in their intervals. `settings` has the level."""
        return _core.mixture_coverage(self)

    def learn(
        self,
        forecasts: Any,
        y: ArrayLike | str,
        *,
        awake: Any = None,
        delay: ArrayLike | str = 0,
        actions: bool = False,
        regret: bool = False,
        progress: bool = False,
    ) -> Trace:
        """Forecast each row, and learn from its outcome. So the trace is an honest backtest.

        Where no expert is awake, the prediction and the loss are NaN, the weights are 0, and
        nothing is learned. Bad input raises and changes nothing.

        Args:
            forecasts: (T, dim). With names: also a frame, a dict of columns or a list of dicts,
                whose other columns are passed over.
            y: (T,) outcomes, or the name of their column. A row whose outcome is NaN or missing
                gets its forecast, and teaches nothing.
            awake: confidences from 0 to 1, in the same forms; or one row for all.
            delay: how many later rows are forecast before an outcome is used: one number, one
                for each row, or the name of their column. Outcomes that still wait stay in the
                state, for later calls.
            actions: keep the weights that each row used.
            regret: keep `regret()` and `regret_bound()` after each row, as (T, dim).
            progress: show a tqdm bar.

        >>> forecasts = [[0, 4], [0, 4], [0, 4], [np.nan, 4]]
        >>> ftrl.Mixture(2).learn(forecasts, [0, 0, 0, 0], delay=1).predictions.round(1)
        array([2., 2., 0., 4.])
        """
        given = dict(forecasts=forecasts, y=y, awake=awake, delay=delay)
        given = with_columns(given, "forecasts", lambda: _core.expert_names(self))
        require_same_order(**given)
        return learn_forecasts(
            self, None, **given, actions=actions, regret=regret, progress=progress
        )

    def predict(self, forecasts: Any, *, awake: Any = None) -> Any:
        """The forecast for each row, or a float for a single row. Changes nothing.

        >>> ftrl.Mixture(3).predict([[1, 2, 6], [1, 2, np.nan]])
        array([3. , 1.5])
        """
        require_same_order(forecasts=forecasts, awake=awake)
        return predict_forecasts(self, None, forecasts, awake=awake)

    def issue(self, key: Key, forecasts: Any, *, awake: Any = None) -> float:
        """Forecast one row now, and keep it under `key` until `resolve` or `cancel`.

        A key is an integer, a string, a date or a time, or a tuple of those. The row is a vector.
        With names it may be a dict or a Series, and an expert that it leaves out is absent. It
        counts as a later row for the outcomes that `learn` has delayed, so read `margin` first.

        >>> mix = ftrl.Mixture(["gam", "ar"])
        >>> mix.issue("Monday", {"gam": 10.0, "ar": 14.0}), mix.issue("Tuesday", {"ar": 9.0})
        (12.0, 9.0)
        >>> mix.resolve("Monday", 10.0), mix.waiting
        (2.0, ['Tuesday'])
        """
        return _core.issue(self, key, *by_expert(self, forecasts, awake))

    def resolve(self, key: Key, y: float) -> float:
        """Learn from what was issued under `key`, and return its loss. Any order will do.

        A NaN or None ends the wait, and teaches nothing.

        >>> mix = ftrl.Mixture(2)
        >>> _ = mix.issue(7, [0.0, 4.0])
        >>> mix.resolve(7, 0.0), mix.weights.round(2)
        (2.0, array([1., 0.]))
        """
        return _core.resolve(self, key, y, "y")

    def coverage_bound(self) -> float | None:
        """A proven bound on how far `coverage` is from its level; None without one.

        >>> mix = ftrl.Mixture(2, coverage=0.9)
        >>> _ = mix.learn(np.random.default_rng(0).normal(size=(5000, 2)), np.zeros(5000))
        >>> round(mix.coverage, 2), mix.coverage_bound() < 0.01
        (0.9, True)
        """
        return _core.mixture_coverage_bound(self)

    def regret(self) -> Array:
        """For each expert i, the sum of c_i (loss(p) - loss(F_i)) over the outcomes used so far.

        >>> mix = ftrl.Mixture(2)
        >>> _ = mix.learn([[0, 4]], [0])
        >>> mix.regret()
        array([ 2., -6.])
        """
        return _core.mixture_regret(self)

    def regret_bound(self) -> Array:
        """A proven bound on each entry of `regret()`, up to rounding, with delays too.

        >>> mix = ftrl.Mixture(2)
        >>> _ = mix.learn([[0, 4]], [0])
        >>> mix.regret_bound().round(2)
        array([5.66, 5.66])
        """
        return _core.mixture_bound(self)
