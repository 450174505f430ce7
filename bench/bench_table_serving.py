"""Table models on single rows and on text, and the memory that they take."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click_tables import labels, mixed_table
from clicks import ROWS, run_vowpal_wabbit
from harness import QUICK, UNLIKE, Race
from results import Label
from river import linear_model
from targets import Target

import ftrl

CALLS = 500 if QUICK else 20_000
LINEAR = "NormalizedFTRL inside"


def with_learner(features: ftrl.Features) -> ftrl.TableClassifier:
    return ftrl.TableClassifier(features, learner=ftrl.NormalizedFTRL(2**20, fit_intercept=True))


def requests() -> tuple[list[dict[str, Any]], list[dict[str, float]], list[bool]]:
    """Rows of 7 strings and 8 numbers, the features that they give, and labels."""
    rng = np.random.default_rng(0)
    strings = {f"field_{k}": rng.zipf(1.3, CALLS) % 10 ** (1 + k % 3) for k in range(7)}
    numbers = {f"amount_{k}": rng.random(CALLS).round(3) + 0.001 for k in range(8)}
    frame = pd.DataFrame({name: [f"id{v}" for v in ids] for name, ids in strings.items()} | numbers)
    rows, blank = frame.to_dict("records"), with_learner(ftrl.Features())
    blank.learn_one(rows[0], True)
    encoded = [
        {name: row.get(name, 1.0) for name in blank.explain(row) if name != "intercept"}
        for row in rows
    ]
    return rows, encoded, (numbers["amount_0"] + (strings["field_0"] == 1) > 0.7).tolist()


@pytest.mark.parametrize("call", ["predict_proba_one", "learn_one"])
def bench_table_one_row(race: Race, call: str) -> None:
    rows, encoded, late = requests()

    def learn(model: Any, inputs: list[dict[str, Any]]) -> Any:
        for row, label in zip(inputs, late, strict=True):
            model.learn_one(row, label)
        return model

    def predict(model: Any, inputs: list[dict[str, Any]]) -> Any:
        for row in inputs:
            chance = model.predict_proba_one(row)
        return chance

    play, river = learn if call == "learn_one" else predict, "river" + UNLIKE
    contenders: dict[str, Any] = {
        "ftrl": (learn(ftrl.TableClassifier(), rows), rows),
        LINEAR: (learn(with_learner(ftrl.Features()), rows), rows),
        river: (learn(linear_model.LogisticRegression(), encoded), encoded),
    }
    for name in ("ftrl", LINEAR) if play is predict else ():
        contenders[name] = contenders[name][0].snapshot(), rows
    calls = {name: partial(play, *pair) for name, pair in contenders.items()}
    label = Label("Rows and text", f"{call}, a dict of 7 strings and 8 numbers")
    answers = race.run(label, CALLS, calls.pop("ftrl"), calls, repeats=9, warm=True)
    for name, (model, inputs) in contenders.items():
        assert answers[name] == (model if play is learn else model.predict_proba_one(inputs[-1]))
        right = np.mean([model.predict_one(row) for row in inputs] == np.array(late))
        assert right > max(np.mean(late), 1 - np.mean(late)) + 0.15, name
    race.record_time("a row")
    race.within(LINEAR, Target.DEFAULT_REQUEST if play is predict else None)
    race.faster_than(river)


def bench_table_text(race: Race, tmp_path: Path) -> None:
    if "FTRL_DATA" not in os.environ or not find_spec("vowpalwabbit"):
        pytest.skip("this needs Vowpal Wabbit, and banking77 under FTRL_DATA")
    frame = pd.read_csv(Path(os.environ["FTRL_DATA"], "tables/banking77_train.csv.gz"))
    frame = frame.sample(frac=1, random_state=0)
    words = (" ".join(re.findall(r"\w+", text.lower())) for text in frame["text"])
    lines = zip(pd.factorize(frame["category"])[0] + 1, words, strict=True)
    (tmp_path / "rows").write_text("".join(f"{label} | {text}\n" for label, text in lines))

    def ours(kind: Any = ftrl.TableClassifier) -> float:
        model = kind(ftrl.Features(text=["text"]))
        chances = model.learn(frame, "category").predictions
        assert chances is not None
        return float(np.mean(np.array(model.classes)[chances.argmax(axis=1)] != frame["category"]))

    # 2^18 weights, its default, are too few for 77 classes, but that is also its fastest.
    options = f"--oaa 77 --ngram 2 -d {tmp_path / 'rows'}"
    rivals = {
        f"Vowpal Wabbit with 2^{b} weights{UNLIKE}": partial(run_vowpal_wabbit, f"{options} -b {b}")
        for b in (18, 22)
    }
    answers = race.run(
        Label("Rows and text", "training on Banking77"),
        len(frame),
        ours,
        rivals | {LINEAR: partial(ours, with_learner)},
    )
    assert all(answers[name] < 0.5 for name in answers)
    race.record_time("a row")
    race.within(LINEAR)
    for name in rivals:
        race.faster_than(name)


# Each prints what it measured, in a process of its own, whose memory nothing else has used.
PEAK = """
import json, pathlib, re, sys, ftrl, numpy as np, pyarrow as pa, pyarrow.parquet as pq
def status(name):
    lines = pathlib.Path("/proc/self/status").read_text()
    return 1024 * int(re.search(name + r":\\s*(\\d+)", lines)[1])
