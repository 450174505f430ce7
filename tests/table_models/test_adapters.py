import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from river import checks, compose, datasets, evaluate, feature_extraction, metrics, preprocessing
from sklearn.model_selection import GridSearchCV

import ftrl
from ftrl.sklearn import TableClassifier, TableRegressor

from .reference import FLAT, labels_for, some_rows


@pytest.fixture
def frame(rng):
    rows = some_rows(rng, 600)
    return pd.DataFrame(rows).assign(y=labels_for(rows, 3))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_the_estimator_is_the_model_however_it_is_fed(frame):
    X, options = frame.drop(columns="y"), {"categorical": ["hour"], "crosses": FLAT.crosses}
    model, pieces = ftrl.TableClassifier(FLAT), TableClassifier(**options)
    model.learn(frame, "y")
    for part in (frame[:100], frame[100:]):
        pieces.partial_fit(part[X.columns], part.y.to_numpy(), classes=[0, 1, 2])
    for estimator in (pieces, TableClassifier(**options, shuffle=False).fit(frame, frame.y)):
        assert np.array_equal(estimator.predict_proba(X[X.columns[::-1]]), model.predict_proba(X))
    assert pieces.feature_names_in_.tolist() == X.columns.tolist()
    assert np.array_equal(pieces.predict(X.to_numpy()), model.predict(X))


@pytest.mark.filterwarnings("ignore:X has feature names")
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
    with pytest.raises(ValueError, match="y bears the name of the column 'sales'"):
        TableRegressor().fit(hold(frame.shift(1)), frame.sales)
    lagged = TableRegressor(numeric="sales").fit(hold(frame.shift(1)), frame.sales, frame.sales / 2)
    lagged.partial_fit(hold(frame), frame.sales)  # here they agree by chance
    assert set(lagged.model_.columns) == {"sales", "shop"}


def test_a_stream_takes_one_pass():
    with pytest.raises(ValueError, match="only once"):
        TableRegressor(n_passes=2).fit(pa.table({"x": [1]}).to_reader(), [1])


@pytest.mark.parametrize(("row", "w"), [({"new": 1j}, 1), ({"n": "text"}, 1), ({}, -1)])
def test_a_row_that_river_cannot_learn_adds_no_class(row, w):
    model = ftrl.river.Classifier()
    for label in "abc":
        model.learn_one({"n": 1}, label)
    with pytest.raises((TypeError, ValueError)):
        model.learn_one(row, "d", w=w)
    assert model.model.classes == ("a", "b", "c")


@pytest.mark.parametrize(
    "hold",
    [
        pd.DataFrame,
        pl.from_pandas,
        pa.table,
        dict,
        lambda f: f.to_dict("list"),
        lambda f: f.to_dict("records"),
    ],
)
def test_fit_shuffles_any_table_alike_and_names_a_bad_row_by_its_own_place(hold, frame):
    X, y, weights = frame[["hour", "temp"]], frame.y.to_numpy(), np.linspace(1, 2, 600)
    order = np.random.RandomState(3).permutation(600)
    by_hand = TableClassifier(shuffle=False).fit(X.iloc[order], y[order], weights[order])
    shuffled = TableClassifier(random_state=3).fit(hold(X), y, weights)
    assert np.array_equal(shuffled.predict_proba(X), by_hand.predict_proba(X))
    with pytest.raises(ValueError, match="'temp': row 17 "):
        shuffled.fit(hold(X.assign(temp=X.temp.mask(X.index == 17, np.inf))), y)


def test_a_stream_that_is_sorted_by_class_is_refused(frame):
    ordered = frame.sort_values("y")
    with pytest.raises(ValueError, match="sorted by class"):
        TableClassifier().fit(pa.table(ordered[["hour"]]).to_reader(), ordered.y)
    TableClassifier(shuffle=False).fit(pa.table(ordered[["hour"]]).to_reader(), ordered.y)
    TableClassifier().fit(pa.table(frame[["hour"]]).to_reader(), frame.y)


