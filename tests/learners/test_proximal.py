"""FTRL-Proximal against its definition, Vowpal Wabbit, and published figures."""

import pickle

import numpy as np
import pytest
import reference_losses
import scipy.sparse as sp
from entries import CERTIFIED, GRADIENT_SUMS, SPARSE_MODEL, Entry
from helpers import assert_bounded, close, state
from reference import Reference, soft
from scipy.special import expit
from sklearn.datasets import load_svmlight_file

import ftrl


class Proximal(Reference):
    def __init__(
        self,
        dim,
        alpha=0.1,
        beta=1.0,
        l1=0.0,
        l2=0.0,
        fit_intercept=False,
        track_regret=False,
        rate_decay=1.0,
        start=None,
    ):
        super().__init__(dim, ftrl.Reals())
        self.alpha, self.beta, self.l1, self.l2, self.decay = alpha, beta, l1, l2, rate_decay
        self.intercept = Proximal(1, alpha, beta, rate_decay=rate_decay) if fit_intercept else None
        if start is not None:
            self.action = np.bincount(*start, dim) if isinstance(start, tuple) else start
        self.n = np.zeros(dim)
        self.z = -(self.curvature * self.action + l1 * np.sign(self.action))
        self.stability = self.curvature @ self.action**2 / 2

    @property
    def curvature(self):
        return (self.beta + np.sqrt(self.n)) / self.alpha + self.l2

    def advance(self, g):
        n = np.where(g != 0, self.decay**2 * self.n + g * g, self.n)
        sigma = (np.sqrt(n) - np.sqrt(self.n)) / self.alpha
        self.z, self.n = self.z + g - sigma * self.action, n
        self.stability += (sigma * self.action**2 + g * g / self.curvature).sum() / 2
        return -soft(self.z, self.l1) / self.curvature

    def predict(self, row):
        return row @ self.action + (self.intercept.action[0] if self.intercept else 0)

    def descend(self, slope, row):
        super().descend(slope, row)
        if self.intercept:
            self.intercept.step([slope])

    def regret_bound(self, u):
        bias = self.l1 * abs(u) + self.curvature * u * u / 2 - u * (self.total - self.z)
        return bias.sum() + self.stability


TRACKED = {"l2": 0.2, "track_regret": True}
VARIANTS = {
    "dense": TRACKED,
    "sparse": TRACKED | {"l1": 0.3},
    "intercept": {"alpha": 0.3, "beta": 0.5, "fit_intercept": True},
    "decay": TRACKED | {"l1": 0.3, "rate_decay": 0.8},
    "decaying_intercept": {"fit_intercept": True, "rate_decay": 0.8},
    "vector": TRACKED | {"l1": 0.3, "start": lambda dim: np.arange(dim) % 3 - 1.0},
    "pair": TRACKED | {"rate_decay": 0.9, "start": lambda dim: ([dim - 1], [0.7])},
}
MEMBERS = CERTIFIED | GRADIENT_SUMS | SPARSE_MODEL
ENTRIES = [Entry(ftrl.FTRLProximal, MEMBERS, Proximal, variants=VARIANTS)]
SETTINGS = {"alpha": 0.3, "beta": 0.5, "l1": 0.8, "l2": 0.2}


@pytest.fixture
def data(rng):
    rows = rng.normal(size=(400, 45)) * (rng.random((400, 45)) < rng.random((400, 1)) * 0.6)
    labels = rng.random(400) < expit(rows[:, :5].sum(axis=1) + 1)
    return rows, labels, rng.choice([0.5, 1, 2], 400)


def test_gradients_by_hand():
    model = ftrl.FTRLProximal(1, alpha=1, l1=1)
    close([model.step(g)[0] for g in (3, -4, 12)], [-1 / 2, 0, -11 / 14])


def test_a_warm_start_and_decay_by_hand():
    model = ftrl.FTRLProximal(1, alpha=1, l1=1, rate_decay=0.5, start=[2], track_regret=True)
    played = [model.action[0], *(model.step(g)[0] for g in (3, 0, -2, 1))]
    close(played, [2, 1.25, 1.25, 1.82142857143, 1.43692869344])
    close([model.regret(1), model.regret_bound(1)], [3.32142857143, 3.56968181425])


def test_every_form_of_a_start_gives_one_model(data):
    trained = ftrl.FTRLProximal(45, **SETTINGS | {"l1": 4})
    trained.learn(*data[:2], loss="logistic")
    indices, weights = trained.nonzero()
    assert 0 < len(indices) < 45
    halves = np.tile(indices[::-1], 2).astype(np.int32), np.tile(weights[::-1], 2) / 2
    starts = [trained.action, trained.action.tolist(), [list(indices), list(weights)], halves]
    expected = ftrl.FTRLProximal(45, **SETTINGS, start=trained.nonzero())
    close(expected.action, trained.action, 1e-15)
    for start in starts:
        assert state(ftrl.FTRLProximal(45, **SETTINGS, start=start)) == state(expected)
    close(ftrl.FTRLProximal(2, start=(1, 3)).action, [1, 3])
    assert not ftrl.FTRLProximal(2, start=ftrl.FTRLProximal(2).nonzero()).action.any()


