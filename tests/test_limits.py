"""Settings and rows at the ends of the stated limits: a valid result, or an error and no change."""

import contextlib
import copy

import numpy as np
import pytest
from entries import BINARY_LOSSES, LOSSES

import ftrl

pytestmark = [pytest.mark.every_isa, pytest.mark.filterwarnings("error::UserWarning")]

SIZES = [5e-324, 1e-300, 1e-170, 1e-155, 1e-100, 1e-60, 1e-8, 1.0, 1e8, 1e60, 1e99]
RATES = [*SIZES, 1e170, 1e300]
TRIALS = 400


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def some_domain(rng, dim):
    size, sizes = pick(rng, SIZES), rng.choice(SIZES, dim)
    center = pick(rng, [None, size * rng.normal(size=dim) / 4])
    domains = [ftrl.Reals(), ftrl.Box(-size, size), ftrl.Box(sizes / 4, sizes), ftrl.Simplex()]
    return pick(rng, [*domains, ftrl.Ball(size, center), ftrl.L1Ball(size, center)])


def some_rate(rng):
    size, rate = pick(rng, SIZES), pick(rng, RATES)
    adaptive = [ftrl.Adaptive(), ftrl.Adaptive(size), ftrl.AdaGrad(), ftrl.AdaGrad(size)]
    fixed = [rate, ftrl.InverseSqrt(rate), ftrl.Tuned(10, size), ftrl.Doubling(size)]
    return pick(rng, [*adaptive, *fixed, ftrl.Rates([max(rate, size), min(rate, size)])])


def some_rows(rng, dim):
    """One scale for all, or one for each row, column or entry."""
    scales = rng.choice([0, *SIZES], pick(rng, [(), (), (8, 1), (dim,), (8, dim)]))
    return scales * pick(rng, [rng.uniform(-1, 1, (8, dim)), rng.choice([-1, 1], (8, dim))])


MAKERS = {
    "L2": lambda rng, dim: ftrl.FTRL(dim, some_domain(rng, dim), eta=some_rate(rng)),
    "AdaGrad on a ball": lambda rng, dim: ftrl.FTRL(
        dim, ftrl.Ball(pick(rng, SIZES)), eta=ftrl.AdaGrad(pick(rng, [None, *SIZES]))
    ),
    "ElasticNet": lambda rng, dim: ftrl.FTRL(
        dim,
        some_domain(rng, dim),
        eta=some_rate(rng),
        regularizer=ftrl.ElasticNet(*rng.choice([0, *SIZES], 2)),
    ),
    "Entropy": lambda rng, dim: ftrl.FTRL(
        dim,
        ftrl.Simplex(),
        eta=some_rate(rng),
        regularizer=ftrl.Entropy(pick(rng, [None, rng.choice(SIZES, dim)])),
    ),
    "FTL": lambda rng, dim: ftrl.FTL(dim, some_domain(rng, dim)),
    "OGD": lambda rng, dim: ftrl.OGD(dim, some_domain(rng, dim), eta=some_rate(rng)),
    "StronglyConvexFTL": lambda rng, dim: ftrl.StronglyConvexFTL(
        dim, some_domain(rng, dim), mu=pick(rng, SIZES)
    ),
    "QuadraticFTL": lambda rng, dim: ftrl.QuadraticFTL(
        dim, some_domain(rng, dim), eta=pick(rng, [np.inf, *RATES])
    ),
    "FTRLProximal": lambda rng, dim: ftrl.FTRLProximal(
        dim,
        alpha=pick(rng, SIZES),
        **dict(zip(["beta", "l1", "l2"], rng.choice([0, 0, *SIZES], 3), strict=True)),
        rate_decay=pick(rng, [1, 1, 0.5, 1e-300]),
        track_regret=True,
    ),
    "NormalizedFTRL": lambda rng, dim: ftrl.NormalizedFTRL(
        dim, alpha=pick(rng, SIZES), rate_decay=pick(rng, [1, 0.5, 1e-300]), track_regret=True
    ),
}


def trials(name):
    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        dim = pick(rng, [1, 2, 3, 9])
        try:
            learner = MAKERS[name](rng, dim)
        except ValueError:
            continue
        yield rng, learner, some_rows(rng, dim)


def takes(learner, play):
    """Plays one round, or checks that its refusal changed nothing."""
    before = learner._core_state()[0]
    try:
        play()
    except (OverflowError, ValueError):
        assert learner._core_state()[0] == before
        return False
    return True


