"""ExactFTRL on problems that mislead a solver, against minimisers found in other ways."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from helpers import close
from scipy.optimize import brentq, linprog, nnls
from scipy.sparse import csr_array
from scipy.special import expit, softmax

import ftrl


def after(losses, dim, domain, eta):
    learner = ftrl.ExactFTRL(dim, domain, eta=eta)
    for loss in losses:
        learner.step(loss)
    return learner.action


@pytest.mark.parametrize("shift", [1, 15, 30, 100, 600])
def test_a_steep_start(shift):
    def loss(x):
        return np.exp(shift - x[0]), -np.exp(shift - x)

    right = brentq(lambda x: x - np.exp(shift - x), 0, shift)
    close(after([loss], 1, ftrl.Reals(), 1.0), [right], 1e-6)


@np.errstate(divide="ignore", invalid="ignore")
def test_a_portfolio_that_held_none_of_the_winner():
    def wealth(relatives):
        return lambda x: (-np.log(x @ relatives), -relatives / (x @ relatives))

    close(after(map(wealth, 2 * np.eye(2)), 2, ftrl.Simplex(), 1.0), [0.5, 0.5], 1e-6)


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1, 1e9])
@pytest.mark.parametrize("offset", [0, 1e12])
@pytest.mark.parametrize("kind", [ftrl.Ball, ftrl.L1Ball, lambda size: ftrl.Box(-size, size)])
def test_linear_losses_on_a_domain_of_any_size(kind, offset, size):
    domain, g = kind(size), np.array([3.0, 4.0])
    for eta in (size / 10, size, 1e6 * size):
        found = after([lambda x: (offset + x @ g, g)], 2, domain, eta)
        close(found / size, domain.project(-eta * g) / size, 1e-5)


def test_ill_conditioned_least_squares(rng):
    rows, y = rng.normal(size=(6, 3)) * [1, 1e2, 1e4], rng.normal(size=6)

    def loss(x):
        return np.sum((rows @ x - y) ** 2) / 2, rows.T @ (rows @ x - y)

    close(after([loss], 3, ftrl.Reals(), np.inf), np.linalg.lstsq(rows, y, rcond=None)[0], 1e-5)


@pytest.mark.parametrize("slope", [0, 1e-30, 1e15, 1e40, 1e90])
def test_a_slope_of_any_size(slope):
    found = after([lambda x: (slope * x[0], [slope])], 1, ftrl.Reals(), 1.0)
    assert found == pytest.approx([-slope], rel=1e-6, abs=0)
    assert after([lambda x: (slope * x[0], [slope])], 1, ftrl.Box(0, 0), 1.0) == 0


def test_a_minimiser_beyond_the_limits_is_an_error():
    with pytest.raises(RuntimeError, match="beyond"):
        after([lambda x: (1e60 * x[0], [1e60])], 1, ftrl.Reals(), 1e60)


def test_a_flat_minimum():
    close(after([lambda x: ((x[0] - 5) ** 4, 4 * (x - 5) ** 3)], 1, ftrl.Reals(), np.inf), 5, 1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_kinks_that_lie_along_no_axis(seed):
    rng = np.random.default_rng(seed)
    rows, y = rng.normal(size=(7, 3)), rng.normal(size=7)

    def loss(x):
        return np.abs(rows @ x - y).sum(), np.sign(rows @ x - y) @ rows

    sides = np.block([[rows, -np.eye(7)], [-rows, -np.eye(7)]])
    right = linprog([0] * 3 + [1] * 7, sides, np.r_[y, -y], bounds=(None, None)).x[:3]
    close(after([loss], 3, ftrl.Reals(), np.inf), right, 1e-4)


def test_a_wrong_gradient_is_an_error_that_changes_nothing():
    learner = ftrl.ExactFTRL(1, eta=1.0)
    with pytest.raises(RuntimeError, match="solver failed"):
        learner.step(lambda x: (5 * x[0], [-5.0]))
    assert (learner.rounds, learner.action) == (0, 0)


def test_a_loss_may_read_its_learner_but_not_change_it():
    learner = ftrl.ExactFTRL(2, ftrl.Ball(), eta=1.0)
    for inner in (lambda: learner.step(lambda x: (0, 0 * x)), learner.regret):
        with pytest.raises(RuntimeError, match="in use"):
            learner.step(lambda x, inner=inner: (inner(), x))
    learner.step(lambda x: (learner.rounds + learner.dim + learner.action[0], 0 * x))
    assert (learner.rounds, learner.cumulative_loss) == (1, 2)


@pytest.mark.parametrize("eta", [ftrl.Adaptive(), -1, 0, np.nan, "fast"])
def test_a_bad_rate_names_no_other_class(eta):
    with pytest.raises((ValueError, TypeError), match="eta") as caught:
        ftrl.ExactFTRL(1, eta=eta)
    assert "QuadraticFTL" not in str(caught.value)


def linear(g):
    return lambda x: (x @ g, g)


def square(z):
    return lambda x: ((x - z) @ (x - z) / 2, x - z)


def absolute(z):
    return lambda x: (np.abs(x - z).sum(), np.sign(x - z))


def entropy(prior):
    return lambda x: (x @ np.log(x / prior), np.log(x / prior) + 1)


def barrier(x):
    return -np.log(x).sum(), -1 / x


def played(learner, losses):
    return np.vstack([learner.run(losses, actions=True).actions, learner.action])


def weights(of_level, low, high):
    """The weights at the level of the multiplier that makes their sum 1."""
    return of_level(brentq(lambda level: of_level(level).sum() - 1, low, high, xtol=1e-14))


RATES = [0.7, ftrl.InverseSqrt(2), ftrl.Rates([3, 1, 0.5]), ftrl.Rates(lambda t: 2 / t)]


@pytest.mark.parametrize("eta", RATES)
@pytest.mark.parametrize("regularizer", [ftrl.L2([2, 0, -1]), ftrl.Entropy([1, 2, 5])])
def test_rates_and_regularisers_match_the_closed_forms(eta, regularizer, rng):
    given, stream = {"eta": eta, "regularizer": regularizer}, rng.normal(size=(5, 3))
    exact, closed = (kind(3, ftrl.Simplex(), **given) for kind in (ftrl.ExactFTRL, ftrl.FTRL))
    for _ in range(2):
        close(played(exact, stream), played(closed, stream), 1e-6)
        close(
            [*exact.best_action(), exact.regret()], [*closed.best_action(), closed.regret()], 1e-6
        )
        assert exact.eta == closed.eta
        exact.reset(), closed.reset()
        assert (exact.rounds, exact.cumulative_loss, exact.eta) == (0, 0, closed.eta)
    assert exact.settings == {"dim": 3, "domain": ftrl.Simplex(), **given}


@pytest.mark.parametrize("eta", [0.1, 10, 1e3, 1e9])
@pytest.mark.parametrize("skew", [0, 20])
def test_hedge_with_tiny_weights(eta, skew, rng):
    prior, stream = softmax(skew * rng.normal(size=8)), 100 + rng.normal(size=(5, 8))
    hedge = ftrl.FTRL(8, ftrl.Simplex(), eta=eta, regularizer=ftrl.Entropy(prior))
    right = played(hedge, stream)
    for regularizer in (ftrl.Entropy(prior), entropy(prior)):
        exact = ftrl.ExactFTRL(8, ftrl.Simplex(), eta=eta, regularizer=regularizer)
        close(played(exact, map(linear, stream)), right, 1e-6)


@pytest.mark.parametrize("eta", [0.5, 30, 1e8])
def test_regularisers_that_are_infinite_or_steep_on_the_edge(eta, rng):
    g = rng.normal(size=5)
    lag = eta * (g - g.min())
    for domain, regularizer, right in [
        (ftrl.Simplex(), barrier, weights(lambda level: 1 / (lag + level), 0.5, 6)),
        (
            ftrl.Simplex(),
            lambda x: (-2 * np.sqrt(x).sum(), -(x**-0.5)),
            weights(lambda level: (lag + level) ** -2, 0.5, 6),
        ),
        (
            ftrl.Simplex(0.3),
            ftrl.Entropy(),
            weights(lambda level: np.exp(np.minimum(level - lag, np.log(0.3))), -9, lag.max()),
        ),
        (
            ftrl.Box(0, 1),
            lambda x: (x @ np.log(x) + (1 - x) @ np.log1p(-x), np.log(x / (1 - x))),
            expit(-eta * g),
        ),
        (
            ftrl.Ball(),
            lambda x: (-np.log(1 - x @ x), 2 * x / (1 - x @ x)),
            -eta * g / (1 + np.sqrt(1 + eta**2 * g @ g)),
        ),
    ]:
        learner = ftrl.ExactFTRL(5, domain, eta=eta, regularizer=regularizer)
        close(played(learner, [-g, 2 * g])[-1], right, 1e-6)


@pytest.mark.parametrize("eta", [1, 300])
@pytest.mark.parametrize(("loss", "tolerance"), [(square, 1e-6), (absolute, 1e-5)])
def test_entropy_with_whole_losses(loss, tolerance, eta):
    z = np.array([0.9, 0.3, 0.02, -0.2, -1])

    def weight(i, level):
        def slope(log):
            return eta * loss(z)(np.full(5, np.exp(log)))[1][i] + log - level

        return np.exp(brentq(slope, -1e4, 1, xtol=1e-14)) if slope(1) > 0 else np.e

    right = weights(lambda level: np.array([weight(i, level) for i in range(5)]), -1e3, 1e3)
    learner = ftrl.ExactFTRL(5, ftrl.Simplex(), eta=eta, regularizer=ftrl.Entropy())
    close(learner.step(loss(z)), right, tolerance)


def test_a_regulariser_with_kinks_starts_at_its_minimiser():
    def net(x):
        return np.abs(x - 1).sum() + (x - 1) @ (x - 1) / 2, np.sign(x - 1) + x - 1

    learner = ftrl.ExactFTRL(3, eta=1.0, regularizer=net)
    close(played(learner, [[0.5, -3, 2]]), [[1, 1, 1], [1, 3, 0]], 1e-5)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"eta": ftrl.Tuned(9, 1)}, ValueError, "Tuned does not go with ExactFTRL; use .* instead"),
        ({"regularizer": ftrl.ElasticNet(1)}, ValueError, "ElasticNet does not go with ExactFTRL"),
        ({"regularizer": ftrl.Entropy()}, ValueError, "Entropy does not go with Reals"),
        ({"regularizer": ftrl.L2([1, 2, 3])}, ValueError, "center"),
        ({"regularizer": "L2"}, TypeError, "regularizer must be"),
        ({"regularizer": barrier}, ValueError, "regularizer in the middle of the domain"),
        ({"regularizer": lambda x: (0, [1])}, ValueError, "must have 2 entries"),
    ],
)
def test_settings_that_are_refused(given, error, message):
    with pytest.raises(error, match=message):
        ftrl.ExactFTRL(2, **{"eta": 1.0, **given})


def test_the_textbook_stream_for_following_the_leader():
    learner = ftrl.ExactFTRL(1, ftrl.Box(0, 1), eta=np.inf)
    learner.run([linear(np.array([g])) for g in [-2, 2] * 10])
    close(learner.regret(), 20)


@pytest.mark.parametrize("start", [None, [0.3, -2, 0.5, 0.1]])
@pytest.mark.parametrize(
    "domain",
    [
        ftrl.Box(-1, 2),
        ftrl.Box(1e4, 1e4 + 1),
        ftrl.Ball(2, [1, 0, -1, 3]),
        ftrl.L1Ball(1.5, [1, 0, -1, 3]),
        ftrl.Simplex(),
        ftrl.Simplex(0.4),
        ftrl.Simplex(0.25),
    ],
    ids=repr,
)
def test_ties_are_broken_as_by_ftl(domain, start, rng):
    sums = np.r_[rng.integers(-1, 2, size=(8, 4)), [[0, 0, 0, 0]]]
    stream = np.diff(sums, axis=0, prepend=0)
    exact = ftrl.ExactFTRL(4, domain, eta=np.inf, regularizer=ftrl.L2(start))
    right = played(ftrl.FTL(4, domain, start=start), stream)
    np.testing.assert_allclose(played(exact, map(linear, stream)), right, rtol=0, atol=1e-6)


def test_ties_go_to_the_least_regulariser():
    prior, stream = np.array([0.1, 0.2, 0.3, 0.4]), [[1, 0, 1, 1], [-1, 0, 0, -1]]
    for regularizer, right in [
        (ftrl.Entropy(prior), [1 / 7, 2 / 7, 0, 4 / 7]),
        (entropy(prior), [1 / 7, 2 / 7, 0, 4 / 7]),
        (barrier, [1 / 3, 1 / 3, 0, 1 / 3]),
    ]:
        learner = ftrl.ExactFTRL(4, ftrl.Simplex(), eta=np.inf, regularizer=regularizer)
        close(played(learner, stream)[-1], right, 1e-4)


def test_the_median_nearest_the_centre(rng):
    points, learner = 2 * rng.normal(size=(6, 2)), ftrl.ExactFTRL(2, eta=np.inf)
    for t, z in enumerate(points):
        ordered = np.sort(points[: t + 1], axis=0)
        close(learner.step(absolute(z)), np.clip(0, ordered[t // 2], ordered[(t + 1) // 2]), 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_hinge_losses_give_the_widest_margin(seed):
    rows = np.random.default_rng(seed).normal(size=(4, 3)) + np.array([2, 0, 0])
    dual = nnls(np.r_[rows.T, [np.ones(4)]], [0, 0, 0, 1])[0]
    hinges = [lambda x, a=a: (max(0, 1 - a @ x), -a * (a @ x < 1)) for a in rows]
    close(after(hinges, 3, ftrl.Reals(), np.inf), dual @ rows / (1 - dual.sum()), 1e-5)


@pytest.mark.parametrize("count", [2, 7])
def test_least_squares_of_low_rank_give_the_least_norm(count, rng):
    rows, y = rng.normal(size=(count, 3)) @ rng.normal(size=(3, 5)), rng.normal(size=count)
    learner = ftrl.ExactFTRL(5, eta=0.1, regularizer=ftrl.L2(1.0))
    learner.step(lambda x: (np.sum((rows @ x - y) ** 2) / 2, (rows @ x - y) @ rows))
    close(learner.best_action(), 1 + np.linalg.pinv(rows, 1e-10) @ (y - rows.sum(axis=1)), 1e-6)


def test_a_slight_slope_is_no_tie():
    found = after([linear(np.array([-1, -1e-12, 0]))], 3, ftrl.Box(-1, 1), np.inf)
    close(found, [1, 1, 0], 1e-7)


@pytest.mark.parametrize("eta", [*RATES, np.inf])
@pytest.mark.parametrize("regularizer", [ftrl.L2(2.0), entropy(0.5)])
def test_the_bound_is_that_of_being_the_leader(eta, regularizer, rng):
    losses = [square(z) for z in rng.normal(size=(4, 2))]
    learner = ftrl.ExactFTRL(2, ftrl.Simplex(), eta=eta, regularizer=regularizer)
    trace = learner.run(losses, actions=True, regret=True)
    assert np.all(trace.regret <= trace.bound + 1e-6)
    assert (trace.regret[-1], trace.bound[-1]) == (learner.regret(), learner.regret_bound())
    ahead = [*trace.actions[1:], learner.action]
    drops = trace.losses.sum() - sum(f(x)[0] for f, x in zip(losses, ahead, strict=True))
    psi = np.log(2) if callable(regularizer) else 0.25
    close(learner.regret_bound([1, 0]), psi / learner.eta + drops, 1e-7)


def test_the_bound_needs_the_rate_that_produced_the_last_action():
    learner = ftrl.ExactFTRL(1, eta=ftrl.Rates([100, 0.01]))
    learner.run([1])
    close([learner.regret(-1), learner.regret_bound(-1)], [1, 0.5 / 0.01 + 0.01], 1e-6)
    assert learner.regret(-1) > 0.5 / 100 + 0.01


def test_where_there_is_no_best_action_or_no_bound():
    learner = ftrl.ExactFTRL(1, eta=1.0)
    trace = learner.run([1, -1, 1], regret=True)
    close([trace.regret[1], trace.bound[1]], [1, 2], 1e-6)
    assert {*trace.regret[::2], *trace.bound[::2], learner.regret_bound()} == {np.inf}
    with pytest.raises(ValueError, match="no best fixed action"):
        learner.best_action()
    learner = ftrl.ExactFTRL(2, ftrl.Simplex(), eta=1.0, regularizer=barrier)
    assert learner.regret_bound([1, 0]) == np.inf


def test_every_form_of_a_stream():
    rows = np.array([[1.0, 0], [0, -2], [3, 1]])
    right = ftrl.FTRL(2, eta=1.0).run(rows).losses
    mixed = [rows[0], linear(rows[1]), [3, 1]]
    for stream in (rows.tolist(), csr_array(rows), iter(rows), mixed, np.array(mixed, object)):
        trace = ftrl.ExactFTRL(2, eta=1.0).run(stream)
        close(trace.losses, right, 1e-6)
        assert trace.actions is trace.regret is trace.bound is None
    learner = ftrl.ExactFTRL(2, eta=1.0)
    assert learner.run([], actions=True).actions.shape == (0, 2)
    learner.run(rows)
    rows[:] = 0
    close(learner.regret([1, 0]), right.sum() - 4, 1e-6)


@pytest.mark.parametrize("first", [[1, 2], square(1)])
@pytest.mark.parametrize("last", [[1, np.nan], [1, 2, 3], [1e200, 0], "ab", None])
def test_a_bad_last_row_changes_nothing(first, last):
    learner = ftrl.ExactFTRL(2, eta=1.0)
    with pytest.raises((ValueError, TypeError)):
        learner.run([first, last])
    assert (learner.rounds, *learner.action) == (0, 0, 0)


def test_a_failure_stops_between_two_rounds():
    learner = ftrl.ExactFTRL(1, eta=ftrl.Rates(lambda t: 1 / t if t < 4 else 9))
    with pytest.raises(ZeroDivisionError):
        learner.run([1, lambda x: 1 / 0, 1])
    assert (learner.rounds, learner.eta) == (1, 1 / 2)
    with pytest.raises(ValueError, match="non-increasing"):
        learner.run([1, 1])
    close([learner.rounds, learner.eta, *learner.action], [2, 1 / 3, -2 / 3], 1e-6)


@pytest.mark.parametrize("form", [np.array, linear])
def test_it_plays_against_an_adversary(form):
    def gradient(t, x):
        return np.where(x >= 0.1, 1.0, -1.0)

    exact, closed = (kind(1, ftrl.Box(-1, 1), eta=0.3) for kind in (ftrl.ExactFTRL, ftrl.FTRL))
    found = ftrl.adversaries.play(exact, lambda t, x: form(gradient(t, x)), 6)
    right = ftrl.adversaries.play(closed, gradient, 6)
    close([found.actions[:, 0], found.regret], [right.actions[:, 0], right.regret], 1e-6)
    assert np.all(found.regret <= found.bound)


@pytest.mark.parametrize("copier", [copy.copy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copy_goes_on_by_itself(copier):
    learner = ftrl.ExactFTRL(2, ftrl.Simplex(), eta=ftrl.InverseSqrt(1), regularizer=barrier)
    learner.run([[1, 0]])
    other = copier(learner)
    np.testing.assert_array_equal(played(other, [[0, 3]]), played(learner, [[0, 3]]))
    played(other, [[1, 1]])  # the rate of round 4 is exact on every instruction set
    assert (other.rounds, other.eta, learner.rounds) == (3, 1 / 2, 2)
    played(learner, [[1, 1]])
    assert (learner.rounds, learner.eta) == (3, 1 / 2)


def test_the_state_of_the_first_version_goes_on():
    losses, domain = [square(np.array(z)) for z in ([1, 2], [-1, 0], [3, 1])], ftrl.Ball(1, 0.5)
    new, old = ftrl.ExactFTRL(2, domain, eta=0.5), object.__new__(ftrl.ExactFTRL)
    new.run(losses[:2])
    vars(old).update(_eta=0.5, _twin=ftrl.FTRL(2, domain), _center=np.full(2, 0.5))
    vars(old).update(_action=new.action, _losses=losses[:2], _cumulative_loss=new.cumulative_loss)
    assert (old.settings, repr(old)) == (new.settings, repr(new))
    for _ in range(2):
        found, right = (learner.run(losses[2:], regret=True) for learner in (old, new))
        close([found.regret, found.bound], [right.regret, right.bound])
        old.reset(), new.reset()


def test_a_weight_that_rounding_keeps_off_zero_on_a_sphere():
    gradients = [[1, 0, -1, 1], [0, -1, -1, 1], [0, 1, 1, 1]]
    exact, closed = (kind(4, ftrl.Ball(), eta=1.0) for kind in (ftrl.ExactFTRL, ftrl.FTRL))
    close(exact.run(gradients).losses, closed.run(gradients).losses, 1e-6)
    close(exact.action, closed.action, 1e-6)


def test_a_comparator_within_the_tolerance_has_a_finite_bound():
    learner = ftrl.ExactFTRL(2, ftrl.Simplex(), eta=1.0, regularizer=ftrl.Entropy())
    learner.run([[1, 0]])
    close(learner.regret_bound([1 + 1e-10, -1e-10]), learner.regret_bound([1, 0]), 1e-8)


def test_slopes_of_very_different_sizes_take_few_evaluations():
    calls, g = [], np.array([1, 0, 1e6])
    close(
        after([lambda x: (calls.append(x) or x @ g, g)], 3, ftrl.Simplex(), np.inf), [0, 1, 0], 1e-6
    )
    assert len(calls) < 2000


def test_common_slips_are_named():
    learner, exact = ftrl.ExactFTRL(1, eta=1.0), partial(ftrl.ExactFTRL, 2, eta=1.0)
    for slip, words in [
        (lambda: learner.step(lambda x: x[0] ** 2), "a loss must return"),
        (lambda: learner.run(lambda x: (0, x)), "step takes one"),
        (lambda: exact(regularizer=lambda x: x @ x), "regularizer.* must return"),
        (lambda: exact(regularizer=ftrl.L2), r"must be L2\(\)"),
        (lambda: ftrl.adversaries.play(ftrl.OnlineRidge(1), lambda t, x: 1, 2), "no gradients"),
    ]:
        with pytest.raises(TypeError, match=words):
            slip()
    with pytest.raises(ValueError, match="no first action"):
        exact(ftrl.Box(0, np.inf), regularizer=lambda x: (-np.log(x).sum(), -1 / x))


def test_a_varying_regulariser_gives_a_falling_rate_and_proximal_ftrl(rng):
    gradients, box = rng.normal(size=(12, 2)), ftrl.Box(-1, 1)
    growing = ftrl.Varying(lambda t, x: (t**0.5 * (x @ x) / 2 + 7 * t, t**0.5 * x))
    exact, closed = (
        ftrl.ExactFTRL(2, box, eta=0.5, regularizer=growing),
        ftrl.FTRL(2, box, eta=ftrl.InverseSqrt(0.5)),
    )
    for _ in range(2):
        trace = exact.run(gradients, actions=True, regret=True)
        close(trace.actions, closed.run(gradients, actions=True).actions, 1e-6)
        x = np.vstack([trace.actions, exact.action])
        growth = np.diff(np.sqrt(np.arange(1, 14))) @ (x[1:] ** 2).sum(axis=1)
        close(exact.regret_bound([0, 0]), np.sum(gradients * (x[:-1] - x[1:])) - growth, 1e-6)
        assert np.all(trace.regret <= trace.bound + 1e-6)
        exact.reset()
        closed.reset()

    # A term centred on each action makes FTRL greedy: it is then OGD at the rate 1 / t.
    played = [np.zeros(2)]

    def proximal(t, x):
        offsets = x - np.array(played[: max(t - 1, 1)])
        return (offsets**2).sum() / 2, offsets.sum(axis=0)

    exact = ftrl.ExactFTRL(2, eta=1.0, regularizer=ftrl.Varying(proximal))
    greedy = ftrl.OGD(2, ftrl.Reals(), eta=ftrl.Rates(lambda t: 1 / t))
    for g in gradients:
        played.append(exact.step(lambda x, g=g: (g @ x, g)))
        close(played[-1], greedy.step(g), 1e-6)


def shrinking(t, x):
    return (x - t) @ (x - t) / t, 2 * (x - t) / t


def test_the_bound_holds_for_a_regulariser_that_moves_and_weakens(rng):
    learner = ftrl.ExactFTRL(1, ftrl.Box(-3, 3), eta=1.0, regularizer=ftrl.Varying(shrinking))
    learner.run(rng.normal(size=5))
    twin, gradients = pickle.loads(pickle.dumps(learner)), rng.normal(size=10)
    trace = learner.run(gradients, regret=True)
    assert np.all(trace.regret <= trace.bound + 1e-6)
    close(twin.run(gradients, regret=True).bound, trace.bound, 1e-6)


@pytest.mark.parametrize(
    "form", [np.array, lambda g: lambda x: (g @ x, g)], ids=["vector", "function"]
)
@pytest.mark.parametrize("shift", [1e5, -1e7, 1e9])
def test_a_shift_on_a_simplex_changes_nothing(shift, form, rng):
    gradients = rng.integers(0, 16, (8, 4)) / 16
    exact, closed = (kind(4, ftrl.Simplex(), eta=0.5) for kind in (ftrl.ExactFTRL, ftrl.FTRL))
    found = exact.run([form(g + shift) for g in gradients], actions=True).actions
    close(found, closed.run(gradients, actions=True).actions, 1e-5)
    close(exact.regret(), closed.regret(), 1e-4)
