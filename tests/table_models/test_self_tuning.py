"""The self-tuning model against a slow reference, and on the data that it must get right."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import assert_same_trace, close
from scipy.special import expit, softmax

import ftrl
from ftrl import Features, TableClassifier, TableRegressor
from ftrl.losses import Huber, Pinball

from .reference import FLAT, adjusted, labels_for, some_rows, with_times

RATES, SCALES = np.array([0.17, 4, 2]), np.array([[1], [1.5]])
FAVOURS = np.array([[0.5, 0, 0], [0, -0.5, -0.5]])


class SlowLearner:
    """docs/algorithms.md in float64, for features that are all 1. A margin's rows are copies."""

    def __init__(self, outputs, loss, horizon):
        self.loss, self.horizon, self.outputs = loss, horizon, outputs
        self.w, self.kept, self.squares = {}, {}, {}
        self.mix, self.regret, self.variance = np.full(3, 1 / 3), np.zeros((2, 3)), np.zeros((2, 3))
        self.learned = self.epoch_end = 0

    def slopes(self, margins, y, constant):
        if self.loss == "squared":
            return margins - y, np.ones_like(margins)
        if self.loss == "poisson":
            mean, count = np.exp(margins - constant), y / np.exp(constant)
            return mean - count, mean
        if self.outputs == 1:
            return expit(margins) - y, expit(margins) * expit(-margins)
        chances = softmax(margins, axis=-1)
        return chances - np.eye(self.outputs)[y], chances * (1 - chances)

    def learn_one(self, plain, tiles, constant, y, weight):
        zeros, row = np.zeros((3, self.outputs)), [*plain, *tiles]
        sums = sum(self.w.get(name, zeros) for name in row)
        prediction = self.mix @ sums + constant
        if not weight:
            return prediction
        if self.learned >= self.epoch_end:
            self.kept, self.kept_constant = dict(self.w), constant
            self.epoch_end = self.learned + min(self.horizon or np.inf, 1 + self.learned / 16)
        self.learned += 1
        slopes, curvatures = self.slopes(sums + constant, y, constant)
        errors = self.mix @ slopes / self.mix.sum() if self.loss == "logistic" else np.ones(1)
        growth = errors**2 + (errors[y] ** 2 / 4 if self.outputs > 1 else 0)
        if self.loss == "poisson":
            growth = np.minimum(self.mix @ curvatures / self.mix.sum(), 1)
        for name in row:
            self.squares[name] = (
                np.maximum(self.squares.get(name, 0), len(row)) + len(row) * weight * growth
            )
        steps = {name: np.outer([1, name in plain, 1], self.squares[name] ** -0.5) for name in row}
        rates = (weight * RATES * [1, np.sqrt(len(row) / len(plain)), 1])[:, None]
        pulls = -rates * slopes / (1 + rates * curvatures * sum(steps.values()))
        if self.loss == "poisson" and y > 0:
            most = np.minimum(np.log(y) - sums - constant, 1) / sum(steps.values())
            pulls = np.where(pulls > 0, np.minimum(pulls, most), pulls)
        for name in row:
            self.w[name] = self.w.get(name, zeros) + pulls * steps[name]

        kept = sum(self.kept.get(name, zeros) for name in row)
        tangents = weight * kept @ self.slopes(self.mix @ kept + self.kept_constant, y, constant)[0]
        excess = self.mix @ tangents - SCALES * tangents
        self.regret, self.variance = self.regret + excess, self.variance + excess**2
        shares = np.maximum(self.regret + FAVOURS * np.sqrt(self.variance), 0) / (
            self.variance + 1e-100
        )
        self.mix = (
            (SCALES * shares).sum(axis=0) / shares.sum() if shares.any() else np.full(3, 1 / 3)
        )
        return prediction


