import numpy as np
import pandas as pd
import pytest
from entries import LOSSES
from helpers import close
from reference_losses import loss as evaluate
from scipy.sparse import csr_array
from sklearn.datasets import load_digits

import ftrl

DOMAINS = {
    "reals": ftrl.Reals(),
    "box": ftrl.Box([-0.2, 0.1, 0.3, -np.inf], [0.2, np.inf, 0.3, 0.1]),
    "ball": ftrl.Ball(0.3, [0.3, 0.2, 0.2, 0.2]),
    "wide ball": ftrl.Ball(50),
    "l1 ball": ftrl.L1Ball(0.4, 0.2),
    "simplex": ftrl.Simplex(),
    "caps": ftrl.Simplex(0.3),
    "caps that two fill": ftrl.Simplex(0.5),
    "caps that all fill": ftrl.Simplex(0.25),
}


def problem(rng, loss, count=40):
    rows = rng.normal(size=(count, 4))
    p = rows @ [1, -0.5, 0.3, 0]
    if loss == "log_wealth":
        return np.exp(0.3 * rows), None
    if loss in ("logistic", "hinge"):
        return rows, 1.0 * (p + 2 * rng.normal(size=count) > 0)
    return rows, rng.poisson(np.exp(p)) if loss == "poisson" else p + rng.normal(size=count)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", DOMAINS)
def test_no_point_of_the_domain_is_better(loss, name, rng):
    (rows, y), weights, domain = problem(rng, loss), rng.choice([0, 0.5, 3], 40), DOMAINS[name]

    def total(u):
        rounds = zip(rows @ u, np.zeros(40) if y is None else y, weights, strict=True)
        return sum(w * evaluate(loss, p, label)[0] for p, label, w in rounds if w > 0)

    if loss == "log_wealth" and name in ("reals", "box"):
        with pytest.raises(RuntimeError, match="no minimiser"):
            ftrl.hindsight(rows, y, loss=loss, domain=domain)
        return
    action, least = ftrl.hindsight(rows, y, loss=LOSSES[loss], domain=domain, sample_weight=weights)
    assert domain.contains(action)
    close(total(action), least)
    for size in np.repeat([1e-6, 1e-4, 1e-2, 0.1], 25):
        assert total(domain.project(action + size * rng.normal(size=4))) >= least - 1e-9


@pytest.mark.parametrize("loss", ["squared", "absolute", "pinball", "logistic", "hinge", "poisson"])
def test_the_scales_of_columns_and_a_repeated_one_do_not_matter(loss, rng):
    rows, y = problem(rng, loss, 200)
    action, least = ftrl.hindsight(rows, y, loss=LOSSES[loss])
    scales = np.array([1e-9, 1, 1e12, 1e-40])
    scaled, same = ftrl.hindsight(rows * scales, y, loss=LOSSES[loss])
    close([*scaled * scales, same], [*action, least], 1e-9)
    close(ftrl.hindsight(np.c_[rows, rows[:, 0], np.zeros(200)], y, loss=LOSSES[loss])[1], least)


