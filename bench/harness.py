"""Timing and targets. Everything measured goes into pytest-benchmark's `extra_info`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from results import Label, Measure
from targets import Target

Array = NDArray[np.float64]
QUICK = os.environ.get("FTRL_BENCH") == "quick"
# A case that is limited by arithmetic needs only to be well out of cache.
STREAM_BYTES = {"memory": 2**21, "compute": 2**20} if QUICK else {"memory": 2**28, "compute": 2**27}
# The turns that a ratio with a target takes, at least.
TARGET_TURNS = 6
# Ends the name of a rival that cannot start from ftrl's input.
UNLIKE = " (not like for like)"

os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")


@lru_cache(maxsize=1)
def _normals() -> Array:
    return np.random.default_rng(0).standard_normal(STREAM_BYTES["memory"] // 8)


def stream(dim: int, size: str = "memory") -> Array:
    """Standard normal rows that fill STREAM_BYTES[size]."""
    rounds = STREAM_BYTES[size] // (8 * dim)
    return _normals()[: rounds * dim].reshape(rounds, dim)


@contextmanager
def one_core() -> Iterator[None]:
    """Holds every thread of the process to one core, so that no baseline gets two."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)

    def confine(cores: set[int]) -> None:
        for thread in os.listdir("/proc/self/task"):
            try:
                os.sched_setaffinity(int(thread), cores)
            except ProcessLookupError:
                continue

    confine({max(allowed)})
    try:
        yield
    finally:
        confine(allowed)


def back_free_pages() -> None:
    """A virtual machine may hand memory that has been free for a second or two back to its host.

    A first touch is then ten times as slow, except for a contender that reuses what it just freed.
    """
    np.zeros(2**26)[::512] = 1


class Prefix(NamedTuple):
    """A rival that plays only the first `rounds`. Its time is scaled up to the whole stream."""

    rounds: int
    call: Callable[[], Any]


class Answers(dict[str, Any]):
    """What each contender returned. It notes which were looked at."""

    def __init__(self) -> None:
        self.checked: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        self.checked.add(name)
        return super().__getitem__(name)


class Race:
    """Times ftrl with pytest-benchmark, and each rival once before each of ftrl's runs."""

    def __init__(self, benchmark: Any) -> None:
        self._benchmark = benchmark
        self._info: dict[str, Any] = benchmark.extra_info
        self._info["measures"] = []
        self.answers = Answers()
        self.seconds: dict[str, float] = {}  # each at its best
        self._turns: dict[str, Array] = {}

    def run(
        self,
        label: Label,
        rounds: int,
        ours: Callable[[], Any],
        rivals: Mapping[str, Any],
        *,
        repeats: int = 3,
        pinned: bool = True,
        warm: bool = False,
    ) -> Answers:
        """Calls `ours` and each rival `repeats` times, and returns their last answers.

        One call plays `rounds`. A rival is a call, a Prefix, or None if it is absent. With `warm`,
        an untimed call first brings back into cache what the others pushed out.
        """
        present = {
            name: rival if isinstance(rival, Prefix) else Prefix(rounds, rival)
            for name, rival in rivals.items()
            if rival
        }
        times: dict[str, list[float]] = {name: [] for name in present}
        answers = self.answers

        began: dict[str, float] = {}

        def prepare(name: str, call: Callable[[], Any]) -> None:
            answers.pop(name, None)
            now = time.perf_counter()
            if now - began.get(name, now) > 1:
                back_free_pages()
            began[name] = now
            if warm:
                call()

        def time_rivals() -> None:
            for name, (played, call) in present.items():
                prepare(name, call)
                start = time.perf_counter()
                answers[name] = call()
                times[name].append((time.perf_counter() - start) * rounds / played)
            prepare("ftrl", ours)

        def play() -> None:
            answers["ftrl"] = ours()

        with one_core() if pinned else nullcontext():
            self._benchmark.pedantic(play, setup=time_rivals, rounds=1 if QUICK else repeats)
        times = {"ftrl": list(self._benchmark.stats.stats.data), **times}
        self._turns = {name: np.array(found) for name, found in times.items()}
        self.seconds = {name: min(found) for name, found in times.items()}
        self._info.update(
            label=asdict(label),
            rounds_per_second={name: rounds / best for name, best in self.seconds.items()},
        )
        return answers

    def record(
        self,
        name: str,
        value: float,
        target: Target | None = None,
        spread: tuple[float, float] | None = None,
    ) -> None:
        measure = Measure(name, value, spread, target.name if target else "")
        self._info["measures"].append(asdict(measure))

    def record_time(self, unit: str = "a round") -> None:
        self.record(f"ns {unit}", 1e9 / self._info["rounds_per_second"]["ftrl"])

    def compare(
        self, name: str, ratio: Callable[[dict[str, float]], float], target: Target | None = None
    ) -> None:
        """Records a ratio of the best times. Its spread is that over each third of the turns."""
        turns = len(self._turns["ftrl"])
        assert QUICK or not target or turns >= TARGET_TURNS
        thirds = [
            ratio({who: float(found[part].min()) for who, found in self._turns.items()})
            for part in np.array_split(np.arange(turns), min(turns, 3))
        ]
        self.record(name, ratio(self.seconds), target, (min(thirds), max(thirds)))

    def faster_than(self, rival: str, target: Target | None = None) -> None:
        """Records how many times as fast as `rival` ftrl is, if that was there."""
        if rival in self.seconds:
            self.compare(f"speed-up over {rival}", lambda best: best[rival] / best["ftrl"], target)

    def within(self, rival: str, target: Target | None = None) -> None:
        """Records how many times the time of `rival` ftrl takes."""
        self.compare(f"time ÷ {rival}", lambda best: best["ftrl"] / best[rival], target)
