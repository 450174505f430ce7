"""OnlineRidge against the normal equations, solved afresh in every round."""

import pickle

import numpy as np
import pytest
from entries import CERTIFIED, PREDICTOR, Entry
from helpers import assert_bounded, close, state
from sklearn.linear_model import Ridge

import ftrl


class Batch:
    """With an intercept, that is the last unknown."""

    def __init__(self, dim, l2=1.0, discount=1.0, vaw=False, fit_intercept=False):
        self.dim, self.l2, self.gamma, self.vaw = dim, l2, discount, vaw
        self.ones = [1.0] * fit_intercept
        self.penalty = np.r_[np.full(dim, l2), [1e-30] * fit_intercept]
        self.rows, self.y, self.weights = np.zeros((0, len(self.penalty))), [], np.zeros(0)
        self.actions, self.loss, self.paid = [], 0.0, 0.0

    def solve(self, b):
        return np.linalg.solve(np.diag(self.penalty) + self.rows.T * self.weights @ self.rows, b)

    solution = property(lambda self: self.solve(self.rows.T * self.weights @ self.y))
    action = property(lambda self: self.solution[: self.dim])

    def predict(self, row):
        a = np.r_[row, self.ones]
        return a @ self.solution / (1 + self.vaw * (a @ self.solve(a)))

    def learn_one(self, row, y, loss, weight):
        a, p = np.r_[row, self.ones], self.predict(row)
        q, loss = a @ self.solve(a), weight * (y - p) ** 2 / 2
        least_rise = weight * (y - a @ self.solution) ** 2 / (2 * (1 + weight * q))
        self.paid = self.gamma * (self.paid + loss - least_rise + self.vaw * weight * p**2 * q / 2)
        self.loss = self.gamma * (self.loss + loss)
        self.actions.append(self.action)
        self.penalty[: self.dim] *= self.gamma
        self.penalty[len(self.y) % self.dim] += (1 - self.gamma**self.dim) * self.l2
        self.rows, self.y = np.vstack([self.rows, a]), [*self.y, y]
        self.weights = self.gamma * np.r_[self.weights, weight]
        return p, loss

    def regret(self, u):
        return self.loss - self.weights @ (self.rows[:, : len(u)] @ u - self.y) ** 2 / 2

    def regret_bound(self, u):
        return self.penalty[: len(u)] @ u**2 / 2 + self.paid


VARIANTS = {
    "": {},
    "intercept": {"l2": 0.3, "fit_intercept": True},
    "discount": {"discount": 0.9, "fit_intercept": True},
    "vaw": {"vaw": True},
    "all": {"l2": 2.0, "discount": 0.8, "vaw": True, "fit_intercept": True},
}
MEMBERS = CERTIFIED | PREDICTOR | {"intercept"}
ENTRIES = [Entry(ftrl.OnlineRidge, MEMBERS, Batch, variants=VARIANTS, losses=("squared",))]
every_variant = pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)


@pytest.mark.parametrize(
    ("vaw", "expected"),
    [
        (False, [0, 1 / 2, 2, 25 / 8, 3.25833333333]),
        (True, [0, 1 / 5, 2 / 3, 7.17555555556, 7.78333333333]),
    ],
)
def test_by_hand(vaw, expected):
    model = ftrl.OnlineRidge(2, vaw=vaw)
    predictions = model.learn([(1, 0), (1, 1), (1, 2)], [1, 2, 4]).predictions
    close([*predictions, model.regret([1, 1]), model.regret_bound([1, 1])], expected)


@pytest.mark.every_isa
@every_variant
def test_every_size_of_the_last_block(settings, rng):
    for dim in [*range(1, 18), 24, 33]:
        rows, y = rng.normal(size=(31, dim)), rng.normal(size=31)
        whole, single = (ftrl.OnlineRidge(dim, **settings) for _ in range(2))
        slow = Batch(dim, **settings)
        predictions = whole.learn(rows, y).predictions
        close(
            predictions,
            [slow.learn_one(a, b, None, 1)[0] for a, b in zip(rows, y, strict=True)],
            1e-9,
        )
        assert [
            single.learn_one(a, b) for a, b in zip(rows, y, strict=True)
        ] == predictions.tolist()
        assert pickle.dumps(whole) == pickle.dumps(single)
        close(whole.action, slow.action, 1e-9)


