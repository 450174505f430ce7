"""What every learner that takes gradients promises, for every valid combination of parts."""

import numpy as np
import pytest
import reference
from catalogue import PLAYERS, every_pair
from helpers import assert_bounded, close, has_regret, state

import ftrl

every_case = pytest.mark.parametrize("case", PLAYERS, ids=str)
some_cases = pytest.mark.parametrize("case", every_pair(PLAYERS), ids=str)
every_certified_case = pytest.mark.parametrize(
    "case", [case for case in PLAYERS if has_regret(case.make(1))], ids=str
)
HINTED = [
    case
    for case in PLAYERS
    if case.kind is ftrl.FTRL
    and case.variant != "discount"
    and case.choices.get("regularizer", "l2") in ("l2", "centred", "entropy", "prior")
    and case.choices.get("eta") not in ("doubling", "adagrad", "scaled_adagrad")
    and not (
        case.choices.get("eta", "adaptive") in ("adaptive", "scaled")
        and (
            case.choices["domain"] in ("reals", "orthant")
            or case.choices.get("regularizer") in ("entropy", "prior")
        )
    )
]
# The rows of QuadraticFTL are no gradients, and a dual norm of the user's own is taken as it is.
ON_A_SIMPLEX = [
    case
    for case in PLAYERS
    if case.choices.get("domain") in ("simplex", "capped")
    and case.kind is not ftrl.QuadraticFTL
    and case.choices.get("regularizer") != "dual_mirror"
]


@pytest.mark.every_isa
@every_case
def test_matches_the_reference(case, rng):
    for dim in [1, 3, 8, 13, 37]:
        gradients = rng.normal(0.3, 1, (12, dim))
        gradients[[0, 5]] = 0
        gradients[:4, 0] = 0
        learner, slow = case.make(dim), case.reference(dim)
        trace = learner.run(gradients, actions=True, regret=has_regret(learner))
        for g in gradients:
            slow.step(g)
        close(trace.actions, slow.actions)
        close(trace.losses, slow.losses)
        close(learner.action, slow.action)
        close(learner.cumulative_loss, slow.losses.sum())
        if not has_regret(learner):
            continue
        u, best = reference.project(learner.domain, rng.normal(size=dim)), slow.best_action()
        close([learner.regret(u), learner.regret_bound(u)], [slow.regret(u), slow.regret_bound(u)])
        assert (trace.regret[-1], trace.bound[-1]) == (learner.regret(), learner.regret_bound())
        if np.isfinite(best).all():
            close(learner.best_action(), best)
            close([trace.regret[-1], trace.bound[-1]], [slow.regret(best), slow.regret_bound(best)])
        else:
            assert learner.regret() == learner.regret_bound() == np.inf


@every_certified_case
def test_regret_stays_under_its_bound(case, rng):
    dim = 4
    streams = [
        rng.normal(size=(150, dim)),
        rng.normal(0.5, size=(150, dim)) * rng.lognormal(0, 2.5, (150, 1)),
        rng.integers(-1, 2, (150, dim)),
    ]
    for gradients in map(case.allowed, streams):
        learner = case.make(dim)
        domain = learner.domain
        trace = learner.run(gradients, actions=True, regret=True)
        assert_bounded(trace.regret, trace.bound)
        close(domain.project(trace.actions), trace.actions)
        for u in [learner.action, domain.project(rng.normal(0, 3, dim))]:
            curves = case.make(dim).run(gradients, regret=True, comparator=u)
            assert_bounded(curves.regret, curves.bound)
            assert (np.isfinite(curves.bound) == case.has_bound).all()

    learner = case.make(dim)
    start = learner.action
    trace = ftrl.adversaries.play(learner, lambda t, x: np.where(x >= start, 1.0, -1.0), 60)
    assert_bounded(trace.regret, trace.bound)
    assert_bounded(learner.regret(start), learner.regret_bound(start))


