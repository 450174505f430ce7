"""L2 FTRL on the reals, a box and a ball: the tuned path."""

import copy

import numpy as np
import pytest
import reference
from helpers import assert_bounded, close, state

import ftrl

pytestmark = pytest.mark.every_isa
RATES = [0.3, ftrl.Adaptive()]


def settings(dim, rng):
    """Pairs of a domain and the regulariser's centre."""
    lower, shift = rng.uniform(-2, 1, dim), rng.normal(size=dim)
    return [
        (ftrl.Reals(), None),
        (ftrl.Reals(), shift),
        (ftrl.Box(-1, 0.5), None),
        (ftrl.Box(1, 2), None),
        (ftrl.Box(lower, lower + rng.uniform(0, 2, dim)), shift),
        (ftrl.Box(0, np.where(shift > 0, np.inf, 1)), None),
        (ftrl.Ball(1.5), None),
        (ftrl.Ball(0.5, shift), None),
        (ftrl.Ball(0.5, 2.0), shift),
    ]


def test_alternating_stream_by_hand():
    learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5)
    trace = learner.run([0.5, -1, 1, -1, 1, -1], actions=True)
    assert trace.actions[:, 0].tolist() == [0, -0.25, 0.25, -0.25, 0.25, -0.25]
    assert learner.action == 0.25
    assert (learner.cumulative_loss, learner.regret()) == (5 / 4, 7 / 4)
    assert learner.regret_bound() == 37 / 16


def test_unit_disc_by_hand():
    learner = ftrl.FTRL(2, ftrl.Ball(), eta=0.25)
    close(
        [learner.step(g) for g in [(3, 4), (-3, 0), (3, 0)]], [(-0.6, -0.8), (0, -1), (-0.6, -0.8)]
    )
    close(
        [learner.cumulative_loss, learner.regret(), learner.regret_bound()], [9 / 5, 34 / 5, 59 / 8]
    )


def test_solo_by_hand():
    learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=ftrl.Adaptive(1))
    assert learner.eta == np.inf
    close([learner.step(g)[0] for g in [0, 3, -4, 12]], [0, -1, 1 / 5, -11 / 13])
    close(
        [learner.cumulative_loss, learner.regret(), learner.regret_bound()],
        [32 / 5, 87 / 5, 316 / 15],
    )


def test_centre_outside_the_domain_by_hand():
    learner = ftrl.FTRL(1, ftrl.Box(0, 1), eta=0.75, regularizer=ftrl.L2(2))
    assert learner.run([1, 1, 1], actions=True).actions[:, 0].tolist() == [1, 1, 0.5]
    assert (learner.action, learner.regret(), learner.regret_bound()) == (0, 5 / 2, 25 / 8)


def test_bound_books_each_round_at_the_rate_that_played_it():
    learner = ftrl.FTRL(1, eta=ftrl.Adaptive(1))
    learner.run([1, -10])
    assert (learner.regret(0), learner.regret_bound(0)) == (10, 50.5)


@pytest.mark.parametrize("dim", [*range(1, 71), 255, 257, 1024, 1025, 2051, 5000])
def test_matches_the_reference_however_it_is_cut(dim, rng):
    gradients = rng.normal(size=(21, dim)).astype(np.float32)
    for domain, start in settings(dim, rng):
        for eta in RATES:
            slow = reference.Lazy(dim, domain, eta, start)
            batch, narrow, single = (
                ftrl.FTRL(dim, domain, eta=eta, regularizer=ftrl.L2(start)) for _ in range(3)
            )
            trace = batch.run(gradients.astype(float), actions=True)
            for g in gradients:
                slow.step(g)
            close(trace.actions, slow.actions)
            close(trace.losses, slow.losses)
            u = reference.project(domain, rng.normal(size=dim))
            close([batch.regret(u), batch.regret_bound(u)], [slow.regret(u), slow.regret_bound(u)])

            assert np.array_equal(narrow.run(gradients).losses, trace.losses)
            assert np.array_equal([single.step(g) for g in gradients][:-1], trace.actions[1:])
            assert state(batch) == state(narrow) == state(single)