@pytest.mark.every_isa
@pytest.mark.parametrize("l2", [1e-6, 1.0])
def test_badly_scaled_columns_give_the_batch_solution(l2, rng):
    scales = np.logspace(-8, 8, 9)
    rows = (rng.normal(size=(3000, 9)) + 50 * rng.normal(size=(3000, 1)) + 100) * scales
    y = rows @ (1 / scales) + rng.normal(size=3000)
    model = ftrl.OnlineRidge(9, l2=l2)
    model.learn(rows, y)
    system = np.vstack([rows, np.sqrt(l2) * np.eye(9)])
    sizes = np.linalg.norm(system, axis=0)
    batch = np.linalg.lstsq(system / sizes, np.r_[y, np.zeros(9)], rcond=None)[0]
    close(model.action * sizes, batch, 1e-11)


@pytest.mark.parametrize("l2", [0.1, 1e12])
def test_the_intercept_has_no_penalty(l2, rng):
    rows, weights = rng.normal(5, 1, (200, 4)), rng.random(200)
    y = rows.sum(axis=1) + rng.normal(1e6, 1, 200)
    model, batch = ftrl.OnlineRidge(4, l2=l2, fit_intercept=True), Ridge(l2).fit(rows, y, weights)
    model.learn(rows, y, sample_weight=weights)
    close(model.action, batch.coef_, 1e-8)
    close(model.intercept, batch.intercept_)


@pytest.mark.parametrize(("count", "twins"), [(3, False), (8, False), (500, False), (20_000, True)])
def test_the_best_action_is_that_of_least_squares(count, twins, rng):
    rows, y = rng.normal(size=(count, 8)) * np.logspace(-1, 1, 8), rng.normal(3, 1, count)
    if twins:
        rows[:, 1], rows[:, 2] = 3 * rows[:, 0], 0
    model = ftrl.OnlineRidge(8, fit_intercept=True)
    suffered = model.learn(rows, y).losses.sum()
    weights = np.linalg.lstsq(rows - rows.mean(axis=0), y - y.mean(), rcond=1e-10)[0]
    intercept = (y - rows @ weights).mean()
    close(model.best_action(), [*weights, intercept], 1e-8)
    close(model.regret(), suffered - np.sum((rows @ weights + intercept - y) ** 2) / 2, 1e-9)
    assert model.regret() == model.regret(model.best_action()) <= model.regret_bound()


@every_variant
def test_regret_stays_under_its_bound(settings, rng):
    rows, y = rng.standard_t(1.5, (300, 4)), rng.standard_t(1.5, 300)
    for u in [None, np.zeros(4), rng.normal(size=4)]:
        model = ftrl.OnlineRidge(4, **settings)
        trace = model.learn(
            rows, y, sample_weight=rng.choice([0, 0.1, 1, 30], 300), regret=True, comparator=u
        )
        assert np.isfinite(trace.bound).all()
        assert_bounded(trace.regret, trace.bound)


def test_ridge_attains_its_bound_at_its_own_action(rng):
    model = ftrl.OnlineRidge(5)
    model.learn(rng.normal(size=(99, 5)), rng.normal(size=99))
    close(model.regret(model.action), model.regret_bound(model.action))


@pytest.mark.every_isa
@pytest.mark.parametrize(("dim", "gamma"), [(2, 0.9), (40, 0.9), (150, 0.5), (3, 1e-3)])
def test_an_unvisited_direction_does_not_wind_up(dim, gamma, rng):
    model, unit = ftrl.OnlineRidge(dim, discount=gamma), np.eye(dim)[0]
    model.learn(np.ones((2000, dim)), rng.normal(1, 0.01, 2000))
    assert 0 <= model.predict_one(unit) < 1.1
    assert np.abs(model.action).sum() < 1.1
    model.learn(np.tile(unit, (200, 1)), np.full(200, 1e3))
    assert model.predict_one(unit) > (800 if gamma > 0.1 else 0)