def with_step_weights(rows, loss, classes):
    """Takes what `adjusted` yields, where the first three rows have a weight of 1."""
    counts, sizes = np.full((2, classes or 1), 0.5)
    total = square = 0
    for t, (constants, y, weight) in enumerate(rows):
        spread = 1
        if classes and weight:
            counts[y], sizes[y] = counts[y] + weight, sizes[y] + 1
            spread = 1 + counts @ (counts / sizes - 1) / (counts - 0.5).sum()
        elif loss == "poisson" and t == 2:  # its y is the median of the three
            total, square = 1, y**2
        elif loss == "poisson" and weight:
            mean = (total * np.exp(constants[0]) + weight * y) / (total + weight)
            total += weight
            square += (y**2 - square) * min(4 * weight / total, 1)
            spread = square / mean**2
        yield constants, y, weight / max(spread, 1)


@pytest.mark.every_isa
@pytest.mark.parametrize("horizon", [None, 1, 7])
@pytest.mark.parametrize(
    ("loss", "classes", "tiles"),
    [
        ("squared", None, 19),
        ("poisson", None, 0),
        ("logistic", 2, 32),
        ("logistic", 3, 5),
        ("logistic", 11, 13),
    ],
)
def test_against_the_reference(loss, classes, tiles, horizon, rng):
    """With two columns of categories, every tile is an indicator of their pair."""
    a, b = np.c_[[[1, 2], [1, 2]], rng.integers(1, 6, (2, 400))]
    y = (a * b + (rng.random(402) < 0.2)) % (classes or 20)
    weights = np.r_[1, 1, 1, rng.choice([0, 0.5, 1, 3], 399)]
    slow, margins = SlowLearner(classes if classes and classes > 2 else 1, loss, horizon), []
    rows = adjusted(y, weights, classes, loss == "poisson")
    for t, given in enumerate(with_step_weights(rows, loss, classes)):
        pairs = [(tile, a[t], b[t]) for tile in range(tiles if t >= 2 else 0)]
        margins.append(slow.learn_one(["intercept", ("a", a[t]), ("b", b[t])], pairs, *given))
    settings, features = (
        {"tiles": tiles, "horizon": horizon, "slots": 2**26},
        Features(categorical=["a", "b"]),
    )
    if classes:
        model = TableClassifier(features, classes=range(classes), **settings)
        expected = softmax(margins if classes > 2 else np.outer(margins, [0, 1]), axis=1)
    else:
        model = TableRegressor(features, loss=loss, **settings)
        expected = np.ravel(np.exp(margins) if loss == "poisson" else margins)
    trace = model.learn({"a": a, "b": b}, y, sample_weight=weights)
    close(trace.predictions, expected, 1e-3)
    if classes:
        close(trace.losses, -weights * np.log(trace.predictions[np.arange(402), y]), 1e-9)


@pytest.mark.every_isa
@pytest.mark.parametrize(
    ("features", "settings"),
    [
        (FLAT, {}),
        (Features(bins=False, crosses=[("at", "late")], seed=3), {"tiles": 5, "slots": 3}),
        (Features(), {"loss": Pinball(0.8), "horizon": 50, "slots": 1000}),
        (Features(), {"loss": Huber(0.5), "tiles": 0}),
        (Features(), {"loss": "poisson", "tiles": 70}),
    ],
)
def test_columns_rows_and_snapshots_have_the_same_bits(features, settings, rng):
    rows = with_times(rng, some_rows(rng, 3000))
    y, weights = labels_for(rows, 9), rng.choice([0, 1, 2], 3000, p=[0.01, 0.5, 0.49])
    table = pa.Table.from_pylist(rows)
    by_columns, by_rows = (TableRegressor(features, **settings) for _ in "ab")
    expected = by_columns.learn(table.to_reader(777), y, sample_weight=weights).predictions
    for t, row in enumerate(rows):
        if t % 500 == 17:
            by_rows = pickle.loads(pickle.dumps(by_rows))
            assert by_rows.snapshot().predict(table[t:])[0] == expected[t]
        assert by_rows.predict_one(row) == expected[t]
        assert by_rows.learn_one(row, y[t], sample_weight=weights[t]) == expected[t]
    assert pickle.dumps(by_rows) == pickle.dumps(by_columns)
    assert np.array_equal(by_rows.predict(rows), by_rows.snapshot().predict(table))
    assert np.isfinite(expected).all()


