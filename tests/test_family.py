"""Statements of the theory: worked examples, equivalences and rates of growth."""

import numpy as np
import pytest
from entries import samples
from helpers import actions, close, state, totals
from scipy.special import softmax, xlogy

import ftrl
from ftrl.adversaries import alternating, random_signs

INTERVAL = ftrl.Box(-1, 1)
DOMAINS = samples(3, None)["domain"]


def hedge(dim, eta, prior=None):
    return ftrl.FTRL(dim, ftrl.Simplex(), eta=eta, regularizer=ftrl.Entropy(prior))


def test_hedge_by_hand():
    learner = hedge(2, np.log(2))
    close(actions(learner, [(1, 0), (0, 1), (1, 0)])[:, 0], [1 / 2, 1 / 3, 1 / 2, 1 / 3])
    close(totals(learner), [5 / 3, 2 / 3, np.log2(3) - 1 / 3])


def test_adagrad_weights_its_projection_on_a_ball():
    learner = ftrl.FTRL(2, ftrl.Ball(), eta=ftrl.AdaGrad(1))
    learner.run(np.tile([1, 0.1], (2000, 1)))
    assert learner.regret() == pytest.approx(1.13, abs=0.005)


def test_elastic_net_has_exact_zeros(rng):
    learner = ftrl.FTRL(4, regularizer=ftrl.ElasticNet(0.3))
    learner.run(rng.normal([0, 1, 0, -1], size=(500, 4)))
    assert np.sign(learner.action).tolist() == [0, -1, 0, 1]
    assert learner.regret() == np.inf


def test_entropy_equals_the_multiplicative_update(rng):
    learner, x = hedge(6, 0.3), np.full(6, 1 / 6)
    for g in rng.normal(size=(100, 6)):
        x = x * np.exp(-0.3 * g) / (x @ np.exp(-0.3 * g))
        close(learner.step(g), x)


def test_mirror_maps_equal_the_built_in_regularisers(rng):
    gradients, eta, simplex = rng.normal(size=(50, 4)), ftrl.InverseSqrt(0.5), ftrl.Simplex()
    euclidean = ftrl.MirrorMap(simplex.project, lambda x: x @ x / 2)
    entropic = ftrl.MirrorMap(softmax, lambda x: xlogy(x, x).sum(), 1, lambda g: abs(g).max())
    for mirror, built_in in [(euclidean, ftrl.L2()), (entropic, ftrl.Entropy())]:
        mine, theirs = (ftrl.FTRL(4, simplex, eta=eta, regularizer=r) for r in (mirror, built_in))
        close(actions(mine, gradients), actions(theirs, gradients))
        close(mine.regret(), theirs.regret())
    paid = 0.25 * (abs(gradients).max(axis=1) ** 2 / np.sqrt(np.arange(1, 51))).sum()
    close(mine.regret_bound(), np.log(4) * np.sqrt(50) / 0.5 + paid)


@pytest.mark.every_isa
def test_vector_exp_is_accurate(rng):
    behind = np.r_[0, rng.uniform(0, 700, 20000), rng.uniform(0, 1, 20000), 2.0 ** -np.arange(60)]
    x = hedge(len(behind), 1.0).step(behind)
    np.testing.assert_allclose(x / x[0], np.exp(-behind), rtol=3 * np.finfo(float).eps, atol=1e-302)


@pytest.mark.every_isa
@pytest.mark.parametrize("eta", [1e-9, 1e-3, 0.9, 1.1, 30, 499, 501, 1e300])
@pytest.mark.parametrize("form", [float, ftrl.Rates], ids=["closed form", "round by round"])
def test_mixability_gap_is_accurate(eta, form):
    learner = hedge(2, form(eta))
    learner.step([7, 8])
    expected = np.log(np.cosh(eta / 2)) / eta if 0.5 < eta < 1e3 else min(eta / 8, 0.5)
    assert learner.regret_bound([0.5, 0.5]) == pytest.approx(
        expected, rel=1e-7 if eta == 1e-3 else 1e-14, abs=1e-16
    )


