"""Streams that show what learners can and cannot do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._domains import Domain, Reals
from ftrl._exact import ExactFTRL
from ftrl._leader import Loss, evaluate
from ftrl._learners.ftrl import FTRL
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


class _Steps(Protocol):
    """A learner of the user's own."""

    @property
    def dim(self) -> int: ...
    @property
    def action(self) -> ArrayLike: ...
    def step(self, g: Array, /) -> object: ...


def play(
    learner: Player | ExactFTRL | _Steps,
    adversary: Callable[[int, Array], ArrayLike | Loss],
    rounds: int,
    *,
    comparator: ArrayLike | None = None,
) -> Trace:
    """Play against an adversary that sees each action before it chooses the gradient.

    `adversary(t, action)` is called for t = 0, ..., rounds - 1, the rows of the returned trace,
    which has the actions and the regret and bound curves. Against `ExactFTRL` it may also return a
    whole loss, a function x -> (value, gradient). `comparator` is as for `run`: one point, or a row
    for each round, which gives the dynamic regret and no bound.

    >>> learner = ftrl.FTL(1, ftrl.Box(-1, 1))
    >>> ftrl.adversaries.play(learner, lambda t, x: 1 if x[0] >= 0 else -1, 4).losses
    array([0., 1., 0., 1.])

    The learner may be your own: any object with `dim`, `action` and `step(g)`. It has no bound, and
    its regret, sum_t <g_t, x_t - u>, needs a comparator.

    >>> class Stubborn:
    ...     dim, action = 1, [2.0]
    ...     def step(self, g): pass
    >>> ftrl.adversaries.play(Stubborn(), lambda t, x: 1, 3, comparator=[-1]).regret
    array([3., 6., 9.])
    """
    if not all(hasattr(learner, name) for name in ("dim", "action", "step")):
        raise TypeError(
            f"{type(learner).__name__} takes no gradients, so it cannot play: a learner needs dim, "
            "action and step"
        )
    ours = learner if isinstance(learner, Player | ExactFTRL) else None
    actions = np.zeros((_count(rounds), learner.dim))
    points, moves = _checked(comparator, Reals() if ours is None else ours.domain, actions)
    losses, regret, bound = np.empty((3, rounds))
    for t, u in enumerate(points):
        actions[t] = action = _core.finite_vector(learner.action, learner.dim, "action")
        loss: Any = adversary(t, action)
        if ours is not None:
            losses[t], regret[t], bound[t] = _round(ours, loss, u, moves)
        else:
            g = _core.finite_vector(loss, learner.dim, f"the gradient of round {t}")
            losses[t], regret[t] = g @ actions[t], 0 if u is None else g @ (actions[t] - u)
            cast(_Steps, learner).step(g)
    if ours is not None and not moves:
        return Trace(losses, actions=actions, regret=regret, bound=bound)
    return Trace(losses, actions=actions, regret=None if comparator is None else regret.cumsum())


def _checked(comparator: ArrayLike | None, domain: Domain, zeros: Array) -> tuple[Any, bool]:
    """Each round's comparator, and whether it moves. A bad one is refused before any round."""
    if comparator is None:
        return [None] * len(zeros), False
    dim = zeros.shape[1]
    moves = FTRL(dim, domain).run(zeros, regret=True, comparator=comparator).bound is None
    points = _core.as_floats(comparator, "comparator").reshape(-1, dim)
    return np.broadcast_to(points, zeros.shape), moves


def _round(learner: Player | ExactFTRL, loss: Any, u: Any, moves: bool) -> tuple[float, ...]:
    """The loss, the regret and its bound. If u moves, the regret is that of this round alone."""
    if isinstance(learner, Player):
        one: Any = learner.run([loss], regret=True, comparator=u[None] if moves else u)
        return one.losses[0], one.regret[0], np.nan if moves else one.bound[0]
    one = learner.run([loss], regret=u is None)
    if u is None:
        return one.losses[0], one.regret[0], one.bound[0]
    if not moves:
        return one.losses[0], learner.regret(u), learner.regret_bound(u)
    theirs = evaluate(loss, u, "a loss", False)[0] if callable(loss) else np.ravel(loss) @ u
    return one.losses[0], one.losses[0] - theirs, np.nan
