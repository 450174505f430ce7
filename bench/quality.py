"""Prints the tables of docs/quality.md, and draws its picture, from the data in FTRL_DATA."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import public_data
import quality_peers as peers
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

import ftrl

PICTURE = Path(__file__).parent.parent / "docs/quality.png"
WABBIT, TREES = "Vowpal Wabbit", "boosted trees"
CONTENDERS: dict[str, Callable[[peers.Prepared], Iterable[tuple[Any, Any]]]] = {
    "ftrl": lambda prepared: [prepared.table.ours()],
    "ftrl, `horizon=1`": lambda prepared: [(prepared.table.ours(horizon=1)[0], None)],
    WABBIT: peers.vowpal_wabbit,
    "river, linear": peers.river_linear,
    "river, forest": peers.river_forest,
    TREES: peers.boosted_trees,
}
FORECASTS = {
    "weekly3": "French weekly load",
    "regional65": "French daily load",
    "regional65_sleeping": "the same, with a third of the forecasts absent",
    "prices24": "French spot prices, a mixture for each hour",
    "synthetic_switch": "made up, with a best expert that changes",
}
RULES = {"Default": None, "`MLPoly`": ftrl.rules.MLPoly(), "`BOA`": ftrl.rules.BOA()}
PACKAGES = ["ftrl", "vowpalwabbit", "river", "scikit-learn", "pandas", "numpy"]


def cells(scores: list[float | None], best: Any, digits: int = 3) -> list[str]:
    """The best is bold, and so is any that prints the same."""
    top = f"{best(score for score in scores if score is not None):,.{digits}f}"
    texts = ["" if score is None else f"{score:,.{digits}f}" for score in scores]
    return [f"**{text}**" if text == top else text for text in texts]


def print_table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n")


def losses_on(table: public_data.SuiteTable) -> Any:
    """Each contender's progressive and frozen loss, in the best of its forms for each."""
    prepared, best = peers.Prepared(table), {}
    with threadpool_limits(1):
        for name, contender in CONTENDERS.items():
            forms = [table.scores(*predictions) for predictions in contender(prepared)]
            best[name] = pd.DataFrame(forms, columns=["progressive", "frozen"], dtype=float).min()
    print(table.name, "is done", file=sys.stderr)
    return pd.DataFrame(best)


def compare_on_suite(folder: Path) -> None:
    tables = list(public_data.suite(folder))
    with ProcessPoolExecutor() as pool:
        found = pd.concat(pool.map(losses_on, tables), keys=[table.name for table in tables])
    figure = Figure((8, 4.6), layout="constrained")
    for ax, (score, yardstick) in zip(
        figure.subplots(1, 2, sharey=True),
        [("progressive", WABBIT), ("frozen", TREES)],
        strict=True,
    ):
        losses = found.xs(score, level=1).dropna(axis=1, how="all")
        ratios = losses.div(losses[yardstick], axis=0)
        ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
        print_table(
            [f"{score.capitalize()} loss", *ratios],
            (
                [name, *cells([None if np.isnan(r) else r for r in row], min, 2)]
                for name, row in ratios.iterrows()
            ),
        )
        for (colour, name), marker in zip(enumerate(CONTENDERS), "o*s^vD", strict=True):
            shown = ratios.get(name, np.nan * ratios[yardstick])
            ax.plot(
                shown,
                ratios.index,
                marker,
                color=f"C{colour}",
                alpha=0.8,
                ms=5,
                label=name.replace("`", ""),
                zorder=9 - colour,
            )
        ax.set(xscale="log", xlabel=f"{score} loss, over that of {yardstick}")
        ax.set_xticks(
            [
                tick
                for tick in (0.25, 0.5, 1, 2, 4, 8)
                if ratios.min(axis=None) < tick < ratios.max(axis=None)
            ]
        )
        ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        ax.grid(alpha=0.3)
    ax.invert_yaxis()
    figure.legend(
        *ax.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=6,
        handletextpad=0,
        columnspacing=0.8,
    )
    figure.savefig(PICTURE, dpi=96)