@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("pinball", 1)])
@pytest.mark.parametrize(("scale", "shift"), [(1e-60, 0), (1e60, 0), (1, 1e7)])
@pytest.mark.parametrize("domain", [ftrl.Simplex(), ftrl.Simplex(0.3)])
def test_a_blend_ignores_scale_and_shift(loss, power, scale, shift, domain, rng):
    (rows, y), given = problem(rng, loss, 200), {"loss": LOSSES[loss], "domain": domain}
    action, least = ftrl.hindsight(rows, y, **given)
    moved, same = ftrl.hindsight(scale * rows + shift, scale * y + shift, **given)
    close([*moved, same / scale**power / least], [*action, 1], 1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_two_copies_of_an_expert_have_twice_its_cap(loss, rng):
    (rows, y), given = problem(rng, loss), {"loss": LOSSES[loss]}
    twice = ftrl.hindsight(np.c_[rows, rows], y, domain=ftrl.Simplex(0.15), **given)[1]
    close(twice, ftrl.hindsight(rows, y, domain=ftrl.Simplex(0.3), **given)[1], 1e-9)


@pytest.mark.parametrize("upper", [1 / 30 + 1e-12, 0.04, 0.1, 0.1 - 1e-9, 0.1 + 1e-9, 1, np.inf])
def test_no_corner_of_a_capped_simplex_lies_downhill(upper, rng):
    rows, y, cap = rng.normal(size=(50, 30)), rng.normal(size=50), min(upper, 1)
    action, _ = ftrl.hindsight(rows, y, loss="squared", domain=ftrl.Simplex(upper))
    gradient = (rows @ action - y) @ rows
    assert ftrl.Simplex(upper).contains(action, 1e-14)
    close(gradient @ action, np.sort(gradient) @ np.clip(1 - cap * np.arange(30), 0, cap))


@pytest.mark.parametrize("domain", [ftrl.Simplex(), ftrl.Simplex(0.5), ftrl.Ball(0.5)])
def test_a_perfect_blend_of_columns_of_very_different_sizes(domain, rng):
    for _ in range(600):  # about one in 200 ends with steps as small as the rounding
        rows = rng.normal(size=(20, 4)) * [1e3, 1e-2, 0.1, 2]
        best = domain.project(rng.dirichlet([0.2, 1, 1, 1]))
        close(ftrl.hindsight(rows, rows @ best, loss="squared", domain=domain)[0], best, 1e-9)


def test_best_constant_portfolio_under_caps(data_folder):
    relatives = np.loadtxt(data_folder / "nyse_o.csv.gz", delimiter=",")
    least = ftrl.hindsight(relatives, loss="log_wealth", domain=ftrl.Simplex(0.1))[1]
    assert np.exp(-least) == pytest.approx(148.945, abs=5e-4)


def test_known_answers(rng):
    y = rng.standard_cauchy(101)
    close(ftrl.hindsight(np.ones(101), y, loss="absolute")[0], np.median(y))
    close(ftrl.hindsight(np.ones(101), y, loss=ftrl.losses.Pinball(0.9))[0], np.sort(y)[90])
    close(ftrl.hindsight(np.ones(4), [1, 1, 1, 0], loss="logistic")[0], np.log(3))
    close(ftrl.hindsight(np.ones(2), [1e9, 3e9], loss="poisson")[0], np.log(2e9))
    action, least = ftrl.hindsight([[1, 2], [1, 0.5]], loss="log_wealth", domain=ftrl.Simplex())
    close([*action, np.exp(-least)], [0.5, 0.5, 9 / 8])
    rows, y = problem(rng, "squared")
    for form in (np.array, pd.DataFrame, csr_array):
        close(
            ftrl.hindsight(form(rows), y, loss="squared")[0],
            np.linalg.lstsq(rows, y, rcond=None)[0],
        )


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("domain", [ftrl.Reals(), ftrl.Simplex(), ftrl.Box(0, 1), ftrl.Ball()])
@pytest.mark.parametrize("count", [0, 2, 30])
def test_a_perfect_fit(loss, domain, count, rng):
    rows = rng.normal(size=(count, 5))
    assert ftrl.hindsight(rows, rows[:, 1], loss=loss, domain=domain)[1] < 1e-8


HIGH = 10000800 + np.array(
    [[44.492, 44.882, 45.968], [15.968, 16.217, 17.754], [-1617.8, -1618.047, -1616.363]]
)
TINY = 1e-10 * np.array([[7, 8, 8, 0], [6, 9, 9, 0], [9, 6, 12, 10]])


@pytest.mark.parametrize(
    ("table", "loss", "domain", "expected"),
    [
        (TINY, ftrl.losses.Pinball(0.9), ftrl.Simplex(), 1.433333e-10),
        (HIGH, ftrl.losses.Pinball(0.99), ftrl.Reals(), 0.004089),
        ([[1e9, 0.53, -1], [0.23, -0.36, 1], [-0.74, -0.42, -1]], "hinge", ftrl.Box(-0.5, 1), 1.94),
        ([[0.3, 0.7, 0.1]], "absolute", ftrl.Box(-1e6, 1e6), 0),
        (
            [[12e9, 12e9, 13e9, 12e9], [11, 10, 7, 8], [4, 8, 9, 8]],
            "absolute",
            ftrl.Box(-0.5, 1),
            0,
        ),
    ],
)
def test_badly_scaled_programs(table, loss, domain, expected):
    table = np.array(table)
    least = ftrl.hindsight(table[:, :-1], table[:, -1], loss=loss, domain=domain)[1]
    assert least == pytest.approx(expected, rel=1e-3, abs=0 if expected else 1e-4)


def test_smooth_losses_that_look_kinked(rng):
    (rows, y), simplex = problem(rng, "absolute", 200), ftrl.Simplex()
    for smooth, kinked, labels in [
        (ftrl.losses.Huber(1), "absolute", 1e9 * y),
        ("logistic", "hinge", y > 0),
    ]:
        found, expected = (
            ftrl.hindsight(1e9 * rows, labels, loss=loss, domain=simplex)[1]
            for loss in (smooth, kinked)
        )
        assert found == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("loss", ["huber", "absolute", "pinball"])
@pytest.mark.parametrize("name", ["reals", "box", "ball", "l1 ball", "simplex", "caps"])
def test_how_far_out_a_label_lies_does_not_matter(loss, name, rng):
    (rows, y), given = problem(rng, loss), {"loss": LOSSES[loss], "domain": DOMAINS[name]}
    y[:2] = 100, -100
    expected = ftrl.hindsight(rows, y, **given)[0]
    for size in (1e12, 1e20, 1e100):
        y[:2] = size, -size / 1e5
        close(ftrl.hindsight(rows, y, **given)[0], expected, 1e-7)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_a_huge_label_on_a_huge_row_is_still_fitted(loss):
    found = ftrl.hindsight([1, 1, 1, 1e30], [1, 1.5, 2, 5e30], loss=LOSSES[loss])[0]
    close(found, [5])


def test_huber_on_pixels_of_which_some_are_seldom_lit():
    pixels, digits = load_digits(return_X_y=True)
    rows, y = np.c_[pixels[:300], np.ones(300)], digits[:300]
    absolute = ftrl.hindsight(rows, y, loss="absolute")[1]
    least = ftrl.hindsight(rows, y, loss=ftrl.losses.Huber(0.01))[1]
    assert absolute - 300 * 0.005 < least / 0.01 < absolute


def test_huber_on_columns_with_a_large_offset():
    """With u summing to 1, an offset in the columns and the labels drops out. That gives rivals."""
    given = {"loss": ftrl.losses.Huber(0.01), "domain": ftrl.Box(-1, 1)}
    for seed in range(1360, 1400):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(12, 12))
        y = rows.mean(axis=1) + 0.1 * rng.normal(size=12)
        u = ftrl.hindsight(rows + 1e3, y + 1e3, **given)[0]
        free = np.abs(u).argmin()
        u[free] = 1 + (u.sum() - 1) * 1e-4 - np.delete(u, free).sum()
        errors = np.abs(y + 1e7 - (rows + 1e7) @ u)
        rival = np.where(errors < 0.01, errors**2 / 2, 0.01 * (errors - 0.005)).sum()
        assert ftrl.hindsight(rows + 1e7, y + 1e7, **given)[1] <= rival * (1 + 1e-4) + 1e-8


