"""Copies that have each learned a shard, folded back into one model."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import ftrl
from ftrl import _core
from table_models.shards import (
    KINDS,
    answers,
    frozen_loss,
    learn_in_stages,
    pieces,
    sales,
    saved,
    trained_copies,
)

pytestmark = pytest.mark.every_isa
every_kind = pytest.mark.parametrize("kind", KINDS)
SMALL = {"slots": 2**12}


def started(kind, rows=500):
    model = KINDS[kind](**SMALL)
    model.learn(sales(kind, rows, seed=9), "y")
    return model


def records(model):
    """For each slot, its three weights and its r^2."""
    words = _core.pack(model, None)[1]
    count, _, size = words[:3].view(np.uint64).tolist()
    entries = words[3:].view(np.float32)[: count * (1 + size // 4)].reshape(count, -1)
    return pd.DataFrame(entries[:, 1:5].astype(float), entries[:, 0].view(np.int32))


def test_the_weights_follow_the_formula():
    model = started("binary")
    copies = trained_copies(
        model, np.split(sales("binary", 900).to_records(index=False), [100, 400])
    )
    start = records(model).drop(SMALL["slots"])  # the intercept also makes up for the constant
    w, square = start.to_numpy()[:, :3], start.to_numpy()[:, 3:]
    ends = np.array([records(one).loc[start.index] for one in copies])
    rates, growth = np.array([0.17, 4, 2]), ends[..., 3:] - square
    usual = np.array([records(one).loc[SMALL["slots"], 3] / one.rounds for one in copies])
    x = (
        rates
        * growth
        / ((np.sqrt(ends[..., 3:]) + np.sqrt(square)) / 2 + rates * usual[:, None, None])
    )
    x = np.maximum(x, 1e-7)

    def share(x):
        return 1 - 1 / (1 + x + x**2 / 2)

    moves = (x * (ends[..., :3] - w) / share(x)).sum(axis=0) * share(x.sum(axis=0)) / x.sum(axis=0)
    model.merge(copies)
    found = records(model).loc[start.index].to_numpy()
    assert np.abs(moves).max() > 0.1
    np.testing.assert_allclose(found[:, :3], w + moves, atol=1e-5)
    np.testing.assert_allclose(found[:, 3:], square + (ends[..., 3:] - square).sum(axis=0), 1e-5)


@every_kind
@pytest.mark.parametrize(("copies", "allowance"), [(2, 1.03), (8, 1.06)])
def test_it_is_nearly_as_good_as_one_stream(kind, copies, allowance):
    rows = sales(kind, 20_000).drop(columns="day")
    one = KINDS[kind](**SMALL)
    one.learn(rows[:16_000], "y")
    merged = learn_in_stages(KINDS[kind](**SMALL), rows[:16_000], copies)
    best = frozen_loss(one, rows[16_000:])
    assert frozen_loss(merged, rows[16_000:]) - best <= (allowance - 1) * abs(best)


def test_merged_quantiles_cover():
    rows = sales("quantiles", 20_000).drop(columns="day")
    model = learn_in_stages(KINDS["quantiles"](**SMALL), rows[:12_000], 4)
    covered = rows[["y"]][12_000:].to_numpy() <= model.predict(rows[12_000:])
    np.testing.assert_allclose(covered.mean(axis=0), model.quantiles, atol=0.03)


def test_many_copies_make_a_common_correction_once():
    model, rows = started("squared"), sales("squared", 500).assign(y=lambda frame: frame.y + 800)
    copies = trained_copies(model, [rows] * 32)
    model.merge(copies)
    assert model.predict(rows).mean() == pytest.approx(copies[0].predict(rows).mean(), abs=80)


@pytest.mark.parametrize("rows", [100, 2000])
def test_a_seasoned_model_does_not_overshoot_a_jump(rows, rng):
    def shard(count, level):
        return {"shop": rng.integers(20, size=count).astype(str), "y": rng.normal(level, 1, count)}

    model = ftrl.TableRegressor(**SMALL)
    model.learn(shard(200_000, 10), "y")
    model.merge(trained_copies(model, [shard(rows, 12) for _ in range(32)]))
    assert 10.8 < model.predict(shard(500, 0)).mean() < 12.2


@pytest.mark.parametrize("copies", [2, 4, 16])
def test_a_trend_is_followed_to_within_a_stage(copies, rng):
    time = np.arange(64_000)
    rows = pd.DataFrame({"time": time, "y": time / 3000 + rng.normal(size=len(time))})
    model = learn_in_stages(ftrl.TableRegressor(**SMALL), rows, copies)
    assert abs(np.mean(model.predict(rows[-2000:]) - rows.y[-2000:])) < 8000 / 3000


def test_a_few_more_rows_make_the_copies_stale():
    model = learned(ftrl.TableClassifier(), *[ROWS] * 20)
    copies = trained_copies(model, [OTHER_ROWS] * 2)
    model.learn_one({"a": "x"}, 1)
    with pytest.raises(ValueError, match="as it is now"):
        model.merge(copies)
    model.merge(trained_copies(model, [OTHER_ROWS] * 2))
    assert model.rounds == 3201


def test_the_evidence_on_a_rare_id_adds_up():
    model = started("binary", 5000)
    row = {"day": pd.Timestamp("2024-02-01"), "shop": "new", "price": 1.0}
    copies = trained_copies(model, [[row | {"y": True}]] * 8)
    stream = trained_copies(model, [[row | {"y": True}] * 8])[0]
    model.merge(copies)
    one, merged, in_turn = (m.explain(row)["shop=new"] for m in (copies[0], model, stream))
    assert 0 < 1.1 * one < merged < in_turn  # a mean of the copies would equal the one


@every_kind
def test_counts_add_and_the_copies_are_left_alone(kind):
    model = started(kind)
    before, copies = model.cumulative_loss, trained_copies(model, pieces(sales(kind, 600), 3))
    states = list(map(saved, copies))
    model.merge(iter(copies))
    assert model.rounds == 1100
    added = sum(one.cumulative_loss - before for one in copies)
    assert model.cumulative_loss == pytest.approx(before + added, rel=1e-12)
    assert list(map(saved, copies)) == states
    rows = sales(kind, 50, seed=1)
    assert np.array_equal(answers(model.snapshot(), rows), answers(model, rows))


@every_kind
def test_one_busy_copy_becomes_the_model(kind):
    model = started(kind)
    before = saved(model)
    model.merge([])
    model.merge([copy.copy(model)])
    assert saved(model) == before
    copies = trained_copies(model, [[], sales(kind, 100)])
    model.merge(copies)
    assert saved(model) == saved(copies[1])
    model.learn(sales(kind, 10), "y")
    assert copies[1].rounds == 600


@every_kind
def test_shards_of_any_size_leave_a_model_that_saves_and_goes_on(kind, rng):
    """The model may be untrained, and a shard may be empty, lack a column or have no weight."""
    for seed in range(12):
        model = KINDS[kind](tiles=2, slots=64)
        for _ in range(3):
            shards = [
                sales(kind, size, seed + k).assign(
                    w=rng.choice([0, 0.5, 1, 1, 3]),
                    **dict.fromkeys(rng.choice(["day", "shop", "price"], rng.integers(2))),
                )
                for k, size in enumerate(rng.choice([0, 1, 2, 3, 9, 70, 400], rng.integers(1, 5)))
            ]
            copies = trained_copies(model, shards, sample_weight="w")
            twin = copy.copy(model)
            model.merge(copies)
            twin.merge(pickle.loads(pickle.dumps(copies)))
            assert saved(twin) == saved(model)
        resumed, rows = copy.copy(model), sales(kind, 300)
        assert np.isfinite(model.learn(rows, "y").predictions).all()
        resumed.learn(rows, "y")
        assert saved(resumed) == saved(model)


def test_the_constant_is_that_of_all_the_rows():
    """With no column, only the constant can tell."""
    model = ftrl.TableClassifier()
    model.merge(trained_copies(model, [{"y": [0, 1] * 500}, {"y": [0, 0, 0, 1] * 250}]))
    assert model.predict_proba_one({})[1] == pytest.approx(0.375, abs=0.02)
    for low, high in [(1e9, 1e9 + 4), (-3e-30, 1e-30)]:
        model = ftrl.TableRegressor()
        model.merge(trained_copies(model, [{"y": [low] * 3000}, {"y": [high] * 1000}]))
        assert (model.predict_one({}) - low) / (high - low) == pytest.approx(0.25, abs=0.02)


def test_a_column_that_one_shard_has_is_learned():
    model, rows = started("squared", 2000), sales("squared", 4000)
    promoted = np.arange(2000) % 2
    extra = rows[2000:].assign(promoted=promoted, y=rows.y[2000:] + 2000 * promoted)
    model.merge(trained_copies(model, [rows[:2000], extra]))
    lift = model.predict(extra.assign(promoted=1)) - model.predict(extra.assign(promoted=0))
    assert model.columns["promoted"] == "numeric"
    assert lift.mean() == pytest.approx(2000, rel=0.3)


def learned(model, *tables):
    for table in tables:
        model.learn(table, "y")
    return model


ROWS = {"a": ["x", "y"] * 40, "y": [0, 1, 1, 0, 1] * 16}
OTHER_ROWS = {"a": ["x", "y"] * 400, "y": [1, 1, 0, 1] * 200}


@pytest.mark.parametrize(
    ("stranger", "kind", "message"),
    [
        (lambda m: m, ValueError, "the model itself"),
        (lambda m: m.snapshot(), TypeError, r"copies\[1\] must be a copy.*Snapshot"),
        (lambda m: ftrl.FTRL(2), TypeError, "must be a copy"),
        (lambda m: None, TypeError, "must be a copy"),
        (lambda m: learned(ftrl.TableRegressor(), ROWS, ROWS), ValueError, "settings differ"),
        (lambda m: learned(ftrl.TableClassifier(tiles=1), ROWS), ValueError, "settings differ"),
        (lambda m: ftrl.TableClassifier(ftrl.Features(seed=1)), ValueError, "settings differ"),
        (lambda m: ftrl.TableClassifier(), ValueError, "did not start from this model"),
        (lambda m: learned(ftrl.TableClassifier(), OTHER_ROWS), ValueError, "did not start"),
        (
            lambda m: learned(copy.copy(m), [{"a": "x", "b": "new", "y": 1}]),
            ValueError,
            "'b' has numbers.*categories",
        ),
        (
            lambda m: (c := copy.copy(m), c.add_classes([2]), learned(c, ROWS))[2],
            ValueError,
            "different classes",
        ),
    ],
)
def test_anything_else_is_refused_and_changes_nothing(stranger, kind, message):
    model = learned(ftrl.TableClassifier(), ROWS)
    before, good = saved(model), learned(copy.copy(model), [{"a": "x", "b": 2.5, "y": 1}])
    with pytest.raises(kind, match=message):
        model.merge([good, stranger(model)])
    assert saved(model) == before


def test_a_copy_counts_once():
    model = started("binary")
    copies = trained_copies(model, pieces(sales("binary", 4000), 2))
    with pytest.raises(ValueError, match="twice"):
        model.merge(copies[:1] * 2)
    with pytest.raises(TypeError, match="list of models"):
        model.merge(copies[0])
    ahead = copy.copy(model)
    ahead.learn_one({"shop": "another"}, True)
    model.merge(copies)
    for moved_on in (model, ahead):
        with pytest.raises(ValueError, match="as it is now"):
            moved_on.merge(copies)


def test_a_linear_learner_is_refused():
    model = ftrl.TableClassifier(learner=ftrl.FTRLProximal(8))
    with pytest.raises(ValueError, match="learns with FTRLProximal"):
        model.merge([copy.copy(model)])