@pytest.mark.every_isa
def test_more_columns_than_are_watched(rng):
    values = np.where(rng.random((400, 300)) < 0.3, np.nan, rng.integers(90, size=(400, 300)))
    table = pd.DataFrame(values).astype(dict.fromkeys(range(0, 300, 7), "Int64"))
    features = Features(categorical=range(0, 300, 7))
    whole, rows = (TableRegressor(features) for _ in "ab")
    assert_same_trace(
        whole.learn(table, values[:, 0] > 9), rows.learn(table.to_dict("records"), values[:, 0] > 9)
    )
    assert sum(name.endswith("is missing") for name in whole.explain({})) == 256


def test_a_weight_of_zero_is_no_row(rng):
    rows = with_times(rng, some_rows(rng, 400))
    y, kept = np.array(labels_for(rows, 9)), rng.random(400) < 0.7
    weighted, short = TableRegressor(), TableRegressor()
    found = weighted.learn(pa.Table.from_pylist(rows), np.where(kept, y, 1e90), sample_weight=kept)
    assert np.array_equal(
        found.predictions[kept], short.learn(np.array(rows)[kept].tolist(), y[kept]).predictions
    )


def test_a_call_that_is_stopped_leaves_the_model_of_the_rows_done(rng):
    table, y = pa.table({"x": rng.random(200_000), "z": rng.random(200_000)}), rng.random(200_000)
    model, replayed = TableRegressor(), TableRegressor()

    def batches():
        yield from table[:150_000].to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(RuntimeError, match="the disk is gone"):
        model.learn(pa.RecordBatchReader.from_batches(table.schema, batches()), y, threads=2)
    replayed.learn(table[:150_000], y[:150_000])
    assert pickle.dumps(model) == pickle.dumps(replayed)


@pytest.mark.every_isa
@pytest.mark.parametrize(
    "loss", ["squared", "absolute", "poisson", Pinball(1e-9), Huber(1e-90), Huber(1e90)], ids=str
)
def test_the_ends_of_the_limits_give_a_model_that_saves(loss, rng):
    ends = np.array([0, 5e-324, 1e-200, 1e-30, 1, 1e30, 1e100])
    for _ in range(30):
        sizes = rng.choice(ends, 3)
        table = rng.choice(sizes, (60, 3)) * rng.choice([-1, 1], (60, 3))
        y = rng.choice(rng.choice(ends, 3), 60) * (
            1 if loss == "poisson" else rng.choice([-1, 1], 60)
        )
        model = TableRegressor(loss=loss, slots=rng.choice([1, 99]))
        trace = model.learn(table, y, sample_weight=rng.choice(rng.choice(ends, 2), 60))
        assert np.isfinite([trace.predictions, trace.losses, model.predict(table)]).all()
        for saved in (model, model.snapshot()):
            assert np.array_equal(
                pickle.loads(pickle.dumps(saved)).predict(table), model.predict(table)
            )


@pytest.mark.parametrize("setting", [{"tiles": 8}, {"horizon": 1}, {"slots": 64}])
def test_each_setting_does_something_and_is_kept(setting, rng):
    rows, model = some_rows(rng, 200), TableClassifier(**setting)
    assert not np.array_equal(
        *(m.learn(rows, labels_for(rows)).losses for m in (model, TableClassifier()))
    )
    assert pickle.loads(pickle.dumps(model)).settings.items() >= setting.items()