@pytest.mark.parametrize("chosen", [[1], [-2], np.array([1]), [False, True, False], ["hour"]])
def test_columns_go_by_position_by_mask_or_by_name(chosen, frame):
    X = frame[["temp", "hour", "count"]]
    for table in (X, pl.from_pandas(X), pa.table(X)):
        model = (
            TableRegressor(categorical=chosen, crosses=[(0, "count")]).fit(table, frame.y).model_
        )
        assert model.features == ftrl.Features(categorical="hour", crosses=[("temp", "count")])
    if chosen[0] != "hour":
        assert TableRegressor(categorical=chosen).fit(
            X.to_numpy(), frame.y
        ).model_.features.categorical == ("1",)


@pytest.mark.parametrize(("chosen", "words"), [([True], "mask of 1 columns"), ([2], "position 2")])
def test_a_mask_or_a_position_must_fit(chosen, words):
    with pytest.raises(ValueError, match=words):
        TableRegressor(categorical=chosen).fit({"a": [1], "b": [2]}, [1])


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.csc_array, sp.coo_array, sp.dok_array])
def test_a_narrow_sparse_matrix_is_its_dense_form(form, rng):
    X, y = rng.poisson(0.3, (200, 9)), rng.random(200)
    dense, sparse = TableRegressor().fit(X, y), TableRegressor().fit(form(X), y)
    assert np.array_equal(sparse.predict(X), dense.predict(form(X)))


def test_a_wide_sparse_matrix_is_its_entries(rng):
    words = rng.integers(500, size=(4000, 5)) * 2000
    X = sp.csr_array((np.ones(20_000), words.ravel(), np.arange(0, 20_001, 5)), (4000, 2**20))
    y = (words < 100_000).any(axis=1)
    estimator = pickle.loads(pickle.dumps(TableClassifier().fit(X[:3000], y[:3000])))
    assert estimator.score(X[3000:], y[3000:]) > 0.97
    assert np.array_equal(estimator.predict_proba(X[:3].toarray()), estimator.predict_proba(X[:3]))
    with pytest.raises(ValueError, match="expecting 1048576 features"):
        estimator.predict(X[:, :9])


def test_a_column_that_comes_in_partial_fit_joins_the_names():
    estimator = TableClassifier().fit({"a": ["p", "q"]}, [0, 1])
    estimator.partial_fit({"b": [1.0, 2.0], "a": ["p", "q"]}, [0, 1])
    assert (estimator.feature_names_in_.tolist(), estimator.n_features_in_) == (["a", "b"], 2)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        estimator.predict([["p", 1.0]])


@pytest.mark.parametrize("kind", [ftrl.river.Classifier, ftrl.river.Regressor])
def test_rivers_batches_equal_its_rows(kind, frame):
    frame = frame.sort_values("y", kind="stable")[::3]  # so that labels come late
    X, y, by_row, by_batch = frame.drop(columns="y"), frame.y, kind(), kind()
    assert by_batch.predict_many(X[:1]).tolist() == [by_row.predict_one({})]
    for part in (X[:5], X[5:150].drop(columns="wet"), X[150:]):
        by_batch.learn_many(part, y[part.index], 0.5)
        for row, label in zip(part.to_dict("records"), y[part.index].tolist(), strict=True):
            by_row.learn_one(row, label, 0.5)
        assert by_batch.predict_many(X).to_dict() == {
            index: by_row.predict_one(row) for index, row in X.to_dict("index").items()
        }
    assert pickle.dumps(by_batch.model) == pickle.dumps(by_row.model)


def test_a_batch_that_river_cannot_learn_adds_no_class():
    model = ftrl.river.Classifier()
    model.learn_many(pd.DataFrame({"n": [1.0]}), pd.Series(["a"]))
    with pytest.raises(ValueError, match="'n': row 2 "):
        model.learn_many(pd.DataFrame({"n": [1, 2, np.inf]}), pd.Series(["b", "c", "c"]))
    assert model.predict_proba_many(pd.DataFrame({"n": [1]})).to_dict("records") == [{"a": 1.0}]


