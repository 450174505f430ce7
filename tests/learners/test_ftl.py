"""Follow the leader, which is FTRL at an infinite rate."""

from functools import partial

import numpy as np
import pytest
from entries import CERTIFIED, GRADIENT_SUMS, PREDICTOR, STARTS, Entry, is_bounded
from helpers import actions, close, totals
from reference import Lazy

import ftrl
from ftrl.adversaries import alternating

INTERVAL = ftrl.Box(-1, 1)
MEMBERS = CERTIFIED | GRADIENT_SUMS | PREDICTOR | {"eta"}
ENTRIES = [Entry(ftrl.FTL, MEMBERS, partial(Lazy, eta=np.inf), ("domain",), STARTS, is_bounded)]


def test_leader_by_hand():
    learner = ftrl.FTL(1, INTERVAL)
    assert actions(learner, alternating(6))[:, 0].tolist() == [0, -1, 1, -1, 1, -1, 1]
    assert totals(learner) == [5, 5.5, 11]


def test_ties_go_to_the_point_nearest_the_start():
    close(ftrl.FTL(3, ftrl.Simplex()).step([1, 1, 2]), [0.5, 0.5, 0])
    close(ftrl.FTL(3, ftrl.L1Ball(2)).step([1, -1, 0]), [-1, 1, 0])
    close(ftrl.FTL(2, ftrl.Box(1, 2)).step([0, -1]), [1, 2])
    assert actions(ftrl.FTL(1, INTERVAL), [0.1, 0.2, -0.3])[-1] == -1


def test_a_start_is_the_first_action_and_wins_the_ties():
    for start, regret in [(None, 10), (0.5, 5), (1, 0), (7, 0)]:
        learner = ftrl.FTL(1, ftrl.Box(0, 1), start=start)
        assert learner.action == min(start or 0, 1)
        learner.run([-2, 2] * 5)
        assert learner.regret() == regret
    close(ftrl.FTL(3, ftrl.Simplex(), start=[0.5, 0.1, 0.4]).step([1, 1, 2]), [0.7, 0.3, 0])


@pytest.mark.parametrize("kind", [ftrl.FTL, ftrl.OGD])
@pytest.mark.parametrize("start", [[1, 2, 3], [0, np.nan], np.inf, 1e101, [], "centre"])
def test_a_bad_start_is_refused(kind, start):
    with pytest.raises((ValueError, TypeError), match="start"):
        kind(2, INTERVAL, start=start)