@pytest.fixture
def shops(rng):
    """A table, and targets whose noise has a size of 1."""
    table = pd.DataFrame({"shop": rng.integers(30, size=8000), "x": rng.normal(size=8000)})
    y = 5 * np.sin(table.shop) + 3 * table.x + rng.normal(size=8000)
    return table.astype({"shop": str}), y.to_numpy()


def held_out_error(table, y, learned=None, weights=None, **settings):
    model = TableRegressor(**settings)
    model.learn(table[:5000], (y if learned is None else learned)[:5000], sample_weight=weights)
    return np.sqrt(np.mean((model.predict(table[5000:]) - y[5000:]) ** 2))


any_learner = pytest.mark.parametrize(
    "learner", [None, ftrl.NormalizedFTRL(2**20)], ids=["tuning", "given"]
)


@any_learner
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_the_targets_offset_and_the_units_do_not_matter(shops, loss, learner):
    table, y = shops
    plain = held_out_error(table, y, loss=loss, learner=learner)
    assert plain < 1.15
    for offset, unit in [(1013, 1), (1e9, 1e-80), (-50, 1e80)]:
        moved = held_out_error(
            table, (y + offset) * unit, None, np.full(5000, unit), loss=loss, learner=learner
        )
        assert moved / unit == pytest.approx(plain, rel=0.02)


@any_learner
@pytest.mark.parametrize("place", [0, 1, 2, 3, 2500, 4900])
@pytest.mark.parametrize("wild", [9999, -1e100])
def test_one_wild_target_does_little_harm(shops, place, wild, learner):
    table, y = shops
    spoiled = np.where(np.arange(8000) == place, wild, y)
    assert held_out_error(table, y, spoiled, learner=learner) < 1.1 * held_out_error(
        table, y, learner=learner
    )


@pytest.mark.parametrize("loss", ["absolute", Pinball(0.9), Huber(1)], ids=str)
@pytest.mark.parametrize(
    "places", [[0, 1], [100, 2500], slice(50, None, 100), slice(4000, 4020)], ids=str
)
@pytest.mark.parametrize("wild", [9999, -1e100])
def test_a_robust_loss_withstands_many_wild_targets(shops, loss, places, wild):
    table, y = shops
    spoiled = y.copy()
    spoiled[places] = wild
    assert held_out_error(table, y, spoiled, loss=loss) < 1.25 * held_out_error(table, y, loss=loss)


def test_a_median_withstands_junk_among_few_values(rng):
    stars, model = rng.integers(1, 5, 8000), TableRegressor(loss="absolute")
    table = {"shop": stars.astype(str)}
    model.learn(table, np.where(rng.random(8000) < 0.02, 1e6 * rng.random(8000), stars))
    assert model.predict(table) == pytest.approx(stars, abs=0.1)


@pytest.mark.parametrize("loss", ["absolute", Huber(1)], ids=str)
@pytest.mark.parametrize("before", [0, 1e-9, 1])
def test_a_robust_loss_follows_a_lasting_change_of_level(shops, loss, before):
    table, y = shops
    model = TableRegressor(loss=loss)
    live = model.learn(table, np.where(np.arange(8000) < 5000, before * y, 1e4 + y)).predictions
    assert np.median(live[-1000:]) == pytest.approx(1e4, rel=0.05)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_median_reaches_a_small_group_that_lies_far_out(noise, rng):
    large, model = rng.random(20_000) < 0.05, TableRegressor(loss="absolute")
    y = np.where(large, rng.normal(1000, 100, 20_000), rng.normal(0, noise, 20_000))
    table = {"shop": large.astype(str), "x": rng.normal(size=20_000)}
    model.learn(table, y)
    found = model.predict(table)
    assert [found[~large].mean(), found[large].mean()] == pytest.approx([0, 1000], rel=0.05, abs=2)


@pytest.mark.parametrize("loss", ["squared", "absolute", Huber(0.01)], ids=str)
def test_tiny_first_targets_do_no_harm(shops, loss):
    table, y = shops[0], 100 * (shops[1] + 20)
    assert held_out_error(table, y, np.r_[1e-30 * np.arange(5), y[5:]], loss=loss) < 115


