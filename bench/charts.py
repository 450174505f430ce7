"""The charts of the report and of the performance page."""

from __future__ import annotations

import io

import matplotlib
from matplotlib.figure import Figure
from results import Case, rate

BLUE, ORANGE = "#0b5cad", "#d9730d"
STYLES = {
    "ball, constant": (BLUE, "o-"),
    "ball, adaptive": (BLUE, "o--"),
    "box, constant": (ORANGE, "s-"),
    "box, adaptive": (ORANGE, "s--"),
}


def svg(figure: Figure) -> str:
    out = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ftrl"}):
        figure.savefig(
            out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return out.getvalue()[out.getvalue().index("<svg") :]


def against_numba(sections: dict[str, list[Case]]) -> Figure:
    """A panel for each section: the speed-up over Numba against the width of a row."""
    figure = Figure((11, 3.6), layout="constrained")
    panels = figure.subplots(1, len(sections), sharey=True, squeeze=False)[0]
    for (name, cases), ax in zip(sections.items(), panels, strict=True):
        for variant, (color, style) in STYLES.items():
            own = [case for case in cases if case.label.variant == variant]
            ratios = [case.speeds["ftrl"] / case.speeds["Numba"] for case in own]
            ax.plot([c.label.size for c in own], ratios, style, color=color, ms=3, label=variant)
        ax.axhline(1, color="black", lw=0.8)
        ax.set(title=name, xlabel="columns", xscale="log")
        ax.grid(axis="y", color="#dde2e7")
    panels[0].set(ylabel="speed-up over Numba", ylim=(0, None))
    panels[0].legend(frameon=False, fontsize="small", ncols=2, loc="lower center")
    return figure


def bars(cases: list[Case], unit: str, *, per_call: bool = False) -> Figure:
    """A panel for each case, with a bar for each contender."""
    heights = [len(case.speeds) + 0.5 for case in cases]
    figure = Figure((9, 0.25 * sum(heights) + 0.35 * len(cases)), layout="constrained")
    panels = figure.subplots(len(cases), squeeze=False, height_ratios=heights)[:, 0]
    for case, ax in zip(cases, panels, strict=True):
        values = [1e9 / v if per_call else v for v in case.speeds.values()]
        colors = [BLUE if name == "ftrl" else "#aab2bb" for name in case.speeds]
        labels = [f"{v:,.0f} {unit}" if per_call else f"{rate(v)} {unit}" for v in values]
        ax.bar_label(ax.barh(list(case.speeds), values, color=colors), labels, padding=4)
        ax.set(xticks=[], xlim=(0, 1.25 * max(values)), ylim=(len(values) - 0.4, -0.6))
        ax.set_title(case.label.name, loc="left", fontsize="medium", fontweight="bold")
        ax.spines[["top", "right", "bottom"]].set_visible(False)
    return figure