def score_other_sets(folder: Path) -> None:
    flights, criteo, banking = (
        load(folder)
        for load in (public_data.frozen_flights, public_data.criteo, public_data.banking77)
    )
    models = [ftrl.TableClassifier(task.features) for task in (flights, criteo, banking)]
    traces = [
        model.learn(task.rows, task.label)
        for model, task in zip(models, (flights, criteo, banking), strict=True)
    ]
    scores = {
        "flights, frozen after October": log_loss(
            flights.held_out["y"], models[0].predict_proba(flights.held_out)
        ),
        "Criteo": traces[1].losses.mean(),
        "Banking77": np.mean(
            models[2].predict(banking.held_out) == banking.held_out[banking.label]
        ),
    }
    print_table(["Set", "ftrl"], ([name, f"{score:.3f}"] for name, score in scores.items()))


def compare_mixtures(folder: Path) -> None:
    opera, rows = public_data.opera_results(folder), []
    for name, title in FORECASTS.items():
        frame, experts = public_data.forecasts(folder, name)
        recorded = public_data.opera_rmses(opera, name)
        rmses = [public_data.mixture_rmse(frame, experts, rule) for rule in RULES.values()]
        *ratios, theirs = cells([rmse / recorded.min() for rmse in [*rmses, recorded.min()]], min)
        best = f"{recorded.idxmin()}, of {len(recorded)}"
        size = f"{len(frame):,} \N{MULTIPLICATION SIGN} {len(experts)}"
        rows.append([title, size, *ratios, theirs, best])
    size = "Rows \N{MULTIPLICATION SIGN} experts"
    print_table(["Set", size, *RULES, "opera's best", "Which rule"], rows)


def check_quantiles(folder: Path) -> None:
    """How far the coverage is from its level, in points."""
    levels, live, frozen = np.array([0.1, 0.5, 0.9]), [], {}

    def gaps(rows: Any, predictions: Any) -> Any:
        return 100 * np.abs((rows[["y"]].to_numpy() <= predictions).mean(axis=0) - levels)

    for table in public_data.suite(folder):
        if table.classes is not None:
            continue
        live.append(
            gaps(table.rows, table.model(quantiles=levels).learn(table.rows, "y").predictions)
        )
        for seed in range(5):
            rows, model = (
                table.rows.sample(frac=1, random_state=seed),
                table.model(quantiles=levels),
            )
            model.learn(rows[: table.cut], "y")
            frozen[table.name, seed] = gaps(rows[table.cut :], model.predict(rows[table.cut :]))
    found = pd.DataFrame(frozen, levels).T
    print(f"Quantiles: live, at most {np.max(live):.1f} points off. Frozen, the runs within 3:")
    print((found <= 3).sum().to_dict(), found.max(axis=1).groupby(level=0).max().round(1).to_dict())


def compare_merging(folder: Path) -> None:
    print("| Rows | Copies | Geometric mean | Within 3% | The worst |\n|---|---|---|---|---|")
    tables = list(public_data.suite(folder))
    mixed = [replace(table, rows=public_data.shuffled(table.rows)) for table in tables]
    for order, found in (("shuffled", mixed), ("in their own order", tables)):
        for copies in (2, 8):
            ratios = pd.Series({table.name: table.merged_over_stream(copies) for table in found})
            print(
                f"| {order} | {copies} | {np.exp(np.log(ratios).mean()):.3f} "
                f"| {(ratios <= 1.03).sum()} of {len(ratios)} "
                f"| {ratios.max():.2f}, on {ratios.idxmax()} |"
            )


def main() -> None:
    if "FTRL_DATA" not in os.environ:
        sys.exit("Set FTRL_DATA to the folder of public data sets that docs/quality.md lists.")
    folder = Path(os.environ["FTRL_DATA"])
    compare_on_suite(folder)
    score_other_sets(folder)
    check_quantiles(folder)
    compare_merging(folder)
    compare_mixtures(folder)
    print(", ".join(f"{package} {metadata.version(package)}" for package in PACKAGES))


if __name__ == "__main__":
    main()
