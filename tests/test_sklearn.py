import numpy as np
import pytest
from helpers import close
from sklearn.datasets import load_iris
from sklearn.feature_extraction import FeatureHasher
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import ftrl
from ftrl.sklearn import FTRLClassifier, FTRLRegressor, TableClassifier, TableRegressor

REASON = "an online learner depends on the order of its rows, and a weight of 2 is not a repeat"
CANNOT_PASS = {
    f"check_sample_weight_equivalence_on_{kind}_data": REASON for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [FTRLClassifier(), FTRLRegressor(), TableClassifier(), TableRegressor()],
    expected_failed_checks=lambda _: CANNOT_PASS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_one_against_the_rest_in_pieces(rng):
    iris, order = load_iris(), rng.permutation(150)
    rows, names = scale(iris.data)[order], iris.target_names[iris.target][order]
    whole, pieces = FTRLClassifier(alpha=1).fit(rows, names), FTRLClassifier(alpha=1)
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
    estimator = FTRLRegressor(l1=0.5, loss="poisson", n_passes=2).fit(rows, counts, weights)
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
