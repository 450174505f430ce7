"""One learner for each of many series."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import as_rows, play
from ftrl._forecasts.experts import by_expert
from ftrl._forecasts.keys import as_keys, key_columns
from ftrl._forecasts.mixture import Mixture, learn_forecasts, predict_forecasts
from ftrl._forecasts.tracker import QuantileTracker, learn_scores
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._model import Trainable
from ftrl._named_columns import with_columns
from ftrl._parts import Loss
from ftrl._protocol import Learner
from ftrl._trace import Trace
from ftrl._types import Array, Key, Spec


def _learn_rows(
    panel: Panel,
    keyed: Spec,
    /,
    X: Any,
    y: ArrayLike | None = None,
    *,
    loss: str | Loss | None = None,
    sample_weight: ArrayLike | None = None,
    actions: bool = False,
    regret: bool = False,
    comparator: ArrayLike | None = None,
    progress: bool = False,
) -> Trace:
    require_label_apart(X, y)
    given = as_rows(X, "X"), bool(actions), bool(regret), comparator, None, (y, loss, sample_weight)
    return play(lambda report: _core.play_panel(panel, keyed, report, *given), progress)


def _predict_rows(panel: Panel, keyed: Spec, /, X: Any) -> Array:
    return _core.predict_panel(panel, keyed, as_rows(X, "X"))


def _predict_thresholds(panel: Panel, keyed: Spec, /) -> Array:
    return _core.thresholds(panel, keyed)


_LEARN: dict[str, Callable[..., Trace]] = dict(
    Mixture=learn_forecasts, QuantileTracker=learn_scores, Learner=_learn_rows
)
_PREDICT: dict[str, Callable[..., Array]] = dict(
    Mixture=predict_forecasts, QuantileTracker=_predict_thresholds, Learner=_predict_rows
)

# So that an error about an argument names what the user called.
for _member, _functions in (("learn", _LEARN), ("predict", _PREDICT)):
    for _function in _functions.values():
        _function.__qualname__ = f"Panel.{_member}"


# The arguments that may be given by position. The first holds the rows.
_POSITIONAL = dict(Mixture=("forecasts", "y"), QuantileTracker=("scores",), Learner=("X", "y"))


def _lined_up(panel: Panel, rows: str, /, **arguments: Any) -> dict[str, Any]:
    """With columns in place of their names, and with `keys` and `ids` as the core takes them."""
    is_mixture = _core.panel_kind(panel) == "Mixture"
    given = with_columns(arguments, rows, lambda: _core.expert_names(panel) if is_mixture else ())
    keys = {name: key_columns(given.pop(name), name) for name in ("ids", "keys") if name in given}
    by_row = {name: value for name, value in given.items() if name != "comparator"}
    require_same_order(**by_row, **keys.get("ids", {}), **keys["keys"])
    return given | {name: as_keys(columns) for name, columns in keys.items()}


def _delegate(
    panel: Panel,
    functions: dict[str, Callable[..., Any]],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    keys: Any,
    *how: Any,
) -> Any:
    """Calls the function for this kind of panel. `how` is the threads, and `allow_new`."""
    kind = _core.panel_kind(panel)
    placed = dict(zip(_POSITIONAL[kind], arguments, strict=False))
    given = _lined_up(panel, _POSITIONAL[kind][0], **options | placed, keys=keys)
    keyed = given["keys"], *how
    first = [given[name] for name in placed]
    named = {name: given[name] for name in options}
    return functions[kind](panel, keyed, *first, *arguments[len(first) :], **named)


class Panel(Trainable):
    """A copy of one learner for each key, such as a store, a sensor or an hour of the day.

    A call takes the learner's own arguments, and `keys`, which has one for each row, in any order.
    A key is an integer, a string, a date or a time, or a tuple of those. Several columns give
    tuples. Where the rows are a table, `keys`, `y` and `delay` may name its columns.

    A call answers in the order of the input, with the bits of each series run alone. `threads`
    share out the series, and change no bit. Bad input raises and changes nothing.

    `panel[key]` is a copy of that series' learner. `len`, `in` and iteration go by the keys.

    Args:
        learner: an untrained `Mixture`, `QuantileTracker`, or learner of dense rows that can be
            saved.

    >>> panel = ftrl.Panel(ftrl.Mixture(2))
    >>> forecasts, y = [[0, 4]] * 4, [0, 4, 0, 4]
    >>> panel.learn(forecasts, y, keys=["Ely", "Rye", "Ely", "Rye"]).predictions.round(1)
    array([2., 2., 0., 4.])
    >>> panel.keys(), panel["Rye"].weights.round(2)
    (['Ely', 'Rye'], array([0., 1.]))
    """

    def __init__(self, learner: Any) -> None:
        if not isinstance(learner, Mixture | QuantileTracker | Learner):
            raise TypeError(
                "learner must be a Mixture, a QuantileTracker, or a learner of dense rows that can "
                f"be saved, but is a {type(learner).__name__}"
            )
        _core.initialise_panel(self, learner)

    def _arguments(self) -> dict[str, Any]:
        return {"learner": _core.panel_learner(self)}

    def __len__(self) -> int:
        return _core.panel_size(self)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.keys())

    def __contains__(self, key: object) -> bool:
        try:
            return _core.panel_contains(self, key)
        except (TypeError, ValueError):  # it cannot be a key
            return False

    def __getitem__(self, key: Key) -> Any:
        return _core.panel_at(self, key)

    def keys(self) -> list[Key]:
        """In the order in which they first came.

        >>> ftrl.Panel(ftrl.Mixture(2)).keys()
        []
        """
        return _core.panel_keys(self)

    def learn(self, *arguments: Any, keys: Any, threads: int = 1, **options: Any) -> Trace:
        """The learner's `learn`, on each row's own series. A new key starts a new series.

        A delay counts the later rows of its own series. If a dense learner diverges, the rows
        before that one stay learned, and no others.

        >>> panel = ftrl.Panel(ftrl.QuantileTracker(0.75, eta=1.0))
        >>> panel.learn([5.0, 5.0, 5.0], keys=[1, 2, 1]).predictions
        array([0.  , 0.  , 0.75])
        """
        trace: Trace = _delegate(self, _LEARN, arguments, options, keys, threads, False)
        return trace

    def run(
        self,
        gradients: Any,
        *,
        keys: Any,
        actions: bool = False,
        regret: bool = False,
        comparator: ArrayLike | None = None,
        next_hints: ArrayLike | None = None,
        threads: int = 1,
        progress: bool = False,
    ) -> Trace:
        """The learner's `run`, on each row's own series.

        >>> ftrl.Panel(ftrl.FTRL(1, eta=1.0)).run([1, 3, 1, 3], keys=[1, 2, 1, 2]).losses
        array([ 0.,  0., -1., -9.])
        """
        if _core.panel_kind(self) != "Learner":
            raise TypeError("this Panel's learner takes no gradients; use learn instead")
        lined = _lined_up(self, "gradients", gradients=gradients, next_hints=next_hints, keys=keys)
        keyed, rows = (lined["keys"], threads, False), as_rows(lined["gradients"], "gradients")
        given = (
            rows,
            bool(actions),
            bool(regret),
            comparator,
            as_rows(next_hints, "next_hints"),
            None,
        )
        return play(lambda report: _core.play_panel(self, keyed, report, *given), progress)

    def predict(
        self, *arguments: Any, keys: Any, threads: int = 1, allow_new: bool = False, **options: Any
    ) -> Array:
        """The learner's `predict`, on each row's own series. Changes nothing.

        Trackers take only `keys`, and give their thresholds. An unknown key is refused, unless
        `allow_new` lets an untrained learner answer for it.

        >>> panel = ftrl.Panel(ftrl.Mixture(2))
        >>> _ = panel.learn([[0, 4]], [0], keys=["Ely"])
        >>> panel.predict([[1, 3], [1, 3]], keys=["Ely", "Rye"], allow_new=True).round(1)
        array([1., 2.])
        """
        found: Array = _delegate(self, _PREDICT, arguments, options, keys, threads, allow_new)
        return found

    def issue(
        self,
        ids: Any,
        forecasts: Any = None,
        *,
        keys: Any,
        awake: Any = None,
        intervals: bool = False,
    ) -> Any:
        """Forecast each row now, and keep it under its id until `resolve` or `cancel`.

        The forecasts are those of a backtest with the same delays, to the bit. A new key starts a
        new series. Trackers take only `ids` and `keys`, and give their thresholds.

        Args:
            ids: one for each row, such as the date that it is for, in any form that `keys` takes.
                It must not be waiting in its own series already.
            intervals: return (forecasts, lower, upper), for mixtures that have a `coverage`.

        >>> panel = ftrl.Panel(ftrl.Mixture(2))
        >>> panel.issue(["May", "May"], [[0, 4], [1, 5]], keys=["Ely", "Rye"])
        array([2., 3.])
        >>> panel.waiting
        [('Ely', 'May'), ('Rye', 'May')]
        """
        if self._live_kind("issue") == "QuantileTracker":
            if forecasts is not None or awake is not None or intervals:
                raise TypeError(
                    "a Panel of trackers issues thresholds, and takes only ids and keys"
                )
        elif forecasts is None:
            raise TypeError("a Panel of mixtures needs the experts' forecasts to issue its own")
        given = _lined_up(self, "forecasts", forecasts=forecasts, awake=awake, ids=ids, keys=keys)
        rows = by_expert(self, given["forecasts"], awake)
        trace = _core.issue_many(self, given["ids"], given["keys"], *rows, bool(intervals))
        return (trace.predictions, trace.lower, trace.upper) if intervals else trace.predictions

    def resolve(self, ids: Any, y: ArrayLike, *, keys: Any) -> Array:
        """Learn from what was issued under each id, in the order of the rows. Returns the losses.

        `y` has the outcomes, or a tracker's scores. A NaN ends the wait, and teaches nothing.

        >>> panel = ftrl.Panel(ftrl.Mixture(2))
        >>> _ = panel.issue(["May", "May"], [[0, 4], [1, 5]], keys=["Ely", "Rye"])
        >>> panel.resolve(["May"], [1.0], keys=["Rye"]), panel.waiting
        (array([2.]), [('Ely', 'May')])
        """
        self._live_kind("resolve")
        given = _lined_up(self, "", ids=ids, y=y, keys=keys)
        return _core.resolve_many(self, given["ids"], given["keys"], y)

    def cancel(self, ids: Any, *, keys: Any) -> None:
        """Forget forecasts whose outcomes will never come.

        >>> panel = ftrl.Panel(ftrl.QuantileTracker(0.9))
        >>> _ = panel.issue(["May"], keys=["Ely"])
        >>> panel.cancel(["May"], keys=["Ely"])
        >>> panel.waiting
        []
        """
        self._live_kind("cancel")
        given = _lined_up(self, "", ids=ids, keys=keys)
        _core.cancel_many(self, given["ids"], given["keys"])

    @property
    def waiting(self) -> list[tuple[Key, Key]]:
        """(key, id) for each forecast that was issued, and neither resolved nor cancelled."""
        return _core.panel_waiting(self)

    def _live_kind(self, member: str) -> str:
        if (kind := _core.panel_kind(self)) == "Learner":
            raise TypeError(
                f"{member} is for a Panel of mixtures or trackers; use predict and learn"
            )
        return kind
