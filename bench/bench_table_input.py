"""What it costs to take tables as they come: the checks, other scripts, and embeddings."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from bench_table_serving import CALLS, requests
from click_tables import labels, mixed_table
from harness import QUICK, Race
from results import Label

import ftrl

ROWS = 2000 if QUICK else 50_000
UNCHECKED = "with nothing to check"
# The first letter, their number, the mean length of a word, and what stands between words.
SCRIPTS = {
    "ASCII": ("a", 26, 4.5, " "),
    "accented Latin": ("i", 26, 4.5, " "),
    "Cyrillic": ("\u0430", 32, 5.5, " "),
    "Chinese": ("一", 3000, 1.6, ""),
    "Thai": ("ก", 46, 4, ""),
}


def mean_loss(features: ftrl.Features, table: Any, y: Any) -> float:
    return float(ftrl.TableClassifier(features).learn(table, y).losses.mean())


def bench_table_checks_in_learn(race: Race) -> None:
    """A named role spares a column its checks, and a bare array has no namesake."""
    table = mixed_table().append_column("clicked", pa.array(labels()))
    model = ftrl.TableClassifier()
    model.learn(table[:100], "clicked")
    roles: dict[str, Any] = {"categorical": [], "numeric": []}
    for name, role in model.columns.items():
        roles[role].append(name)
    ours = partial(mean_loss, ftrl.Features(), table, pd.Series(labels(), name="clicked"))
    rivals = {UNCHECKED: partial(mean_loss, ftrl.Features(**roles), mixed_table(), labels())}
    label = Label("Rows and text", "learn on the click table, with no role named and y a Series")
    answers = race.run(label, len(table), ours, rivals, repeats=3)
    assert answers["ftrl"] == answers[UNCHECKED]
    race.within(UNCHECKED)


def bench_table_checks_in_a_request(race: Race) -> None:
    rows, _, late = requests()
    model = ftrl.TableClassifier()
    model.learn(rows, late)
    served = model.snapshot()
    for row in rows:
        del row["amount_3"]
        row |= {"request_id": "r", "client": "web", "sent": 3.5}

    def serve(call: Any) -> Any:
        for row in rows:
            chances = call(row)
        return chances

    label = Label("Rows and text", "predict_proba_one, with a gap and three unknown keys")
    rivals = {UNCHECKED: partial(serve, served._weigh_any)}  # as the river adapter calls it
    ours = partial(serve, served.predict_proba_one)
    answers = race.run(label, CALLS, ours, rivals, repeats=9, warm=True)
    assert answers["ftrl"] == answers[UNCHECKED]
    race.within(UNCHECKED)


def messages(script: str) -> tuple[Any, Any]:
    """Of about 120 bytes, from a vocabulary of 5,000; and whether each has its fifth word."""
    first, letters, length, space = SCRIPTS[script]
    rng = np.random.default_rng(0)
    alphabet = [chr(ord(first) + k) for k in range(letters)]
    if script == "accented Latin":
        alphabet = [*"abcdefghijklmnopqrstuvwéèç"]
    words = ["".join(rng.choice(alphabet, 1 + size)) for size in rng.poisson(length - 1, 5000)]
    shares = 1 / np.arange(1, 5001)
    shares /= shares.sum()
    count = round(120 / float(shares @ [len((word + space).encode()) for word in words]))
    chosen = rng.choice(5000, (ROWS, count), p=shares)
    texts = [space.join(words[k] for k in row).capitalize() for row in chosen]
    return pa.table({"text": texts}), (chosen == 4).any(axis=1)


@pytest.mark.parametrize("script", list(SCRIPTS)[1:])
def bench_table_scripts(race: Race, script: str) -> None:
    ours, plain = messages(script), messages("ASCII")
    learn = partial(mean_loss, ftrl.Features(text="text"))
    label = Label("Rows and text", "learn on messages of 120 bytes", variant=script)
    answers = race.run(
        label, ROWS, partial(learn, *ours), {"ASCII": partial(learn, *plain)}, repeats=3
    )
    assert max(answers["ftrl"], answers["ASCII"]) < 0.4
    times = race.seconds["ftrl"] / race.seconds["ASCII"]
    race.record("time a byte ÷ ASCII", times * plain[0].nbytes / ours[0].nbytes)


def bench_table_embedding(race: Race) -> None:
    matrix = np.random.default_rng(0).standard_normal((ROWS // 2, 128), np.float32)
    learn = partial(mean_loss, ftrl.Features(), y=matrix[:, 0] > matrix[:, 1])
    lists = pa.table({"e": pa.array(list(matrix))})
    columns = pa.table({f"e[{k}]": column for k, column in enumerate(matrix.T)})
    label = Label("Rows and text", "learn on an embedding of 128 floats")
    rivals = {"a column for each": partial(learn, columns)}
    answers = race.run(label, len(matrix), partial(learn, lists), rivals)
    assert answers["ftrl"] == answers["a column for each"]
    race.within("a column for each")
