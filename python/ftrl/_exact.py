"""The definition of FTRL itself, on whole losses."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._copying import slots_of
from ftrl._domains import Domain, Reals
from ftrl._extras import require
from ftrl._learners.ftrl import FTRL
from ftrl._learners.running_mean import QuadraticFTL
from ftrl._parts import Part
from ftrl._settings import HasSettings
from ftrl._slsqp import Function
from ftrl._solver import UnboundedError, minimise
from ftrl._types import Array

Loss = Callable[[Array], tuple[float, ArrayLike]]
_REALS = Reals()


def _is_finite(numbers: ArrayLike, name: str) -> bool:
    return bool(np.isfinite(_core.as_floats(numbers, f"the {name} of a loss")).all())


class ExactFTRL(HasSettings):
    """Play the minimiser over the domain of f_1 + ... + f_t + |x - x0|^2 / (2 eta), by SciPy.

    The losses are any convex functions, not linearised. x0 is a ball's centre, or the origin, and
    eta = inf follows the leader. Every round solves over all past losses: this is for study, and as
    a reference. A solve that fails raises RuntimeError and changes nothing. An action is right to
    about 1e-6 of its size, and to about 1e-4 at a kink of the losses.

    >>> learner = ftrl.ExactFTRL(1, ftrl.Box(-1, 1), eta=1.0)
    >>> learner.step(lambda x: ((x[0] - 1) ** 2 / 2, x - 1)).round(6)
    array([0.5])
    """

    def __init__(self, dim: int, domain: Domain = _REALS, *, eta: float) -> None:
        require("scipy.optimize", "scipy")
        # Compiled learners that take the same arguments check them, and later each comparator.
        # The twin's guard is also what refuses calls that overlap.
        self._twin = FTRL(dim, domain)
        if isinstance(eta, Part):
            raise ValueError(f"ExactFTRL takes a constant eta, a number, but got {eta!r}")
        self._eta: float = QuadraticFTL(1, eta=eta).eta
        center = getattr(domain, "center", None)
        self._center = np.full(dim, 0.0 if center is None else center)
        self._action = self._twin.action
        self._losses: list[Loss] = []
        self._cumulative_loss = 0.0

    def _arguments(self) -> dict[str, Any]:
        return {"dim": self.dim, "domain": self.domain, "eta": self.eta}

    def __repr__(self) -> str:
        arguments = f"dim={self.dim}, domain={self.domain!r}, eta={self.eta}"
        return f"<ExactFTRL({arguments}), rounds={self.rounds}>"

    @property
    def dim(self) -> int:
        """The number of coordinates."""
        return self._twin.dim

    @property
    def domain(self) -> Domain:
        """The set in which the actions lie."""
        return self._twin.domain

    @property
    def eta(self) -> float:
        """The constant rate."""
        return self._eta

    @property
    def rounds(self) -> int:
        """The rounds completed."""
        return len(self._losses)

    @property
    def action(self) -> Array:
        """The action to play now, as a new array."""
        return self._action.copy()

    @property
    def cumulative_loss(self) -> float:
        """The sum of every loss suffered so far."""
        return self._cumulative_loss

    def __getstate__(self) -> Any:
        """A shallow copy gets a list and a guard of its own, so that it learns on its own."""
        state = {**vars(self), "_twin": copy.copy(self._twin), "_losses": list(self._losses)}
        return (state, slots) if (slots := slots_of(self)) else state

    def _total(self, losses: list[Loss], is_trial: bool = False) -> Function:
        """A solver's trial may lie where the losses are not finite. It is then infinitely bad."""

        def total(x: Array) -> tuple[float, Array]:
            value, gradient = 0.0, np.zeros(len(x))
            for loss in losses:
                f, g = loss(x.copy())
                if is_trial and not (_is_finite(f, "value") and _is_finite(g, "gradient")):
                    return np.inf, np.zeros(len(x))
                value += _core.finite_vector(f, 1, "the value of a loss")[0]
                gradient += _core.finite_vector(g, len(x), "the gradient of a loss")
            return float(value), gradient

        return total

    def step(self, loss: Loss) -> Array:
        """Suffer `loss`, a function x -> (value, gradient), and return the next action."""
        if not callable(loss):
            raise TypeError("loss must be a function x -> (value, gradient)")
        return _core.call_as_change(self._twin, lambda: self._step(loss))

    def _just_inside(self, x: Array) -> Array:
        return x + 1e-3 * (self.domain.project(self._center) - x)

    def _step(self, loss: Loss) -> Array:
        total = self._total([*self._losses, loss], is_trial=True)
        start = self._action
        value, _ = loss(start.copy())
        is_infinite = np.all(_core.as_floats(value, "the value of a loss") == np.inf)
        # A logarithm is infinite on the edge, as for a portfolio that holds none of the winner.
        if is_infinite and np.isfinite(total(inside := self._just_inside(start))[0]):
            suffered, start = np.inf, inside
        else:
            suffered, _ = self._total([loss])(start)
        self._action = minimise(total, self.domain, self._center, self._eta, start)
        self._losses.append(loss)
        self._cumulative_loss += suffered
        return self.action

    def save(self, path: object) -> NoReturn:
        """Always refuses, since a checkpoint holds no code. It pickles as far as its losses do."""
        raise ValueError("an ExactFTRL holds its losses, which are callables; pickle it instead")

    def regret(self, comparator: ArrayLike | None = None) -> float:
        """The true regret, sum_t f_t(x_t) - f_t(u).

        u is `comparator`, or else the best fixed action; where there is none the result is inf.
        """
        return _core.call_as_query(self._twin, lambda: self._regret(comparator))

    def _regret(self, comparator: ArrayLike | None) -> float:
        if comparator is not None:
            self._twin.regret(comparator)
            best = _core.finite_vector(comparator, self.dim, "comparator")
        else:
            total = self._total(self._losses, is_trial=True)
            try:
                best = minimise(total, self.domain, self._center, np.inf, self._action)
            except UnboundedError:
                return float("inf")
        return self._cumulative_loss - self._total(self._losses)(best)[0]
