"""A result that is not what it seems warns, and its neighbours stay silent."""

import pickle

import numpy as np
import pytest
from catalogue import LEARNERS, PLAYERS, PREDICTORS
from helpers import has_regret

import ftrl

pytestmark = pytest.mark.filterwarnings("error")


def is_bounded(domain):
    return np.abs([domain.project(np.full(3, far)) for far in (-1e9, 1e9)]).max() < 1e3


def with_best_action(cases):
    return [c for c in cases if has_regret(m := c.make(3)) and is_bounded(m.domain)]


def test_best_action_after_learn_keeps_its_value():
    learner = ftrl.FTRL(1, ftrl.Box(-10, 10))
    learner.learn(np.ones(100), np.full(100, 3.0), loss="squared")
    with pytest.warns(UserWarning, match="linearised.*hindsight") as seen:
        assert learner.best_action() == -10 * np.sign(learner.gradient_sum)
    assert seen[0].filename == __file__
    learner.reset()
    learner.step(1)
    assert learner.best_action() == -10


def test_best_action_warns_after_learn_and_a_load(rng):
    for case in with_best_action(PREDICTORS):
        learner = case.make(3)
        learner.learn_one(rng.normal(size=3), 1, loss="logistic")
        for one in (learner, pickle.loads(pickle.dumps(learner))):
            with pytest.warns(UserWarning, match="hindsight"):
                one.best_action()


def test_best_action_is_silent_after_gradients(rng):
    for case in with_best_action(PLAYERS):
        learner = case.make(3)
        learner.run(rng.normal(size=(50, 3)))
        learner.update([1.0], indices=[2])
        for one in (learner, pickle.loads(pickle.dumps(learner))):
            assert learner.domain.contains(one.best_action())


MODELS = [next(c for c in PLAYERS + PREDICTORS if c.kind is kind).make(3) for kind in LEARNERS]
MODELS += [ftrl.ExactFTRL(1, eta=1.0), ftrl.TableClassifier(), ftrl.TableRegressor()]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_no_setting_is_assigned_in_silence(model):
    before = repr(model.settings)
    for name in model.settings:
        if hasattr(type(model), name):
            with pytest.raises(AttributeError):
                setattr(model, name, 1e9)
        else:
            with pytest.warns(UserWarning, match=f"assigning {name} does not change"):
                setattr(model, name, 1e9)
    model.note = "any other attribute is the user's"
    assert repr(model.settings) == before


def test_a_subclass_may_keep_its_settings_as_attributes():
    class Keeper(ftrl.FTRLProximal):
        def __init__(self, alpha):
            self.l1 = 0.0
            super().__init__(2, alpha=alpha)
            self.alpha = alpha

    assert Keeper(0.3).alpha == 0.3


def test_the_settings_of_a_river_adapter_are_fixed_too():
    with pytest.warns(UserWarning, match="assigning loss"):
        ftrl.river.Regressor().loss = "absolute"


def test_an_overridden_method_of_a_domain_is_named():
    class Plain(ftrl.Simplex):
        def describe(self):
            return "a simplex"

    class Capped(Plain):
        def project(self, x):
            return x

    ftrl.FTRL(3, Plain())
    for make in (ftrl.FTRL, ftrl.FTL, ftrl.OGD, ftrl.QuadraticFTL):
        with pytest.warns(UserWarning, match="Capped overrides project, which is ignored"):
            make(3, Capped())
