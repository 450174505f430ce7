"""Training one table model on worker processes, and what a merge costs."""

from __future__ import annotations

import copy
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dask.base import compute
from dask.delayed import delayed
from harness import QUICK, Race
from results import Label
from targets import Target

import ftrl
from ftrl._tables import partitions

FILES, FILE_ROWS = 32, 2000 if QUICK else 250_000
ONE_PROCESS, DASK_ALONE = "one process", "Dask alone"
NETWORK_BYTES = 1.25e9  # a second


def sales(rng: Any, shops: int, items: int) -> Any:
    """The noise alone has a loss of 0.5."""
    shop, item = rng.integers(shops, size=FILE_ROWS), rng.zipf(1.3, FILE_ROWS) % items
    price, promoted = rng.lognormal(2, 0.5, FILE_ROWS), rng.random(FILE_ROWS) < 0.1
    columns = {
        "time": np.datetime64("2024-01-01")
        + rng.integers(3 * 10**7, size=FILE_ROWS).astype("m8[s]"),
        "shop": pa.array(shop).cast(pa.string()),
        "item": pa.array(item).cast(pa.string()),
        "price": price,
        "promoted": promoted,
        "temperature": rng.normal(12, 8, FILE_ROWS),
        "stock": rng.integers(100, size=FILE_ROWS),
        "y": np.sin(shop) + np.cos(item) - np.log(price) * promoted + rng.normal(size=FILE_ROWS),
    }
    return pa.table(columns)


SIZES = {"a small model": (10, 20), "a model with ids": (200, 5000)}


@pytest.fixture(scope="module", params=SIZES)
def folder(request: Any, tmp_path_factory: Any) -> Path:
    made: Path = tmp_path_factory.mktemp("sales") / request.param
    made.mkdir()
    rng = np.random.default_rng(0)
    for number in range(FILES):
        pq.write_table(sales(rng, *SIZES[request.param]), made / f"{number:02}.parquet")
    return made


def last_loss(model: Any, table: Any) -> float:
    return float(model.learn(table, "y", predictions=False).losses[-FILE_ROWS // 2 :].mean())


def read(file: Path) -> Any:
    return pq.read_table(file, use_threads=False)


@pytest.mark.usefixtures("two_workers")
def bench_cluster_learn(race: Race, folder: Path) -> None:
    def ours() -> float:
        return float(
            ftrl.distributed.learn(ftrl.TableRegressor(), dd.read_parquet(folder), "y")[-1]
        )

    def one_process() -> float:
        model = ftrl.TableRegressor()
        return [last_loss(model, read(file)) for file in sorted(folder.iterdir())][-1]

    def dask_alone() -> Any:
        learn = delayed(lambda part: ftrl.TableRegressor().learn(part, "y").losses.mean())
        return compute(*map(learn, dd.read_parquet(folder).to_delayed()))

    has_target = folder.name == "a model with ids"
    label = Label(
        "Two worker processes",
        f"distributed.learn, {FILES * FILE_ROWS:,} rows",
        variant=folder.name,
    )
    rivals = {ONE_PROCESS: one_process} | ({} if has_target else {DASK_ALONE: dask_alone})
    answers = race.run(
        label, FILES * FILE_ROWS, ours, rivals, repeats=6 if has_target else 2, pinned=False
    )
    assert answers["ftrl"] == pytest.approx(answers[ONE_PROCESS], rel=0.2 if QUICK else 0.02)
    race.faster_than(ONE_PROCESS, Target.CLUSTER if has_target else None)
    if DASK_ALONE in rivals:
        assert max(answers[DASK_ALONE]) < 1
        race.compare(f"speed-up of {DASK_ALONE}", lambda best: best[ONE_PROCESS] / best[DASK_ALONE])


def bench_merge(race: Race, folder: Path) -> None:
    """A stage of W copies takes a task, and then a merge that receives and adds each of them."""
    files, model = sorted(folder.iterdir()), ftrl.TableRegressor()
    for file in files[:8]:
        last_loss(model, read(file))
    start, alone = partitions._Packed(model), copy.copy(model)

    def task(file: Path) -> Any:
        return partitions._learn_part(start, read(file), 0, {"y": "y"}, True)[0]

    copies = [task(file) for file in files[8:17]]
    merge = partial(partitions._merge_parts, start, "")
    rivals = {
        "one copy": partial(merge, copies[0]),
        "a task": partial(task, files[8]),
        "a file in one process": lambda: last_loss(alone, read(files[8])),
    }
    answers = race.run(Label("Merging", folder.name), FILE_ROWS, partial(merge, *copies), rivals)
    rounds = [answers[name].form[0].rounds // FILE_ROWS for name in ("ftrl", "one copy", "a task")]
    assert rounds == [17, 9, 9]
    assert answers["a file in one process"] < 1
    seconds, sent, whole = race.seconds, copies[0].form[1].nbytes, start.form[1].nbytes
    added = (seconds["ftrl"] - seconds["one copy"]) / 8
    for name, value in {
        "MB from each copy": sent / 1e6,
        "MB to each worker": whole / 1e6,
        "ms for a file in one process": 1e3 * seconds["a file in one process"],
        "ms for a task": 1e3 * seconds["a task"],
        "ms for a merge, beyond its copies": 1e3 * (seconds["one copy"] - added),
        "ms of a merge for each copy": 1e3 * added,
    }.items():
        race.record(name, value)
    fixed, each = (
        seconds["a task"] + seconds["one copy"] - added,
        added + (sent + whole) / NETWORK_BYTES,
    )
    for workers in (16, 256):
        estimate = workers * seconds["a file in one process"] / (fixed + workers * each)
        race.record(f"estimated speed-up on {workers} workers", estimate)
    race.record("workers at which half of a stage is merging", fixed / each)


CLIENT = """
import json, pathlib, re, sys, dask.dataframe as dd, distributed, ftrl
with distributed.Client(sys.argv[1]):
    found = []
    for count in (8, 32):
        model, files = ftrl.TableRegressor(), sorted(pathlib.Path(sys.argv[2]).iterdir())[:count]
        ftrl.distributed.learn(model, dd.read_parquet(list(map(str, files))), "y", merges=4)
        status = pathlib.Path("/proc/self/status").read_text()
        found.append([model.rounds, 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])])
        del model
print(json.dumps(found))
"""


@pytest.mark.parametrize("folder", ["a small model"], indirect=True)
def bench_cluster_client_memory(race: Race, folder: Path, two_workers: str) -> None:
    command = [sys.executable, "-c", CLIENT, two_workers, str(folder)]
    label = Label("Memory", f"the client of distributed.learn, on {FILES * FILE_ROWS:,} rows")
    run = partial(subprocess.check_output, command)
    short, long = json.loads(
        race.run(label, FILES * FILE_ROWS, run, {}, repeats=1, pinned=False)["ftrl"]
    )
    assert (short[0], long[0]) == (8 * FILE_ROWS, FILES * FILE_ROWS)
    race.record("peak ÷ that on a quarter of the rows", long[1] / short[1])
