"""Learning from sparse labelled rows."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import clicks as peers
import numpy as np
import psutil
import pytest
from clicks import ALPHA, BETA, FIELDS, L1, L2, ROWS, VOWPAL_WABBIT, clicks
from harness import QUICK, TARGET_TURNS, UNLIKE, Array, Race
from results import Label
from river import linear_model, optim
from scipy.special import expit
from sklearn.metrics import log_loss
from targets import Target

import ftrl

SECTION = "Sparse rows"


def proximal(dim: int) -> ftrl.FTRLProximal:
    return ftrl.FTRLProximal(dim, alpha=ALPHA, beta=BETA, l1=L1, l2=L2)


def learn_clicks(rows: Any, labels: Array) -> float:
    return float(proximal(rows.shape[1]).learn(rows, labels, loss="logistic").losses.mean())


def check_chances(chances: Any, data: peers.Clicks, learned: int) -> None:
    """A peer's chances for the last rows must be about as good as ftrl's after as many rows."""
    model, count = proximal(data.rows.shape[1]), len(chances)
    model.learn(data.rows[:learned], data.labels[:learned], loss="logistic")
    ours, y = expit(model.predict(data.rows[-count:])), data.labels[-count:]
    assert log_loss(y, chances) == pytest.approx(log_loss(y, ours), abs=0.02)
    assert np.corrcoef(np.ravel(chances), ours)[0, 1] > 0.9


def check_datatable(model: Any, data: peers.Clicks) -> None:
    check_chances(peers.datatable_chances(model, data.columns[-5000:]), data, ROWS)


@pytest.mark.parametrize("bits", [20, 24])
def bench_proximal(race: Race, bits: int) -> None:
    """datatable cannot take CSR, so it gets a frame of the indices, and hashes them again."""
    data, datatable = clicks(bits), "datatable" + UNLIKE
    rows = data.rows
    rivals = {
        datatable: peers.datatable_peer(np.asfortranarray(data.columns), data.labels, 2**bits),
        "Numba": peers.numba_peer(rows.indptr, rows.indices, rows.data, data.labels, 2**bits),
    }
    label = Label(SECTION, "FTRLProximal, canonical CSR", f"2^{bits} columns")
    ours = partial(learn_clicks, rows, data.labels)
    answers = race.run(label, ROWS, ours, rivals, repeats=TARGET_TURNS)
    assert answers["Numba"] == pytest.approx(answers["ftrl"], abs=1e-9)
    if datatable in answers:
        check_datatable(answers[datatable], data)
    race.record_time("a row")
    race.faster_than("Numba", Target.CSR_LOOP)
    race.faster_than(datatable, Target.CSR)


def bench_proximal_against_vowpal_wabbit(race: Race, tmp_path: Path) -> None:
    data = clicks(20)
    wabbit = peers.vowpal_wabbit_peer(data, tmp_path)
    if not wabbit:
        pytest.skip("Vowpal Wabbit has no build for this machine")
    label = Label(SECTION, "FTRLProximal, against Vowpal Wabbit", "2^20 columns")
    ours = partial(learn_clicks, data.rows, data.labels)
    answers = race.run(label, ROWS, ours, {VOWPAL_WABBIT: wabbit})
    expected = learn_clicks(data.rows[: wabbit.rounds], data.labels[: wabbit.rounds])
    assert answers[VOWPAL_WABBIT] == pytest.approx(expected, abs=1e-3)
    assert answers["ftrl"] < np.log(2)
    race.faster_than(VOWPAL_WABBIT)


def bench_proximal_unsorted(race: Race, bits: int = 20) -> None:
    data = clicks(bits)
    label = Label(SECTION, "unsorted CSR, with repeats", f"2^{bits} columns")
    ours = partial(learn_clicks, data.unsorted, data.labels)
    rivals = {"canonical CSR": partial(learn_clicks, data.rows, data.labels)}
    answers = race.run(label, ROWS, ours, rivals)
    assert answers["ftrl"] == pytest.approx(answers["canonical CSR"], abs=1e-9)
    race.within("canonical CSR")


def bench_proximal_from_a_matrix(race: Race, bits: int = 20) -> None:
    """All start from one integer matrix of columns, and make what they need of it on the clock."""
    data, dim = clicks(bits), 2**bits

    def ours() -> float:
        return learn_clicks(peers.as_csr(data.columns, dim, np.float32), data.labels)

    # The loop needs no array of ones, and its starts of rows cost too little to time.
    ones = np.broadcast_to(1.0, ROWS * FIELDS)
    rivals = {
        "datatable": peers.datatable_peer(data.columns, data.labels, dim, ready=False),
        "Numba": peers.numba_peer(
            data.unsorted.indptr, data.columns.ravel(), ones, data.labels, dim
        ),
    }
    label = Label(SECTION, "from a matrix of column numbers", f"2^{bits} columns")
    answers = race.run(label, ROWS, ours, rivals, repeats=2)
    # The loop takes a repeated column as two.
    assert answers["Numba"] == pytest.approx(answers["ftrl"], abs=1e-4)
    if "datatable" in answers:
        check_datatable(answers["datatable"], data)
    for name in rivals:
        race.faster_than(name)


def resident_bytes_per_column(
    race: Race, kind: type[ftrl.FTRLProximal | ftrl.NormalizedFTRL]
) -> float:
    data, process = clicks(24), psutil.Process()

    def measure() -> tuple[float, float]:
        before = process.memory_info().rss
        model = kind(2**24)
        loss = model.learn(data.rows[:5000], data.labels[:5000], loss="logistic").losses.mean()
        return loss, (process.memory_info().rss - before) / 2**24

    label = Label("Memory", f"{kind.__name__}, 2^24 columns")
    loss, size = race.run(label, 5000, measure, {}, repeats=3)["ftrl"]
    assert loss < np.log(2)
    return round(float(size), 1)


def bench_state_size(race: Race) -> None:
    size = resident_bytes_per_column(race, ftrl.FTRLProximal)
    race.record("resident bytes a column", size)


def bench_sparse_ball(race: Race) -> None:
    def learn(data: peers.Clicks) -> float:
        learner = ftrl.FTRL(data.rows.shape[1], ftrl.Ball(10.0))
        return float(learner.learn(data.rows, data.labels, loss="logistic").losses.mean())

    ours, rivals = partial(learn, clicks(24)), {"2^14 columns": partial(learn, clicks(14))}
    answers = race.run(Label(SECTION, "FTRL on a ball", "2^24 columns"), ROWS, ours, rivals)
    assert all(answers[name] < np.log(2) for name in answers)
    race.within("2^14 columns")


def as_dict(columns: Any) -> dict[Any, float]:
    return {column: float(count) for column, count in Counter(columns.tolist()).items()}


def bench_learn_one(race: Race) -> None:
    """`learn` gets the same rows in canonical CSR, where it is fastest, and also as they are."""
    data, calls = clicks(14), 1000 if QUICK else 10_000
    rows, labels, ones = list(data.columns[:calls]), data.labels[:calls].tolist(), np.ones(FIELDS)
    dicts = list(map(as_dict, rows))

    def ours() -> float:
        model = proximal(2**14)
        for indices, y in zip(rows, labels, strict=True):
            model.learn_one(ones, y, loss="logistic", indices=indices)
        return model.cumulative_loss / calls

    def river() -> Any:
        model = linear_model.LogisticRegression(optim.FTRLProximal(ALPHA, BETA, L1, L2))
        for features, y in zip(dicts, labels, strict=True):
            model.learn_one(features, y)
        return model

    batches = {
        "a row of learn": partial(learn_clicks, data.rows[:calls], data.labels[:calls]),
        "an unsorted row of learn": partial(
            learn_clicks, data.unsorted[:calls], data.labels[:calls]
        ),
    }
    label = Label("One call", "learn_one, 39 indices")
    answers = race.run(label, calls, ours, {"river": river, **batches}, repeats=TARGET_TURNS)
    for name in batches:
        assert answers[name] == pytest.approx(answers["ftrl"])
    unseen = map(as_dict, data.columns[-1000:])
    check_chances([answers["river"].predict_proba_one(row)[True] for row in unseen], data, calls)
    race.record_time("a call")
    race.within("a row of learn")
    race.within("an unsorted row of learn")
    race.faster_than("river", Target.LEARN_ONE)