def test_an_answer_that_rounding_leaves_just_short_of_a_wall_is_proven():
    rng = np.random.default_rng(1366)
    rows = 1e7 + rng.standard_normal((12, 12))
    y = rows.mean(axis=1) + 0.1 * rng.standard_normal(12)
    absolute, huber = (
        ftrl.hindsight(rows, y, loss=loss, domain=ftrl.Box(-1, 1))[1]
        for loss in ("absolute", ftrl.losses.Huber(0.01))
    )
    assert absolute - 12 * 0.005 < huber / 0.01 < absolute


@pytest.mark.parametrize("loss", ["squared", "huber", "absolute", "pinball", "hinge"])
@pytest.mark.parametrize("name", ["reals", "box", "ball", "l1 ball", "simplex", "caps"])
def test_an_answer_that_is_a_little_off_fails_its_proof(loss, name, rng, monkeypatch):
    usual, domain = ftrl._hindsight.proven, DOMAINS[name]

    def spoiled(problem, domain, x, *pulls):
        return usual(problem, domain, 0.98 * x + 0.02 * domain.project([0, 1, 0, -1]), *pulls)

    monkeypatch.setattr(ftrl._hindsight, "proven", spoiled)
    with pytest.raises(RuntimeError, match="duality gap"):
        ftrl.hindsight(*problem(rng, loss), loss=LOSSES[loss], domain=domain)


