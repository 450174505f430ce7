"""The catalogue tries all that ftrl exports, so that nothing escapes the contract tests."""

import inspect
import pickle

import numpy as np
import pytest
from catalogue import CASES, ENTRIES, EVERY_CASE, LEARNERS
from entries import EVERY_LEARNER, LOSSES, samples
from helpers import state

import ftrl

PARTS = [part for parts in samples(3, ftrl.Ball()).values() for part in parts.values()]
# None is a learner of the core. test_family.py tries ExactFTRL, and table_models/ and
# forecasts/ the rest.
OTHER_CLASSES = {
    ftrl.Trace,
    ftrl.ExactFTRL,
    ftrl.Varying,
    ftrl.Features,
    ftrl.TableClassifier,
    ftrl.TableRegressor,
    ftrl.ClassifierSnapshot,
    ftrl.RegressorSnapshot,
    ftrl.Mixture,
    ftrl.Panel,
    ftrl.QuantileTracker,
}


def classes_of(module):
    names = [name for name in dir(module) if not name.startswith("_")]
    return {kind for name in names if isinstance(kind := getattr(module, name), type)}


def untried_options(kind, tried):
    """Those that have no value but their default in `tried`, a list of dicts of arguments."""
    return [
        name
        for name, parameter in inspect.signature(kind).parameters.items()
        if name != "dim"
        and all(
            np.array_equal(given.get(name, parameter.default), parameter.default) for given in tried
        )
    ]


def test_every_exported_class_is_tried():
    assert classes_of(ftrl) == {*LEARNERS, *map(type, PARTS), *OTHER_CLASSES} - {float}
    assert {kind.__name__ for kind in classes_of(ftrl)} <= set(ftrl.__all__)


def test_every_loss_is_tried():
    assert classes_of(ftrl.losses) == set(map(type, LOSSES.values()))


@pytest.mark.parametrize("kind", LEARNERS)
def test_every_option_of_a_learner_is_tried(kind):
    assert not untried_options(kind, [case.arguments(3) for case in CASES if case.kind is kind])


@pytest.mark.parametrize("kind", sorted(set(map(type, PARTS)) - {float}, key=str))
def test_every_option_of_a_part_is_tried(kind):
    assert not untried_options(kind, [vars(part) for part in PARTS if type(part) is kind])


def test_an_untried_option_is_noticed():
    def learner(dim, *, old=1.0, new=2.0):
        pass

    assert untried_options(learner, [{"old": 3.0}, {"new": 2.0}]) == ["new"]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.kind.__name__)
def test_a_class_has_exactly_the_members_of_its_entry(entry):
    public = {name for name in dir(entry.kind) if not name.startswith("_")}
    assert public == EVERY_LEARNER | entry.members


def test_exactly_the_documented_combinations_exist():
    for case in EVERY_CASE:
        assert (case.refusal is None) == case.entry.exists(**case.choices), str(case)
        if case.refusal:
            names = {case.kind.__name__, *(type(v).__name__ for v in case.arguments(3).values())}
            clash, advice = case.refusal.split("; use ")
            assert sum(name in clash for name in names) >= 2, case.refusal
            assert advice.endswith("instead")


def test_settings_make_the_same_learner_again():
    for case in CASES:
        learner = case.make(3)
        assert list(learner.settings) == list(inspect.signature(case.kind).parameters)
        np.testing.assert_equal(
            {k: learner.settings[k] for k in case.arguments(3) if k != "regularizer"},
            {k: v for k, v in case.arguments(3).items() if k != "regularizer"},
        )
        assert pickle.dumps(case.kind(**learner.settings)) == pickle.dumps(learner)
    with pytest.raises(TypeError, match="assignment"):
        learner.settings["dim"] = 4
    assert ftrl.ExactFTRL(2, eta=0.5).settings == {
        "dim": 2,
        "domain": ftrl.Reals(),
        "eta": 0.5,
        "regularizer": ftrl.L2(),
    }


def test_state_does_not_hide_a_broken_attribute():
    class Broken(ftrl.FTRL):
        @property
        def eta(self):
            return self.no_such_attribute

    with pytest.raises(AttributeError, match="no_such_attribute"):
        state(Broken(2))
