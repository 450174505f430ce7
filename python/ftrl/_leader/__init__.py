"""The regularised leader of whole losses, found numerically."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._domains import Ball, Domain
from ftrl._extras import require
from ftrl._leader.slsqp import Function
from ftrl._leader.solver import FAR, Problem, minimise, size
from ftrl._leader.steep import SteepProblem, from_inside, is_steep, middle_of
from ftrl._leader.ties import break_tie
from ftrl._regularizers import L2, Entropy
from ftrl._types import Array

Loss = Callable[[Array], tuple[float, ArrayLike]]


def pair_from(function: Loss, x: Array, name: str) -> tuple[Any, Any]:
    result = function(x.copy())
    try:
        value, gradient = result
    except (TypeError, ValueError):
        raise TypeError(f"{name} must return (value, gradient), but returned {result!r}") from None
    return value, gradient


def evaluate(function: Loss, x: Array, name: str, is_trial: bool) -> tuple[float, Array]:
    """A solver's trial may lie where the function is not finite. It is then infinitely bad."""
    value, gradient = pair_from(function, x, name)
    names = f"the value of {name}", f"the gradient of {name}"
    try:
        value = _core.finite_vector(value, 1, names[0])[0]
        return float(value), _core.finite_vector(gradient, len(x), names[1])
    except ValueError:
        results = map(_core.as_floats, (value, gradient), names)
        if is_trial and not all(np.isfinite(numbers).all() for numbers in results):
            return np.inf, np.zeros(len(x))
        raise


class Leader:
    """Minimises loss + R / eta over a domain. A subclass for each kind of R sets `first`."""

    first: Array  # the minimiser of R

    def __init__(self, domain: Domain, center: Array) -> None:
        self.domain, self.center = domain, center

    def regulariser(self, x: Array) -> tuple[float, Array]:
        raise NotImplementedError

    def problem(self, loss: Function, eta: float) -> Problem:
        raise NotImplementedError

    def psi(self, u: Array) -> float:
        """R(u) less the least R."""
        return max(self.regulariser(u)[0] - self.regulariser(self.first)[0], 0.0)

    def lead(self, loss: Function, eta: float, start: Array) -> Array:
        """With eta = inf it is the minimiser with the least R. The loss is finite at `start`."""
        if np.isfinite(eta):
            return minimise(self.problem(loss, eta), start)
        problem = Problem(loss, self.domain, self.center, eta)
        return break_tie(problem, self.regulariser, self.first, minimise(problem, start))


class _L2Leader(Leader):
    def __init__(self, dim: int, domain: Domain, center: ArrayLike | None) -> None:
        center = getattr(domain, "center", None) if center is None else center
        super().__init__(domain, np.full(dim, 0.0 if center is None else center))
        self.first = domain.project(self.center)

    def regulariser(self, x: Array) -> tuple[float, Array]:
        """Measured from the first action, so that a far centre costs no digits."""
        gradient = x - self.center
        return float((x - self.first) @ (gradient + (self.first - self.center))) / 2, gradient

    def problem(self, loss: Function, eta: float) -> Problem:
        return Problem(loss, self.domain, self.center, eta)


class _FunctionLeader(Leader):
    def __init__(self, dim: int, domain: Domain, function: Loss) -> None:
        super().__init__(domain, domain.project(middle_of(domain, dim)))
        self.function = function
        with np.errstate(all="ignore"):
            evaluate(function, self.center, "the regularizer in the middle of the domain", False)
            self.is_steep = is_steep(self._trial, domain, self.center)
            self.first = self.lead(lambda x: (0.0, np.zeros(dim)), 1.0, self.center)
        if size(self.first) > FAR * (1 + size(self.center)):
            raise ValueError("the regularizer falls without limit, so there is no first action")

    def _trial(self, x: Array) -> tuple[float, Array]:
        return evaluate(self.function, x, "the regularizer", is_trial=True)

    def regulariser(self, x: Array) -> tuple[float, Array]:
        return from_inside(self._trial, self.center)(x) if self.is_steep else self._trial(x)

    def problem(self, loss: Function, eta: float) -> Problem:
        if self.is_steep:
            return SteepProblem(loss, self.domain, self.center, self.regulariser, eta)

        def whole(x: Array) -> tuple[float, Array]:
            (a, da), (b, db) = loss(x), self.regulariser(x)
            return a + b / eta, da + db / eta

        return Problem(whole, self.domain, self.center, np.inf)

    @np.errstate(all="ignore")
    def lead(self, loss: Function, eta: float, start: Array) -> Array:
        if np.isfinite(eta):
            return self._by_stages(loss, eta, start)
        # A barrier is infinite all over a face, where only the limit of a large eta can break ties.
        if self.is_steep and (slope := size(loss(self.first)[1])):
            with suppress(RuntimeError):
                start = self._by_stages(loss, 1e8 / slope, start)
        return super().lead(loss, eta, start)

    def _by_stages(self, loss: Function, eta: float, x: Array) -> Array:
        """No straight step gets far along a curved barrier, so there it comes from inside."""
        stages = 6 if self.is_steep and isinstance(self.domain, Ball) else 1
        for stage in reversed(range(stages)):
            x = super().lead(loss, eta / 100**stage, x)
        return x

    @np.errstate(all="ignore")
    def psi(self, u: Array) -> float:
        """A barrier is infinite on the edge. A NaN there, as of 0 log 0, stands for the limit."""
        return np.inf if np.all(self.function(u.copy())[0] == np.inf) else super().psi(u)


class _EntropyLeader(_FunctionLeader):
    def __init__(self, dim: int, domain: Domain, prior: ArrayLike | None) -> None:
        self.log_prior = np.log(np.full(dim, 1.0 if prior is None else prior))
        super().__init__(dim, domain, self._divergence)

    def _divergence(self, x: Array) -> tuple[float, Array]:
        gradient = np.log(x) - self.log_prior
        return float(x @ gradient), gradient + 1

    @np.errstate(all="ignore")
    def _response(self, gradient: Array, eta: float) -> Array:
        """The x at which the regulariser's gradient balances the loss's, caps aside."""
        lag = gradient - gradient.min()
        logs = self.log_prior - np.where(lag > 0, eta * lag, 0)
        return np.asarray(require("scipy.special", "scipy").softmax(logs))

    @np.errstate(all="ignore")
    def lead(self, loss: Function, eta: float, start: Array) -> Array:
        """A point that is the response to its own gradient is exact, even in its tiny weights."""
        gradient = loss(start)[1]
        x = self._response(gradient, eta)
        value, own = loss(x)
        if self.domain.contains(x, 0.0) and np.isfinite(value) and np.array_equal(own, gradient):
            return x
        x = super().lead(loss, eta, start)
        sharper = self._response(loss(x)[1], eta)
        is_near = size(sharper - x) <= 1e-7 and self.domain.contains(sharper, 0.0)
        return sharper if is_near and np.isfinite(loss(sharper)[0]) else x


def leader_for(dim: int, domain: Domain, regularizer: L2 | Entropy | Loss) -> Leader:
    if isinstance(regularizer, L2):
        return _L2Leader(dim, domain, regularizer.center)
    if isinstance(regularizer, Entropy):
        return _EntropyLeader(dim, domain, regularizer.prior)
    return _FunctionLeader(dim, domain, regularizer)
