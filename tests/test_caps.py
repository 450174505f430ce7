"""The simplex with a cap."""

import pickle

import numpy as np
import pytest
import reference
from catalogue import PLAYERS
from helpers import close

import ftrl


def assert_optimal(v, x, cap):
    """Feasible, and no mass can move from one entry to another and come nearer to v."""
    assert x.min() >= 0
    assert x.max() <= cap
    assert abs(x.sum() - 1) < 1e-14
    gives, takes = x > 1e-15, x < cap - 1e-15
    if takes.any():
        shifted = v - v[gives].min()  # exact near the entries that matter
        assert (shifted - x)[takes].max() <= (shifted - x)[gives].min() + 1e-15


@pytest.mark.every_isa
def test_by_hand():
    close(ftrl.Simplex(0.5).project([0.9, 0.3, 0.2, -1]), [0.5, 0.3, 0.2, 0])
    close(ftrl.FTL(4, ftrl.Simplex(0.4)).step([0, 1, 1, 2]), [0.4, 0.3, 0.3, 0])
    close(ftrl.Simplex(0.6).project([1.3e17, 1.6e17]), [0.4, 0.6])
    close(ftrl.Simplex(0.4).project([1.7e308, -1.7e308, 0, 1.7e308]), [0.4, 0, 0.2, 0.4])
    close(ftrl.Simplex(0.4).project([0.4, 0.3, -0.4, 0.5]), [0.35, 0.25, 0, 0.4])


@pytest.mark.every_isa
@pytest.mark.parametrize("scale", [1e-300, 1e-3, 0.1, 1, 1e17, 1e200])
def test_projections_are_optimal(scale, rng):
    for dim in [*range(2, 20), 49, 93, 100, 1025, 20_000]:
        whole = rng.integers(2, dim + 1)
        for cap in [1 / dim, 1 / whole, rng.uniform(1 / dim, 1), min(1.5 / dim, 0.99)]:
            normal = rng.normal(size=dim)
            for v in scale * np.array([normal, normal.round(), np.sort(normal), 1e6 + normal]):
                x = ftrl.Simplex(cap).project(v)
                assert_optimal(v, x, cap)
                assert ftrl.Simplex(cap).contains(x, 0)


@pytest.mark.every_isa
def test_many_small_entries_far_below_the_largest():
    v = np.r_[0.5, 0.3, np.zeros(200_000)]
    assert_optimal(v, ftrl.Simplex(0.9).project(v), 0.9)


@pytest.mark.every_isa
def test_leaders_break_ties_toward_the_start(rng):
    for dim in range(2, 30):
        domain = ftrl.Simplex(rng.choice([1 / dim, 1 / rng.integers(2, dim + 1), 1.9 / dim]))
        total, start = rng.integers(-1, 2, dim) * 1.0, rng.normal(0, 0.3, dim)
        close(
            ftrl.FTL(dim, domain, start=start).step(total), reference.leader(domain, total, start)
        )


def test_a_single_point():
    learner = ftrl.FTRL(49, ftrl.Simplex(1 / 49))
    learner.run(np.eye(49)[:5])
    close(learner.action, np.full(49, 1 / 49))
    close(learner.regret(), 0)


@pytest.mark.parametrize("upper", [None, 1, 2.5, np.inf])
def test_a_cap_that_constrains_nothing_changes_no_bit(upper, rng):
    gradients = rng.normal(size=(20, 5))
    for case in [case for case in PLAYERS if case.choices.get("domain") == "simplex"][::3]:
        plain, given = case.make(5), case.make(5, domain=ftrl.Simplex(upper))
        assert plain.run(gradients).losses.tobytes() == given.run(gradients).losses.tobytes()
        assert plain.regret_bound() == given.regret_bound()


class Portfolios(ftrl.Simplex):
    def __reduce__(self):
        """As it was pickled when a Simplex had no arguments."""
        return ftrl._parts.rebuilt, (type(self), (), {}, {})


def test_an_old_pickle_of_a_subclass():
    assert pickle.loads(pickle.dumps(Portfolios())).upper is None


def test_bad_caps_are_refused():
    for upper in [0, -1, np.nan, [0.5, 0.5], "half"]:
        with pytest.raises((ValueError, TypeError), match="upper"):
            ftrl.Simplex(upper)
    tight = ftrl.Simplex(0.3)
    for use in [tight.project, tight.contains, lambda x: ftrl.FTRL(len(x), tight)]:
        with pytest.raises(ValueError, match="upper >= 1 / dim"):
            use([0.2, 0.3, 0.5])
    assert not ftrl.Simplex(0.4).contains([0.2, 0.3, 0.5])
    with pytest.raises(ValueError, match="outside the domain"):
        ftrl.FTRL(3, ftrl.Simplex(0.4)).regret([0.2, 0.3, 0.5])
