"""FTRL with a discount, on streams long enough for its weights to be scaled back."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from catalogue import PLAYERS
from helpers import actions, assert_bounded, close, state, totals
from learners.test_ftrl import reference_of

import ftrl

HEDGE = {"domain": ftrl.Simplex(), "regularizer": ftrl.Entropy()}
SETTINGS = {
    "reals": {"domain": ftrl.Reals(), "eta": 0.3},
    "ball": {"domain": ftrl.Ball()},
    "moved ball": {"domain": ftrl.Ball(1.0, 0.5), "eta": 0.3},
    "box": {"domain": ftrl.Box(-1, 0.5)},
    "moved box": {"domain": ftrl.Box(1, 2), "eta": 0.3},
    "simplex": {"domain": ftrl.Simplex()},
    "hedge": HEDGE | {"eta": 0.3},
    "adahedge": HEDGE,
}
every_setting = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)


def stream(rng, count, dim):
    return rng.normal(0.1, 1, (count, dim)) * (rng.random((count, 1)) < 0.8)


def test_by_hand():
    solo = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=ftrl.Adaptive(1), discount=0.5)
    close(actions(solo, [3, -4, 12])[:, 0], [0, -1, 0.585205735981, -0.881970105107])
    close(totals(solo)[1:], [9.88623441588, 14.0548335674])
    close([*solo.gradient_sum, solo.squared_gradient_sum], [5.375, 37.140625])
    close(solo.eta, 37.140625**-0.5)

    hedge = ftrl.FTRL(2, **HEDGE, eta=np.log(2), discount=0.5)
    weights = actions(hedge, [(1, 0), (0, 1), (1, 0)])[:, 0]
    close(weights, [0.5, 0.414213562373, 0.543213616863, 0.435380868452])
    close(totals(hedge)[1:], [0.230553417838, 0.575068401599])
    assert hedge.eta == np.log(2)


@pytest.mark.every_isa
@every_setting
@pytest.mark.parametrize(("gamma", "count"), [(1e-3, 40), (0.5, 300), (0.99, 1100)])
def test_long_streams_match_the_reference_however_they_are_cut(settings, gamma, count, rng):
    for dim in [2, 13]:
        gradients = stream(rng, count, dim)
        whole, single, sparse = (ftrl.FTRL(dim, **settings, discount=gamma) for _ in range(3))
        slow, u = reference_of(dim, **settings, discount=gamma), whole.action
        trace = whole.run(gradients, actions=True)
        for t, g in enumerate(gradients):
            slow.step(g)
            single.step(g)
            if t % 64 in (0, 63):
                single = pickle.loads(pickle.dumps(single))
        close(trace.actions, slow.actions, 1e-9)
        close(trace.losses, slow.losses, 1e-9)
        close(sparse.run(sp.csr_array(gradients)).losses, slow.losses, 1e-9)
        for v in u, slow.action:
            close(
                [whole.regret(v), whole.regret_bound(v)],
                [slow.regret(v), slow.regret_bound(v)],
                1e-9,
            )
        assert state(whole) == state(single)


@pytest.mark.every_isa
def test_a_period_of_several_windows_on_wide_rows(rng):
    dim, gamma = 3000, 0.99
    rows = sp.random(4200, dim, 0.002, "csr", random_state=rng)
    sparse, dense = (ftrl.FTRL(dim, ftrl.Ball(), discount=gamma) for _ in range(2))
    losses = sparse.run(rows[:1500]).losses
    sparse = copy.deepcopy(sparse)
    losses = np.r_[losses, sparse.run(rows[1500:]).losses]
    close(dense.run(rows.toarray(), threads=2).losses, losses)
    fade = gamma ** np.arange(4200, 0, -1)
    for learner in (sparse, dense):
        close(learner.gradient_sum, fade @ rows)
        close(learner.regret(), fade @ losses + np.linalg.norm(fade @ rows))


@every_setting
def test_a_bad_row_after_a_scaling_back_changes_nothing(settings, rng):
    learner = ftrl.FTRL(3, **settings, discount=0.5)
    gradients = stream(rng, 400, 3)
    learner.run(gradients[:100])
    before = pickle.dumps(learner)
    gradients[250], gradients[251] = (1e100, 0, 0), (0, 1.1e100, 0)
    with pytest.raises(ValueError, match="row 251 "):
        learner.run(gradients)
    assert pickle.dumps(learner) == before


@every_setting
@pytest.mark.parametrize("gamma", [5e-324, 1e-30, 0.6])
@pytest.mark.parametrize("size", [1e-170, 1, 1e99])
def test_it_forgets_in_a_long_silence_and_then_learns_again(settings, gamma, size, rng):
    learner, fresh = (ftrl.FTRL(3, **settings, discount=gamma) for _ in range(2))
    first, noise = learner.action, rng.normal(size=(200, 3))
    u = learner.domain.project([1, 0, -1])
    trace = learner.run(np.vstack([size * noise, np.zeros((2500, 3))]), regret=True, comparator=u)
    assert np.isfinite([trace.regret, trace.bound]).all()
    assert_bounded(trace.regret / size, trace.bound / size)
    assert not learner.gradient_sum.any()
    close(learner.action, first)
    close(learner.run(noise).losses, fresh.run(noise).losses, 1e-9)


def test_gradients_whose_squares_underflow_stay_under_the_bound():
    learner = ftrl.FTRL(1, eta=1.0, discount=0.5)
    learner.run(np.full(2000, 1e-170))
    assert 0 < learner.regret(-1.0) <= learner.regret_bound(-1.0)


def test_a_discount_of_one_changes_no_bit(rng):
    gradients = rng.normal(size=(20, 5))
    for case in [case for case in PLAYERS if case.kind is ftrl.FTRL and not case.variant][::7]:
        plain, given = case.make(5), case.make(5, discount=1)
        assert plain.run(gradients).losses.tobytes() == given.run(gradients).losses.tobytes()
        assert pickle.dumps(plain) == pickle.dumps(given)


@pytest.mark.parametrize("kind", [ftrl.FTRL, ftrl.OnlineRidge])
@pytest.mark.parametrize("gamma", [0, -0.5, 1.01, np.nan, None])
def test_a_bad_discount_is_refused(kind, gamma):
    with pytest.raises((ValueError, TypeError), match="discount"):
        kind(2, discount=gamma)


@pytest.mark.parametrize(
    ("eta", "gamma", "size"), [(1e-4, 0.9, 1e-4), (1e-4, 0.99, 1e-4), (1, 1e-30, 1e9)]
)
@pytest.mark.parametrize("u", [None, [0.5, 0.5]])
def test_hedge_stays_under_a_bound_that_is_all_but_zero(eta, gamma, size, u):
    learner = ftrl.FTRL(2, **HEDGE, eta=eta, discount=gamma)
    trace = learner.run(np.tile(size * np.eye(2), (300, 1)), regret=True, comparator=u)
    assert np.all(trace.regret <= trace.bound + 1e-14 * size * gamma)
