import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from helpers import close
from sklearn.datasets import load_iris
from sklearn.feature_extraction import FeatureHasher
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import (
    check_class_weight_classifiers,
    check_classifiers_train,
    parametrize_with_checks,
)

import ftrl
from ftrl.sklearn import FTRLClassifier, FTRLRegressor, TableClassifier, TableRegressor

REASON = "an online learner depends on the order of its rows, and a weight of 2 is not a repeat"
CANNOT_PASS = {
    f"check_sample_weight_equivalence_on_{kind}_data": REASON for kind in ("dense", "sparse")
}


PLAIN = {"scale": False, "shuffle": False}
ESTIMATORS = [FTRLClassifier, FTRLRegressor, TableClassifier, TableRegressor]


@parametrize_with_checks(
    [*(kind() for kind in ESTIMATORS), FTRLRegressor(loss="poisson")],
    expected_failed_checks=lambda _: CANNOT_PASS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


class Scored(FTRLClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = False
        return tags


def test_the_scores_that_the_tag_poor_score_waives():
    check_classifiers_train("Scored", Scored())
    check_class_weight_classifiers("Scored", Scored(n_passes=1000))


@pytest.fixture
def data(rng):
    frame = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
    return frame, (frame.a > 0.5).to_numpy(int)


def outputs(estimator, rows):
    return getattr(estimator, "predict_proba", estimator.predict)(rows).tolist()


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_refused_fit_leaves_the_old_model_whole(kind, data):
    frame, y = data
    estimator = kind().fit(frame, y)
    before = outputs(estimator, frame)
    other = frame[["b", "a"]].assign(c=1.0)
    for labels, weights in [(y + 5, -1.0), (y[1:], None), (np.where(y, np.nan, 7), None)]:
        with pytest.raises(ValueError, match=r"\w"):
            estimator.fit(other, labels, sample_weight=weights)
        assert list(estimator.feature_names_in_) == ["a", "b"]
        assert outputs(estimator, frame) == before
        assert list(getattr(estimator, "classes_", [0, 1])) == [0, 1]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_one_weight_stands_for_all(kind, data):
    one, each = (kind().fit(*data, sample_weight=w) for w in (2.0, [2.0] * 100))
    assert outputs(one, data[0]) == outputs(each, data[0])
    ignores_the_unit = kind in (TableClassifier, TableRegressor)
    assert (outputs(one, data[0]) == outputs(kind().fit(*data), data[0])) == ignores_the_unit


@pytest.mark.parametrize(
    ("kind", "other"), [(FTRLRegressor, "poisson"), (TableRegressor, "absolute")]
)
def test_the_first_call_fixes_the_loss(kind, other, data):
    changed, kept = (kind().partial_fit(*data) for _ in range(2))
    changed.set_params(loss=other).partial_fit(*data)
    assert outputs(changed, data[0]) == outputs(kept.partial_fit(*data), data[0])
    assert outputs(changed.fit(*data), data[0]) == outputs(kind(loss=other).fit(*data), data[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [FTRLClassifier, TableClassifier])
def test_many_given_classes_are_no_sign_of_a_regression(kind):
    assert len(kind().partial_fit(np.eye(32), np.arange(32), classes=np.arange(99)).classes_) == 99


@pytest.mark.parametrize("kind", [FTRLClassifier, TableClassifier])
def test_class_weights_multiply_those_of_the_rows(kind, data):
    frame, y = data
    for given, factors in [({1: 3}, np.array([1, 3])), ("balanced", 50 / np.bincount(y))]:
        weighted = kind(class_weight=given).fit(frame, y, sample_weight=2.0)
        close(outputs(weighted, frame), outputs(kind().fit(frame, y, 2.0 * factors[y]), frame))
    with pytest.raises(ValueError, match="balanced"):
        kind(class_weight="balanced").partial_fit(frame, y, classes=[0, 1])
    with pytest.raises(ValueError, match="class_weight must"):
        kind(class_weight={0: -1}).fit(frame, y)


@pytest.mark.parametrize("kind", [FTRLClassifier, TableClassifier])
def test_a_missing_label_and_bad_passes_are_named(kind, data):
    with pytest.raises(ValueError, match="n_passes"):
        kind(n_passes=None).fit(*data)
    for labels in (pl.Series(["a", None, "b"]), pa.array(["a", None, "b"])):
        with pytest.raises(ValueError, match="y: row 1"):
            kind().fit(np.eye(3), labels)


@pytest.mark.parametrize("kind", [FTRLClassifier, TableClassifier])
@pytest.mark.parametrize("classes", [2, 3])
def test_log_probabilities(kind, classes, data):
    estimator = kind().fit(data[0], np.arange(100) % classes)
    close(np.exp(estimator.predict_log_proba(data[0])), estimator.predict_proba(data[0]))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, bool])
def test_repeats_in_a_narrow_matrix_add_up(dtype):
    values = np.array([100, 100, 100, 1], dtype)
    narrow = sp.coo_array((values, ([0, 0, 0, 1], [0, 0, 0, 1])))
    core = ftrl.FTRLProximal(2, fit_intercept=True)
    core.learn(narrow, [1, 2], loss="squared")
    assert np.array_equal(FTRLRegressor(**PLAIN).fit(narrow, [1, 2]).coef_, core.action)
    close(core.predict(narrow), np.diag([3.0 * values[0], 1]) @ core.action + core.intercept)


@pytest.mark.parametrize(
    "estimator",
    [FTRLClassifier(loss="Logistic"), FTRLRegressor(loss="huber"), TableRegressor(loss="huber")],
)
def test_a_refused_loss_is_answered_with_choices_that_work(estimator, data):
    given = estimator.loss
    with pytest.raises(ValueError, match=given) as caught:
        estimator.fit(*data)
    choices = re.findall(r"""["'](\w+)["']""", str(caught.value))
    assert choices.count(given) == 1 < len(choices)
    for choice in set(choices) - {given}:
        type(estimator)(loss=choice).fit(*data)


def test_one_against_the_rest_in_pieces(rng):
    iris, order = load_iris(), rng.permutation(150)
    rows, names = scale(iris.data)[order], iris.target_names[iris.target][order]
    whole, pieces = FTRLClassifier(alpha=1, shuffle=False).fit(rows, names), FTRLClassifier(alpha=1)
    for part in np.split(np.arange(150), 5):
        pieces.partial_fit(rows[part], names[part], classes=iris.target_names)
    assert np.array_equal(whole.coef_, pieces.coef_)
    assert whole.score(rows, names) > 0.85
    close(whole.decision_function(rows), rows @ whole.coef_.T + whole.intercept_)
    close(whole.predict_proba(rows).sum(axis=1), 1)
    with pytest.raises(ValueError, match="not among the classes"):
        pieces.partial_fit(rows[:1], ["rose"])


def test_the_regressor_is_the_learner(rng):
    rows, weights = rng.normal(size=(300, 4)), rng.random(300)
    counts = rng.poisson(np.exp(rows[:, 0] / 2))
    model = ftrl.FTRLProximal(4, l1=0.5, fit_intercept=True)
    for _ in range(2):
        model.learn(rows, counts, loss="poisson", sample_weight=weights)
    estimator = FTRLRegressor(l1=0.5, loss="poisson", n_passes=2, **PLAIN).fit(
        rows, counts, weights
    )
    assert np.array_equal(estimator.predict(rows), np.exp(model.predict(rows)))


def test_grid_search_over_hashed_features(rng):
    events = [
        {"site": f"s{site}", "hour": f"h{hour}"} for site, hour in rng.integers(0, 9, (600, 2))
    ]
    clicked = [event["site"] < "s4" for event in events]
    pipeline = make_pipeline(FeatureHasher(2**12), FTRLClassifier(alpha=0.5))
    search = GridSearchCV(pipeline, {"ftrlclassifier__l1": [1e6, 0.1]}, cv=3).fit(events, clicked)
    assert (search.best_params_, search.best_score_) == ({"ftrlclassifier__l1": 0.1}, 1)


def test_losses_must_suit_the_task():
    assert not hasattr(FTRLClassifier(loss="hinge"), "predict_proba")
    for estimator in (FTRLClassifier(loss="squared"), FTRLRegressor(loss=ftrl.losses.Hinge())):
        with pytest.raises(ValueError, match="loss must be one of"):
            estimator.fit([[0], [1]], [0, 1])
