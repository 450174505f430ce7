"""How the public data sets are set up, for quality.py and for the tests."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

import ftrl


@dataclass(frozen=True)
class Task:
    """Rows to learn in order. Without `held_out`, each is scored just before it is learned."""

    rows: Any
    label: str
    features: ftrl.Features = field(default_factory=ftrl.Features)
    held_out: Any = None


@dataclass(frozen=True)
class SuiteTable:
    """A table of the suite, whose label is "y". A prediction is a number, or a row of chances."""

    name: str
    rows: Any
    features: ftrl.Features
    classes: Any  # None for a regression
    recorded: dict[str, Any]  # its entry in the suite's index

    @property
    def cut(self) -> int:
        """A frozen model learns the rows before this one, and predicts the rest."""
        return len(self.rows) * 4 // 5

    def model(self, **settings: Any) -> Any:
        if self.classes is None:
            return ftrl.TableRegressor(self.features, **settings)
        return ftrl.TableClassifier(self.features, classes=self.classes, **settings)

    def ours(self, **settings: Any) -> tuple[Any, Any]:
        """The progressive predictions, and the frozen ones."""
        model, past, future = self.model(**settings), self.rows[: self.cut], self.rows[self.cut :]
        first = model.learn(past, "y").predictions
        frozen = getattr(model, "predict_proba", model.predict)(future)
        return np.concatenate([first, model.learn(future, "y").predictions]), frozen

    def merged_over_stream(self, copies: int) -> float:
        """The frozen loss with that many copies merged eight times, over one stream's."""
        stream, merged, past = self.model(), self.model(), self.rows[: self.cut]
        stream.learn(past, "y")
        with dask.config.set({"scheduler": "sync", "dataframe.convert-string": False}):
            frame = dd.from_pandas(past.reset_index(drop=True), 8 * copies)
            ftrl.distributed.learn(merged, frame, "y")
        future = self.rows[self.cut :]
        losses = self.scores(
            *(getattr(m, "predict_proba", m.predict)(future) for m in (merged, stream))
        )
        return losses[0] / losses[1]

    def scores(self, *predictions: Any) -> list[float]:
        """Each one's mean squared error or log loss, on as many of the last rows. None is NaN."""
        return [np.nan if found is None else self._loss(np.asarray(found)) for found in predictions]

    def _loss(self, found: Any) -> float:
        y = self.rows["y"].to_numpy()[-len(found) :]
        if self.classes is None:
            return float(np.mean((found - y) ** 2))
        chances = found[np.arange(len(y)), np.searchsorted(self.classes, y)]
        return float(-np.log(np.maximum(chances, 1e-7)).mean())


def suite(folder: Path) -> Iterator[SuiteTable]:
    for name, entry in json.loads((folder / "suite/index.json").read_text()).items():
        rows = pd.read_parquet(folder / f"suite/{name}.parquet")
        features = ftrl.Features(categorical=entry["categorical"], text=entry["text"])
        classes = None if entry["task"] == "regression" else np.unique(rows["y"])
        yield SuiteTable(name, rows, features, classes, entry)


def flights(folder: Path) -> Task:
    features = ftrl.Features(
        ignore=["month", "day", "arr_delay"],
        categorical=["flight", "hour", "dow"],
        crosses=[
            ("carrier", "flight"),
            ("origin", "dest"),
            ("carrier", "hour"),
            ("origin", "hour"),
        ],
    )
    return Task(pd.read_parquet(folder / "tables/flights.parquet"), "y", features)


def frozen_flights(folder: Path) -> Task:
    year = flights(folder)
    past = year.rows["month"] <= 10
    return Task(year.rows[past], year.label, year.features, year.rows[~past])


def criteo(folder: Path) -> Task:
    return Task(pd.read_csv(folder / "tables/criteo.csv.gz"), "label")


def electricity(folder: Path) -> Task:
    return Task(pd.read_csv(folder / "tables/electricity.csv.gz"), "class")


def housing(folder: Path) -> Task:
    homes = pd.read_csv(folder / "tables/housing.csv.gz").dropna().drop(columns="ocean_proximity")
    homes, cut = shuffled(homes), len(homes) * 4 // 5
    return Task(homes[:cut], "median_house_value", held_out=homes[cut:])


def banking77(folder: Path) -> Task:
    train, test = (pd.read_csv(folder / f"tables/banking77_{p}.csv.gz") for p in ("train", "test"))
    return Task(shuffled(train), "category", ftrl.Features(text=["text"]), test)


def shuffled(rows: Any) -> Any:
    return rows.iloc[np.random.default_rng(0).permutation(len(rows))]


def forecasts(folder: Path, name: str) -> tuple[Any, Any]:
    """A set's frame, whose outcome is "y", and the names of its experts."""
    frame = pd.read_csv(folder / f"forecasts/{name}.csv.gz")
    return frame, frame.columns.drop(["date", "hour", "y"], errors="ignore")


def mixture_rmse(frame: Any, experts: Any, rule: Any) -> float:
    """With a mixture for each hour, where there are hours."""
    keys = frame["hour"] if "hour" in frame else np.zeros(len(frame))
    trace = ftrl.Panel(ftrl.Mixture(experts, rule=rule)).learn(frame, frame["y"], keys=keys)
    return float(np.sqrt(2 * trace.losses.mean()))


def opera_results(folder: Path) -> Any:
    """What was recorded from R's opera, by set, task and method."""
    results = pd.read_csv(folder / "forecasts/opera_results.csv")
    return results.set_index(["data", "task", "method"])["value"].sort_index()


def opera_rmses(results: Any, name: str) -> Any:
    """The RMSE of each rule recorded for a set. Oracles see the future, so they are left out."""
    rmses = results[name, "rmse_per_hour" if name == "prices24" else "rmse"]
    return rmses[~rmses.index.str.startswith("oracle")]
