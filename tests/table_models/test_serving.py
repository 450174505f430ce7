"""Snapshots, explanations and saved models."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp
from helpers import close
from scipy.special import logit

import ftrl

from .reference import FLAT, RICH, labels_for, some_rows, with_times

KINDS = [ftrl.NormalizedFTRL, ftrl.FTRLProximal]


def copies(snapshot, folder):
    snapshot.save(folder / "snapshot")
    return (
        snapshot,
        ftrl.load(folder / "snapshot"),
        pickle.loads(pickle.dumps(snapshot)),
        copy.deepcopy(snapshot),
    )


@pytest.mark.every_isa
@pytest.mark.parametrize("classes", [None, 2, 3, 21])
@pytest.mark.parametrize("kind", [None, *KINDS])
def test_a_snapshot_keeps_the_models_bits(kind, classes, rng, tmp_path):
    learner = kind and kind(500, fit_intercept=True)
    rows = with_times(rng, some_rows(rng, 400, rich=True))
    model = (
        ftrl.TableClassifier(RICH, classes=range(classes), learner=learner)
        if classes
        else ftrl.TableRegressor(RICH, learner=learner)
    )
    model.learn(rows[:100], labels_for(rows[:100], classes or 9))

    def answers(it):
        chances = (
            (it.predict_proba(rows).tolist(), it.predict_proba_one(rows[-1]), it.classes)
            if classes
            else ()
        )
        return (
            it.predict(rows).tolist(),
            it.predict_one(rows[-1]),
            it.explain(rows[-1]),
            it.importances(rows),
            it.columns,
            it.rounds,
            it.features,
            chances,
        )

    expected, snapshot = answers(model), model.snapshot()
    model.learn([{"new": 1, **row} for row in rows], [1] * 400)
    assert answers(model) != expected
    for twin in copies(snapshot, tmp_path):
        assert answers(twin) == expected
        assert type(twin) is type(snapshot)
        assert not hasattr(twin, "learn_one")


@pytest.mark.every_isa
@pytest.mark.parametrize("dim", [1, 7, 50])
@pytest.mark.parametrize("kind", KINDS)
def test_a_learners_snapshot_keeps_its_bits(kind, dim, rng, tmp_path):
    rows = rng.normal(size=(200, dim)) * (rng.random((200, dim)) < 0.4)
    learner = kind(dim, fit_intercept=True)
    learner.learn(rows[:5], rng.normal(size=5), loss="squared")

    def answers(it):
        batches = [
            it.predict(X).tolist() for X in (rows, rows.astype(np.float32), sp.csr_array(rows))
        ]
        return (
            batches,
            it.predict_one(rows[9]),
            it.predict_one([1, 2], indices=[0, 0]),
            it.dim,
            it.rounds,
        )

    expected, snapshot = answers(learner), learner.snapshot()
    learner.learn(rows, rng.normal(size=200), loss="squared")
    for twin in copies(snapshot, tmp_path):
        assert answers(twin) == expected
    with pytest.raises(ValueError, match="row 1"):
        snapshot.predict([[0] * dim, [np.nan] * dim])


def test_a_snapshot_saves_only_the_weights_in_use():
    model = ftrl.TableClassifier(
        ftrl.Features(categorical="id"), learner=ftrl.NormalizedFTRL(2**24)
    )
    model.learn({"id": np.arange(3000)}, np.arange(3000) % 2)
    assert len(pickle.dumps(model.snapshot())) < 3000 * 21


@pytest.mark.alone
def test_a_snapshot_serves_beside_training(rng):
    rows = some_rows(rng, 500)
    table, model = pa.Table.from_pylist(rows * 20), ftrl.TableClassifier(FLAT)
    model.learn(rows, labels_for(rows))
    snapshot, expected, y = model.snapshot(), model.predict_proba(table), labels_for(rows) * 20

    def serve(_):
        same = snapshot.predict_proba_one(rows[7])[1] == expected[7, 1]
        return same and np.array_equal(snapshot.predict_proba(table), expected)

    with ThreadPoolExecutor(3) as pool:
        served = pool.map(serve, range(30))
        for _ in range(20):
            model.learn(table, y)
        assert all(served)


def test_a_model_refuses_a_call_from_inside_its_own():
    model, table = ftrl.TableClassifier(), pa.table({"x": [1], "y": [1]})

    def batches():
        model.learn_one({"x": 1}, 1)
        yield from table.to_batches()

    with pytest.raises(RuntimeError, match="in use"):
        model.learn(pa.RecordBatchReader.from_batches(table.schema, batches()), "y")


@pytest.mark.parametrize("dim", [11, 2**20])
@pytest.mark.parametrize("kind", [None, *KINDS])
def test_the_parts_add_up_to_the_margin(kind, dim, rng):
    rows = [
        row | {"zeros": 0, "shop": None} for row in with_times(rng, some_rows(rng, 200, rich=True))
    ]
    settings = {"learner": kind(dim, fit_intercept=True)} if kind else {"slots": dim}
    model = ftrl.TableClassifier(RICH, **settings)
    model.learn(rows[:100], labels_for(rows[:100]))
    for row in rows[100:]:
        parts = list(model.explain(row).values())
        close(sum(parts), logit(model.predict_proba_one(row)[1]), 1e-9)
        assert parts == sorted(parts, key=abs, reverse=True)


def test_softmax_explains_the_predicted_class(rng):
    rows = some_rows(rng, 200)
    estimator = ftrl.sklearn.TableClassifier(crosses=FLAT.crosses).fit(rows, labels_for(rows, 4))
    close(
        [sum(estimator.model_.explain(row).values()) for row in rows],
        estimator.decision_function(rows).max(axis=1),
    )


def test_names_are_readable():
    features = ftrl.Features(text="note", crosses=[("t", "id")], categorical="id")
    model = ftrl.TableRegressor(features, learner=ftrl.NormalizedFTRL(99))
    row = {"id": 7.0, "t": -41, "z": 0, "note": "Hi there", "tags": ["a"], "intercept": 1}
    model.learn_one(row, 1)
    assert set(model.explain(row)) == {
        "intercept",
        "id=7",
        "t",
        "t in (-48, -32]",
        "t in (-42, -40]",
        "z=0",
        'note has "hi"',
        'note has "hi there"',
        'note has "there"',
        "tags=a",
        "id=7 & t in (-48, -32]",
        "intercept (column)",
        "intercept in [1, 1.5)",
        "intercept in [1, 1.0625)",
    }


def test_names_of_the_self_tuning_model(rng):
    model, at = ftrl.TableRegressor(), datetime(2024, 5, 17, 8, 30)
    model.learn(
        {"n": rng.integers(30, 50, 99), "town": rng.choice(["Ely", "Rye"], 99), "at": [at] * 99},
        [1] * 99,
    )
    assert set(model.explain({"n": 41, "at": at})) == {
        "intercept",
        "n",
        "n in [32, 48)",
        "n in [40, 42)",
        "n=41",
        "town is missing",
        "n & town",
        "at in hour 8",
        "at on Friday",
        "at in month 5",
        "at on Friday in hour 8",
        "at (time of day)",
        "at (time of year)",
    }
    assert set(model.explain({"town": "Ely"})) == {
        "intercept",
        "n is missing",
        "at is missing",
        "town=Ely",
        "n & town",
    }


@pytest.mark.parametrize("learner", [None, ftrl.NormalizedFTRL(2**20)])
def test_importances_are_the_mean_distances_of_the_parts_from_their_means(learner, rng):
    rows = some_rows(rng, 300)
    model = ftrl.TableRegressor(FLAT, learner=learner)
    model.learn(rows, [3 * (row["hour"] or 0) for row in rows])
    found = model.importances(pa.Table.from_pylist(rows))
    assert set(found) == {*rows[0], *FLAT.crosses}
    assert next(iter(found)) == "hour"

    def share_of_temp(name):
        if "&" not in name:
            return name.startswith("temp")
        return ("temp" in name.split(" & ")) / len(name.split(" & "))

    for key, share in [
        ("temp", share_of_temp),
        (("town", "hour"), lambda name: name.count("&") == 1 and "=" in name),
    ]:
        parts = np.array(
            [sum(share(name) * v for name, v in model.explain(row).items()) for row in rows]
        )
        close(found[key], np.abs(parts - parts.mean()).mean(), 1e-10)


@pytest.mark.parametrize("classes", [None, 3])
def test_a_constant_column_has_no_importance(classes, rng):
    table = {"x": rng.normal(size=3000), "country": ["UK"] * 3000, "year": [2024] * 3000}
    model = ftrl.TableClassifier() if classes else ftrl.TableRegressor()
    model.learn(table, np.digitize(table["x"], [-1, 1]) + 100)
    found = model.importances(table)
    assert found["x"] > 0.1 > 1e-9 > max(found["country"], found["year"])


def test_importances_of_a_long_sorted_table_keep_their_value():
    model, x = ftrl.TableRegressor(ftrl.Features(numeric="x"), tiles=0), np.linspace(-1, 1, 500_000)
    model.learn({"x": np.resize(x[::997], 5000)}, np.resize(x[::997], 5000))
    assert model.importances({"x": x})["x"] == pytest.approx(
        model.importances({"x": x[::100]})["x"], rel=0.01
    )


def test_a_copy_keeps_the_settings_and_the_users_attributes():
    model = ftrl.TableRegressor(loss=ftrl.losses.Pinball(0.2))
    model.owner = "forecasts"
    twin = copy.deepcopy(model)
    assert (twin.owner, twin.settings["loss"], repr(twin)) == (
        "forecasts",
        ftrl.losses.Pinball(0.2),
        repr(model),
    )
