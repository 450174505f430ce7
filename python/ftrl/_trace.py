"""What a batch of rounds reports."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._types import Array


@dataclass(frozen=True, eq=False)
class Trace:
    """One entry per round. What was not asked for is None.

    Attributes:
        losses: (T,) the loss of each round: weighted, with no penalty, and <g, x> for a gradient.
        predictions: (T,) from `learn`, each made before its row was learned.
        actions: (T, dim) row t was played before row t of the input was seen.
        regret: (T,) the learner's total regret after each round. For a `Mixture` it is (T, dim),
            with an entry for each expert.
        bound: the proven bound on it, in the same shape.
        lower, upper: (T,) the interval around each forecast, from a `Mixture` with a `coverage`.
        names: those of a `Mixture`'s experts, where `actions` or `regret` has a column for each.
        classes, quantiles: those of a table model, whose `predictions` have a column for each.
            A `Pinball` loss has its level here too.

    >>> ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5).run([0.5, -1, 1], regret=True).regret
    array([0.5 , 0.75, 1.  ])
    """

    losses: Array
    predictions: Array | None = None
    actions: Array | None = None
    regret: Array | None = None
    bound: Array | None = None
    lower: Array | None = None
    upper: Array | None = None
    names: tuple[str, ...] | None = None
    classes: tuple[bool | int | str, ...] | None = None
    quantiles: tuple[float, ...] | None = None

    def average_action(self, weights: ArrayLike | None = None) -> Array:
        """Online-to-batch conversion: sum_t w_t x_t / sum_t w_t. Needs `actions=True`.

        If round t was fed w_t times a subgradient of a convex f, then
        f(average) - f(u) <= regret(u) / sum_t w_t.

        >>> ftrl.FTRL(1, eta=1.0).run([1, 1, 1], actions=True).average_action([1, 1, 2])
        array([-1.25])
        """
        actions = () if self.actions is None else self.actions
        return _core.average_of(actions, len(self.losses), weights)