@pytest.mark.parametrize("dim", [1, 2, 3, 4, 8, 10, 33, 300, 2100])
def test_cuts_do_not_matter_over_many_blocks(dim, rng):
    gradients = rng.normal(size=(700 if dim < 100 else 80, dim)) * rng.lognormal(0, 2, (1, dim))
    gradients[:5] = 0
    for domain, start in settings(dim, rng):
        for eta in RATES:
            whole, cut, single = (
                ftrl.FTRL(dim, domain, eta=eta, regularizer=ftrl.L2(start)) for _ in range(3)
            )
            losses = whole.run(gradients).losses
            pieces = np.split(gradients, np.sort(rng.integers(0, len(gradients), 9)))
            assert np.concatenate([cut.run(p).losses for p in pieces]).tobytes() == losses.tobytes()
            for g in gradients:
                single.update(g)
            assert state(whole) == state(cut) == state(single)


@pytest.mark.parametrize("dim", [100, 250, 1000, 2100])
def test_a_call_too_long_for_the_cache_has_the_bits_of_its_chunks(dim, rng):
    gradients = rng.normal(size=(2**20 // dim + 3, dim))
    for domain in [ftrl.Box(-1, 0.5), ftrl.Box(0, 1), ftrl.Ball()]:
        for eta in RATES:
            whole, cut = (ftrl.FTRL(dim, domain, eta=eta) for _ in range(2))
            losses = [cut.run(piece).losses for piece in np.array_split(gradients, 3)]
            assert whole.run(gradients).losses.tobytes() == np.concatenate(losses).tobytes()
            assert state(whole) == state(cut)


@pytest.mark.parametrize("dim", [1, 7, 16, 40, 300, 2100])
def test_the_first_bad_row_is_named_in_every_loop(dim, rng):
    learners = [ftrl.FTL(dim, ftrl.Ball()), ftrl.OGD(dim, ftrl.Ball(), eta=0.1)] + [
        ftrl.FTRL(dim, domain, eta=eta, discount=discount)
        for domain in [ftrl.Box(-1, 1), ftrl.Box(0, 1), ftrl.Ball()]
        for eta in RATES
        for discount in [1, 0.9]
    ]
    for learner in learners:
        learner.run(rng.normal(size=(3, dim)))
        before = state(learner)
        for row in [0, 5, 38, 71, 73]:
            gradients = rng.normal(size=(75, dim))
            gradients[row, -1], gradients[-1, 0] = rng.choice([np.nan, np.inf, 1e101]), np.nan
            with pytest.raises(ValueError, match=f"row {row} "):
                learner.run(gradients)
        assert state(learner) == before


def test_tiny_gradients_on_a_box_keep_their_tiny_losses():
    trace = ftrl.FTRL(1, ftrl.Box(-1, 1)).run([1e-170] * 9, actions=True)
    assert trace.losses[1:].max() < 0
    np.testing.assert_allclose(trace.losses, 1e-170 * trace.actions[:, 0], rtol=1e-15)


@pytest.mark.parametrize("size", [0, 1e-100, 1, 1e99])
@pytest.mark.parametrize("eta", [5e-324, 1e-200, 1, 1e49, 1e51, 1e131, 1e250])
@pytest.mark.parametrize("scale", [1e-180, 1e-100, 1, 1e90])
def test_a_box_loses_what_its_actions_do_at_any_scale(size, eta, scale, rng):
    """The batch never forms the actions, and its own products must not underflow."""
    gradients = rng.normal(size=(24, 3)) * scale
    for domain in [ftrl.Box(-size, size), ftrl.Box(0, size)]:
        for rate in [eta, ftrl.Rates([eta, eta, max(eta / 1e9, 5e-324)])]:
            batch, single = (
                ftrl.FTRL(3, domain, eta=rate, regularizer=ftrl.L2(0)) for _ in range(2)
            )
            losses = batch.run(gradients).losses
            actions = np.array([single.action, *map(single.step, gradients)])[:-1]
            expected = np.einsum("ij,ij->i", gradients, actions)
            assert np.abs(losses - expected).max() <= 1e-13 * scale * size + 1e-320
            assert state(batch) == state(single)


@pytest.mark.parametrize("domain", [ftrl.Box(-1, 2), ftrl.Ball(2.0)], ids=repr)
def test_classical_bounds_hold(domain, rng):
    rounds, dim = 400, 5
    size = reference.radius(domain, np.zeros(dim))
    for drift in [0, 0.1, 3]:
        gradients = rng.normal(drift, size=(rounds, dim))
        gradients *= 3 / np.linalg.norm(gradients, axis=1, keepdims=True)
        learner = ftrl.FTRL(dim, domain, eta=ftrl.Tuned(rounds, 3.0))
        learner.run(gradients)
        close(learner.eta, ftrl.bounds.tuned_eta(size, 3.0, rounds))
        textbook = ftrl.bounds.l2(
            np.linalg.norm(learner.best_action()), learner.eta, learner.squared_gradient_sum
        )
        assert_bounded(learner.regret(), learner.regret_bound())
        assert_bounded(learner.regret_bound(), textbook)
        assert_bounded(textbook, ftrl.bounds.tuned(size, 3.0, rounds))


def test_no_best_action_on_an_unbounded_domain():
    learner = ftrl.FTRL(2, ftrl.Box(0, np.inf), eta=1.0)
    assert learner.run([[1, 0], [0, -1]], regret=True).regret.tolist() == [0, np.inf]
    assert learner.regret() == learner.regret_bound() == np.inf
    with pytest.raises(ValueError, match="no best fixed action"):
        learner.best_action()
    with pytest.raises(ValueError, match="comparator is outside"):
        learner.regret([-1, 0])


def test_cancelling_gradients_leave_the_point_nearest_the_start():
    learner = ftrl.FTRL(2, ftrl.Ball(), regularizer=ftrl.L2([0, 5]))
    learner.run([[1, 2], [-1, -2]])
    close(learner.best_action(), [0, 1])


@pytest.mark.parametrize("make", [lambda c: ftrl.Box(c - 1, c + 1), lambda c: ftrl.Ball(1, c)])
def test_regret_keeps_its_digits_far_from_the_origin(make, rng):
    gradients = rng.integers(-8, 9, (5000, 3)) / 7
    near, far = (ftrl.FTRL(3, make(c), eta=0.01, regularizer=ftrl.L2(c)) for c in (0.0, 2.0**30))
    near.run(gradients)
    far.run(gradients)
    assert far.regret() == pytest.approx(near.regret(), rel=1e-6)


@pytest.mark.parametrize("eta", [1e140, 1e250])
def test_divergence_stops_at_the_same_round_however_it_is_cut(eta):
    gradients = np.r_[np.ones(40), np.full(3000, 1e83 if eta < 1e200 else 1e40)]
    batch, single = ftrl.FTRL(1, eta=eta), ftrl.FTRL(1, eta=eta)
    with pytest.raises(OverflowError, match="diverge") as error:
        batch.run(gradients)
    assert batch.rounds >= 40
    assert f"row {batch.rounds} " in str(error.value)
    for g in gradients[: batch.rounds]:
        single.step(g)
    with pytest.raises(OverflowError):
        single.step(gradients[-1])
    assert state(batch) == state(single)
    assert np.isfinite([*batch.action, batch.cumulative_loss]).all()


@pytest.mark.parametrize(
    ("name", "box", "ball"),
    [
        ("nyse_o", 45.212244576, 5.144630621),
        ("msci", 4.463302641, 3.034762469),
        ("djia", 2.056089816, 3.342728156),
    ],
)
def test_regret_on_market_data(data_folder, name, box, ball):
    gradients = 1 - np.loadtxt(data_folder / f"{name}.csv.gz", delimiter=",")
    for domain, expected in [(ftrl.Box(0, 1), box), (ftrl.Ball(1), ball)]:
        learner = ftrl.FTRL(gradients.shape[1], domain, eta=0.5)
        learner.run(gradients)
        assert learner.regret() == pytest.approx(expected, abs=1e-9)


@pytest.mark.every_isa
@pytest.mark.parametrize("dim", [1, 3, 64, 131])
@pytest.mark.parametrize("kind", ["slow", "jumpy", "ties", "far"])
def test_the_simplex_has_the_same_bits_with_or_without_a_last_support(dim, kind, rng):
    gradients = {
        "slow": rng.normal(0, 0.01, (80, dim)),
        "jumpy": rng.normal(size=(80, dim)) * rng.choice([0.01, 10], (80, 1)),
        "ties": rng.integers(-1, 2, (80, dim)) / 4,
        "far": rng.normal(0, 0.01, (80, dim)) + 1e4,
    }[kind]
    learner, resumed = (ftrl.FTRL(dim, ftrl.Simplex(), eta=1.0) for _ in range(2))
    for g in gradients:
        x = learner.step(g)
        resumed.update(g)
        resumed = copy.deepcopy(resumed)
        assert x.tobytes() == resumed.action.tobytes()
        # It is optimal if x + G is level on the support, and no lower elsewhere.
        slack = x + (learner.gradient_sum - learner.gradient_sum.min())
        close(slack[x > 0], slack.min(), 1e-9)
        close(x.sum(), 1, 2e-14)
        assert x.min() >= 0
