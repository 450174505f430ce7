"""The pictures of ftrl.plot that are about table models."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ftrl._drawing import PLAIN_TEXT, given_or_new
from ftrl._tables.input import as_list, as_series, require_column
from ftrl._tables.models import require_table_model
from ftrl._tables.predictors import TablePredictor
from ftrl._trace import Trace
from ftrl._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS, _MOST_BARS, _LONGEST_NAME = 10, 20, 40


def calibration(trace: Trace, y: Any, *, ax: Axes | None = None) -> Axes:
    """Draw what was observed against what was predicted. A calibrated model is on the diagonal.

    The rows are put in up to ten bins of about equal size, by their predictions. Each bin is a
    point, with a bar of two standard errors, over a grey histogram that counts the rows. With two
    classes it is the chance of the second, and with more that of the likeliest. For quantiles it is
    the share of the rows at or below each, against its level. `y` has the labels, in the trace's
    order, and every row counts once.

    >>> table = {"town": ["Ely", "Rye"] * 50, "sold": [False, True] * 50}
    >>> trace = ftrl.TableClassifier().learn(table, "sold")
    >>> ftrl.plot.calibration(trace, table["sold"]).get_xlabel()
    'predicted chance of True'
    """
    if not isinstance(trace, Trace):
        raise TypeError(f"trace must be a Trace, as from backtest, but is a {type(trace).__name__}")
    if trace.predictions is None or len(trace.predictions) == 0:
        raise ValueError("this trace has no predictions; take one from learn or backtest")
    y = as_series(y)
    require_column(y, "y")
    if len(y) != len(trace.predictions):
        raise ValueError(f"y must have {len(trace.predictions)} entries, but has {len(y)}")
    if trace.quantiles is not None:
        covered = np.asarray(y, float)[:, None] <= trace.predictions.reshape(len(y), -1)
        ax = _draw_means(ax, trace.quantiles, list(covered.T))
        ax.set(xlabel="level", ylabel=f"share of {len(y):,} rows at or below the quantile")
        return ax
    predicted, observed, names = _pairs(trace.predictions, trace.classes, y)
    is_known = np.isfinite(predicted) & np.isfinite(observed)
    predicted, observed = predicted[is_known], observed[is_known]
    if len(predicted) == 0:
        raise ValueError("no row has both a prediction and a label")
    edges = np.quantile(predicted, np.arange(1, _BINS) / _BINS, method="lower")
    places = np.searchsorted(edges, predicted)
    bins = [places == place for place in np.unique(places)]
    ax = _draw_means(
        ax, [predicted[rows].mean() for rows in bins], [observed[rows] for rows in bins]
    )
    ax.set_xlabel(names[0], **PLAIN_TEXT)
    ax.set_ylabel(names[1])
    _draw_counts(ax, predicted)
    return ax


def _pairs(predictions: Array, classes: Any, y: Any) -> tuple[Array, Array, tuple[str, str]]:
    """What was predicted and observed in each row, and the names of those."""
    if predictions.ndim == 1:
        return predictions, np.asarray(y, float), ("prediction", "mean observed")
    labels = as_list(y)
    classes = sorted(set(labels)) if classes is None else classes
    if len(classes) != predictions.shape[1]:
        raise ValueError(
            f"the predictions have {predictions.shape[1]} columns; give the Trace their classes"
        )
    numbers = {label: place for place, label in enumerate(classes)}
    places = np.array([numbers.get(label, -1) for label in labels])
    if places.min() < 0:
        row = places.argmin()
        raise ValueError(f"y: row {row} has {labels[row]!r}, which is none of the trace's classes")
    if len(classes) == 2:
        return (
            predictions[:, 1],
            places == 1,
            (f"predicted chance of {classes[1]!r}", "share observed"),
        )
    names = "predicted chance of the likeliest class", "share that were that class"
    return predictions.max(axis=1), places == predictions.argmax(axis=1), names


def _draw_means(ax: Axes | None, predicted: Any, observed: list[Array]) -> Axes:
    ax = given_or_new(ax)
    means = [values.mean() for values in observed]
    errors = [2 * values.std() / np.sqrt(len(values)) for values in observed]
    ax.errorbar(predicted, means, errors, fmt="o-", markersize=4)
    ax.axline((predicted[0], predicted[0]), slope=1, color="0.5", linestyle="--", linewidth=1)
    return ax


def _draw_counts(ax: Axes, predicted: Array) -> None:
    """Behind the lower part of the picture. A few far predictions would squeeze the rest."""
    low, high = np.quantile(predicted, [0.005, 0.995])
    counts = ax.twinx()
    tallest = np.max(counts.hist(predicted, 40, range=(low, high), color="0.85")[0])
    counts.set_ylim(0, 3 * max(tallest, 1))
    counts.set_yticks([tick for tick in counts.get_yticks() if tick <= 1.5 * tallest])
    counts.set_ylabel("rows", loc="bottom")
    ax.set_zorder(counts.get_zorder() + 1)
    ax.patch.set_visible(False)


def importances(model: TablePredictor, table: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a bar for each of `model.importances(table)`, the largest at the top.

    Beyond twenty, the rest are added up in one grey bar. Names are shown as written.

    >>> table = {"origin": ["JFK", "LGA"] * 50, "day": ["mon", "mon", "tue", "tue"] * 25}
    >>> model = ftrl.TableClassifier()
    >>> _ = model.learn(table, [1, 0] * 50)
    >>> [label.get_text() for label in ftrl.plot.importances(model, table).get_yticklabels()]
    ['origin', 'day']
    """
    require_table_model(model)
    found = model.importances(table)
    names = [name if isinstance(name, str) else " \u00d7 ".join(name) for name in found]
    names = [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 10]}…{name[-9:]}"
        for name in names
    ]
    sizes, colours = list(found.values()), ["C0"] * len(found)
    if len(found) > _MOST_BARS + 1:
        names[_MOST_BARS:] = [f"{len(found) - _MOST_BARS:,} others"]
        sizes[_MOST_BARS:], colours[_MOST_BARS:] = [sum(sizes[_MOST_BARS:])], ["0.8"]
    ax = given_or_new(ax)
    ax.barh(range(len(sizes)), sizes, color=colours)
    ax.set_yticks(range(len(sizes)), names, **PLAIN_TEXT)
    ax.yaxis.set_inverted(True)
    ax.set_xlabel("mean effect on the margin")
    return ax
