"""What the plots share: their axes, long curves, and the user's text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from ftrl._extras import require
from ftrl._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BUCKETS = 2000
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_LABELLED: WeakSet[Any] = WeakSet()  # the lines and areas whose labels are the user's text


def given_or_new(ax: Axes | None) -> Axes:
    return (
        require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1] if ax is None else ax
    )


class RoundAxis:
    """Where each of `count` rounds is drawn: at its number, or at its entry of `index`."""

    def __init__(self, count: int, index: Any = None) -> None:
        self._texts: NDArray[Any] | None = None
        self._name = "round" if index is None else getattr(index, "name", None) or ""
        self.places: NDArray[Any] = np.arange(1, count + 1) if index is None else np.asarray(index)
        if self.places.shape != (count,):
            raise ValueError(f"index must have {count} entries, but has shape {self.places.shape}")
        first = self.places[0] if count else None
        if hasattr(first, "to_timestamp"):
            self.places = np.array([period.to_timestamp() for period in index])
        elif isinstance(first, str):
            self._read_texts()
        if np.any(self.places[1:] < self.places[:-1]):
            raise ValueError("index must not go backwards; of a Panel, draw one series at a time")
        self._has_dates = self.places.dtype.kind == "M" or hasattr(first, "year")

    def _read_texts(self) -> None:
        """Dates as a CSV file has them become dates. Other text only labels the ticks."""
        try:
            self.places = self.places.astype(str).astype("datetime64[s]")
        except ValueError:
            self._texts, self.places = self.places, np.arange(len(self.places))

    def axes(self, ax: Axes | None, y_label: str) -> Axes:
        ax = given_or_new(ax)
        ax.set_xlabel(str(self._name), **PLAIN_TEXT)
        ax.set_ylabel(y_label)
        if self._has_dates and len(self.places) > 0:
            dates = require("matplotlib.dates", "plot")
            ax.xaxis.update_units(self.places)  # type: ignore[no-untyped-call]
            zone = getattr(self.places[0], "tzinfo", None)
            ax.xaxis.set_major_formatter(
                dates.ConciseDateFormatter(ax.xaxis.get_major_locator(), zone)
            )
        if self._texts is not None:
            step = -(-len(self._texts) // 6)
            ax.set_xticks(
                self.places[::step],
                self._texts[::step],
                rotation=30,
                ha="right",
                **PLAIN_TEXT,
            )
        return ax


def draw(ax: Axes, places: NDArray[Any], curve: Array, label: object, **style: Any) -> Any:
    """A long curve is thinned to the extremes of each bucket, which draw the same picture."""
    rows = np.arange(min(len(curve), 2 * BUCKETS))
    if len(curve) > len(rows):
        width = -(-len(curve) // BUCKETS)
        kept = {0, len(curve) - 1}
        for first in range(0, len(curve), width):
            bucket = curve[first : first + width]
            kept |= {first + int(bucket.argmin()), first + int(bucket.argmax())}
        rows = np.array(sorted(kept))
    (line,) = ax.plot(places[rows], curve[rows], **style)
    if label is not None:
        set_label(line, label)
    return line


def draw_band(ax: Axes, places: NDArray[Any], runs: Array, colour: Any, alpha: float) -> None:
    """One standard deviation each side of the runs' mean."""
    rows = np.unique(np.linspace(0, runs.shape[1] - 1, min(runs.shape[1], BUCKETS)).astype(int))
    with np.errstate(invalid="ignore"):  # an infinite regret leaves a gap
        mean, spread = runs[:, rows].mean(axis=0), runs[:, rows].std(axis=0, ddof=1)
    ax.fill_between(
        places[rows], mean - spread, mean + spread, color=colour, alpha=alpha, linewidth=0
    )


def rainbow(place: int, count: int) -> Any:
    """Matplotlib's own cycle repeats after ten colours."""
    return require("matplotlib", "plot").colormaps["turbo"]((place + 0.5) / count)


def set_label(artist: Any, label: object) -> None:
    artist.set_label(str(label))
    _LABELLED.add(artist)


def add_legend(ax: Axes, *, beside: bool = False, title: str | None = None) -> None:
    """Shows labels as written. Matplotlib would hide "_a", and take "$a$" for a formula."""
    ours = [artist for artist in (*ax.lines, *ax.collections) if artist in _LABELLED]
    others = [h for h in ax.get_legend_handles_labels()[0] if h not in _LABELLED]
    labels = [str(other.get_label()) for other in others] + ["-"] * len(ours)
    place: dict[str, Any] = (
        {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if beside else {"loc": "best"}
    )
    if len(labels) > 12:
        place |= {"fontsize": "small", "ncols": -(-len(labels) // 20)}
    legend = ax.legend(others + ours, labels, title=title, **place)
    for text, artist in zip(legend.get_texts()[len(others) :], ours, strict=True):
        text.set(text=artist.get_label(), **PLAIN_TEXT)
