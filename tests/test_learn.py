"""The losses, and what `learn` takes. test_predictors.py has the contract of each learner."""

import os
import signal
import threading
import time

import numpy as np
import pytest
import reference_losses
import scipy.sparse as sp
from entries import LOSSES
from helpers import assert_same_trace, close, state

import ftrl


def at(p):
    """A learner whose prediction for the row (1,) is p."""
    return ftrl.FTRL(1, eta=1.0, regularizer=ftrl.L2(p))


@pytest.mark.every_isa
@pytest.mark.parametrize("name", LOSSES)
def test_values_and_derivatives(name, rng):
    def one(p, y):
        learner = at(p)
        learner.learn_one(1, None if name == "log_wealth" else y, loss=LOSSES[name])
        return learner.cumulative_loss, learner.gradient_sum[0]

    for p, y in zip(rng.normal(0, 3, 200), rng.integers(0, 2, 200), strict=True):
        p = abs(p) + 0.01 if name == "log_wealth" else p
        value, derivative = one(p, y)
        close([value, derivative], reference_losses.loss(name, p, y), 1e-14)
        close(derivative, (one(p + 1e-6, y)[0] - one(p - 1e-6, y)[0]) / 2e-6, 1e-6)


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if not loss._fields])
def test_a_loss_without_arguments_may_be_named(name):
    y = None if name == "log_wealth" else [1]
    expected = at(0.5).learn([1], y, loss=LOSSES[name])
    for spelling in (name, type(LOSSES[name]).__name__):
        assert_same_trace(at(0.5).learn([1], y, loss=spelling), expected)


@pytest.mark.parametrize("name", ["absolute", "pinball", "hinge"])
def test_the_derivative_at_a_kink_is_zero(name):
    learner = at(1.0)
    learner.learn_one(1, 1, loss=LOSSES[name])
    assert learner.squared_gradient_sum == 0


@pytest.mark.every_isa
def test_logistic_loss_is_accurate_far_out():
    for p in [-1e6, -700, -40, -1e-9, 0, 1e-9, 0.4, 40, 700, 1e6]:
        assert at(p).learn([1], [1], loss="logistic").losses[0] == pytest.approx(
            np.logaddexp(0, -p), rel=1e-15, abs=0
        )


def test_every_spelling_of_labels_gives_one_model(rng):
    rows, labels = rng.normal(size=(30, 3)), rng.integers(0, 2, 30)
    spellings = [labels, 2 * labels - 1, labels == 1, labels.tolist(), labels[:, None]]
    for loss in ("logistic", ftrl.losses.Hinge()):
        traces = [ftrl.FTRLProximal(3).learn(rows, y, loss=loss) for y in spellings]
        for trace in traces[1:]:
            assert_same_trace(trace, traces[0])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": [0, 1, 2]}, "y: row 2 is 2, but a label"),
        ({"y": [0, 0.5, 1]}, "y: row 1"),
        ({"y": [0, None, 1]}, "y: row 1 is NaN"),
        ({"y": ["a", "b", "a"]}, "y must hold real numbers"),
        ({"y": [0, 1]}, "y must have 3 entries"),
        ({"y": None}, "y is missing"),
        ({"y": [0, 1, np.inf], "loss": "squared"}, "y: row 2"),
        ({"y": [0, 1, -1], "loss": "poisson"}, "y: row 2"),
        ({"loss": "log_wealth"}, "no labels"),
        ({"loss": "pinball"}, "Pinball"),
        ({"loss": ftrl.losses.Logistic}, "loss must be"),
        ({"sample_weight": [1, -1, 1]}, "sample_weight: row 1"),
        ({"sample_weight": [1, 1, np.nan]}, "sample_weight: row 2"),
        ({"sample_weight": []}, "sample_weight must have 3"),
        ({"last": np.nan}, "X: row 2 has a NaN"),
        ({"last": 1e200, "sample_weight": [1, 1, 0]}, "X: row 2 .*1e100"),
        ({"regret": True}, "track_regret"),
    ],
)
def test_bad_input_changes_nothing(form, changes, message):
    model = ftrl.FTRLProximal(2, fit_intercept=True)
    model.learn_one([1, 2], 1, loss="logistic")
    before = state(model)
    arguments = {"y": [0, 1, 1], "loss": "logistic", **changes}
    rows = form([[1, 0], [0, 1], [1, arguments.pop("last", 1.0)]])
    with pytest.raises((ValueError, TypeError), match=message):
        model.learn(rows, **arguments)
    assert state(model) == before


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_faults_while_running_stop_between_rounds(form):
    learner = ftrl.FTRL(1, eta=10.0)
    with pytest.raises(OverflowError, match="diverge"):
        learner.learn(form(np.ones((999, 1))), np.ones(999), loss="squared")
    assert 50 < learner.rounds < 200
    assert np.isfinite([*learner.action, learner.cumulative_loss]).all()

    learner = ftrl.FTRL(2, ftrl.Simplex())
    with pytest.raises(ValueError, match=r"row 2 .*not positive"):
        learner.learn(form([[1, 2], [2, 1], [0, 0], [1, 1]]), loss="log_wealth")
    assert learner.rounds == 2
    with pytest.raises(ValueError, match="X: row 1 has a NaN"):
        learner.predict(form([[1, 2], [np.nan, 1]]))


def test_progress_bar(capsys):
    ftrl.FTRL(1).learn(np.ones(500), np.ones(500), loss="squared", progress=True)
    ftrl.FTRL(1).run(np.ones(70), progress=True)
    shown = capsys.readouterr().err
    assert "500/500" in shown
    assert "70.0/70.0" in shown


@pytest.mark.alone
@pytest.mark.usefixtures("ctrl_c_handled")
def test_ctrl_c_leaves_a_valid_learner():
    """Uninterrupted, this call would take hours."""
    dim = 2**20
    rows = sp.csr_array(
        (np.ones(10**7), np.arange(10**7) % dim, np.arange(10**7 + 1)), (10**7, dim)
    )
    learner, replayed = ftrl.OGD(dim, ftrl.Ball()), ftrl.OGD(dim, ftrl.Ball())

    def interrupt():
        while True:
            try:
                _ = learner.rounds
            except RuntimeError:  # in use: the call has begun
                time.sleep(0.3)
                return os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(0.05, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        learner.run(rows)
    replayed.run(rows[: learner.rounds])
    assert state(learner) == state(replayed)


@pytest.mark.parametrize(
    ("name", "wealth"), [("nyse_o", 27.094890), ("msci", 0.926016), ("djia", 0.810030)]
)
def test_wealth_on_market_data(data_folder, name, wealth):
    relatives = np.loadtxt(data_folder / f"{name}.csv.gz", delimiter=",")
    learner = ftrl.FTRL(relatives.shape[1], ftrl.Simplex(), eta=0.05, regularizer=ftrl.Entropy())
    learner.learn(relatives, loss="log_wealth")
    assert np.exp(-learner.cumulative_loss) == pytest.approx(wealth, abs=1e-6)
