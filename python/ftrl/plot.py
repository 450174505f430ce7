"""Pictures of traces and of table models. Needs the extra `plot`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from operator import index as as_integer
from typing import TYPE_CHECKING, Any

import numpy as np

from ftrl._drawing import BUCKETS, RoundAxis, add_legend, draw, draw_band, rainbow, set_label
from ftrl._tables.pictures import calibration, importances
from ftrl._trace import Trace
from ftrl._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["actions", "calibration", "importances", "losses", "regret", "weights"]

Runs = Trace | Iterable[Trace]

_COLOURS = [f"C{k}" for k in range(10) if k != 7]  # the eighth is grey, as the pool is


def _labelled(traces: Trace | Mapping[str, Trace]) -> Mapping[str, Trace]:
    if isinstance(traces, Trace):
        return {"": traces}
    if not hasattr(traces, "items"):
        raise TypeError("traces must be a Trace, or a dict of label -> Trace")
    return traces


def _kept_actions(trace: Trace, labels: Sequence[object] | None) -> Array:
    if trace.actions is None:
        raise ValueError("this trace kept no actions; ask for them with actions=True")
    if labels is not None and len(labels) != trace.actions.shape[1]:
        raise ValueError(
            f"labels must have {trace.actions.shape[1]} entries, but has {len(labels)}"
        )
    return trace.actions


def _regret_curves(runs: Runs) -> tuple[Array, Array | None]:
    """The regret of each run, in a row, and their mean bound if all have one."""
    regrets, bounds = [], []
    for trace in [runs] if isinstance(runs, Trace) else runs:
        if not isinstance(trace, Trace):
            raise TypeError("traces must be a Trace, a list of them, or a dict of label -> either")
        if trace.regret is None:
            raise ValueError(
                "a trace kept no regret curve; pass regret=True, or give play a comparator"
            )
        found, bound = trace.regret, trace.bound
        if found.ndim == 2:
            best = np.arange(len(found)), found.argmax(axis=1)
            found, bound = found[best], None if bound is None else bound[best]
        # No line reaches a point whose neighbours are infinite.
        if len(found) and np.mean(np.isinf(found) | np.isinf(np.roll(found, 1))) > 0.5:
            raise ValueError("regret is infinite in most rounds; on this domain, give a comparator")
        regrets.append(found)
        bounds += [] if bound is None else [bound]
    if len(set(map(len, regrets))) != 1:
        raise ValueError("a list of traces must not be empty, and they must be equally long")
    has_bound = len(bounds) == len(regrets) and not np.isinf(bounds).all()
    return np.array(regrets), np.mean(bounds, axis=0) if has_bound else None


def _leave_out_far_bounds(ax: Axes, regrets: list[Array]) -> None:
    """In a sweep, the bounds of the worst rates would flatten every curve."""
    shown = np.concatenate([runs[np.isfinite(runs)] for runs in regrets])
    if shown.size and (span := np.ptp(shown)) > 0 and ax.get_ylim()[1] > shown.max() + span:
        ax.set_ylim(shown.min() - span / 20, shown.max() + span)


def regret(
    traces: Runs | Mapping[Any, Runs], *, bounds: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw regret, solid, beside any bound, dashed, for one trace or a dict of label -> trace.

    A list of traces stands for repetitions. It is drawn as their mean, in a band of one standard
    deviation each way. For a `Mixture` the curves are those against the best expert so far. Labels
    are shown as written, so "$" starts no formula. Of more than three curves, the legend stands
    beside the axes, and a bound that is far above every regret runs off the top.

    >>> trace = ftrl.FTRL(1, ftrl.Box(-1, 1)).run(ftrl.adversaries.alternating(99), regret=True)
    >>> [line.get_label() for line in ftrl.plot.regret({"FTRL": trace}).lines]
    ['FTRL regret', 'FTRL bound']
    """
    labelled: Any = traces if hasattr(traces, "items") else {"": traces}
    curves = {label: _regret_curves(runs) for label, runs in labelled.items()}
    rounds = RoundAxis(max((runs.shape[1] for runs, _ in curves.values()), default=0))
    ax = rounds.axes(ax, "regret")
    # Many curves have one entry each in a legend beside the axes, and colours that run in order.
    is_crowded = len(curves) > 3
    for place, (label, (runs, bound)) in enumerate(curves.items()):
        label = f"{label:.4g}" if isinstance(label, float) else label
        names = [f"{label} {kind}" if label != "" else kind for kind in ("regret", "bound")]
        style = {"color": rainbow(place, len(curves))} if len(curves) > 10 else {}
        line = draw(
            ax, rounds.places, runs.mean(axis=0), label if is_crowded else names[0], **style
        )
        if len(runs) > 1:
            draw_band(ax, rounds.places, runs, line.get_color(), min(0.2, 0.8 / len(curves)))
        if bounds and bound is not None:
            style = {"color": line.get_color(), "linestyle": "--"}
            style |= {"linewidth": 0.7} if is_crowded else {}
            draw(ax, rounds.places, bound, None if is_crowded else names[1], **style)
    has_unnamed = is_crowded and bounds and any(bound is not None for _, bound in curves.values())
    add_legend(ax, beside=is_crowded, title="dashed: its bound" if has_unnamed else None)
    if has_unnamed:
        _leave_out_far_bounds(ax, [runs for runs, _ in curves.values()])
    return ax


