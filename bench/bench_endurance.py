"""Checkpoints, the C++ step, and streams that go on for very long."""

from __future__ import annotations

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from harness import QUICK, Prefix, Race, stream
from results import Label

import ftrl

NATIVE = Path(__file__).parent.parent / "build/cpp/bench/cpp/ftrl_native"


def native(mode: str, rounds: int) -> Any:
    return json.loads(subprocess.check_output([NATIVE, mode, str(rounds)]))


def bench_native_step(race: Race) -> None:
    rounds = 10**4 if QUICK else 10**7
    found = race.run(
        Label("One call", "step in C++, d=8"), rounds, partial(native, "step", rounds), {}
    )
    assert 0 < found["ftrl"]["regret"] <= found["ftrl"]["bound"]
    race.record_time("a call")


def bench_native_soak(race: Race) -> None:
    rounds = 10**6 if QUICK else 10**9
    soak = partial(native, "soak", rounds)
    label = Label("Long runs", "10^9 rounds in C++")
    found = race.run(label, rounds, soak, {}, repeats=1)["ftrl"]
    assert found["error"] < 1e-6
    race.record("relative error of the regret", found["error"])
    race.record("MB gained after the first tenth", found["growth"] / 1e6)


def bench_python_soak(race: Race) -> None:
    rows, passes = stream(8)[:1000], 10 if QUICK else 10**4
    learner, process = ftrl.FTRL(8, ftrl.Box(-1, 1)), psutil.Process()

    def soak() -> tuple[Any, int]:
        loss, action, each_row = np.longdouble(0), learner.action, list(rows)
        for done in range(passes):
            played = np.array([action, *map(learner.step, each_row)])
            loss += (played[:-1].astype(np.longdouble) * rows).sum()
            action = played[-1]
            if done == passes // 10:
                early = process.memory_info().rss
        regret = loss + passes * np.abs(rows.sum(axis=0, dtype=np.longdouble)).sum()
        return regret, process.memory_info().rss - early

    label = Label("Long runs", "10^7 Python calls")
    exact, growth = race.run(label, 1000 * passes, soak, {}, repeats=1)["ftrl"]
    error = float(abs(learner.regret() / exact - 1))
    assert error < 1e-6
    race.record("relative error of the regret", error)
    race.record("MB gained after the first tenth", growth / 1e6)


def run_in_place(race: Race, name: str, gradients: Any) -> None:
    """`gradients` is all zeros, and has not been touched."""
    rounds, dim = gradients.shape
    gradients[0], gradients[-1] = 1, -3
    learner, process = ftrl.FTRL(dim, ftrl.Box(-1, 1), eta=0.5), psutil.Process()

    def private_bytes() -> int:
        memory = process.memory_info()
        return int(memory.rss - memory.shared)

    label, before = Label("Long runs", name), private_bytes()
    trace = race.run(label, rounds, partial(learner.run, gradients), {}, repeats=1)["ftrl"]
    assert (learner.rounds, trace.losses[-1], learner.regret()) == (rounds, 1.5 * dim, 3.5 * dim)
    race.record(
        "MB taken beyond the losses", (private_bytes() - before - trace.losses.nbytes) / 1e6
    )


def bench_mapped_stream(race: Race, tmp_path: Path) -> None:
    shape = (100 if QUICK else 2**16, 1024)
    gradients = np.memmap(tmp_path / "stream", np.float32, "w+", shape=shape)
    run_in_place(race, "a mapped file of 256 MB", gradients)
    (tmp_path / "stream").unlink()


def bench_huge_stream(race: Race) -> None:
    """Unwritten zeros share one page. A file of this size would take 8 GB of page cache."""
    shape = (100 if QUICK else 2**21 + 3, 1024)
    run_in_place(race, "a stream of over 2^31 entries", np.zeros(shape, np.float32))


def bench_checkpoints(race: Race, tmp_path: Path) -> None:
    """A tenth of the columns are touched, at random."""
    rng = np.random.default_rng(0)
    seconds: dict[tuple[str, int], float] = {}
    small, large = (10**3, 10**4) if QUICK else (10**6, 10**7)
    models = {}
    for touched in (small, large):
        models[touched] = ftrl.FTRLProximal(10 * touched)
        indices = 10 * np.arange(touched) + rng.integers(0, 10, touched)
        models[touched].update(rng.normal(size=touched), indices=indices)

    def round_trip(touched: int) -> Any:
        path, start = tmp_path / str(touched), time.perf_counter()
        models[touched].save(path)
        saved = time.perf_counter()
        loaded = ftrl.load(path)
        for name, taken in [("save", saved - start), ("load", time.perf_counter() - saved)]:
            seconds[name, touched] = min(taken, seconds.get((name, touched), taken))
        return loaded

    rivals = {"a tenth of the size": Prefix(small, partial(round_trip, small))}
    label = Label("Long runs", "a checkpoint of 10^7 touched columns")
    loaded = race.run(label, large, partial(round_trip, large), rivals, repeats=2)
    for name, touched in {"ftrl": large, "a tenth of the size": small}.items():
        assert np.array_equal(loaded[name].action, models[touched].action)
    race.record("bytes a touched column", (tmp_path / str(large)).stat().st_size / large)
    for name in ("save", "load"):
        race.record(f"seconds to {name}", seconds[name, large])
        growth = seconds[name, large] / seconds[name, small] / 10
        race.record(f"time to {name} a column ÷ at a tenth of the size", growth)