def test_a_perfect_fit_on_the_edge_of_a_ball():
    """Rounding may put it just outside, and its projection then has no residual to go by."""
    for seed in range(250):
        rng = np.random.default_rng(seed)
        rows, best = rng.normal(size=(8, 3)), rng.normal(size=3)
        ball = ftrl.Ball(np.linalg.norm(best))
        assert ftrl.hindsight(rows, rows @ best, loss="absolute", domain=ball)[1] < 1e-8


@pytest.mark.parametrize("kind", [ftrl.Ball, ftrl.L1Ball])
def test_a_perfect_fit_at_the_origin_of_a_moved_ball(kind, rng):
    for _ in range(30):
        rows, ball = rng.normal(size=(2, 2)), kind(9, rng.normal(size=2))
        assert ftrl.hindsight(rows, [0, 0], loss="absolute", domain=ball)[1] < 1e-12


@pytest.mark.parametrize("domain", [ftrl.Simplex(), ftrl.Simplex(0.1)])
def test_wide_rows_of_very_different_sizes_that_a_blend_separates(domain, rng):
    for _ in range(40):
        rows = rng.normal(size=(20, 30)) * 10.0 ** rng.integers(-3, 4, 30)
        margins = rows.mean(axis=1)
        rows /= np.minimum(np.abs(margins), 1)[:, None]
        assert ftrl.hindsight(rows, margins > 0, loss="hinge", domain=domain)[1] < 1e-6


def test_true_regret_is_below_the_linearised_one(rng):
    (rows, y), learner = problem(rng, "logistic", 300), ftrl.FTRL(4, ftrl.Ball())
    suffered = learner.learn(rows, y, loss="logistic").losses.sum()
    action, least = ftrl.hindsight(rows, y, loss="logistic", domain=learner.domain)
    assert 0 < suffered - least < learner.regret(action)


@pytest.mark.parametrize(
    ("rows", "y", "loss", "domain", "message"),
    [
        ([1, -1], [1, 0], "logistic", ftrl.Reals(), "no minimiser"),
        ([[1, 0], [1, 0], [0, 1]], [1, 0, 1], "logistic", ftrl.Reals(), "no minimiser"),
        ([1, 1], [0, 0], "poisson", ftrl.Box(-np.inf, 0), "no minimiser"),
        ([[1, 1], [0, 0]], None, "log_wealth", ftrl.Simplex(), "every wealth is positive"),
        ([1000], [1], "poisson", ftrl.Box(1, 2), "overflow"),
    ],
)
def test_a_solve_that_fails_is_an_error(rows, y, loss, domain, message):
    with pytest.raises(RuntimeError, match=message):
        ftrl.hindsight(rows, y, loss=loss, domain=domain)


def test_a_solver_that_gives_up_or_errs_is_not_believed(rng, monkeypatch):
    import scipy.optimize

    usual, (rows, y) = scipy.optimize.linprog, problem(rng, "absolute")

    def spoiled(*arguments, **options):
        found = usual(*arguments, **options)
        found.eqlin.marginals += 0.1
        return found

    for linprog in (spoiled, lambda *a, **k: usual(*a, **k | {"options": {"maxiter": 1}})):
        monkeypatch.setattr(scipy.optimize, "linprog", linprog)
        with pytest.raises(RuntimeError, match="the solver failed"):
            ftrl.hindsight(rows, y, loss="absolute")


def test_bad_input_names_its_row():
    for given, message in [
        ({"X": [[1], [np.nan]], "y": [1, 1]}, "X: row 1"),
        ({"X": [1, 1], "y": [1, None]}, "y: row 1"),
        ({"X": [1, 1]}, "y is missing"),
        ({"X": [1, 1], "y": [1, 1], "sample_weight": [1, -1]}, "sample_weight: row 1"),
        ({"X": [1, 1], "y": [1, 1], "domain": ftrl.Box([0, 0], 1)}, "dim is 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            ftrl.hindsight(**given, loss="squared")