def test_rivers_bag_of_words_in_batches():
    texts, y = pd.Series(["my card", "a fee, a fee", "the card"] * 9), pd.Series(list("aba") * 9)
    by_row, by_batch = (feature_extraction.BagOfWords() | ftrl.river.Classifier() for _ in "ab")
    by_batch.learn_many(texts, y)
    for text, label in zip(texts, y, strict=True):
        by_row.learn_one(text, label)
    assert by_batch.predict_proba_many(texts).iloc[1].to_dict() == by_row.predict_proba_one(
        texts[1]
    )


@pytest.mark.parametrize("learner", [None, ftrl.NormalizedFTRL(2**20)])
@pytest.mark.parametrize("in_batches", [False, True])
@pytest.mark.parametrize("encoder", [preprocessing.OneHotEncoder, feature_extraction.BagOfWords])
def test_rivers_sparse_frames_agree_with_its_rows(encoder, in_batches, learner, rng):
    words, pipeline = (
        pd.Series(rng.choice(["xx", "yy", "zz"], 300)),
        encoder() | ftrl.river.Classifier(learner=learner),
    )
    is_text, y = encoder is feature_extraction.BagOfWords, (words == "xx") ^ (rng.random(300) < 0.1)
    X = words if is_text else words.to_frame("c")
    rows = list(words) if is_text else X.to_dict("records")
    if in_batches:
        pipeline.learn_many(X, y)
    for row, label in zip(rows, y[: 9 if in_batches else None], strict=False):
        pipeline.learn_one(row, label)
    chances = pipeline.predict_proba_many(X)[True]
    assert chances.tolist() == [pipeline.predict_proba_one(row)[True] for row in rows]
    assert (chances > 0.5).equals((words == "xx").rename(True))


def test_river_judges_a_batch_whole_and_adds_no_class_for_a_refused_row():
    model = ftrl.river.Classifier()
    model.learn_many({"x": [0, 1] * 75 + [0] * 10}, [0, 1] * 75 + [2] * 10)
    for k in range(19):
        model.learn_one({"text": f"{k}.25"}, 0)
    with pytest.raises(ValueError, match="numbers with fractions"):
        model.learn_one({"text": "77.5"}, 3)
    assert (model.model.rounds, model.model.classes) == (179, (0, 1, 2))


def test_fit_shuffles_what_pyarrow_cannot_take_rows_of():
    plain = pa.table({"c": list("abcd"), "n": [1, 1, 2, 2]})
    odd = pa.table(
        {
            "c": plain["c"].cast(pa.string_view()),
            "n": pa.RunEndEncodedArray.from_arrays([2, 4], [1, 2]),
        }
    )
    fitted = (TableRegressor().fit(table, range(4)).predict(plain) for table in (plain, odd))
    assert np.array_equal(*fitted)


def test_the_edges_of_rivers_batches():
    sparse = pd.DataFrame({"a": [1, 0], "y": [0, 1]}).astype(pd.SparseDtype(int, 0))
    model = ftrl.river.Classifier()
    model.learn_many(sparse, sparse.y)
    model.learn_many(sparse[[]], pa.array([0, 2]))
    model.learn_many(sparse[["a"]], np.array([[3], [0]]))
    assert (model.model.classes, list(model.model.columns)) == ((0, 1, 2, 3), ["a"])
    assert model.predict_many(sparse[[]]).tolist() == [model.predict_one({"a": pd.NA})] * 2
    before = pickle.dumps(model)
    for X in (sparse[["a", "a"]], pa.table({"n": [1, 2]}).to_reader()):
        with pytest.raises((TypeError, ValueError), match=r"two columns|a stream"):
            model.learn_many(X, [0, 9])
    assert pickle.dumps(model) == before
