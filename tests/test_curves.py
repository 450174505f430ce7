"""Regret curves have the bits of a query after each round, however the rounds are played."""

import numpy as np
import pytest
from catalogue import PLAYERS
from helpers import assert_bounded, close, has_regret, state

import ftrl

pytestmark = pytest.mark.every_isa

# Those that have formulas for their curves, at a constant rate and an adaptive one.
CASES = [
    case
    for case in PLAYERS
    if case.kind in (ftrl.FTRL, ftrl.FTL)
    and not case.variant
    and case.choices.get("regularizer", "l2") in ("l2", "centred", "entropy", "prior")
    and case.choices.get("eta", "constant") in ("constant", "adaptive")
    and has_regret(case.make(1))
]
every_case = pytest.mark.parametrize("case", CASES, ids=str)


def queried(learner, play, rounds, u=None):
    found = []
    for t in range(rounds):
        play(t)
        found.append((learner.regret(u), learner.regret_bound(u)))
    return np.array(found)


def curves(*traces):
    return np.vstack([np.column_stack([trace.regret, trace.bound]) for trace in traces])


def check_run(make, gradients, u=None):
    whole, cut, single = make(), make(), make()
    expected = queried(single, lambda t: single.update(gradients[t]), len(gradients), u)
    trace = whole.run(gradients, regret=True, comparator=u)
    pieces = np.split(np.asfortranarray(gradients), [3, 14, 14, 31])
    in_pieces = curves(*(cut.run(piece, regret=True, comparator=u) for piece in pieces))
    assert curves(trace).tobytes() == in_pieces.tobytes() == expected.tobytes()
    assert state(whole) == state(cut) == state(single)
    return trace


@every_case
def test_every_entry_is_the_references(case, rng):
    for dim in [2, 7, 19]:
        gradients = rng.integers(-1, 2, (45, dim)).astype(float)  # with ties, and a G of 0
        gradients[:2] = 0
        gradients[20] = -gradients[:20].sum(axis=0)
        for u in [None, case.make(dim).domain.project(rng.normal(size=dim))]:
            trace, slow = (
                check_run(lambda dim=dim: case.make(dim), gradients, u),
                case.reference(dim),
            )
            for t, g in enumerate(gradients):
                slow.step(g)
                best = slow.best_action() if u is None else u
                if t % 4 == 0 and np.isfinite(best).all():
                    close(trace.regret[t], slow.regret(best))
                    close(trace.bound[t], slow.regret_bound(best))


@every_case
def test_curves_of_learn(case, rng):
    rows, y = rng.normal(size=(60, 9)).astype(np.float32), rng.integers(0, 2, 60)
    weights = rng.choice([0, 0.5, 2], 60)
    whole, single = case.make(9), case.make(9)

    def learn_one(t):
        single.learn_one(rows[t], y[t], loss="logistic", sample_weight=weights[t])

    trace = whole.learn(rows, y, loss="logistic", sample_weight=weights, regret=True)
    assert curves(trace).tobytes() == queried(single, learn_one, 60).tobytes()


LEARNERS = {
    "box": lambda dim: ftrl.FTRL(dim, ftrl.Box(-1, 2)),
    "ball": lambda dim: ftrl.FTRL(dim, ftrl.Ball(), eta=0.1),
    "leader": lambda dim: ftrl.FTL(dim, ftrl.Ball()),
    "hedge": lambda dim: ftrl.FTRL(dim, ftrl.Simplex(), regularizer=ftrl.Entropy(), eta=0.5),
    "adahedge": lambda dim: ftrl.FTRL(dim, ftrl.Simplex(), regularizer=ftrl.Entropy()),
}
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


@every_learner
@pytest.mark.parametrize(("rounds", "dim"), [(1100, 1), (1100, 8), (300, 70), (40, 2100)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_streams_of_several_blocks(make, rounds, dim, dtype, rng):
    gradients = (rng.normal(size=(rounds, dim)) + np.linspace(0, 1, dim)).astype(dtype)
    trace = check_run(lambda: make(dim), gradients)
    assert_bounded(trace.regret, trace.bound)


@every_learner
def test_a_sum_too_small_for_a_formula_in_the_middle_of_a_block(make, rng):
    gradients = rng.integers(-2, 3, (60, 3)).astype(float)
    gradients[40] = -gradients[:40].sum(axis=0)
    gradients[41] = [1e-170, 0, 0]
    check_run(lambda: make(3), gradients)


def test_the_regret_of_a_sum_whose_square_underflows():
    trace = ftrl.FTRL(2, ftrl.Ball(), eta=1.0).run(np.tile([3e-170, 4e-170], (9, 1)), regret=True)
    close(trace.regret / 5e-170, np.arange(1, 10))


@every_learner
def test_a_bad_row_changes_nothing(make, rng):
    learner, gradients = make(5), rng.normal(size=(700, 5))
    learner.run(gradients[:9])
    before = state(learner)
    gradients[650, 2] = np.nan
    with pytest.raises(ValueError, match="row 650 has a NaN"):
        learner.run(gradients, regret=True)
    assert state(learner) == before


def test_divergence_stops_at_the_same_round_with_curves():
    rounds = []
    for regret in (False, True):
        learner = ftrl.FTRL(2, eta=10.0)
        with pytest.raises(OverflowError, match="diverge"):
            learner.learn(
                np.ones((300, 2)), np.ones(300), loss="squared", regret=regret, comparator=[0, 0]
            )
        rounds.append(state(learner))
    assert rounds[0] == rounds[1]
