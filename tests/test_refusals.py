"""What would not be what it seems is refused, and its neighbours are not."""

import copy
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


def test_best_action_is_refused_after_learn_until_a_reset():
    learner = ftrl.FTRL(1, ftrl.Box(-10, 10))
    learner.learn(np.ones(100), np.full(100, 3.0), loss="squared")
    with pytest.raises(ValueError, match=r"tangents.*hindsight"):
        learner.best_action()
    learner.reset()
    learner.step(1)
    assert learner.best_action() == -10


def test_best_action_is_refused_after_learn_and_a_load(rng):
    for case in with_best_action(PREDICTORS):
        learner = case.make(3)
        learner.learn_one(rng.normal(size=3), 1, loss="logistic")
        for one in (learner, pickle.loads(pickle.dumps(learner))):
            with pytest.raises(ValueError, match="hindsight"):
                one.best_action()


def test_best_action_is_given_after_gradients(rng):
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
        with pytest.raises(AttributeError, match=f"{name} is a setting"):
            setattr(model, name, 1e9)
    model.note = "any other attribute is the user's"
    assert repr(model.settings) == before


def test_the_settings_of_a_river_adapter_are_fixed_too():
    with pytest.raises(AttributeError, match="loss is a setting"):
        ftrl.river.Regressor().loss = "absolute"


@pytest.mark.parametrize(
    ("base", "use"),
    [
        (ftrl.Simplex, lambda part: ftrl.FTRL(3, part)),
        (ftrl.Simplex, lambda part: ftrl.ExactFTRL(3, part, eta=1.0)),
        (ftrl.Adaptive, lambda part: ftrl.OGD(3, ftrl.Ball(), eta=part)),
        (ftrl.L2, lambda part: ftrl.FTRL(3, regularizer=part)),
        (ftrl.losses.Squared, lambda part: ftrl.FTRL(1).learn([1], [1], loss=part)),
        (ftrl.rules.BOA, lambda part: ftrl.Mixture(2, rule=part)),
        (ftrl.Features, ftrl.TableClassifier),
    ],
)
def test_a_subclass_of_a_part_is_refused_since_its_methods_would_be_ignored(base, use):
    use(base())
    with pytest.raises(TypeError, match=f"subclass of {base.__name__}, which is final"):
        use(type(base.__name__, (base,), {})())
    with pytest.raises(TypeError, match="final"):
        use(copy.copy(type("Mine", (base,), {})()))


def test_a_label_counts_even_if_its_loss_looks_linear():
    learner = ftrl.FTRL(1, ftrl.Box(-1, 1))
    learner.learn_one([1.0], 0, loss="absolute")
    with pytest.raises(ValueError, match="hindsight"):
        pickle.loads(pickle.dumps(learner)).best_action()