def actions(trace: Trace, *, labels: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """Draw each coordinate of the action over time. `labels` names the coordinates, as written.

    >>> trace = ftrl.FTRL(2, ftrl.Simplex()).run([[1, 0], [0, 2]], actions=True)
    >>> len(ftrl.plot.actions(trace, labels=["stocks", "bonds"]).lines)
    2
    """
    labels = trace.names if labels is None else labels
    played = _kept_actions(trace, labels)
    rounds = RoundAxis(len(played))
    ax = rounds.axes(ax, "action")
    for curve, label in zip(
        played.T, [None] * played.shape[1] if labels is None else labels, strict=True
    ):
        draw(ax, rounds.places, curve, label)
    if labels is not None:
        add_legend(ax, beside=True)
    return ax


def weights(
    trace: Trace,
    *,
    labels: Iterable[object] | None = None,
    index: Any = None,
    top: int = 8,
    ax: Axes | None = None,
) -> Axes:
    """Stack the `top` weights that are largest on average, and pool the rest in grey.

    `labels` names the experts, as written, in place of their own names. `index` has a number, a
    date or a text for each round. A long trace is drawn as means over 2,000 stretches.

    >>> trace = ftrl.Mixture(3).learn([[0, 1, 4]] * 9, [0] * 9, actions=True)
    >>> ax = ftrl.plot.weights(trace, labels=["gam", "ar", "gbm"], top=1)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['gam', '2 others']
    """
    given = trace.names if labels is None else tuple(labels)
    played = _kept_actions(trace, given)
    if as_integer(top) < 1:
        raise ValueError(f"top must be at least 1, but is {top}")
    if np.any(played < 0):
        raise ValueError("these actions are no weights, since some are negative; use plot.actions")
    rounds = RoundAxis(len(played), index)
    order = np.argsort(-played.sum(axis=0), kind="stable")
    shown, pooled = order[:top], order[top:]
    names = [f"expert {i}" if given is None else given[i] for i in shown]
    colours = list(islice(cycle(_COLOURS), len(shown)))
    starts = np.arange(0, len(played), -(-len(played) // BUCKETS) or 1)
    means = np.add.reduceat(played, starts).T / np.diff(starts, append=len(played))
    layers = list(means[shown])
    if len(pooled) > 0:
        layers.append(means[pooled].sum(axis=0))
        names.append(f"{len(pooled)} other{'s' * (len(pooled) > 1)}")
        colours.append("0.8")
    ax = rounds.axes(ax, "weight")
    areas = ax.stackplot(rounds.places[starts], layers, colors=colours, linewidth=0)
    for k, (area, name) in enumerate(zip(areas, names, strict=True)):
        set_label(area, name)
        if k < len(shown):  # a colour that comes round again is paler
            area.set_alpha(0.55 ** (k // len(_COLOURS) % 3))
    ax.margins(0)
    add_legend(ax, beside=True)
    return ax


def losses(
    traces: Trace | Mapping[str, Trace], *, index: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the mean loss so far, for one trace or a dict of label -> trace.

    Rounds with no forecast are left out of the mean. `index` is as for `weights`.

    >>> trace = ftrl.Mixture(2).learn([[0, 4]] * 4, [0] * 4)
    >>> ftrl.plot.losses({"mixture": trace}).lines[0].get_ydata().round(2)
    array([2.  , 1.  , 0.67, 0.5 ])
    """
    curves = {label: trace.losses for label, trace in _labelled(traces).items()}
    counts = {len(curve) for curve in curves.values()}
    if index is not None and len(counts) > 1:
        raise ValueError("with an index, the traces must be equally long")
    rounds = RoundAxis(max(counts, default=0), index)
    ax = rounds.axes(ax, "mean loss so far")
    for label, curve in curves.items():
        made = np.cumsum(~np.isnan(curve))
        means = np.nancumsum(curve) / np.where(made > 0, made, np.nan)
        draw(ax, rounds.places, means, None if label == "" else label)
    if any(label != "" for label in curves):
        add_legend(ax)
    return ax