def rounding(learner, rows, actions, u):
    """Of the sums behind a regret. It may be infinite, and a NaN still fails against that."""
    rows, reach = np.abs(rows), np.abs(actions).max(0) + np.abs(u)
    settings = learner.settings
    if isinstance(learner.domain, ftrl.Ball | ftrl.L1Ball | ftrl.Simplex):
        reach = reach.max() * np.ones_like(reach)
    sizes = rows * reach
    if isinstance(learner, ftrl.QuadraticFTL):
        sizes = (rows + reach) ** 2
    elif isinstance(learner, ftrl.StronglyConvexFTL):
        sizes = (rows / settings["mu"] + reach) * (rows + settings["mu"] * reach)
    elif isinstance(net := settings.get("regularizer"), ftrl.ElasticNet):
        sizes = sizes + reach * (net.l1_per_round + net.l2_per_round * reach)
    elif isinstance(settings.get("regularizer"), ftrl.Entropy):
        sizes = sizes + np.minimum(1e6 * sizes, 1e-3 / max(learner.eta, 1e-300))  # of KL / eta
    return 1e-13 * sizes.sum() + 1e-300


def check_gradients(rng, learner, rows):
    fresh, played, actions = copy.copy(learner), [], [learner.action]
    for g in rows:
        if takes(learner, lambda g=g: learner.update(g)):
            played.append(g)
            actions.append(learner.action)
    assert np.isfinite([*np.ravel(actions), learner.cumulative_loss]).all()
    assert all(map(learner.domain.contains, actions))
    if not played:
        return 0
    np.testing.assert_array_equal(fresh.run(np.array(played), actions=True).actions, actions[:-1])
    far = learner.domain.project(rng.normal(size=learner.dim) * pick(rng, SIZES))
    for u in [None, actions[0], actions[-1], far]:
        try:
            regret, bound = learner.regret(u), learner.regret_bound(u)
        except OverflowError:
            continue
        if regret == bound == np.inf:
            continue
        slack = rounding(learner, played, actions, learner.best_action() if u is None else u)
        assert regret <= bound + 1e-9 * abs(bound) + slack, (u, regret, bound)
    return 1


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "NormalizedFTRL"])
@np.errstate(over="ignore")
def test_gradients_at_the_limits(name):
    assert sum(check_gradients(*trial) for trial in trials(name)) > TRIALS / 20


def check_rows(rng, learner, rows):
    name = pick(rng, list(LOSSES))
    labels = rng.integers(0, 2, 8) if name in BINARY_LOSSES else rng.choice([0, *SIZES], 8)
    for row, y, weight in zip(rows, labels, rng.choice([1, 1, 1, *SIZES], 8), strict=True):
        (where,) = row.nonzero()
        sparse = pick(rng, [{}, {"indices": where}])
        arguments = row[where] if sparse else row, None if name == "log_wealth" else y
        options = {"loss": LOSSES[name], "sample_weight": weight, **sparse}
        takes(learner, lambda a=arguments, o=options: learner.learn_one(*a, **o))
    assert np.isfinite(learner.cumulative_loss)
    assert not np.isnan(learner.action).any()
    with contextlib.suppress(OverflowError):
        assert not np.isnan(learner.regret_bound(learner.domain.project(np.zeros(learner.dim))))
    return learner.rounds > 0


@pytest.mark.parametrize("name", [n for n in MAKERS if not n.endswith(("ConvexFTL", "ticFTL"))])
def test_labelled_rows_at_the_limits(name):
    assert sum(check_rows(*trial) for trial in trials(name)) > TRIALS / 20


def test_a_huge_rate_on_a_tiny_ball():
    action = ftrl.FTRL(2, ftrl.Ball(1e-60), eta=ftrl.AdaGrad(1e99)).step([1, 2])
    assert np.linalg.norm(action) == pytest.approx(1e-60, abs=0)
    assert (action < 0).all()


@pytest.mark.parametrize(
    ("learner", "g", "u", "regret"),
    [
        (ftrl.FTRL(1, ftrl.Box(-1, 1), eta=ftrl.Adaptive(1e-300)), 1e97, 0, 0),
        (ftrl.FTL(1, ftrl.Box(-1, 1)), 1e-170, None, 1e-170),
        (ftrl.FTRL(1, ftrl.Box(-1, 1), eta=ftrl.AdaGrad()), 1e-170, None, 1e-170),
        (ftrl.FTRL(1, ftrl.Box(-1e-170, 1e-170), eta=1e-170), 1, None, 1e-170),
    ],
)
def test_bounds_whose_terms_leave_the_range_of_a_double(learner, g, u, regret):
    learner.update(g)
    assert learner.regret(u) == regret
    assert regret * (1 - 1e-9) <= learner.regret_bound(u) < np.inf
