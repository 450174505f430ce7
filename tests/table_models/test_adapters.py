import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import checks, compose, datasets, evaluate, metrics
from sklearn.model_selection import GridSearchCV

import ftrl
from ftrl.sklearn import TableClassifier, TableRegressor

from .reference import FLAT, labels_for, some_rows


@pytest.fixture
def frame(rng):
    rows = some_rows(rng, 600)
    return pd.DataFrame(rows).assign(y=labels_for(rows, 3))


def test_the_estimator_is_the_model_however_it_is_fed(frame):
    X, options = frame.drop(columns="y"), {"categorical": ["hour"], "crosses": FLAT.crosses}
    model, pieces = ftrl.TableClassifier(FLAT), TableClassifier(**options)
    model.learn(frame, "y")
    for part in (frame[:100], frame[100:]):
        pieces.partial_fit(part[X.columns], part.y.to_numpy(), classes=[0, 1, 2])
    for estimator in (pieces, TableClassifier(**options).fit(frame, frame.y)):
        assert np.array_equal(estimator.predict_proba(X[X.columns[::-1]]), model.predict_proba(X))
    assert pieces.feature_names_in_.tolist() == X.columns.tolist()
    assert np.array_equal(pieces.predict(X.to_numpy()), model.predict(X))


def test_an_arrays_columns_are_named_by_position(frame):
    X = frame[["town", "hour"]].to_numpy()
    estimator = TableRegressor(categorical=[1], crosses=[(0, 1)]).fit(X, frame.y.rename(0))
    assert estimator.model_.columns == {"0": "categorical", "1": "categorical"}
    assert np.array_equal(estimator.predict(X.tolist()), estimator.predict(frame[["town", "hour"]]))


def test_class_weights_multiply_sample_weights(frame):
    X, weights = frame.drop(columns="y"), np.linspace(0, 1, 600)
    for class_weight, factors in [
        ({0: 5}, np.array([5, 1, 1])),
        ("balanced", 200 / np.bincount(frame.y)),
    ]:
        weighted = TableClassifier(class_weight=class_weight).fit(X, frame.y, weights)
        by_hand = TableClassifier().fit(X, frame.y, factors[frame.y] * weights)
        np.testing.assert_allclose(weighted.predict_proba(X), by_hand.predict_proba(X))


def test_grid_search_finds_the_cross(frame):
    grid = {"crosses": [[], [("town", "hour")]], "categorical": [["hour"]], "n_passes": [3]}
    search = GridSearchCV(TableClassifier(), grid, cv=3).fit(frame.drop(columns="y"), frame.y)
    assert search.best_params_["crosses"] == [("town", "hour")]


def test_the_flat_parameters_reach_the_learner():
    given = {"dim": 9, "alpha": 0.5, "l1": 1, "l2": 2, "rate_decay": 0.9, "fit_intercept": False}
    estimator = TableRegressor(learner="proximal", loss="poisson", **given).fit([[1]], [1])
    assert estimator.model_.settings["learner"].settings.items() >= given.items()
    with pytest.raises(ValueError, match="proximal"):
        TableRegressor(l1=1).fit([[1]], [1])


@pytest.mark.parametrize("model", [ftrl.river.Classifier(), ftrl.river.Regressor()], ids=str)
def test_rivers_own_checks(model):
    checks.check_estimator(model)


def test_rivers_evaluation_and_pipelines():
    pipeline = compose.Discard("region-centroid-col") | ftrl.river.Classifier()
    assert (
        evaluate.progressive_val_score(datasets.ImageSegments(), pipeline, metrics.Accuracy()).get()
        > 0.8
    )
    assert (
        evaluate.progressive_val_score(
            datasets.Phishing(), ftrl.river.Classifier(), metrics.ROCAUC()
        ).get()
        > 0.9
    )
    assert (
        evaluate.progressive_val_score(
            datasets.TrumpApproval(), ftrl.river.Regressor(), metrics.MAE()
        ).get()
        < 1.5
    )


@pytest.mark.parametrize("names", [["b", "a"], [0, 1], [5, 0], [1, 7], [False, True]], ids=str)
def test_a_second_class_that_comes_late_is_as_if_it_were_given(names, rng):
    rows = some_rows(rng, 100)
    found = ftrl.river.Classifier(FLAT)
    assert found.predict_one(rows[0]) is None
    for row, label in zip(rows, sorted(labels_for(rows)), strict=True):
        found.learn_one(row, names[label], w=0.5)
    given = ftrl.TableClassifier(FLAT, classes=found.model.classes, horizon=1)
    given.learn(
        rows, [names[label] for label in sorted(labels_for(rows))], sample_weight=[0.5] * 100
    )
    assert pickle.dumps(found.model) == pickle.dumps(given)
    assert sorted(given.classes) == sorted(names)


@pytest.mark.parametrize("learner", [None, ftrl.NormalizedFTRL(2**20)])
def test_a_third_label_makes_river_forget_nothing(learner):
    model = ftrl.river.Classifier(learner=learner)
    for user in [*range(1500)] * 3:
        model.learn_one({"user": f"u{user}"}, "ab"[user % 2])
    model.learn_one({"user": "new"}, "c")
    assert (
        np.mean([model.predict_one({"user": f"u{user}"}) == "ab"[user % 2] for user in range(1500)])
        > 0.99
    )


def test_the_estimators_tune_themselves_unless_a_learner_is_asked_for():
    def settings(**given):
        return TableRegressor(**given).fit([[1]], [1]).model_.settings

    assert (
        settings(tiles=3, horizon=9, slots=64).items()
        >= {"learner": None, "tiles": 3, "horizon": 9, "slots": 64}.items()
    )
    for given in ({"learner": "normalized"}, {"alpha": 0.3}, {"dim": 64}, {"rate_decay": 0.9}):
        assert type(settings(**given)["learner"]) is ftrl.NormalizedFTRL


@pytest.mark.parametrize(
    "hold", [pd.DataFrame, pl.from_pandas, pa.table, lambda frame: frame.to_dict("records")]
)
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_fit_drops_a_column_only_if_it_is_the_target(hold):
    frame = pd.DataFrame({"sales": [1.0, 2.0, 4.0], "shop": ["a", "b", "a"]})
    for y in (frame.sales, frame[["sales"]]):
        assert set(TableRegressor().fit(hold(frame), y).model_.columns) == {"shop"}
    lagged = TableRegressor().fit(hold(frame.shift(1)), frame.sales, frame.sales / 2)
    lagged.partial_fit(hold(frame), frame.sales)  # here they agree by chance
    assert set(lagged.model_.columns) == {"sales", "shop"}


def test_a_stream_takes_one_pass():
    with pytest.raises(ValueError, match="only once"):
        TableRegressor(n_passes=2).fit(pa.table({"x": [1]}).to_reader(), [1])


@pytest.mark.parametrize(("row", "w"), [({"new": b"bytes"}, 1), ({"n": "text"}, 1), ({}, -1)])
def test_a_row_that_river_cannot_learn_adds_no_class(row, w):
    model = ftrl.river.Classifier()
    for label in "abc":
        model.learn_one({"n": 1}, label)
    with pytest.raises((TypeError, ValueError)):
        model.learn_one(row, "d", w=w)
    assert model.model.classes == ("a", "b", "c")
