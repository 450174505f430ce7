"""Pictures of traces. Needs the extra `plot`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from ftrl._extras import require
from ftrl._trace import Trace
from ftrl._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["actions", "regret"]

_BUCKETS = 2000
_LABELLED: WeakSet[Any] = WeakSet()  # the lines whose labels are the user's text


def _draw(ax: Axes, curve: Array, label: object, **style: Any) -> Any:
    """A long curve is thinned to the extremes of each bucket, which draw the same picture."""
    rows = np.arange(min(len(curve), 2 * _BUCKETS))
    if len(curve) > len(rows):
        width = -(-len(curve) // _BUCKETS)
        kept = {0, len(curve) - 1}
        for first in range(0, len(curve), width):
            bucket = curve[first : first + width]
            kept |= {first + int(bucket.argmin()), first + int(bucket.argmax())}
        rows = np.array(sorted(kept))
    (line,) = ax.plot(rows + 1, curve[rows], **style)
    if label is not None:
        line.set_label(str(label))
        _LABELLED.add(line)
    return line


def _legend(ax: Axes, **place: Any) -> None:
    """Shows labels as written. Matplotlib would hide "_a", and take "$a$" for a formula."""
    ours = [line for line in ax.lines if line in _LABELLED]
    others = [h for h in ax.get_legend_handles_labels()[0] if h not in _LABELLED]
    labels = [str(other.get_label()) for other in others] + ["-"] * len(ours)
    legend = ax.legend(others + ours, labels, **place)
    for text, line in zip(legend.get_texts()[len(others) :], ours, strict=True):
        text.set(text=line.get_label(), parse_math=False, usetex=False)


def _axes(ax: Axes | None, y_label: str) -> Axes:
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    ax.set(xlabel="round", ylabel=y_label)
    return ax


def regret(traces: Trace | Mapping[str, Trace], *, ax: Axes | None = None) -> Axes:
    """Draw regret, solid, beside its bound, dashed, for one trace or a dict of label -> trace.

    Labels are shown as written, so "$" starts no formula.

    >>> trace = ftrl.FTRL(1, ftrl.Box(-1, 1)).run(ftrl.adversaries.alternating(99), regret=True)
    >>> [line.get_label() for line in ftrl.plot.regret({"FTRL": trace}).lines]
    ['FTRL regret', 'FTRL bound']
    """
    curves = []
    for label, trace in ({"": traces} if isinstance(traces, Trace) else traces).items():
        if trace.regret is None or trace.bound is None:
            raise ValueError("a trace kept no regret curve; ask for it with regret=True")
        if len(trace.regret) and np.isinf(trace.regret).all():
            raise ValueError("regret is infinite throughout; on this domain, give a comparator")
        curves.append((label, trace.regret, trace.bound))
    ax = _axes(ax, "regret")
    for label, found, bound in curves:
        prefix = "" if label == "" else f"{label} "
        line = _draw(ax, found, f"{prefix}regret")
        _draw(ax, bound, f"{prefix}bound", color=line.get_color(), linestyle="--")
    _legend(ax, loc="best")
    return ax


def actions(trace: Trace, *, labels: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """Draw each coordinate of the action over time. `labels` names the coordinates, as written.

    >>> trace = ftrl.FTRL(2, ftrl.Simplex()).run([[1, 0], [0, 2]], actions=True)
    >>> len(ftrl.plot.actions(trace, labels=["stocks", "bonds"]).lines)
    2
    """
    if trace.actions is None:
        raise ValueError("this trace kept no actions; ask for them with actions=True")
    dim = trace.actions.shape[1]
    if labels is not None and len(labels) != dim:
        raise ValueError(f"labels must have {dim} entries, but has {len(labels)}")
    ax = _axes(ax, "action")
    for curve, label in zip(
        trace.actions.T, [None] * dim if labels is None else labels, strict=True
    ):
        _draw(ax, curve, label)
    if labels is not None:
        _legend(ax, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
