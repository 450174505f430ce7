"""FTRL-Proximal against its definition, Vowpal Wabbit, and published figures."""

import numpy as np
import pytest
import reference
import reference_losses
import scipy.sparse as sp
from helpers import close, state
from scipy.special import expit
from sklearn.datasets import load_svmlight_file

import ftrl

SETTINGS = {"alpha": 0.3, "beta": 0.5, "l1": 0.8, "l2": 0.2}


@pytest.fixture
def data(rng):
    rows = rng.normal(size=(400, 45)) * (rng.random((400, 45)) < rng.random((400, 1)) * 0.6)
    labels = rng.random(400) < expit(rows[:, :5].sum(axis=1) + 1)
    return rows, labels, rng.choice([0.5, 1, 2], 400)


def test_gradients_by_hand():
    model = ftrl.FTRLProximal(1, alpha=1, l1=1)
    close([model.step(g)[0] for g in (3, -4, 12)], [-1 / 2, 0, -11 / 14])


def test_a_weight_leaves_zero_and_comes_back():
    model = ftrl.FTRLProximal(2, alpha=1, l1=0.25, l2=0.5)
    for row, y, probability, weights in [
        ((1, 0), 1, 0.5, (0.125, 0)),
        ((1, 2), 0, 0.531209373373756, (0, -0.317051515401)),
        ((0, 1), 1, 0.421394483724197, (0, -0.103524991713)),
    ]:
        close(expit(model.learn_one(row, y, loss="logistic")), probability)
        close(model.action, weights)
    assert model.nonzero()[0].tolist() == [1]


@pytest.mark.every_isa
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_matches_the_reference_with_an_intercept(data, form):
    rows, labels, weights = data
    slow, intercept = reference.Proximal(45, **SETTINGS), reference.Proximal(1, 0.3, 0.5)
    expected, _ = reference_losses.learn(slow, rows, labels, "logistic", weights, intercept)
    model = ftrl.FTRLProximal(45, **SETTINGS, fit_intercept=True)
    close(
        model.learn(form(rows), labels, loss="logistic", sample_weight=weights).predictions,
        expected,
        1e-12,
    )
    indices, nonzero = model.nonzero()
    assert np.array_equal(indices, np.flatnonzero(slow.action))
    close(model.predict(form(rows)), rows[:, indices] @ nonzero + model.intercept)
    assert (
        model.predict(form(rows[:1])) == model.learn(form(rows[:1]), [1], loss="hinge").predictions
    )


def test_matches_vowpal_wabbit(data):
    vowpalwabbit = pytest.importorskip("vowpalwabbit", reason="it has no build for this machine")
    rows, labels, weights = data
    peer = vowpalwabbit.Workspace(
        "--ftrl --ftrl_alpha 0.3 --ftrl_beta 0.5 --l1 0.8 --l2 0.2 "
        "--loss_function logistic --link logistic --noconstant --quiet"
    )
    expected = []
    for row, y, weight in zip(rows, labels, weights, strict=True):
        line = f"{2 * y - 1} {weight} | " + " ".join(
            f"{i}:{row[i]:.9f}" for i in np.flatnonzero(row)
        )
        example = peer.parse(line)
        peer.learn(example)
        expected.append(example.get_simplelabel_prediction())
        peer.finish_example(example)
    model = ftrl.FTRLProximal(45, **SETTINGS)
    trace = model.learn(sp.csr_array(rows), labels, loss="logistic", sample_weight=weights)
    close(expit(trace.predictions), expected, 1e-5)
    # Its stored weights lag one update; a prediction for a unit row reads the current one.
    zeros = [peer.predict(f"| {i}:1") == 0.5 for i in range(45)]
    assert np.array_equal(model.action == 0, zeros)
    assert any(zeros)


@pytest.mark.parametrize(
    ("name", "penalised", "nonzero", "plain"),
    [("a9a", 0.335306669, 109, 0.334463841), ("agaricus_train", 0.069380400, 116, 0.062440757)],
)
def test_log_loss_on_public_data(data_folder, name, penalised, nonzero, plain):
    rows, labels = load_svmlight_file(data_folder / f"{name}.libsvm.gz")
    for penalty, expected in [(0, plain), (1, penalised)]:
        model = ftrl.FTRLProximal(rows.shape[1], l1=penalty, l2=penalty)
        assert model.learn(rows, labels, loss="logistic").losses.mean() == pytest.approx(
            expected, abs=1e-9
        )
    assert len(model.nonzero()[0]) == nonzero


def test_the_intercept_is_not_penalised(rng):
    model = ftrl.FTRLProximal(3, alpha=1, l1=1e9, l2=1e9, fit_intercept=True)
    model.learn(rng.normal(size=(5000, 3)), rng.random(5000) < 0.9, loss="logistic")
    assert not model.action.any()
    assert expit(model.intercept) == pytest.approx(0.9, abs=0.03)


def test_weights_scale_the_gradient():
    half, model = ftrl.FTRLProximal(2), ftrl.FTRLProximal(2)
    half.update([-0.25, -0.5])
    for y, weight in [(1, 0.5), (0, 0)]:
        model.learn_one([1, 2], y, loss="logistic", sample_weight=weight)
        assert np.array_equal(model.action, half.action)
    assert model.rounds == 2


def test_a_confident_mistake_costs_a_finite_loss():
    trace = ftrl.FTRLProximal(1).learn([1e6, 1e6], [1, 0], loss="logistic")
    assert trace.losses[1] == trace.predictions[1] > 1e4


def test_every_argument_matters_but_tracking(data):
    def trained(**changes):
        model = ftrl.FTRLProximal(45, **SETTINGS | changes)
        model.learn(sp.csr_array(data[0]), data[1], loss="logistic")
        return model

    for name in [*SETTINGS, "fit_intercept"]:
        assert state(trained(**{name: 1})) != state(trained())
    assert np.array_equal(trained(track_regret=True).action, trained().action)
    assert not hasattr(trained(), "gradient_sum")


@pytest.mark.parametrize(
    "settings",
    [
        *({"alpha": v} for v in (0, -1, np.nan, np.inf)),
        {"beta": -1},
        {"beta": 0},
        {"l1": -1},
        {"l2": np.inf},
        {"fit_intercept": True, "track_regret": True},
        {"fit_intercept": "no"},
    ],
    ids=repr,
)
def test_bad_settings(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        ftrl.FTRLProximal(3, **settings)