"""
STREAM = """
file = pq.ParquetFile(sys.argv[1], pre_buffer=False)
batches = file.iter_batches(batch_size=8192, use_threads=False)
model = ftrl.TableClassifier(ftrl.Features(categorical=file.schema_arrow.names[:-1]))
trace = model.learn(pa.RecordBatchReader.from_batches(file.schema_arrow, batches), "clicked")
print(json.dumps([model.rounds, status("VmHWM") - trace.losses.nbytes - trace.predictions.nbytes]))
"""
SNAPSHOTS = """
model = ftrl.TableClassifier(ftrl.Features(categorical="id"), slots=2**24)
model.learn({"id": np.arange(3000)}, np.arange(3000) % 2)
kept, before = [model.snapshot()], status("VmRSS")
kept += [model.snapshot() for _ in range(20)]
distinct = len(set(kept[-1].predict_proba({"id": [1, 2]})[:, 1]))
print(json.dumps([distinct, (status("VmRSS") - before) / 20]))
"""


FILLED = """
rng, before = np.random.default_rng(0), status("VmRSS")
model = ftrl.TableClassifier(ftrl.Features(categorical=range(8)))
for _ in range(int(sys.argv[1])):
    model.learn(rng.integers(2**40, size=(10_000, 8)), rng.integers(2, size=10_000))
print(json.dumps([model.rounds, status("VmHWM") - before]))
"""


def measured(script: str, *arguments: Path | str) -> Any:
    return json.loads(subprocess.check_output([sys.executable, "-c", PEAK + script, *arguments]))


def bench_table_stream_memory(race: Race, tmp_path: Path) -> None:
    rows = ROWS // 5
    part = mixed_table().append_column("clicked", pa.array(labels()))[:rows]
    for name, copies in (("short", 1), ("long", 10)):
        pq.write_table(pa.concat_tables([part] * copies), tmp_path / name, row_group_size=50_000)
    ours = partial(measured, STREAM, tmp_path / "long")
    label = Label("Memory", f"a process that learns a Parquet stream of {10 * rows:,} rows")
    long = race.run(label, 10 * rows, ours, {}, repeats=1)["ftrl"]
    short = measured(STREAM, tmp_path / "short")
    assert (short[0], long[0]) == (rows, 10 * rows)
    race.record("peak MB beside the outputs", long[1] / 1e6)
    race.record("that peak ÷ on a tenth of the rows", long[1] / short[1], Target.STREAM_MEMORY)


def bench_table_full_memory(race: Race) -> None:
    batches = 2 if QUICK else 200
    label = Label("Memory", "the default model with two classes, once its slots are full")
    found = race.run(
        label, batches * 10_000, partial(measured, FILLED, str(batches)), {}, repeats=1
    )["ftrl"]
    assert found[0] == batches * 10_000
    race.record("peak MB", found[1] / 1e6, Target.DEFAULT_MEMORY)


def bench_table_snapshot_memory(race: Race) -> None:
    label = Label("Memory", "snapshots of 3,000 weights among 2^24 slots")
    found = race.run(label, 21, partial(measured, SNAPSHOTS), {}, repeats=1)["ftrl"]
    assert found[0] == 2
    race.record("MB for each", found[1] / 1e6)
