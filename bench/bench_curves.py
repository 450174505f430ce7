"""What the curves of regret and its bound cost: each call against itself without them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pytest
from bench_l2 import DOMAINS, ETA, RATES, new_learner
from bench_learn import labels_of
from harness import Array, Race, stream
from results import Label

import ftrl

SECTION, DIMS = "Regret curves", [8, 64, 1024]


def compare(
    race: Race,
    label: Label,
    make: Callable[[], ftrl.FTRL],
    rows: Array,
    **supervision: Any,
) -> None:
    """With `supervision` the call is `learn`, and otherwise `run`."""

    def play(**options: Any) -> tuple[ftrl.FTRL, ftrl.Trace]:
        learner = make()
        call = learner.learn if supervision else learner.run
        return learner, call(rows, **supervision, **options)

    fixed = np.full(rows.shape[1], 1 / rows.shape[1])  # it is in every domain here
    rivals = {"plain": play, "comparator": partial(play, regret=True, comparator=fixed)}
    answers = race.run(label, len(rows), partial(play, regret=True), rivals)

    plain, expected = answers["plain"]
    shorter, cut = make(), len(rows) // 3
    if supervision:
        shorter.learn(rows[:cut], supervision["y"][:cut], loss=supervision["loss"])
    else:
        shorter.run(rows[:cut])
    for name, comparator in {"ftrl": None, "comparator": fixed}.items():
        trace = answers[name][1]
        np.testing.assert_allclose(trace.losses, expected.losses, atol=1e-9)
        assert trace.regret[-1] == pytest.approx(plain.regret(comparator))
        assert trace.bound[-1] == pytest.approx(plain.regret_bound(comparator))
        assert np.all(trace.regret <= trace.bound + 1e-9)
        assert trace.regret[cut - 1] == pytest.approx(shorter.regret(comparator))
        assert trace.bound[cut - 1] == pytest.approx(shorter.regret_bound(comparator))
    if not supervision:
        by_definition = np.cumsum(expected.losses - rows @ fixed)
        np.testing.assert_allclose(answers["comparator"][1].regret, by_definition, atol=1e-5)
    race.within("plain")
    race.record("with a comparator", race.seconds["comparator"] / race.seconds["plain"])


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("domain", DOMAINS)
def bench_curves_of_l2(race: Race, domain: str, rate: str, dim: int) -> None:
    label = Label(SECTION, f"run, L2 on a {domain}", dim, rate)
    compare(race, label, partial(new_learner, dim, domain, rate), stream(dim, "compute"))


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("rate", ["constant", "AdaHedge"])
def bench_curves_of_entropy(race: Race, rate: str, dim: int) -> None:
    eta = ETA if rate == "constant" else ftrl.Adaptive()
    make = partial(ftrl.FTRL, dim, ftrl.Simplex(), eta=eta, regularizer=ftrl.Entropy())
    compare(race, Label(SECTION, f"run, Entropy, {rate}", dim), make, stream(dim, "compute"))


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("loss", ["logistic", "squared"])
@pytest.mark.parametrize("domain", DOMAINS)
def bench_curves_of_learn(race: Race, domain: str, loss: str, dim: int) -> None:
    rows, make = stream(dim, "compute"), partial(ftrl.FTRL, dim, DOMAINS[domain], eta=ETA / dim)
    label = Label(SECTION, f"learn, L2 on a {domain}", dim, loss)
    compare(race, label, make, rows, y=labels_of(rows), loss=loss)
