"""The default table model, against NormalizedFTRL inside the same model and against its peers."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import public_data
import pyarrow as pa
import pytest
from clicks import VOWPAL_WABBIT, run_vowpal_wabbit
from harness import QUICK, UNLIKE, Prefix, Race
from quality_peers import Prepared
from results import Label
from targets import Target

import ftrl

SUITE = list(public_data.suite(Path(os.environ["FTRL_DATA"]))) if "FTRL_DATA" in os.environ else []
LINEAR, ADDITIVE, FOREST = "NormalizedFTRL inside", "tiles=0", "river's forest" + UNLIKE
FOREST_ROWS = 20 if QUICK else 300

every_table = pytest.mark.parametrize(
    "table", SUITE[::5] if QUICK else SUITE, ids=lambda table: table.name
)


def mean_loss(table: public_data.SuiteTable, rows: Any, threads: int = 1, **settings: Any) -> float:
    return float(table.model(**settings).learn(rows, "y", threads=threads).losses.mean())


def constant_loss(table: public_data.SuiteTable) -> float:
    shares = table.rows["y"].value_counts(normalize=True)
    return float(table.rows["y"].var() / 2 if table.classes is None else -shares @ np.log(shares))


def peers_of(table: public_data.SuiteTable, folder: Path) -> dict[str, Any]:
    """The forest is at its quickest on its first rows, while its trees are small."""
    prepared = Prepared(table)
    rows = list(islice(prepared.dicts(one_hot=False), FOREST_ROWS))

    def forest() -> int:
        model = prepared.forest()
        for row, y in zip(rows, prepared.y.tolist(), strict=False):
            model.learn_one(row, y)
        return len(model)

    options = prepared.write_vowpal_wabbit(folder / "rows")
    return {
        VOWPAL_WABBIT: find_spec("vowpalwabbit") and partial(run_vowpal_wabbit, options),
        FOREST: prepared.text is None and Prefix(FOREST_ROWS, forest),
    }


@every_table
def bench_default_table_model(race: Race, table: public_data.SuiteTable, tmp_path: Path) -> None:
    rows = pa.Table.from_pandas(table.rows, preserve_index=False)
    learn = partial(mean_loss, table, rows)
    rivals = {
        LINEAR: partial(learn, learner=ftrl.NormalizedFTRL(2**20, fit_intercept=True)),
        ADDITIVE: partial(learn, tiles=0),
    }
    is_softmax = table.classes is not None and len(table.classes) > 2
    rivals |= {} if is_softmax else peers_of(table, tmp_path)
    label = Label(
        "The default table model",
        "the suite",
        "softmax" if is_softmax else "two classes, or a number",
        table.name,
    )
    answers = race.run(label, len(rows), learn, rivals)
    assert max(answers[name] for name in ("ftrl", LINEAR, ADDITIVE)) < constant_loss(table)
    assert VOWPAL_WABBIT not in answers or 0 < answers[VOWPAL_WABBIT] < 1
    assert FOREST not in answers or answers[FOREST] == 10  # trees
    race.record_time("a row")
    race.within(LINEAR)
    if not is_softmax:
        race.record(
            f"with {ADDITIVE}, time ÷ {LINEAR}",
            race.seconds[ADDITIVE] / race.seconds[LINEAR],
        )
        race.faster_than(VOWPAL_WABBIT)
    if FOREST in answers:
        race.faster_than(FOREST)


@every_table
def bench_default_table_model_two_threads(race: Race, table: public_data.SuiteTable) -> None:
    """A small table is repeated, since starting a model takes one thread."""
    copies = 1 if QUICK else -(-200_000 // len(table.rows))
    rows = pa.concat_tables(
        [pa.Table.from_pandas(table.rows, preserve_index=False)] * copies
    ).combine_chunks()
    learn, is_softmax = (
        partial(mean_loss, table, rows),
        table.classes is not None and len(table.classes) > 2,
    )
    label = Label(
        "The default table model",
        "the same on two threads, to 200,000 rows",
        "softmax" if is_softmax else "two classes, or a number",
        table.name,
    )
    answers = race.run(
        label, len(rows), partial(learn, 2), {"one thread": learn}, repeats=2, pinned=False
    )
    assert answers["ftrl"] == answers["one thread"]
    race.faster_than("one thread")


@pytest.mark.parametrize(
    "table",
    [t for t in SUITE if t.classes is None][:: 5 if QUICK else 1],
    ids=lambda table: table.name,
)
def bench_three_quantiles(race: Race, table: public_data.SuiteTable) -> None:
    rows = pa.Table.from_pandas(table.rows, preserve_index=False)
    learn, one, mean = partial(mean_loss, table, rows), "one quantile", "the mean"
    label = Label("The default table model", "three quantiles", variant=table.name)
    rivals = {one: partial(learn, loss=ftrl.losses.Pinball(0.5)), mean: learn}
    answers = race.run(
        label, len(rows), partial(learn, quantiles=[0.1, 0.5, 0.9]), rivals, repeats=6
    )
    assert answers["ftrl"] < answers[one]  # the outer levels lose less than the median
    assert answers[mean] < constant_loss(table)
    race.within(one, Target.QUANTILES)
    race.within(mean)


def bench_default_table_model_long_stream(race: Race) -> None:
    """Its weights are float32, so rounding might in the end outweigh its small steps."""
    rng, size, batches = np.random.default_rng(0), 10**5, 3 if QUICK else 1000

    def sample() -> tuple[Any, Any]:
        shop, x = rng.integers(30, size=size), rng.integers(1, 16, size=size)
        return pa.table({"shop": shop, "x": x}), 1e6 + 5 * np.sin(shop) + np.sqrt(x)

    def errors() -> Iterator[float]:
        """After a hundredth of the rows, and after all: the error against the noiseless truth."""
        model = ftrl.TableRegressor(ftrl.Features(categorical="shop"), tiles=4)
        for batch in range(1, batches + 1):
            rows, truth = sample()
            model.learn(rows, truth + rng.standard_normal(size), predictions=False)
            if batch in (max(batches // 100, 1), batches):
                yield float(np.sqrt(np.mean((model.predict(rows) - truth) ** 2)))

    label = Label(
        "Long runs", f"the default table model, {size * batches:,} rows with a noise of 1"
    )
    early, last = race.run(label, size * batches, lambda: list(errors()), {}, repeats=1)["ftrl"]
    assert last < 0.2
    race.record("error ÷ that after a hundredth of the rows", last / early)
