"""What an experiment is made of: comparators that move, one's own learner, and grids of bounds."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import close, state

import ftrl
from ftrl.adversaries import play

INTERVAL = ftrl.Box(-1, 1)


class Descent:
    """It moves its action in place."""

    dim = 1

    def __init__(self):
        self.action = np.zeros(1)

    def step(self, g):
        self.action -= 0.1 * g


def chase(t, x):
    return np.sign(x - np.sin(t / 3))


@pytest.mark.parametrize("comparator", [[0.5], np.sin(np.arange(12) / 3)], ids=["fixed", "moving"])
def test_every_kind_of_learner_plays_the_same_game(comparator):
    ours = play(ftrl.FTRL(1, eta=0.1), chase, 12, comparator=comparator)
    gradients = chase(np.arange(12), ours.actions[:, 0])
    close(ours.regret, np.cumsum(gradients * (ours.actions[:, 0] - comparator)))
    again = ftrl.FTRL(1, eta=0.1).run(gradients, regret=True, comparator=comparator)
    np.testing.assert_equal(ours.bound, again.bound)
    assert (ours.bound is None) == (len(comparator) > 1)
    for learner in (Descent(), ftrl.ExactFTRL(1, eta=0.1)):
        theirs = play(learner, chase, 12, comparator=comparator)
        close(
            [theirs.losses, theirs.regret, theirs.actions[:, 0]],
            [ours.losses, ours.regret, ours.actions[:, 0]],
            1e-6,
        )
        assert (theirs.bound is None) == (ours.bound is None or isinstance(learner, Descent))


def test_whole_losses_against_a_comparator_that_moves():
    def distance(t, _):
        return lambda x: ((x[0] - t) ** 2, 2 * (x - t))

    trace = play(ftrl.ExactFTRL(1, eta=1.0), distance, 4, comparator=np.arange(4) + 1)
    close(trace.regret, np.cumsum(trace.losses - 1))


def test_ones_own_learner_has_regret_only_against_a_comparator():
    assert play(Descent(), chase, 3).regret is None
    with pytest.raises(ValueError, match="the gradient of round 0 has a NaN"):
        play(Descent(), lambda t, x: np.nan, 3)


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray, pd.DataFrame, sp.csr_array])
def test_dynamic_regret_takes_rows_in_any_form(form, rng):
    gradients, moving = rng.integers(-4, 5, (2, 3000, 3)) / 4
    expected = ftrl.FTRL(3, INTERVAL).run(gradients, regret=True, comparator=moving)
    comparator = moving.tolist() if form is sp.csr_array else form(moving)
    found = ftrl.FTRL(3, INTERVAL).run(form(gradients), regret=True, comparator=comparator)
    close(found.regret, expected.regret)


@pytest.mark.parametrize(
    ("comparator", "message"),
    [
        ([[0, 0], [0, 0], [0, 2]], "comparator: row 2 is outside the domain"),
        ([[0, 0], [0, 0], [0, np.nan]], "comparator: row 2 has a NaN"),
        ([[0, 0], [0, 0]], "a row for each of the 3 rounds, but has 2"),
        ([[0], [0], [0]], "comparator"),
        ([0, 0, 0], "comparator must have 2 entries"),
    ],
)
def test_a_bad_comparator_changes_nothing(comparator, message):
    learner = ftrl.FTRL(2, INTERVAL)
    with pytest.raises(ValueError, match=message):
        learner.run(np.ones((3, 2)), regret=True, comparator=comparator)
    with pytest.raises(ValueError, match=message):
        play(learner, lambda t, x: [1, 1], 3, comparator=comparator)
    assert state(learner) == state(ftrl.FTRL(2, INTERVAL))


def test_learn_takes_no_comparator_that_moves():
    with pytest.raises(ValueError, match="for run, not for learn"):
        ftrl.FTRL(1).learn([1, 1], [1, 1], loss="squared", regret=True, comparator=[0, 1])


def test_bounds_broadcast():
    etas, horizons = np.array([0.1, 1]), np.array([[2], [12.5]])
    close(ftrl.bounds.l2(1, etas, horizons), 1 / (2 * etas) + etas * horizons)
    close(ftrl.bounds.tuned([1, 2], 1, horizons), [[2, 4], [5, 10]])
    close(ftrl.bounds.tuned_eta(1, 1, horizons), [[0.5], [0.2]])
    assert type(ftrl.bounds.tuned(1, 1, 2)) is float
    with pytest.raises(ValueError, match="eta"):
        ftrl.bounds.l2(1, [1, -1], 1)


def test_an_infinite_rate_names_ftl():
    with pytest.raises(ValueError, match="use FTL"):
        ftrl.FTRL(1, INTERVAL, eta=np.inf)
