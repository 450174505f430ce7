"""NormalizedFTRL against its definition, its invariances and its certificate."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
import reference_losses
import scipy.sparse as sp
from entries import CERTIFIED, LOSSES, SPARSE_MODEL, Entry
from helpers import assert_bounded, assert_same_trace, close, state
from scipy.special import expit, xlogy

import ftrl


class Normalized:
    """A coordinate at a time. The intercept is one more, at the end."""

    def __init__(self, dim, alpha=1.0, fit_intercept=False, rate_decay=1.0, track_regret=False):
        self.dim, self.alpha, self.decay, self.one = dim, alpha, rate_decay, float(fit_intercept)
        self.w, self.m, self.r, self.total = np.zeros((4, dim + 1))
        self.linear = self.stability = self.errors = self.weights = 0.0
        self.surplus, self.offset, self.actions, self.row_weights = 0.0, 0.0, [], []

    @property
    def action(self):
        return (self.w / np.where(self.m > 0, self.m, 1))[:-1]

    def predict(self, row):
        a = np.append(row, self.one)
        return sum(self.w[i] * a[i] / max(self.m[i], abs(a[i])) for i in np.flatnonzero(a))

    def learn_one(self, row, y, loss, weight):
        self.actions.append(self.action)
        p = self.predict(row) + self.offset
        self.row_weights += [weight] if weight else []
        value, derivative = reference_losses.loss(loss, p, y)
        size = 1.0
        if weight and loss in ("absolute", "pinball"):
            self.errors += weight * abs(y - p)
            self.weights += weight
            size = self.errors / self.weights
        if weight and size:
            self.move(np.append(row, self.one), p, y, loss, weight, size, value, derivative)
        return p, weight * value

    def move(self, a, p, y, loss, weight, size, value, derivative):
        s = weight * derivative
        e = weight if loss == "squared" else s
        b = {i: a[i] / max(self.m[i], abs(a[i])) for i in np.flatnonzero(a)}
        mass = sum(v * v for v in b.values()) / size**2
        unit = np.mean(self.row_weights)
        rows = self.weights / unit
        level = LOSSES["pinball"].quantile
        usual = level * (1 - level) if loss == "pinball" else 1
        most = (
            unit * np.sqrt(2 * mass * (1 + usual * rows))
            if loss in ("absolute", "pinball")
            else np.inf
        )
        for i, v in b.items():
            before, m = self.r[i], max(self.m[i], abs(a[i]))
            r, k = min(max(self.decay * before, min(before, unit / size)), most), self.m[i] / m
            growth = mass * (unit**2 * (1 - k * k) + (e * v) ** 2)
            self.m[i], self.r[i] = m, np.sqrt(k * k * r * r + growth)
            self.stability += (r - before + self.r[i] - k * r) * self.w[i] ** 2 / (2 * self.alpha)
        q = self.alpha * sum(v * v / self.r[i] for i, v in b.items())
        if loss == "logistic":
            f = 1 / (1 + weight * expit(p) * expit(-p) * q)
            v = f * abs(derivative)
            gap = weight * (value + xlogy(v, v) + xlogy(1 - v, 1 - v)) - f * s * p
        elif loss == "squared":
            f = 1 / (1 + weight * q)
            gap = weight * ((1 - f) * (p - y)) ** 2 / 2
        else:
            f = min(1, abs(y - p) / abs(s * q)) if s * q else 1
            if loss == "pinball":
                scale = 1 + 0.3 * np.sqrt(rows * level * (1 - level))
                f /= 1 + abs(self.surplus) / scale if s * self.surplus < 0 else 1
                self.surplus = np.clip(self.surplus + s / unit, -4 * scale, 4 * scale)
            gap = (1 - f) * s * (p - y)
        for i, v in b.items():
            self.w[i] -= f * s * self.alpha * v / self.r[i]
        self.total += f * s * a
        self.linear += f * s * p + gap
        self.stability += (f * s) ** 2 * q / 2 + gap

    def regret(self, u):
        return self.linear - self.total[: len(u)] @ u

    def regret_bound(self, u):
        u = np.append(u, 0)[: self.dim + 1]
        v = self.m * u
        return self.r @ (v * (v / 2 - self.w)) / self.alpha - self.total @ u + self.stability


NAMES = ("logistic", "squared", "absolute", "pinball")
EVERYTHING = {"alpha": 2.0, "fit_intercept": True, "rate_decay": 0.8, "track_regret": True}
VARIANTS = {
    "": {},
    "intercept": {"fit_intercept": True},
    "decay": {"rate_decay": 0.8},
    "tracked": {"track_regret": True},
    "everything": EVERYTHING,
}
MEMBERS = CERTIFIED | SPARSE_MODEL
ENTRIES = [Entry(ftrl.NormalizedFTRL, MEMBERS, Normalized, variants=VARIANTS, losses=NAMES)]

every_loss = pytest.mark.parametrize("name", NAMES)
both_forms = pytest.mark.parametrize("form", [np.asarray, sp.csr_array])


def raw_stream(rng, name, count=150, dim=6):
    """Heavy-tailed features of very different sizes, with zeros; labels; weights."""
    units = rng.standard_t(3, (count, dim)) * (rng.random((count, dim)) < 0.7)
    margins = units @ rng.normal(size=dim) + rng.normal(1, 1, count)
    labels = (margins > 0) * 1.0 if name == "logistic" else 50 * margins
    return units * 10.0 ** rng.integers(-4, 5, dim), labels, rng.choice([0, 0.5, 1, 3], count)


def predictions(rows, labels, name, weights=None, **settings):
    model = ftrl.NormalizedFTRL(rows.shape[1], **settings)
    return model.learn(rows, labels, loss=LOSSES[name], sample_weight=weights).predictions


@pytest.mark.every_isa
@both_forms
@pytest.mark.parametrize(
    ("name", "labels", "margins", "weights", "certificate"),
    [
        (
            "squared",
            (3, 1, -7, 5),
            (0, 1, 0, 0.826826280366),
            (0.572014060382, 4.53964045738),
            (43.7983152187, 50.6108118387),
        ),
        (
            "logistic",
            (1, 1, 0, 1),
            (0, 0.387425886723, 0.382583970694, 0.778149938699),
            (0.613155761217, 0.995793075506),
            (5.1586839393, 25.6822061816),
        ),
    ],
)
def test_by_hand(form, name, labels, margins, weights, certificate):
    model, u = ftrl.NormalizedFTRL(2, alpha=2, track_regret=True), (1, 0.02)
    rows = form([[1, 100], [1, 0], [1, -400], [1, 200]])
    close(model.learn(rows, labels, loss=name).predictions, margins)
    close(model.action * (1, 400), weights)
    close([model.regret(u), model.regret_bound(u)], certificate)


@pytest.mark.every_isa
@every_loss
@pytest.mark.parametrize("settings", [{}, EVERYTHING], ids=["default", "everything"])
def test_matches_the_reference_at_every_width(name, settings, rng):
    for dim in [1, 2, 4, 5, 8, 9, 12, 16, 17, 43]:
        rows, labels, weights = raw_stream(rng, name, 50, dim)
        slow, u = Normalized(dim, **settings), rng.normal(size=dim + 1)
        expected = reference_losses.learn(slow, rows, labels, name, weights)
        for matrix in (rows, sp.csr_array(rows)):
            model = ftrl.NormalizedFTRL(dim, **settings)
            trace = model.learn(matrix, labels, loss=LOSSES[name], sample_weight=weights)
            close([trace.predictions, trace.losses], expected, 1e-10)
            close(model.action * slow.m[:-1], slow.w[:-1], 1e-10)
            close(model.intercept, slow.w[-1], 1e-10)
            for v in (u, u[:-1]) if settings else ():
                close(model.regret(v), slow.regret(v), 1e-10)
                close(model.regret_bound(v), slow.regret_bound(v), 1e-10)


@pytest.mark.every_isa
@both_forms
@every_loss
def test_the_scale_of_a_feature_does_not_matter(form, name, rng):
    rows, labels, weights = raw_stream(rng, name)
    expected = predictions(form(rows), labels, name, weights, **EVERYTHING)
    exact = rows * [2.0**-900, -1, 2.0**300, 1, -(2.0**-60), 8]
    assert np.array_equal(predictions(form(exact), labels, name, weights, **EVERYTHING), expected)
    rounded = rows * [1e-200, -3, 1e90, 0.1, -1e-60, 7e33]
    close(predictions(form(rounded), labels, name, weights, **EVERYTHING), expected, 1e-12)


@pytest.mark.every_isa
@both_forms
def test_subnormal_features_are_like_any_others(form, rng):
    rows, labels = rng.integers(-9, 10, (60, 3)) * 1.0, rng.integers(0, 2, 60)
    tiny = predictions(form(rows * 5e-324), labels, "logistic")
    assert np.array_equal(tiny, predictions(form(rows), labels, "logistic"))


@pytest.mark.every_isa
@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("decay", [1, 0.8])
def test_predictions_follow_the_scale_of_the_targets(name, decay, rng):
    rows, labels, weights = raw_stream(rng, name)
    settings = {"fit_intercept": True, "rate_decay": decay}
    expected = predictions(rows, labels, name, weights, **settings)
    for scale in (1e-90, 1e-3, 7e5, 1e90):
        close(predictions(rows, labels * scale, name, weights, **settings) / scale, expected, 1e-11)


@pytest.mark.every_isa
@every_loss
def test_the_unit_of_the_weights_does_not_matter(name, rng):
    rows, labels, weights = raw_stream(rng, name)
    expected = predictions(rows, labels, name, weights, **EVERYTHING)
    for unit in (1e-60, 1 / weights.sum(), 7e40):
        close(predictions(rows, labels, name, weights * unit, **EVERYTHING), expected, 1e-10)


def shops(rng, count=8000):
    shop, x = rng.integers(30, size=count), rng.normal(size=count)
    return np.c_[np.eye(30)[shop], x], 5 * np.sin(shop) + 3 * x + rng.normal(size=count)


@pytest.mark.parametrize("level", [0.05, 0.75, 0.9])
@pytest.mark.parametrize("decay", [1, 0.99])
def test_pinball_covers_its_level(level, decay, rng):
    rows, y = shops(rng)
    model = ftrl.NormalizedFTRL(31, fit_intercept=True, rate_decay=decay)
    covered = y <= model.learn(rows, y, loss=ftrl.losses.Pinball(level)).predictions
    assert covered.mean() == pytest.approx(level, abs=0.01)


@pytest.mark.parametrize("name", NAMES[2:])
@pytest.mark.parametrize("tiny", [5, 500])
def test_tiny_first_labels_do_not_stop_the_weights(name, tiny, rng):
    rows, y = shops(rng)

    def last_losses(labels):
        model = ftrl.NormalizedFTRL(31, fit_intercept=True)
        return model.learn(rows, labels, loss=LOSSES[name]).losses[-2000:].mean()

    assert last_losses(np.r_[[1e-6] * tiny, y[tiny:]]) < (1.05 if tiny == 5 else 1.2) * last_losses(
        y
    )


@pytest.mark.every_isa
@every_loss
@pytest.mark.parametrize("decay", [1, 0.9, 0.1])
@pytest.mark.parametrize("alpha", [0.05, 1, 30])
def test_true_regret_stays_under_the_bound_on_a_reacting_stream(name, decay, alpha, rng):
    model = ftrl.NormalizedFTRL(
        3, alpha=alpha, fit_intercept=True, rate_decay=decay, track_regret=True
    )
    rows, labels, weights = np.zeros((0, 4)), [], []
    for t in range(120):
        # The adversary lets the features grow, and picks the label against the prediction.
        row = rng.normal(size=3) * rng.lognormal(t / 60) * (rng.random(3) < 0.8)
        p = model.predict_one(row)
        y = float(p < 0) if name == "logistic" else row[0] - np.sign(p) * rng.exponential(2)
        weight = rng.choice([0.2, 1, 5])
        model.learn_one(row, y, loss=LOSSES[name], sample_weight=weight)
        rows, labels, weights = np.vstack([rows, [*row, 1]]), [*labels, y], [*weights, weight]
        if t % 17 > 1:
            continue
        fitted = np.linalg.lstsq(rows, labels, rcond=None)[0]
        for u in (np.zeros(4), fitted, np.r_[model.action, model.intercept], rng.normal(0, 0.1, 4)):
            theirs = [
                reference_losses.loss(name, *pair)[0] for pair in zip(rows @ u, labels, strict=True)
            ]
            assert_bounded(model.cumulative_loss - np.dot(weights, theirs), model.regret(u))
            assert_bounded(model.regret(u), model.regret_bound(u))
            assert np.isfinite(model.regret_bound(u))


def test_the_regret_counts_the_gap_below_the_loss():
    model = ftrl.NormalizedFTRL(1, alpha=2, track_regret=True)
    model.learn_one(1, 1, loss="squared")
    assert model.regret(1) >= 0.5
    assert model.regret() == model.regret_bound() == np.inf
    with pytest.raises(ValueError, match="comparator must have 1 entries"):
        model.regret([1, 1])
    with pytest.raises(ValueError, match="may have an intercept"):
        ftrl.NormalizedFTRL(1, **EVERYTHING).regret([1, 1, 1])
    with pytest.raises(ValueError, match="track_regret=True"):
        ftrl.NormalizedFTRL(1).regret(0)


@pytest.mark.every_isa
@every_loss
@both_forms
def test_cuts_queries_and_tracking_change_no_bit(name, form, rng):
    for dim in (3, 11, 70):
        rows, labels, _ = raw_stream(rng, name, 60, dim)
        whole, cut = (ftrl.NormalizedFTRL(dim, fit_intercept=True) for _ in range(2))
        expected = whole.learn(form(rows), labels, loss=LOSSES[name]).predictions
        for part in np.split(np.arange(60), [1, 2, 9, 9, 40]):
            assert np.array_equal(cut.predict(form(rows[part[:1]])), expected[part[:1]])
            found = cut.learn(form(rows[part]), labels[part], loss=LOSSES[name], actions=True)
            assert np.array_equal(found.predictions, expected[part])
        assert pickle.dumps(cut) == pickle.dumps(whole)
        tracked = predictions(form(rows), labels, name, fit_intercept=True, track_regret=True)
        assert np.array_equal(tracked, expected)


def test_rows_are_read_in_place(rng):
    rows = rng.random((2000, 500), np.float32)
    labels, sparse = rng.random(2000), sp.csr_array(rows)
    tracemalloc.start()
    for matrix in (rows, sparse):
        ftrl.NormalizedFTRL(500).learn(matrix, labels, loss="squared")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 20


def test_any_ordinary_array_gives_the_clean_result(rng):
    rows, labels = rng.integers(-3, 4, (30, 3)), rng.integers(0, 2, 30)

    def learned(matrix):
        return ftrl.NormalizedFTRL(3).learn(matrix, labels, loss="logistic")

    for other in (
        rows,
        rows.tolist(),
        np.float32(rows),
        np.asfortranarray(rows),
        pd.DataFrame(rows),
    ):
        assert_same_trace(learned(other), learned(rows * 1.0))
    # Each entry comes as two that add up, out of order, and zeros are stored.
    halves = np.hstack([rows - 5, np.full((30, 3), 5)])[:, ::-1].ravel()
    messy = sp.csr_array((halves, [2, 1, 0] * 60, np.arange(0, 181, 6)), (30, 3))
    close(learned(messy).predictions, learned(rows).predictions)


def test_predict_clips_to_the_sizes_seen_and_changes_nothing():
    model = ftrl.NormalizedFTRL(3, fit_intercept=True)
    model.learn([[10, -2, 0], [-20, 1, 0]], [3, -8], loss="squared")
    before = state(model)
    assert model.predict_one([1e9, -1e9, 5]) == model.predict_one([20, -2, 0])
    close(model.predict_one([7, 1, 0]), model.action @ [7, 1, 0] + model.intercept)
    assert (model.nonzero()[0].tolist(), state(model)) == ([0, 1], before)


@both_forms
def test_a_weight_of_zero_changes_not_even_the_scale(form, rng):
    rows, labels, _ = raw_stream(rng, "pinball")
    padded = form(np.insert(rows, 9, 1e30, axis=0)), np.insert(labels, 9, 1e30)
    found = predictions(*padded, "pinball", np.arange(151) != 9, **EVERYTHING)
    assert np.array_equal(
        np.delete(found, 9), predictions(form(rows), labels, "pinball", **EVERYTHING)
    )


def test_exact_predictions_leave_no_scale_to_learn_by():
    model = ftrl.NormalizedFTRL(1, fit_intercept=True)
    model.learn([1e6, 1e6, 1, 1], [0, 0, 4, 4], loss="absolute")
    expected = reference_losses.learn(
        Normalized(1, fit_intercept=True),
        [[1e6], [1e6], [1], [1], [1]],
        [0, 0, 4, 4, 0],
        "absolute",
        [1] * 5,
    )
    close(model.predict_one(1), expected[0][-1])
    assert model.action[0] == model.intercept > 0


@pytest.mark.every_isa
@both_forms
@every_loss
def test_the_ends_of_the_limits_give_finite_state_or_stop_between_rounds(form, name, rng):
    ends = [5e-324, 1e-200, 1e-100, 1, 1e50, 5e99]
    for _ in range(60):
        settings = EVERYTHING | {"alpha": rng.choice([1e-100, 1, 1e100])}
        rows = rng.choice([0, *ends], (12, 3)) * rng.choice([-1, 1], (12, 3))
        labels = rng.integers(0, 2, 12) if name == "logistic" else rng.choice([0, -1, *ends], 12)
        weights = rng.choice(ends, 12)
        model, replayed = (ftrl.NormalizedFTRL(3, **settings) for _ in range(2))
        try:
            model.learn(form(rows), labels, loss=LOSSES[name], sample_weight=weights)
        except OverflowError:
            assert model.rounds < 12
        done = slice(model.rounds)
        replayed.learn(
            form(rows[done]), labels[done], loss=LOSSES[name], sample_weight=weights[done]
        )
        assert pickle.dumps(pickle.loads(pickle.dumps(model))) == pickle.dumps(replayed)
        assert np.isfinite(
            [*model.predict(rows), model.cumulative_loss, model.regret(np.zeros(3))]
        ).all()
        assert not np.isnan(model.regret_bound(np.zeros(3)))


def test_divergence_stops_between_rounds():
    model = ftrl.NormalizedFTRL(1)
    with pytest.raises(OverflowError, match="row 1 "):
        model.learn([1, 1], [1, 1e100], loss="squared", sample_weight=[1, 1e100])
    assert (model.rounds, model.cumulative_loss) == (1, 0.5)


@pytest.mark.alone
def test_threads_may_predict_at_once(rng):
    rows, labels, _ = raw_stream(rng, "squared", 20_000, 30)
    model, together = ftrl.NormalizedFTRL(30), Barrier(4)
    model.learn(rows, labels, loss="squared")

    def predict(matrix):
        together.wait(timeout=60)
        return model.predict(matrix)

    with ThreadPoolExecutor(4) as pool:
        forms = [rows, sp.csr_array(rows)] * 4
        for matrix, found in zip(forms, list(pool.map(predict, forms)), strict=True):
            assert np.array_equal(found, model.predict(matrix))


def test_a_file_follows_the_columns_touched():
    model = ftrl.NormalizedFTRL(2**24)
    model.learn_one([3, -4], 1, loss="logistic", indices=[5, 2**24 - 1])
    assert len(pickle.dumps(model)) < 500
    assert pickle.loads(pickle.dumps(model)).nonzero()[0].tolist() == [5, 2**24 - 1]


@pytest.mark.parametrize("name", NAMES)
def test_decay_follows_a_drift(name, rng):
    rows = rng.normal(size=(6000, 3)) * 1e4
    margins = rows[:, 0] * np.repeat([1, -1, 1], 2000)
    labels = margins > 0 if name == "logistic" else margins
    models = [ftrl.NormalizedFTRL(3, rate_decay=decay) for decay in (1, 0.95)]
    plain, decayed = (m.learn(rows, labels, loss=LOSSES[name]).losses.mean() for m in models)
    assert decayed < 0.8 * plain


@pytest.mark.parametrize(
    "settings",
    [
        *({"alpha": v} for v in (0, -1, np.nan, np.inf, 1e-101, 1e101)),
        *({"rate_decay": v} for v in (0, -0.5, 1.01, np.nan, None)),
        {"fit_intercept": "no"},
        {"track_regret": 2},
    ],
    ids=repr,
)
def test_bad_settings(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        ftrl.NormalizedFTRL(3, **settings)


@pytest.mark.parametrize(
    ("kind", "score"), [(ftrl.NormalizedFTRL, 0.536), (ftrl.FTRLProximal, -1.5)]
)
def test_raw_house_prices(data_folder, kind, score):
    table = (
        pd.read_csv(data_folder / "tables/housing.csv.gz").drop(columns="ocean_proximity").dropna()
    )
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    prices, cut = table.pop("median_house_value").to_numpy(), len(table) * 4 // 5
    model = kind(table.shape[1], fit_intercept=True)
    model.learn(table[:cut], prices[:cut], loss="squared")
    error = np.mean((model.predict(table[cut:]) - prices[cut:]) ** 2)
    assert 1 - error / prices[cut:].var() == pytest.approx(score, abs=0.002)


@pytest.mark.parametrize(
    ("kind", "loss"), [(ftrl.NormalizedFTRL, 0.493), (ftrl.FTRLProximal, 36.8)]
)
def test_raw_click_counts(data_folder, kind, loss):
    table = pd.read_csv(data_folder / "tables/criteo.csv.gz")
    clicks, counts = table.pop("label"), table.select_dtypes("number").fillna(0)
    trace = kind(13, fit_intercept=True).learn(counts, clicks, loss="logistic")
    assert trace.losses.mean() == pytest.approx(loss, rel=1e-3)
