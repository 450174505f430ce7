"""What a batch of rounds reports."""

from __future__ import annotations

from dataclasses import dataclass

from ftrl._types import Array


@dataclass(frozen=True, eq=False)
class Trace:
    """One entry per round. What was not asked for is None.

    Attributes:
        losses: (T,) the loss of each round: weighted, with no penalty, and <g, x> for a gradient.
        actions: (T, dim) row t was played before row t of the input was seen.
        regret: (T,) the learner's total regret after each round.
        bound: (T,) the proven bound on it.

    >>> ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5).run([0.5, -1, 1], regret=True).regret
    array([0.5 , 0.75, 1.  ])
    """

    losses: Array
    actions: Array | None = None
    regret: Array | None = None
    bound: Array | None = None
