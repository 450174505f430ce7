"""One learner for each of many series."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import as_rows, play
from ftrl._containers import is_pandas
from ftrl._forecasts.mixture import Mixture, learn_forecasts, predict_forecasts
from ftrl._forecasts.tracker import QuantileTracker, learn_scores
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._model import Trainable
from ftrl._parts import Loss
from ftrl._protocol import Learner
from ftrl._tables.input import as_column, as_series, require_column
from ftrl._trace import Trace
from ftrl._types import Array, Spec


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


def _keyed(
    keys: Any, rows: tuple[Any, ...], options: dict[str, Any], threads: int, allow_new: bool = False
) -> Spec:
    """`rows` and `options` are the call's other arguments."""
    by_row = {name: value for name, value in options.items() if name != "comparator"}
    require_same_order(**(dict(zip(("X", "y"), rows, strict=False)) | by_row), keys=keys)
    column = as_series(keys)
    if len(getattr(column, "shape", ())) > 1 or is_pandas(column, "MultiIndex"):
        raise TypeError("keys must be one column; join several into one of text")
    require_column(column, "keys")
    return as_column(column, "keys"), threads, allow_new


class Panel(Trainable):
    """A copy of one learner for each key, such as a store, a sensor or an hour of the day.

    A call takes the learner's own arguments, and `keys`: an integer or a string for each row, in
    any order. It answers in the order of the input, with the bits of each series run alone.
    `threads` share out the series, and change no bit. Bad input raises and changes nothing.

    `panel[key]` is a copy of that series' learner. `len`, `in` and iteration go by the keys.

    Args:
        learner: an untrained `Mixture`, `QuantileTracker`, or learner of dense rows that can be
            saved.

    >>> panel = ftrl.Panel(ftrl.Mixture(2))
    >>> forecasts, y = [[0, 4]] * 4, [0, 4, 0, 4]
    >>> panel.learn(forecasts, y, keys=["Ely", "Rye", "Ely", "Rye"]).predictions
    array([2., 2., 0., 4.])
    >>> panel.keys(), panel["Rye"].weights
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

    def __iter__(self) -> Iterator[int | str]:
        return iter(self.keys())

    def __contains__(self, key: object) -> bool:
        try:
            return _core.panel_contains(self, key)
        except (TypeError, ValueError):  # it cannot be a key
            return False

    def __getitem__(self, key: int | str) -> Any:
        return _core.panel_at(self, key)

    def keys(self) -> list[int | str]:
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
        return _LEARN[_core.panel_kind(self)](
            self, _keyed(keys, arguments, options, threads), *arguments, **options
        )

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
        keyed = _keyed(keys, (), dict(gradients=gradients, next_hints=next_hints), threads)
        rows = as_rows(gradients, "gradients")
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
        >>> panel.predict([[1, 3], [1, 3]], keys=["Ely", "Rye"], allow_new=True)
        array([1., 2.])
        """
        keyed = _keyed(keys, arguments, options, threads, allow_new)
        return _PREDICT[_core.panel_kind(self)](self, keyed, *arguments, **options)
