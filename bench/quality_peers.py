"""The peers on the suite, each given the table as a careful user would prepare it.

Each yields (progressive, frozen) predictions, once for each form that it is run in. A batch model
has no progressive ones.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from clicks import run_vowpal_wabbit
from public_data import SuiteTable
from river import forest, linear_model, optim
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

Forms = Iterator[tuple[Any, Any]]
# With more values than this, a category is target-encoded for the trees.
MOST_CATEGORIES = 60


class Prepared:
    """A table's columns by role. A timestamp gives its hour, weekday and month as categories."""

    def __init__(self, table: SuiteTable) -> None:
        self.table, self.classes = table, table.classes
        rows, named = table.rows.drop(columns="y"), table.features
        self.text = rows.pop(named.text[0]) if named.text else None
        numbers = rows.drop(columns=list(named.categorical)).select_dtypes(["number", "bool"])
        times = rows.select_dtypes(["datetime", "datetimetz"])
        categories = rows.drop(columns=[*numbers, *times])
        for name, cells in times.items():
            for part in ("hour", "day_of_week", "month"):
                categories[f"{name}_{part}"] = getattr(cells.dt, part)
        self.categories = categories.astype("string").fillna("")
        # The means and spreads are those of the whole table, which favours the peers.
        numbers, y = numbers.astype(float), table.rows["y"].to_numpy()
        self.numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        self.shift, self.scale = y.mean(), y.std()
        self.y = (
            (y - self.shift) / self.scale
            if self.classes is None
            else np.searchsorted(self.classes, y)
        )

    @cached_property
    def words(self) -> list[list[str]]:
        """Each row's distinct words and pairs of words."""
        if self.text is None:
            return [[]] * len(self.y)
        split = (re.findall(r"\w+", text.lower()) for text in self.text)
        return [list(dict.fromkeys([*words, *map("+".join, pairwise(words))])) for words in split]

    def dicts(self, *, one_hot: bool) -> Iterator[dict[str, Any]]:
        """A category is an indicator, or else a small number, as a forest's linear leaves need."""
        numbers = zip(*(self.numbers[name].tolist() for name in self.numbers), self.y, strict=True)
        codes = zip(
            *(pd.factorize(self.categories[name])[0].tolist() for name in self.categories),
            self.y,
            strict=True,
        )
        for amounts, kinds, words in zip(numbers, codes, self.words, strict=True):
            row: dict[str, Any] = {f"n{k}": amount for k, amount in enumerate(amounts[:-1])}
            for k, code in enumerate(kinds[:-1]):
                row[f"c{k}_{code}" if one_hot else f"c{k}"] = 1 if one_hot else 1 / (1 + code)
            yield row | dict.fromkeys(words, 1)

    def in_our_form(self, found: Any) -> Any:
        """From standardised numbers, chances of the second class, or rows of chances."""
        found = np.asarray(found, float)
        if self.classes is None:
            return self.shift + self.scale * found
        return np.c_[1 - found, found] if found.ndim == 1 else found

    def write_vowpal_wabbit(self, file: Path, labelled: int | None = None) -> str:
        """Returns the options that read it. Only the first rows are `labelled`, and so learned."""
        if self.classes is None:
            labels, options = self.y, ""
        elif len(self.classes) == 2:
            labels, options = 2 * self.y - 1, "--loss_function logistic --link logistic"
        else:
            labels, options = (
                self.y + 1,
                f"--loss_function logistic --oaa {len(self.classes)} --probabilities",
            )
        with file.open("w", encoding="utf-8") as out:
            for t, row in enumerate(self.dicts(one_hot=True)):
                cells = (
                    name if value == 1 else f"{name}:{value:.6g}" for name, value in row.items()
                )
                print(
                    "" if t >= (labelled or len(labels)) else f"{labels[t]:.6g}",
                    "|",
                    *cells,
                    file=out,
                )
        return f"{options} -d {file}"

    def forest(self) -> Any:
        kind = forest.ARFRegressor if self.classes is None else forest.ARFClassifier
        return kind(seed=0, nominal_attributes=[f"c{k}" for k in range(self.categories.shape[1])])


def vowpal_wabbit(prepared: Prepared) -> Forms:
    cut = prepared.table.cut
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers")
        live = prepared.write_vowpal_wabbit(Path(folder, "live"))
        stopped = prepared.write_vowpal_wabbit(Path(folder, "stopped"), cut)

        def predictions(options: str) -> Any:
            run_vowpal_wabbit(f"{options} -b 22 -p {answers}")
            lines = re.sub(r"\d+:", "", answers.read_text()).splitlines()
            return prepared.in_our_form(np.loadtxt(lines))

        for form in ("", "--coin"):
            yield predictions(f"{live} {form}"), predictions(f"{stopped} {form}")[cut:]


def _run_river(prepared: Prepared, model: Any, *, one_hot: bool) -> tuple[Any, Any]:
    classes, cut = prepared.classes, prepared.table.cut
    rows, labels = list(prepared.dicts(one_hot=one_hot)), prepared.y.tolist()

    def predict(row: dict[str, Any]) -> Any:
        if classes is None:
            return model.predict_one(row)
        chances = model.predict_proba_one(row)
        return [chances.get(k, 0 if chances else 1 / len(classes)) for k in range(len(classes))]

    live, frozen = [], []
    for t, row in enumerate(rows):
        if t == cut:
            frozen = list(map(predict, rows[cut:]))
        live.append(predict(row))
        model.learn_one(row, labels[t])
    return prepared.in_our_form(live), prepared.in_our_form(frozen)


def river_linear(prepared: Prepared) -> Forms:
    kind: Any = linear_model.LinearRegression
    if prepared.classes is not None:
        kind = (
            linear_model.SoftmaxRegression
            if len(prepared.classes) > 2
            else linear_model.LogisticRegression
        )
    for optimizer in (None, optim.AdaGrad()):
        yield _run_river(prepared, kind(optimizer), one_hot=True)


def river_forest(prepared: Prepared) -> Forms:
    if prepared.text is None:  # it has no way to read text
        yield _run_river(prepared, prepared.forest(), one_hot=False)


def boosted_trees(prepared: Prepared) -> Forms:
    """On text, TF-IDF and logistic regression stand in for them."""
    classes, cut = prepared.classes, prepared.table.cut
    if prepared.text is not None:
        rows, model = (
            prepared.text,
            make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=100)),
        )
    else:
        rows = prepared.numbers.join(prepared.categories.astype("category"))
        many = [
            name for name, cells in prepared.categories.items() if cells.nunique() > MOST_CATEGORIES
        ]
        coder = TargetEncoder(
            target_type="continuous" if classes is None else "auto",
            cv=KFold(shuffle=True, random_state=0),
        )
        encoder = make_column_transformer((coder, many), remainder="passthrough").set_output(
            transform="pandas"
        )
        kind = HistGradientBoostingRegressor if classes is None else HistGradientBoostingClassifier
        penalty = 1 if classes is not None and len(classes) > 2 else 0
        model = make_pipeline(encoder, kind(l2_regularization=penalty, random_state=0))
    model.fit(rows[:cut], prepared.y[:cut])
    yield (
        None,
        prepared.in_our_form(
            model.predict(rows[cut:]) if classes is None else model.predict_proba(rows[cut:])
        ),
    )