@pytest.mark.parametrize(
    ("centre", "width"), [(51.5, 0.2), (1.705e9, 5e6), (0, 1e-200), (-3e99, 1e90)]
)
def test_a_columns_offset_and_scale_do_not_matter(centre, width, rng):
    u = rng.uniform(-1, 1, 8000)
    assert (
        held_out_error(
            pd.DataFrame({"x": centre + width * u}), np.sin(3 * u) + rng.normal(0, 0.1, 8000)
        )
        < 0.115
    )


def test_a_wild_cell_does_little_harm(shops):
    table, y = shops
    assert held_out_error(table.assign(x=table.x.mask(table.index.isin([0, 99]), 1e90)), y) < 1.15


def test_a_gap_or_a_new_category_falls_back_on_the_typical_value(rng):
    model = TableRegressor()
    temp = rng.normal(20, 3, 9000)
    model.learn(
        {"shop": rng.integers(20, size=9000).astype(str), "temp": temp},
        4800 + 10 * temp + rng.normal(size=9000),
    )
    for row in ({"shop": "3"}, {"shop": "new", "temp": 20}, {}):
        assert model.predict_one(row) == pytest.approx(5000, abs=4)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
@pytest.mark.parametrize("kind", [str, float])
def test_a_gap_can_mean_something(share, kind, rng):
    missing = rng.random(30_000) < share
    model = TableClassifier(ftrl.Features(categorical="email" if kind is str else ()))
    cells = np.where(missing, None, rng.random(30_000).astype(kind))
    model.learn({"email": cells}, rng.random(30_000) < np.where(missing, 0.5, 0.02))
    assert model.predict_proba({"email": [None, kind(0.123)]})[:, 1] == pytest.approx(
        [0.5, 0.02], abs=0.08
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_prediction_does_not_fall_past_the_numbers_learned(sign, rng):
    amount, model = rng.uniform(1, 1000, 9000), TableClassifier()
    model.learn({"amount": sign * amount}, rng.random(9000) < 0.6 * (amount / 1000) ** 4)
    chances = model.predict_proba({"amount": sign * np.array([999.5, 1030.5, 5000.5, 1e90])})[:, 1]
    assert chances.min() > 0.95 * chances[0] > 0.4


def test_whole_numbers_may_be_ids(rng):
    ids = rng.integers(1000, 1300, 20_000)
    y = rng.random(20_000) < expit(2 * rng.normal(size=1300)[ids])
    plain, named = (
        TableClassifier(Features(categorical=names)).learn({"id": ids}, y).losses.mean()
        for names in ([], "id")
    )
    assert plain < named + 0.03


@pytest.mark.parametrize("form", ["bools", "floats", "keys"])
def test_one_hot_columns_are_about_as_good_as_their_category(form, rng):
    codes = rng.integers(200, size=3000)
    table = pd.get_dummies(codes, dtype=bool if form == "bools" else float)
    table = [{code: 1.0} for code in codes] if form == "keys" else table
    raw = TableClassifier().learn({"shop": codes.astype(str)}, codes % 2).losses.mean()
    assert TableClassifier().learn(table, codes % 2).losses.mean() < 1.25 * raw


@pytest.mark.parametrize("first", [0, 4000])
def test_tiles_find_an_interaction_even_with_a_column_that_comes_late(first, rng):
    table = pd.DataFrame(rng.normal(size=(12_000, 4)), columns=list("abcd"))
    y = table.a * table.d > 0
    table.loc[: first - 1, "d"] = np.nan
    tiled, additive = (
        TableClassifier(tiles=n).learn(table, y).losses[-2000:].mean() for n in (32, 0)
    )
    assert (tiled < 0.25, additive > 0.68) == (True, True)


def test_ranks_follow_a_column_that_drifts(rng):
    """Only tiles can follow this curve, and only while the ranks are current."""
    x = 1e6 + np.repeat([0, 1], [4200, 3800]) + rng.random(8000)
    losses = TableRegressor().learn({"x": x}, np.sin(6 * x)).losses
    assert np.sqrt(2 * losses[-500:].mean()) < 0.2


@pytest.mark.parametrize("level", [0.05, 0.5, 0.9])
def test_a_quantile_covers_its_level_live_and_frozen(level, shops):
    table, y = shops
    model = TableRegressor(loss=Pinball(level))
    live = model.learn(table[:5000], y[:5000]).predictions
    assert np.mean(y[:5000] <= live) == pytest.approx(level, abs=0.015)
    assert np.mean(y[5000:] <= model.predict(table[5000:])) == pytest.approx(level, abs=0.03)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_poisson_learns_counts_of_any_size_from_raw_columns(unit, rng):
    visitors, model = rng.uniform(1000, 5000, 5000), TableRegressor(loss="poisson")
    model.learn({"visitors": visitors}, unit * rng.poisson(visitors / 100))
    assert model.predict({"visitors": [1500.5, 4000.5]}) / unit == pytest.approx([15, 40], rel=0.08)


@pytest.mark.parametrize(("rate", "clumping"), [(0.01, 1e-6), (0.1, 1e-6), (0.1, 2), (30, 2)])
def test_poisson_is_right_on_average_for_rare_and_for_clumped_counts(rate, clumping, rng):
    table, model = rng.normal(size=(60_000, 3)), TableRegressor(loss="poisson")
    means = rate * np.exp(0.6 * table[:, 0])
    y = rng.poisson(means * rng.gamma(1 / clumping, clumping, 60_000))
    live = model.learn(table, y).predictions
    assert live.mean() == pytest.approx(y.mean(), rel=0.05)
    assert model.predict(table).mean() == pytest.approx(y.mean(), rel=0.15)
    assert np.mean(np.log(model.predict(table) / means) ** 2) < 0.5 * 0.6**2  # half a constant's


def test_poisson_does_not_explode_where_groups_differ_widely(rng):
    shop, model = rng.integers(4, size=20_000), TableRegressor(loss="poisson")
    table = {"shop": shop.astype(str), "x": rng.normal(size=20_000)}
    live = model.learn(table, rng.poisson(np.array([0.1, 1, 10, 1e4])[shop])).predictions
    assert live.max() < 1e5
    assert live[shop == 2][-500:].mean() == pytest.approx(10, rel=0.25)


def test_a_rare_class_with_a_large_weight_is_learned_as_if_it_were_common(rng):
    table, model = rng.normal(size=(100_000, 5)), TableClassifier()
    y = rng.random(100_000) < 0.01 * np.exp(table[:, 0] - 0.5)
    weights = np.where(y, 100, 1)
    model.learn(table[:20_000], y[:20_000], sample_weight=weights[:20_000])
    chances = model.predict_proba(table)[np.arange(100_000), y.astype(int)]
    # The truth scores 0.582.
    assert np.average(-np.log(chances[20_000:]), weights=weights[20_000:]) < 0.63


def test_a_horizon_beyond_the_rows_so_far_is_the_default(shops):
    assert held_out_error(*shops, horizon=10**6) == held_out_error(*shops)


def test_the_horizon_chooses_between_following_and_lasting(rng):
    """The weather shifts the target for a few dozen rows at a time, and no column shows it."""
    x = rng.normal(size=8000)
    y = x + np.repeat(rng.normal(0, 2, 200), 40)
    quick, lasting = TableRegressor(horizon=1), TableRegressor()
    live = [model.learn({"x": x}, y).losses.mean() for model in (quick, lasting)]
    assert live[0] < 0.7 * live[1]
    assert abs(lasting.predict_one({"x": 0.0})) < 0.5
