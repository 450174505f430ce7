"""The linear estimators on features and targets as they come."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_iris, load_wine

from ftrl import losses
from ftrl.sklearn import FTRLClassifier, FTRLRegressor, TableClassifier

SLOPES = [10_000, 150, 2000, 30_000]


@pytest.fixture
def houses(rng):
    """Rooms, area, year, and a pool for one in ten."""
    X = np.column_stack(
        [
            rng.integers(1, 7, 5000),
            rng.uniform(400, 4000, 5000),
            rng.integers(1990, 2020, 5000),
            rng.random(5000) < 0.1,
        ]
    )
    return X, X @ SLOPES - 3.9e6 + rng.normal(0, 20_000, 5000)


@pytest.mark.parametrize("loss", ["squared", "absolute", losses.Huber(1.0), losses.Huber(3e4)])
def test_the_coefficients_are_in_the_callers_units(loss, houses):
    X, y = houses
    order = np.argsort(y)
    model = FTRLRegressor(loss=loss).fit(X[order], y[order])
    assert model.score(X, y) > 0.97
    np.testing.assert_allclose(model.coef_, SLOPES, rtol=0.3)
    np.testing.assert_allclose(X @ model.coef_ + model.intercept_, model.predict(X))


def test_no_unit_changes_a_prediction(houses):
    X, y = houses
    units = np.array([1e-9, 1e9, 3, 7])
    plain, scaled = FTRLRegressor().fit(X, y), FTRLRegressor().fit(X * units, 1e-6 * y + 5)
    np.testing.assert_allclose(scaled.predict(X * units), 1e-6 * plain.predict(X) + 5)
    plain, scaled = (FTRLClassifier().fit(rows, y > 500_000) for rows in (X, X * units))
    np.testing.assert_allclose(scaled.coef_ * units, plain.coef_)
    np.testing.assert_allclose(plain.decision_function(X), X @ plain.coef_[0] + plain.intercept_)
    assert plain.score(X, y > 500_000) > 0.95


def test_quantiles_counts_and_wild_targets(houses, rng):
    X, y = houses
    wild = np.where(np.arange(5000) % 100 == 7, 1e12, y)
    assert FTRLRegressor(loss="absolute").fit(X, wild).score(X, y) > 0.97
    covered = y <= FTRLRegressor(loss=losses.Pinball(0.9)).fit(X, y).predict(X)
    assert covered.mean() == pytest.approx(0.9, abs=0.04)
    for unit in (0.05, 5000):
        means = unit * np.exp(X[:, 1] / 2000)
        model = FTRLRegressor(loss="poisson").fit(X, rng.poisson(means))
        assert model.score(X, means) > 0.8
        np.testing.assert_allclose(np.exp(X @ model.coef_ + model.intercept_), model.predict(X))


def test_with_no_intercept_nothing_is_centred(houses):
    X = houses[0][:, :2]
    model = FTRLRegressor(fit_intercept=False).fit(X, X @ SLOPES[:2])
    assert model.intercept_ == 0
    assert model.score(X, X @ SLOPES[:2]) > 0.99


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_the_cuts_of_partial_fit_change_no_bit(form, houses):
    X, y = houses
    X[:1500, 2:] = 2000, 0  # these two vary only once the scaling is settled
    y = X @ SLOPES
    whole, pieces = FTRLRegressor(shuffle=False).fit(form(X), y), FTRLRegressor()
    for part in np.split(np.arange(5000), [1, 2, 700, 1100, 1502]):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(form(X[part]), y[part])))
    assert np.array_equal(pieces.coef_, whole.coef_)
    assert pieces.score(X, y) > 0.99
    np.testing.assert_allclose(whole.coef_, FTRLRegressor(shuffle=False).fit(X, y).coef_)


def test_a_wide_sparse_model_stays_small():
    X = sp.csr_array((np.ones(2000), np.arange(2000) % 9, np.arange(2001)), (2000, 2**22))
    y = np.arange(2000) % 9 < 4
    scaled, plain = (FTRLClassifier(scale=scale).fit(X, y) for scale in (True, False))
    assert np.array_equal(scaled.coef_, plain.coef_)
    assert len(pickle.dumps(scaled)) < 5000


def test_a_bad_row_is_named_as_the_caller_counts(houses):
    model = FTRLRegressor(loss="poisson")
    with pytest.raises(ValueError, match="y: row 4321 is -1"):
        model.fit(houses[0], 1 - 2 * (np.arange(5000) == 4321))
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize("kind", [FTRLClassifier, TableClassifier])
@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_a_table_that_is_sorted_by_class(kind, load):
    X, y = load(return_X_y=True)
    assert kind().fit(X, y).score(X, y) > 0.8


def test_long_rows_and_small_weights(rng):
    X = rng.normal(size=(3000, 500))
    y = X[:, :20].sum(axis=1)
    model = FTRLRegressor().fit(X[:2000], y[:2000], sample_weight=1 / 2000)
    assert model.score(X[2000:], y[2000:]) > 0.9


def test_partial_fit_goes_on_from_fit_and_a_bad_row_changes_nothing(houses):
    X, y = houses
    model = FTRLRegressor(shuffle=False, n_passes=50, alpha=0.01).fit(X[:300], y[:300])
    assert model.partial_fit(X[:1], y[:1]).score(X, y) > 0.97
    before, many = pickle.dumps(model), np.tile(X, (20, 1))
    many[-1, 0] = 1e200
    with pytest.raises(ValueError, match="row 99999"):
        model.partial_fit(many, np.tile(y, 20))
    assert pickle.dumps(model) == before
