"""Several quantiles from one regressor."""

import pickle

import numpy as np
import pytest

import ftrl
from table_models.shards import sales, saved

pytestmark = pytest.mark.every_isa
ROWS = sales("squared", 16_000).drop(columns="day")


@pytest.mark.parametrize(
    "levels", [[0.1, 0.5, 0.9], [0.8, 0.99], [0.4, 0.45, 0.5, 0.55, 0.6], [0.7]]
)
def test_they_cover_and_never_cross(levels):
    model, y = ftrl.TableRegressor(quantiles=levels), ROWS[["y"]].to_numpy()
    trace = model.learn(ROWS[:10_000], "y")
    frozen = model.predict(ROWS[10_000:])
    assert (trace.predictions.shape, frozen.shape) == ((10_000, len(levels)), (6000, len(levels)))
    assert trace.quantiles == model.quantiles == model.snapshot().quantiles == tuple(levels)
    np.testing.assert_allclose((y[:10_000] <= trace.predictions).mean(axis=0), levels, atol=0.015)
    np.testing.assert_allclose((y[10_000:] <= frozen).mean(axis=0), levels, atol=0.03)
    strange = model.predict({"shop": ["new", None] * 50, "price": np.geomspace(1e-9, 1e9, 100)})
    assert all(np.all(np.diff(found) >= 0) for found in (trace.predictions, frozen, strange))


def test_the_loss_is_the_weighted_mean_of_the_pinball_losses(rng):
    levels, weights = np.array([0.2, 0.5, 0.95]), rng.choice([0, 1, 2.5], 700)
    trace = ftrl.TableRegressor(quantiles=levels).learn(ROWS[:700], "y", sample_weight=weights)
    misses = ROWS[["y"]][:700].to_numpy() - trace.predictions
    pinball = np.maximum(levels * misses, (levels - 1) * misses)
    np.testing.assert_allclose(trace.losses, weights * pinball.mean(axis=1), 1e-12)


def test_each_is_about_as_good_as_a_model_of_its_own():
    def alone(level):
        return ftrl.TableRegressor(loss=ftrl.losses.Pinball(level)).learn(ROWS, "y")

    levels = [0.1, 0.5, 0.9]
    together = ftrl.TableRegressor(quantiles=levels).learn(ROWS, "y").losses.mean()
    assert together <= 1.02 * np.mean([alone(level).losses.mean() for level in levels])
    one = ftrl.TableRegressor(quantiles=[0.9]).learn(ROWS, "y")
    assert np.array_equal(one.predictions[:, 0], alone(0.9).predictions)


def test_every_path_has_the_same_bits():
    levels = [0.45, 0.5, 0.55, 0.9]
    whole, by_row = ftrl.TableRegressor(quantiles=levels), ftrl.TableRegressor(quantiles=levels)
    expected = whole.learn(ROWS[:400], "y").predictions
    for k, row in enumerate(ROWS[:400].to_dict("records")):
        y = row.pop("y")
        if k % 100 == 50:
            by_row = pickle.loads(pickle.dumps(by_row))
            served = pickle.loads(pickle.dumps(by_row.snapshot()))
            assert np.array_equal(served.predict_one(row), expected[k])
        assert np.array_equal(by_row.predict_one(row), expected[k])
        assert np.array_equal(by_row.learn_one(row, y), expected[k])
    assert saved(by_row) == saved(whole)
    assert np.array_equal(whole.snapshot().predict(ROWS), whole.predict(ROWS))
    assert sum(whole.explain(row).values()) == pytest.approx(whole.predict_one(row)[1], rel=1e-12)
    assert set(whole.importances(ROWS[:99])) == {"shop", "price"}
    whole.reset()
    assert saved(whole) == saved(ftrl.TableRegressor(**whole.settings))


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"quantiles": []}, ValueError, "from 1 to 128"),
        ({"quantiles": np.linspace(0.1, 0.9, 129)}, ValueError, "from 1 to 128"),
        ({"quantiles": [10, 90]}, ValueError, "between 0 and 1"),
        ({"quantiles": [0.5, np.nan]}, ValueError, "between 0 and 1"),
        ({"quantiles": [0.9, 0.1]}, ValueError, "ascend"),
        ({"quantiles": [0.5, 0.5]}, ValueError, "ascend"),
        ({"quantiles": 0.9}, TypeError, "list of levels"),
        ({"quantiles": [0.5], "loss": "poisson"}, ValueError, "leave out loss"),
        ({"quantiles": [0.5], "learner": ftrl.NormalizedFTRL(8)}, ValueError, "does not go with"),
    ],
)
def test_bad_settings(arguments, kind, message):
    with pytest.raises(kind, match=message):
        ftrl.TableRegressor(**arguments)