@pytest.mark.every_isa
@every_case
def test_cuts_and_queries_do_not_matter(case, rng):
    for dim in [3, 11, 70]:
        gradients = rng.normal(size=(45, dim)).astype(np.float32)
        whole, cut, single = (case.make(dim) for _ in range(3))
        trace = whole.run(gradients.astype(float), actions=True)
        pieces = np.split(gradients, [1, 8, 8, 30])
        losses = [
            cut.run(piece, regret=len(piece) == 7 and has_regret(cut)).losses for piece in pieces
        ]
        assert np.concatenate(losses).tobytes() == trace.losses.tobytes()
        for t, g in enumerate(gradients):  # which also shows that no action looks ahead
            assert single.action.tobytes() == trace.actions[t].tobytes()
            (single.step if t % 3 else single.update)(g)
        assert state(whole) == state(cut) == state(single)


@pytest.mark.every_isa
@some_cases
def test_a_bad_row_is_named_wherever_it_lies(case, rng):
    learner = case.make(2)
    learner.run(rng.normal(size=(3, 2)))
    before = state(learner)
    for row, value in [(0, np.nan), (7, -np.inf), (21, 1e101), (31, np.nan)]:
        gradients = rng.normal(size=(32, 2))
        gradients[row, 1] = value
        with pytest.raises(ValueError, match=f"row {row} "):
            learner.run(gradients)
    assert state(learner) == before


@some_cases
def test_bad_input_and_reset(case, rng):
    gradients = rng.normal(size=(20, 5))
    learner, untouched = case.make(5), case.make(5)
    for piece in np.split(gradients, [6]):
        with pytest.raises(ValueError, match="row 20 has a NaN"):
            learner.run(np.vstack([gradients, np.full(5, np.nan)]))
        with pytest.raises(ValueError, match="1e100"):
            learner.step(np.full(5, 1e200))
        assert np.array_equal(learner.run(piece).losses, untouched.run(piece).losses)
        assert state(learner) == state(untouched)
    learner.reset()
    assert state(learner) == state(case.make(5))
    learner.run(gradients)
    assert state(learner) == state(untouched)


@every_certified_case
def test_extreme_scales(case, rng):
    gradients = rng.normal(size=(30, 4)) / 8
    plain = case.make(4).run(gradients, actions=True).actions
    scale_free = (
        case.choices.get("eta") in ("adaptive", "scaled", "adagrad", "scaled_adagrad")
        or case.kind is ftrl.FTL
    )
    for scale in [1e-320, 1e-170, 2.0**-330, 2.0**330]:
        learner = case.make(4)
        scaled = case.allowed(gradients * scale)
        trace = learner.run(scaled, actions=True, regret=True, comparator=plain[3])
        assert np.isfinite([trace.losses, trace.regret]).all()
        assert (np.isfinite(trace.bound) == case.has_bound).all()
        assert all(map(learner.domain.contains, trace.actions))
        if scale_free and scale > 1e-100 and case.choices.get("regularizer") != "elastic":
            close(trace.actions, plain)


@pytest.mark.every_isa
@pytest.mark.parametrize("case", ON_A_SIMPLEX, ids=str)
def test_a_shift_on_a_simplex_changes_no_action_regret_or_bound(case, rng):
    gradients, hints = rng.integers(-8, 9, (2, 40, 5)) / 8
    gradients[:2] = 0  # so that the first shifts come alone
    shifts = rng.choice([100.0, -3000.5], (2, 40, 1))
    hinted = [(None, None)] + [(hints, hints + shifts[1])] * (case in HINTED)
    for plain_hints, shifted_hints in hinted:
        plain, shifted, u = case.make(5), case.make(5), np.array([0.3, 0.3, 0.2, 0.2, 0])
        expected = plain.run(gradients, next_hints=plain_hints, actions=True)
        found = shifted.run(gradients + shifts[0], next_hints=shifted_hints, actions=True)
        close(found.actions, expected.actions, 1e-8)
        close(shifted.regret(u), plain.regret(u), 1e-8)
        close(shifted.regret_bound(u), plain.regret_bound(u), 1e-8)