@pytest.mark.parametrize("eta", [1.0, ftrl.Rates([1.0])], ids=repr)
def test_exponential_weights_survive_underflow(eta):
    learner = hedge(2, eta)
    close(learner.step([1e4, 1e4 + 1]), [np.e / (1 + np.e), 1 / (1 + np.e)])
    assert learner.step([0, 799]).tolist() == [1, 0]
    before = learner.regret_bound([0.5, 0.5])
    close(learner.step([1000, 0]), [0, 1])
    close(learner.regret_bound([0.5, 0.5]) - before, 200)


def test_growth():
    def regrets(learner, stream):
        return learner.run(stream, regret=True).regret[horizons - 1]

    horizons = 10 ** np.arange(2, 6)
    stream, signs = alternating(10**5), random_signs(10**5, 1, seed=0)
    assert np.all(regrets(ftrl.FTL(1, INTERVAL), stream) >= horizons - 1)
    for gradients in (stream, signs):
        assert np.all(regrets(ftrl.FTRL(1, INTERVAL), gradients) <= 3 * np.sqrt(horizons))
        doubling = ftrl.FTRL(1, INTERVAL, eta=ftrl.Doubling(1))
        assert np.all(regrets(doubling, gradients) <= (2 + 2**0.5) * np.sqrt(horizons))
        for learner, size in [(ftrl.QuadraticFTL(1), 2), (ftrl.StronglyConvexFTL(1, mu=1), 1)]:
            assert np.all(regrets(learner, gradients) <= size**2 * (1 + np.log(horizons)) / 2)


def test_perfect_hints_cost_nothing_more(rng):
    gradients = rng.normal(size=(500, 3))
    learner = ftrl.FTRL(3, ftrl.Ball())
    trace = learner.run(gradients, next_hints=np.roll(gradients, -1, axis=0), regret=True)
    assert trace.bound.max() < 3 * np.linalg.norm(gradients[0])


def test_optimistic_hedge_closes_the_duality_gap_like_one_over_t(rng):
    payoff, eta = rng.uniform(-1, 1, (10, 15)), 0.25
    row, column = (
        ftrl.FTRL(n, ftrl.Simplex(), eta=eta, regularizer=ftrl.Entropy(), average=True)
        for n in payoff.shape
    )
    for rounds in (100, 1000, 10_000):
        while row.rounds < rounds:
            gradients = payoff @ column.action, -payoff.T @ row.action
            for player, g in zip((row, column), gradients, strict=True):
                player.step(g, next_hint=g)
        gap = (row.average_action() @ payoff).max() - (payoff @ column.average_action()).min()
        assert gap * rounds <= np.log(payoff.size) / eta + 1
        assert gap * rounds <= row.regret_bound() + column.regret_bound()


@pytest.mark.parametrize("form", [float, ftrl.Rates], ids=["closed form", "round by round"])
def test_hedge_keeps_its_gaps_when_hints_begin(form, rng, tmp_path):
    gradients, learner, even = rng.normal(size=(30, 4)), hedge(4, form(0.5)), np.full(4, 0.25)
    learner.run(gradients[:20])
    gaps, before = learner.regret_bound(even), state(learner)
    with pytest.raises(ValueError, match="next_hint"):
        learner.step(gradients[20], next_hint=np.full(4, np.nan))
    assert state(learner) == before
    learner.run(gradients[20:29], next_hints=gradients[21:])
    close(learner.regret_bound(even), gaps + 0.5 * np.ptp(gradients[20]) ** 2 / 8)
    learner.save(tmp_path / "model")
    assert state(ftrl.load(tmp_path / "model")) == state(learner)


@pytest.mark.parametrize("late", [0.9, 0, np.nan, "text"])
def test_a_failing_rate_function_stops_between_rounds(late):
    learner = ftrl.FTRL(1, eta=ftrl.Rates(lambda t: 0.5 if t < 5 else late))
    with pytest.raises((ValueError, TypeError), match="Rates"):
        learner.run(np.ones(10))
    expected = ftrl.FTRL(1, eta=0.5)
    expected.run(np.ones(3))
    assert state(learner) == state(expected)


