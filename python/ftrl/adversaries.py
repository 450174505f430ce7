"""Streams that show what learners can and cannot do."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ftrl._exact import ExactFTRL
from ftrl._leader import Loss
from ftrl._protocol import Player
from ftrl._trace import Trace
from ftrl._types import Array

__all__ = ["alternating", "play", "random_signs"]


def _count(rounds: int) -> int:
    if rounds < 0:
        raise ValueError(f"rounds must not be negative, but is {rounds}")
    return rounds


def alternating(rounds: int) -> Array:
    """The gradients 1/2, -1, 1, -1, ..., with shape (rounds, 1).

    Their sum alternates between 1/2 and -1/2 and never ties, so on [-1, 1] `FTL` has regret at
    least rounds - 1 however it breaks ties.

    >>> ftrl.adversaries.alternating(4)[:, 0]
    array([ 0.5, -1. ,  1. , -1. ])
    """
    gradients = np.ones((_count(rounds), 1))
    gradients[1::2] = -1
    gradients[:1] = 0.5
    return gradients


def random_signs(rounds: int, dim: int, seed: int | np.random.Generator | None = None) -> Array:
    """Independent fair signs, with shape (rounds, dim).

    Every learner expects a loss of 0, while the best fixed action on [-1, 1]^dim expects about
    -dim sqrt(2 rounds / pi): no learner's regret grows more slowly than sqrt(rounds).

    >>> np.unique(ftrl.adversaries.random_signs(100, 3, seed=0))
    array([-1.,  1.])
    """
    return np.random.default_rng(seed).choice([-1.0, 1.0], size=(_count(rounds), dim))


def play(
    learner: Player | ExactFTRL, adversary: Callable[[int, Array], ArrayLike | Loss], rounds: int
) -> Trace:
    """Play against an adversary that sees each action before it chooses the gradient.

    `adversary(t, action)` is called for t = 0, ..., rounds - 1, the rows of the returned trace,
    which has the actions and the regret and bound curves. Against `ExactFTRL` it may also return a
    whole loss, a function x -> (value, gradient).

    >>> learner = ftrl.FTL(1, ftrl.Box(-1, 1))
    >>> ftrl.adversaries.play(learner, lambda t, x: 1 if x[0] >= 0 else -1, 4).losses
    array([0., 1., 0., 1.])
    """
    if not hasattr(learner, "run"):
        raise TypeError(f"{type(learner).__name__} takes no gradients, so it cannot play")
    losses, regret, bound = (np.empty(_count(rounds)) for _ in range(3))
    actions = np.empty((rounds, learner.dim))
    for t in range(rounds):
        actions[t] = action = learner.action
        one = learner.run([adversary(t, action)], regret=True)
        losses[t : t + 1], regret[t : t + 1], bound[t : t + 1] = one.losses, one.regret, one.bound
    return Trace(losses=losses, actions=actions, regret=regret, bound=bound)