@some_cases
def test_dynamic_regret(case, rng):
    if not has_regret(learner := case.make(3)):
        return
    gradients, (u, v) = rng.normal(size=(700, 3)), learner.domain.project(rng.normal(size=(2, 3)))
    moving = np.where(np.arange(700)[:, None] < 400, u, v)
    trace = learner.run(gradients, regret=True, comparator=moving)
    assert trace.bound is None
    if case.variant == "discount":
        twin = case.make(3)
        close(
            trace.regret, np.cumsum(twin.run(gradients).losses - (gradients * moving).sum(axis=1))
        )
    else:
        first = case.make(3).run(gradients[:400], regret=True, comparator=u).regret
        twin = case.make(3)
        second = twin.run(gradients, regret=True, comparator=v).regret
        close(trace.regret, np.r_[first, first[-1] + second[400:] - second[399]], 1e-9)
    assert state(learner) == state(twin)


@pytest.mark.every_isa
@pytest.mark.parametrize("case", HINTED, ids=str)
def test_hints(case, rng):
    gradients = rng.integers(-3, 4, (24, 9)) / 2
    gradients[0] = 0
    hints = np.roll(gradients, -1, axis=0)
    hints[4:] += rng.integers(-1, 2, (20, 9)) / 4
    batch, single, slow = case.make(9), case.make(9), case.reference(9)
    trace = batch.run(gradients[:20], next_hints=hints[:20].astype("f4"), regret=True)
    with pytest.raises(ValueError, match="next_hints: row 1 has an infinite"):
        batch.run(gradients[:2], next_hints=[[1] * 9, [np.inf] * 9])
    batch.run(gradients[20:])
    for t, g in enumerate(gradients):
        hint = hints[t] if t < 20 else None
        close(single.step(g, next_hint=hint), slow.step(g, next_hint=hint))
        close(single.regret_bound(slow.action), slow.regret_bound(slow.action))
    assert state(batch) == state(single)
    assert_bounded(trace.regret, trace.bound)


@pytest.mark.every_isa
@pytest.mark.parametrize("case", every_pair(HINTED), ids=str)
def test_cuts_do_not_matter_with_hints(case, rng):
    for dim in [3, 8, 11]:
        gradients, hints = rng.normal(size=(2, 45, dim))
        batch, single = case.make(dim), case.make(dim)
        spoilt = np.where(np.arange(45)[:, None] == 19, np.nan, hints)
        with pytest.raises(ValueError, match="next_hints: row 19 has a NaN"):
            batch.run(gradients, next_hints=spoilt)
        trace = batch.run(gradients, next_hints=hints, actions=True)
        actions = [single.step(g, next_hint=h) for g, h in zip(gradients, hints, strict=True)]
        assert np.array_equal(actions[:-1], trace.actions[1:])
        assert state(batch) == state(single)


def test_hints_are_refused_elsewhere():
    for case in PLAYERS:
        if case not in HINTED:
            with pytest.raises(ValueError, match=r"a hint .*does not go with .*; use"):
                case.make(2).step([1, 1], next_hint=[0, 0])


@pytest.mark.parametrize("case", [case for case in PLAYERS if case.kind is ftrl.FTRL][::3], ids=str)
def test_average(case, rng):
    gradients = rng.normal(size=(40, 70))
    plain, batch, single = (
        case.make(70, average=False),
        case.make(70, average=True),
        case.make(70, average=True),
    )
    trace = plain.run(gradients, actions=True)
    batch.run(gradients)
    for g in gradients:
        single.update(g)
    assert state(plain) == state(batch)
    assert np.array_equal(batch.average_action(), single.average_action())
    close(batch.average_action(), trace.actions.mean(axis=0))
    close(trace.average_action(range(40)), np.average(trace.actions, 0, range(40)))