@pytest.mark.parametrize(
    ("result", "word"), [([2, 2], "outside"), ([np.nan, 0], "NaN"), ([0], "2 entries")]
)
def test_a_wrong_argmin_is_refused(result, word):
    mirror = ftrl.MirrorMap(lambda theta: result if theta.any() else theta, lambda x: x @ x / 2)
    learner = ftrl.FTRL(2, ftrl.Ball(), eta=1, regularizer=mirror)
    with pytest.raises(ValueError, match=f"argmin.*{word}"):
        learner.run([[0, 0], [1, 1]])
    assert (learner.rounds, learner.squared_gradient_sum) == (1, 0)


@pytest.mark.parametrize("name", DOMAINS)
def test_closed_forms_match_the_definition(name, rng):
    domain = DOMAINS[name]
    closed, exact = ftrl.FTRL(3, domain, eta=0.4), ftrl.ExactFTRL(3, domain, eta=0.4)
    for g in rng.normal(size=(8, 3)):
        close(exact.step(lambda x, g=g: (g @ x, g)), closed.step(g), 1e-6)
    close(exact.regret(), closed.regret(), 1e-6)
    close(exact.regret(closed.action), closed.regret(closed.action), 1e-6)

    closed, exact = ftrl.QuadraticFTL(3, domain), ftrl.ExactFTRL(3, domain, eta=np.inf)
    for z in rng.normal(size=(8, 3)):
        close(exact.step(lambda x, z=z: ((x - z) @ (x - z) / 2, x - z)), closed.step(z), 1e-6)
    close([exact.cumulative_loss, exact.regret()], totals(closed)[:2], 1e-6)


def test_elastic_net_matches_the_definition_at_its_kinks(rng):
    closed = ftrl.FTRL(3, INTERVAL, eta=0.5, regularizer=ftrl.ElasticNet(0.4, 0.3))
    exact = ftrl.ExactFTRL(3, INTERVAL, eta=0.5)
    for g in rng.normal([0, 1, 0], size=(8, 3)):
        x = exact.step(
            lambda x, g=g: (
                g @ x + 0.4 * abs(x).sum() + 0.15 * x @ x,
                g + 0.4 * np.sign(x) + 0.3 * x,
            )
        )
        close(x, closed.step(g), 1e-5)
    close(exact.regret(), closed.regret(), 1e-5)


@pytest.mark.parametrize(
    ("loss", "error"),
    [
        (lambda x: (np.nan, x), ValueError),
        (lambda x: (1.0, [1, 2, 3]), ValueError),
        (lambda x: (x.sum(), np.ones(2)), RuntimeError),
        (lambda x: ((x - 1) @ (x - 1), 1 - x), RuntimeError),
        ([1, 2], TypeError),
    ],
    ids=["nan", "shape", "unbounded", "wrong gradient", "no function"],
)
def test_a_failed_solve_is_an_error(loss, error):
    learner = ftrl.ExactFTRL(2, eta=np.inf)
    with pytest.raises(error):
        learner.step(loss)
    assert (learner.rounds, learner.cumulative_loss, *learner.action) == (0, 0, 0, 0)


@pytest.mark.every_isa
@pytest.mark.parametrize("dim", [8, 21, 100])
@pytest.mark.parametrize("scale", [1e-170, 0.1, 1e99])
@pytest.mark.parametrize("kind", ["FTL", "OGD", "adaptive OGD"])
@pytest.mark.parametrize("center", [0, 0.05])
def test_a_run_on_a_ball_has_the_bits_of_steps_at_any_scale(kind, scale, dim, center, rng):
    gradients = rng.integers(-2, 3, (70, dim)) * (scale / 4 / dim)
    gradients[0], gradients[2] = 0, -gradients[1]
    settings = {"domain": ftrl.Ball(1, center), "start": 0} | (
        {"eta": 30.0} if kind == "OGD" else {}
    )
    whole, single = (getattr(ftrl, kind[-3:])(dim, **settings) for _ in range(2))
    losses = whole.run(gradients).losses
    assert losses.tolist() == [single.run([g]).losses[0] for g in gradients]
    assert state(whole) == state(single)