def test_a_start_outlives_a_refused_first_batch_and_a_reset():
    model = ftrl.FTRLProximal(2, start=[1.0, -2.0], track_regret=True)
    fresh = state(model)
    with pytest.raises(ValueError, match="row 2 "):
        model.learn([[1, 1], [1, 1], [1, np.nan]], [1, 1, 1], loss="logistic")
    assert (model.action.tolist(), state(model)) == ([1, -2], fresh)
    model.step([5, 5])
    model.reset()
    assert state(model) == fresh


def test_a_started_weight_that_returns_to_zero_is_saved_so():
    model = ftrl.FTRLProximal(1, alpha=1, start=[0.5])
    assert model.step(1.0) == 0
    assert pickle.loads(pickle.dumps(model)).action == 0


def test_a_start_costs_only_its_non_zeros():
    vector = np.zeros(2**22)
    vector[[5, -1]] = 1, -2
    for start in (vector, ([5, 2**22 - 1], [1, -2])):
        model = ftrl.FTRLProximal(2**22, start=start)
        assert max(len(pickle.dumps(model)), len(repr(model))) < 500
        assert np.array_equal(pickle.loads(pickle.dumps(model)).action, vector)


def test_decay_follows_a_drift_and_keeps_the_bound(rng):
    rows = rng.normal(size=(6000, 3))
    margins = 2 * rows[:, 0] * np.repeat([1, -1, 1], 2000)
    labels = margins > rng.logistic(size=6000)
    noise = np.logaddexp(0, np.where(labels, -margins, margins)).mean()  # the true model's loss
    excess = []
    for decay in (1, 0.9):
        model = ftrl.FTRLProximal(3, rate_decay=decay, track_regret=True)
        trace = model.learn(rows, labels, loss="logistic", regret=True, comparator=[2, 0, 0])
        assert_bounded(trace.regret, trace.bound)
        excess.append(trace.losses.mean() - noise)
    assert excess[1] < excess[0] / 2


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
    slow = Proximal(45, **SETTINGS, fit_intercept=True)
    expected, _ = reference_losses.learn(slow, rows, labels, "logistic", weights)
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
    assert state(trained(rate_decay=0.99)) != state(trained())
    assert pickle.dumps(trained(rate_decay=1, start=None)) == pickle.dumps(trained())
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
        *({"rate_decay": v} for v in (0, -0.5, 1.01, np.nan, None)),
        *({"start": v} for v in (1.0, [1, 2], [[1, 2, 3]], [1, np.nan, 3], [1e101, 0, 0], "abc")),
        *(
            {"start": v}
            for v in [([3], [1]), ([-1], [1]), ([0, 1], [1]), ([0.5], [1]), ([0], [np.inf])]
        ),
        {"start": ([0, 0], [1e308, 1e308])},
        {"start": [1e100, 0, 0], "alpha": 1e-100, "beta": 1e100},
    ],
    ids=repr,
)
def test_bad_settings(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        ftrl.FTRLProximal(3, **settings)


@pytest.mark.parametrize("kind", [ftrl.FTRLProximal, ftrl.NormalizedFTRL, ftrl.OnlineRidge])
@pytest.mark.parametrize("settings", [{}, {"l1": 0.5, "beta": 0, "l2": 1}])
def test_a_model_as_the_start_gives_its_intercept_too(kind, settings, rng):
    rows, source = rng.uniform(-1, 1, (500, 4)), kind(4, fit_intercept=True)
    y = 3 + rows @ [1, 0, -2, 0]
    source.learn(rows, y, loss="squared")
    for start in [source, *([source.snapshot()] if hasattr(source, "snapshot") else [])]:
        model = ftrl.FTRLProximal(4, start=start, fit_intercept=True, **settings)
        for twin in (model, ftrl.FTRLProximal(**model.settings), pickle.loads(pickle.dumps(model))):
            close(twin.predict(rows), source.predict(rows))
            twin.learn(
                rows[:2], twin.predict(rows[:2]) + 1e-4, loss="squared", sample_weight=[0, 1]
            )
            assert 0 < twin.intercept - source.intercept < 0.11
            twin.reset()
            assert twin.intercept == source.intercept


def test_a_start_that_does_not_fit():
    source = ftrl.FTRLProximal(2, fit_intercept=True)
    source.learn_one([1, 1], 1, loss="squared")
    with pytest.raises(ValueError, match="dim of 3"):
        ftrl.FTRLProximal(3, start=source)
    with pytest.raises(ValueError, match="a start with an intercept"):
        ftrl.FTRLProximal(2, start=source, track_regret=True)
    with pytest.raises(TypeError, match="is a RegressorSnapshot"):
        ftrl.FTRLProximal(2, start=ftrl.TableRegressor().snapshot())
