"""Copies and pickles of subclasses, and of learners whose callbacks refer to their owner."""

import copy
import gc
import pickle
import threading

import pytest
from helpers import state

import ftrl

COPIERS = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
BASES = {
    ftrl.FTRL: lambda kind: kind(2),
    ftrl.NormalizedFTRL: lambda kind: kind(2),
    ftrl.ExactFTRL: lambda kind: kind(2, eta=1.0),
    ftrl.TableClassifier: lambda kind: kind(),
    ftrl.TableRegressor: lambda kind: kind(),
}


def half_square(x):
    return x @ x / 2, x


def trained(base, name, monkeypatch, **members):
    """An instance of a new subclass, which pickle can find, after one round."""
    kind = type(name, (base,), {"__module__": __name__, **members})
    monkeypatch.setitem(globals(), name, kind)
    model = BASES[base](kind)
    if base is ftrl.ExactFTRL:
        model.step(half_square)
    elif hasattr(model, "features"):
        model.learn_one({"a": 1.0}, 1)
    else:
        model.learn_one([1, 2], 1, loss="logistic")
    return model


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("base", BASES)
def test_slots_and_attributes_are_kept(base, copier, monkeypatch):
    model = trained(base, "Slotted", monkeypatch, __slots__=("tag", "__secret", "unset"))
    model.tag, model._Slotted__secret, model.note = 1, 2, 3
    other = copier(model)
    assert (other.tag, other._Slotted__secret, other.note, other.rounds) == (1, 2, 3, 1)
    assert not hasattr(other, "unset")


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("base", [base for base in BASES if base is not ftrl.ExactFTRL])
def test_a_subclass_chooses_its_own_state(base, copier, monkeypatch):
    def set_state(self, state):
        self.seen = state, self.rounds

    members = {"__getstate__": lambda self: "mine", "__setstate__": set_state}
    model = trained(base, "Locked", monkeypatch, **members)
    model.lock = threading.Lock()
    other = copier(model)
    assert (other.seen, other.cumulative_loss) == (("mine", 1), model.cumulative_loss)
    assert not hasattr(other, "lock")


class Extending(ftrl.FTRL):
    def __setstate__(self, state):
        super().__setstate__(state)
        self.restored = True


class Replacing(ftrl.FTRL):
    def __setstate__(self, state):
        vars(self).update(state, restored=True)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("kind", [Extending, Replacing])
def test_setstate_alone_may_extend_or_replace_that_of_the_base(kind, copier):
    learner = kind(2)
    learner.step([1, 2])
    learner.note = 3
    other = copier(learner)
    assert (vars(other), state(other)) == ({"note": 3, "restored": True}, state(learner))


class Trainer:
    shift = scale = 1.0  # what the callbacks would see before their owner is restored

    def __init__(self, shift):
        self.shift = self.scale = shift
        mirror = ftrl.MirrorMap(self.argmin, self.value)
        self.learner = ftrl.FTRL(2, eta=ftrl.Rates(self.rate), regularizer=mirror)

    def rate(self, t):
        return self.scale / t

    def argmin(self, theta):
        return self.shift + theta

    def value(self, x):
        return (x - self.shift) @ (x - self.shift) / 2


@pytest.mark.parametrize("copier", COPIERS[1:])
@pytest.mark.parametrize("rounds", [0, 2])
def test_callbacks_bound_to_an_owner_give_the_same_state(copier, rounds):
    trainer = Trainer(5.0)
    for _ in range(rounds):
        trainer.learner.step([1, 2])
    learners = trainer.learner, copier(trainer).learner, copier(trainer.learner)
    for change in (lambda m: None, lambda m: m.step([3, -1]), ftrl.FTRL.reset):
        for learner in learners:
            change(learner)
        assert state(learners[0]) == state(learners[1]) == state(learners[2])
        assert len({learner.regret_bound([0, 0]) for learner in learners}) == 1


def test_a_learner_that_is_its_own_callback_is_freed():
    class Own(ftrl.FTRL):
        def __init__(self):
            super().__init__(2, eta=ftrl.Rates(self.rate))

        def rate(self, t):
            return 1 / t

    Own().step([1, 2])
    gc.collect()
    assert not any(type(thing) is Own for thing in gc.get_objects())
