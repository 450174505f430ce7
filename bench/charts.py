"""The charts of the report and of the performance page."""

from __future__ import annotations

import io

import matplotlib
from matplotlib.figure import Figure
from results import Case, rate

STYLES = {
    "ftrl": ("#0b5cad", "o-"),
    "floor": ("black", "--"),
    "Numba": ("#d9730d", "s-"),
    "NumPy": ("#3c8a3c", "^-"),
    "JAX": ("#8e5bb5", "v-"),
}


def svg(figure: Figure) -> str:
    out = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ftrl"}):
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return out.getvalue()[out.getvalue().index("<svg") :]


def against_dimension(cases: list[Case]) -> Figure:
    """A panel for each variant: rounds per second, and below it the same relative to the floor."""
    names = list(dict.fromkeys(case.label.variant for case in cases))
    figure = Figure((11, 5.5), layout="constrained")
    panels = figure.subplots(2, len(names), sharex=True, sharey="row", squeeze=False)
    for name, (top, bottom) in zip(names, panels.T, strict=True):
        own = [case for case in cases if case.label.variant == name]
        dims = [case.label.size for case in own]
        for contender, (color, style) in STYLES.items():
            if contender not in own[0].speeds:
                continue
            top.loglog(
                dims, [c.speeds[contender] for c in own], style, color=color, ms=3, label=contender
            )
            bottom.semilogx(
                dims,
                [c.speeds[contender] / c.speeds["floor"] for c in own],
                style,
                color=color,
                ms=3,
            )
        top.set_title(name)
        bottom.set_xlabel("dimension")
    panels[0, 0].set_ylabel("rounds per second")
    panels[1, 0].set_ylabel("share of the floor's speed")
    panels[0, 0].legend(frameon=False, fontsize="small")
    return figure


def bars(cases: list[Case], unit: str, *, per_call: bool = False) -> Figure:
    """A panel for each case, with a bar for each contender."""
    heights = [len(case.speeds) + 0.5 for case in cases]
    figure = Figure((9, 0.25 * sum(heights) + 0.35 * len(cases)), layout="constrained")
    panels = figure.subplots(len(cases), squeeze=False, height_ratios=heights)[:, 0]
    for case, ax in zip(cases, panels, strict=True):
        values = [1e9 / v if per_call else v for v in case.speeds.values()]
        colors = [STYLES["ftrl"][0] if name == "ftrl" else "#aab2bb" for name in case.speeds]
        labels = [f"{v:,.0f} {unit}" if per_call else f"{rate(v)} {unit}" for v in values]
        ax.bar_label(ax.barh(list(case.speeds), values, color=colors), labels, padding=4)
        ax.set(xticks=[], xlim=(0, 1.25 * max(values)), ylim=(len(values) - 0.4, -0.6))
        ax.set_title(case.label.name, loc="left", fontsize="medium", fontweight="bold")
        ax.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
