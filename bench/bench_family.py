"""Every other learner and part with a closed form, and the projections that need a search."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pytest
from certified_baselines import CERTIFIED, longest
from family_baselines import (
    ETA,
    L1,
    L2,
    LOOPS,
    MU,
    SCALE,
    TABLE,
    sorted_capped_simplex,
    sorted_l1_ball,
    sorted_simplex,
)
from harness import QUICK, TARGET_TURNS, Array, Race, stream
from results import Label
from targets import Target

import ftrl

BOX, BALL, SIMPLEX = ftrl.Box(-1, 1), ftrl.Ball(), ftrl.Simplex()
LEARNERS: dict[str, Any] = {
    "InverseSqrt": lambda d: ftrl.FTRL(d, BOX, eta=ftrl.InverseSqrt(ETA)),
    "Rates": lambda d: ftrl.FTRL(d, BOX, eta=ftrl.Rates(TABLE)),
    "Doubling": lambda d: ftrl.FTRL(d, BOX, eta=ftrl.Doubling(d**0.5 / ETA)),
    "hints": lambda d: ftrl.FTRL(d, BOX, eta=ETA),
    "AdaGrad": lambda d: ftrl.FTRL(d, BOX, eta=ftrl.AdaGrad(SCALE)),
    "ElasticNet": lambda d: ftrl.FTRL(d, BOX, eta=ETA, regularizer=ftrl.ElasticNet(L1, L2)),
    "FTL, box": lambda d: ftrl.FTL(d, BOX),
    "FTL, ball": lambda d: ftrl.FTL(d, BALL),
    "OGD, box": lambda d: ftrl.OGD(d, BOX, eta=ETA),
    "OGD, ball": lambda d: ftrl.OGD(d, BALL, eta=ETA),
    "QuadraticFTL": lambda d: ftrl.QuadraticFTL(d, BOX),
    "StronglyConvexFTL": lambda d: ftrl.StronglyConvexFTL(d, BOX, mu=MU),
    "CoinBetting": lambda d: ftrl.CoinBetting(d, gradient_bound=longest(d)),
    "Mirror descent": lambda d: ftrl.OGD(d, SIMPLEX, eta=ETA, regularizer=ftrl.Entropy()),
    "Entropy": lambda d: ftrl.FTRL(d, SIMPLEX, eta=ETA, regularizer=ftrl.Entropy()),
    "Entropy, AdaHedge": lambda d: ftrl.FTRL(d, SIMPLEX, regularizer=ftrl.Entropy()),
}
TARGETS = {
    "hints": Target.HINTS,
    "AdaGrad": Target.ADAGRAD,
    "FTL": Target.FTL,
    "OGD": Target.OGD,
    "QuadraticFTL": Target.QUADRATIC,
    "StronglyConvexFTL": Target.STRONGLY_CONVEX,
    "CoinBetting": Target.COIN_BETTING,
    "Mirror descent": Target.MIRROR_DESCENT,
}


def run(name: str, gradients: Array) -> tuple[Array, float, float]:
    hints = gradients if name == "hints" else None  # the last gradient guesses the next
    learner = LEARNERS[name](gradients.shape[1])
    losses = learner.run(gradients, next_hints=hints).losses
    u = np.ones(learner.dim) if name == "CoinBetting" else None
    return losses, learner.regret(u), learner.regret_bound(u)


@pytest.mark.parametrize("dim", [8, 100, 1024])
@pytest.mark.parametrize("name", LEARNERS)
def bench_learner(race: Race, name: str, dim: int) -> None:
    gradients = stream(dim, "compute")
    found: list[Any] = [table[name] for table in (CERTIFIED, LOOPS) if name in table]
    loops = dict(zip(("Numba", "bare Numba"), found, strict=False))
    for loop in loops.values():
        loop(gradients[:2])
    rivals = {who: partial(loop, gradients) for who, loop in loops.items()}
    ours = partial(run, name, gradients)
    row, _, variant = name.partition(", ")
    label, target = Label("The other learners", row, dim, variant), TARGETS.get(row)
    answers = race.run(
        label, len(gradients), ours, rivals, repeats=2 * TARGET_TURNS if target else 3
    )
    for who in rivals:
        assert np.abs(answers["ftrl"][0] - answers[who][0]).max() < 1e-6, who
    race.faster_than("Numba", target)
    if name in CERTIFIED:
        assert answers["Numba"][1:] == pytest.approx(answers["ftrl"][1:], rel=1e-7)
        race.faster_than("bare Numba")


@pytest.mark.parametrize("spread", ["wide", "narrow"])
@pytest.mark.parametrize("dim", [1024, 65536])
@pytest.mark.parametrize("name", ["Simplex", "L1Ball", "loose cap", "tight cap"])
def bench_projection(race: Race, name: str, dim: int, spread: str) -> None:
    """One call for each point. Of a narrow point, about a quarter of the entries survive."""
    points = stream(dim)[: 4 if QUICK else 2**21 // dim] * (1 if spread == "wide" else 6 / dim)
    cap = 0.1 if name == "loose cap" else 3 / dim
    project, by_sorting = {
        "Simplex": (SIMPLEX.project, sorted_simplex),
        "L1Ball": (ftrl.L1Ball().project, sorted_l1_ball),
    }.get(name, (ftrl.Simplex(cap).project, partial(sorted_capped_simplex, cap=cap)))

    def each(function: Any) -> Any:
        for point in points:
            projected = function(point)
        return projected

    rivals = {"NumPy": partial(each, by_sorting)}
    label = Label("Projections", name, dim, spread)
    answers = race.run(label, len(points), partial(each, project), rivals)
    np.testing.assert_allclose(answers["ftrl"], answers["NumPy"], atol=1e-12)
    race.faster_than("NumPy")