def test_a_long_silence_is_forgotten():
    model = ftrl.OnlineRidge(2, discount=0.5, fit_intercept=True)
    model.learn(np.ones((3000, 2)), np.full(3000, 9.0), sample_weight=np.arange(3000) < 9)
    model.learn_one([0, 0], 4)
    close([*model.action, model.intercept], [0, 0, 4])


@pytest.mark.every_isa
@pytest.mark.parametrize("size", [1e-49, 1e49])
def test_rescaling_changes_nothing(size, rng):
    rows, y = rng.normal(size=(50, 3)), rng.normal(size=50)
    plain, scaled = (ftrl.OnlineRidge(3, l2=l2, fit_intercept=True) for l2 in (1, size**2))
    close(scaled.learn(rows * size, y * 1e99).predictions / 1e99, plain.learn(rows, y).predictions)


@every_variant
def test_an_overflow_stops_between_rounds(settings):
    model, stopped = (ftrl.OnlineRidge(1, **settings | {"l2": 1e-100}) for _ in range(2))
    rows, y = [0, 1e-50, 1e100, 1], [0, 1e100, 0, 1]
    with pytest.raises(OverflowError, match="row 2 "):
        model.learn(rows, y, sample_weight=[1, 1, 1e50, 1])
    stopped.learn(rows[:2], y[:2])
    assert state(model) == state(stopped)


@pytest.mark.parametrize(
    ("settings", "word"),
    [({"dim": 4097}, "4096"), ({"dim": 2**30}, "4096"), ({"l2": 0}, "l2"), ({"l2": np.inf}, "l2")],
)
def test_bad_settings_are_refused(settings, word):
    with pytest.raises(ValueError, match=word):
        ftrl.OnlineRidge(**{"dim": 2} | settings)


def test_the_widest_one(rng):
    rows, y = rng.normal(size=(3, 4096)), rng.normal(size=3)
    model = ftrl.OnlineRidge(4096, l2=1e-9, vaw=True, fit_intercept=True)
    model.learn(rows, y)
    close(rows @ model.action + model.intercept, y, 1e-9)
    close(model.predict(rows), y / 2, 1e-6)


def test_a_panel_needs_no_loss(rng):
    rows, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    trace = ftrl.Panel(ftrl.OnlineRidge(3)).learn(rows, y, keys=np.arange(20) % 2)
    assert np.array_equal(trace.losses[::2], ftrl.OnlineRidge(3).learn(rows[::2], y[::2]).losses)
    with pytest.raises(TypeError, match="loss"):
        ftrl.Panel(ftrl.FTRL(3)).learn(rows, y, keys=np.arange(20))


@pytest.mark.parametrize("l2", [1, 1e-3, 1e-6])
def test_rounding_does_not_send_the_best_action_along_collinear_columns(l2, rng):
    kinds = rng.integers(0, 3, 100_000)
    y = kinds + rng.normal(size=len(kinds))
    one_hot = ftrl.OnlineRidge(3, l2=l2, fit_intercept=True)
    one_hot.learn(np.eye(3)[kinds], y)
    means = np.bincount(kinds, y) / np.bincount(kinds)
    close(one_hot.best_action(), [*means - means.mean(), means.mean()], 1e-9 / l2)

    column, y = 1e6 * rng.normal(size=200), rng.normal(size=200)
    twins = ftrl.OnlineRidge(2, l2=l2)
    suffered = twins.learn(np.c_[column, column], y).losses.sum()
    close(twins.regret(), suffered - (y @ y - (column @ y) ** 2 / (column @ column)) / 2, 1e-8)


@pytest.mark.parametrize("vaw", [False, True])
def test_a_weight_that_would_overflow_the_rotations_is_refused(vaw):
    model = ftrl.OnlineRidge(50, l2=1e-100, discount=0.5, vaw=vaw)
    model.learn(np.zeros((50, 50)), np.zeros(50))
    before = pickle.dumps(model)
    with pytest.raises(OverflowError):
        model.learn_one(np.full(50, 1e49), 1, sample_weight=1e100)
    assert pickle.dumps(model) == before
