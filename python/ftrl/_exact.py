"""The definition of FTRL itself, on whole losses."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ftrl import _core
from ftrl._batches import as_rows
from ftrl._containers import kind_of
from ftrl._copying import slots_of
from ftrl._domains import Domain, Reals, Simplex
from ftrl._extras import require
from ftrl._leader import Leader, Loss, evaluate, leader_for, pair_from
from ftrl._leader.slsqp import Function
from ftrl._leader.solver import UnboundedError
from ftrl._leader.steep import middle_of
from ftrl._learners.ftrl import FTRL
from ftrl._learners.running_mean import QuadraticFTL
from ftrl._model import HasSettings
from ftrl._rates import InverseSqrt, Rate, Rates
from ftrl._regularizers import L2, Entropy, Regularizer, Varying
from ftrl._trace import Trace
from ftrl._types import Array

_REALS, _L2 = Reals(), L2()


def _total(losses: Sequence[Loss | Array], is_trial: bool = False) -> Function:
    functions = [loss for loss in losses if callable(loss)]
    slope = sum(loss for loss in losses if not callable(loss))

    def total(x: Array) -> tuple[float, Array]:
        gradient = slope + np.zeros(len(x))
        value = float(gradient @ x)
        for function in functions:
            f, g = evaluate(function, x, "a loss", is_trial)
            if f == np.inf:
                return f, g
            value += f
            gradient += g
        return value, gradient

    return total


def _as_losses(stream: Any, dim: int) -> list[Loss | Array]:
    """Each function as it is, and each vector as a copy that a compiled learner has accepted."""
    if callable(stream):
        raise TypeError("losses must be a list of functions or of vectors; step takes one function")
    is_table = hasattr(stream, "shape") and getattr(stream, "dtype", None) != np.dtype(object)
    items = list(stream) if isinstance(stream, Iterable) and not is_table else None
    functions = {t: item for t, item in enumerate(items or ()) if callable(item)}
    if items and functions:
        stream = [
            np.zeros(dim) if t in functions else _core.finite_vector(item, dim, f"losses: row {t}")
            for t, item in enumerate(items)
        ]
    elif isinstance(stream, Iterator):
        stream = items
    checker = FTRL(dim, eta=1.0)
    checker.run(rows := as_rows(stream, "losses", checker))
    rows = _core.as_floats(rows.toarray() if kind_of(rows) == "sparse" else rows, "losses")
    return [functions.get(t, row) for t, row in enumerate(np.array(rows).reshape(-1, dim))]


def _refuse(part: object, instead: str) -> NoReturn:
    raise ValueError(f"{type(part).__name__} does not go with ExactFTRL; use {instead} instead")


class ExactFTRL(HasSettings):
    """Play x_{t+1}, the minimiser over the domain of f_1 + ... + f_t + R / eta_{t+1}, by SciPy.

    The losses are any convex functions, not linearised. R is `L2`, `Entropy`, `Varying`, or a
    convex function x -> (value, gradient), which need be finite only inside the domain. The first
    action minimises it. `eta` is a number, `InverseSqrt` or `Rates`. With eta = inf it follows the
    leader, and of several it plays the one with the least R, so under `L2(c)` it plays as
    `FTL(start=c)` does.

    Every round solves over all past losses: this is for study, and as a reference. A solve that
    fails raises RuntimeError and changes nothing. An action is right to about 1e-6 of its size, and
    to about 1e-4 at a kink of the losses.

    >>> learner = ftrl.ExactFTRL(1, ftrl.Box(-1, 1), eta=1.0)
    >>> learner.step(lambda x: ((x[0] - 1) ** 2 / 2, x - 1)).round(6)
    array([0.5])
    >>> barrier = lambda x: (-np.log(x).sum(), -1 / x)
    >>> learner = ftrl.ExactFTRL(2, ftrl.Simplex(), eta=1.0, regularizer=barrier)
    >>> learner.step(lambda x: (1.5 * x[0], [1.5, 0])).round(6)
    array([0.333333, 0.666667])
    """

    # A pickle may lack these.
    _regularizer: L2 | Entropy | Varying | Loss = _L2
    _clock: FTRL | None = None  # has the rate of each round, unless that is constant
    _leaders_loss: float | None = None  # sum_t f_t(x_{t+1}), and any growth of the regulariser

    def __init__(
        self,
        dim: int,
        domain: Domain = _REALS,
        *,
        eta: float | InverseSqrt | Rates,
        regularizer: L2 | Entropy | Varying | Loss = _L2,
    ) -> None:
        require("scipy.optimize", "scipy")
        # Compiled learners that take the same arguments check them, and later each comparator.
        # The twin's guard is also what refuses calls that overlap.
        self._twin = FTRL(dim, domain)
        if isinstance(eta, InverseSqrt | Rates):
            self._clock = FTRL(1, eta=eta)
        elif isinstance(eta, Rate):
            _refuse(eta, "a constant eta, InverseSqrt or Rates")
        self._eta = eta if isinstance(eta, Rate) else QuadraticFTL(1, eta=eta).eta
        if isinstance(regularizer, L2 | Entropy):
            FTRL(dim, Simplex() if isinstance(domain, Simplex) else domain, regularizer=regularizer)
        elif isinstance(regularizer, Regularizer):
            _refuse(regularizer, "L2, Entropy or a function x -> (value, gradient)")
        elif isinstance(regularizer, type) or not (
            callable(regularizer) or isinstance(regularizer, Varying)
        ):
            raise TypeError(
                "regularizer must be L2(), Entropy(), Varying(f) or a function x -> (value, "
                f"gradient), but is {regularizer!r}"
            )
        self._regularizer = regularizer
        self._reset()

    @cached_property
    def _leader(self) -> Leader:
        """That of the next action."""
        regularizer = self._regularizer
        if isinstance(regularizer, Varying):
            return self._leader_of_round(self.rounds + 1)
        return leader_for(self.dim, self.domain, regularizer)

    def _leader_of_round(self, t: int) -> Leader:
        if isinstance(self._regularizer, Varying):
            return leader_for(self.dim, self.domain, partial(self._regularizer.function, t))
        return self._leader

    def _arguments(self) -> dict[str, Any]:
        return dict(dim=self.dim, domain=self.domain, eta=self._eta, regularizer=self._regularizer)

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
        """The rate that produced `action`."""
        return self._eta_at(self._clock)

    def _eta_at(self, clock: FTRL | None) -> float:
        eta: Any = self._eta if clock is None else clock.eta
        return float(eta)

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
        state.pop("_leader", None)
        return (state, slots) if (slots := slots_of(self)) else state

    def save(self, path: object) -> NoReturn:
        """Always refuses, since a checkpoint holds no code. It pickles as far as its losses do."""
        raise ValueError("an ExactFTRL holds its losses, which are callables; pickle it instead")

    def reset(self) -> None:
        """Go back to round 0, with the same settings."""
        _core.call_as_change(self._twin, self._reset)

    def _reset(self) -> None:
        if (clock := copy.copy(self._clock)) is not None:
            clock.reset()
        self._leader = self._leader_of_round(1)
        self._action, self._clock = self._leader.first, clock
        self._losses: list[Loss | Array] = []
        self._cumulative_loss = self._leaders_loss = 0.0

    def step(self, loss: Loss) -> Array:
        """Suffer `loss`, a function x -> (value, gradient), and return the next action."""
        if not callable(loss):
            raise TypeError("loss must be a function x -> (value, gradient); run takes vectors too")
        return _core.call_as_change(self._twin, lambda: self._step(loss))[1]

    def run(self, losses: Any, *, actions: bool = False, regret: bool = False) -> Trace:
        """Play a round for each loss.

        Bad input raises and changes nothing, even in the last row. If a function or a solve fails,
        the rounds before it stay played.

        Args:
            losses: each is a function x -> (value, gradient), or a vector g for the loss <g, x>. So
                a (T, dim) matrix is a stream of linear losses.
            actions: keep the action of each round.
            regret: keep the regret and its bound after each round, which takes a second solve.

        >>> learner = ftrl.ExactFTRL(1, ftrl.Box(0, 1), eta=np.inf)
        >>> learner.run([-2, 2, -2, 2], regret=True).regret.round(6)
        array([2., 2., 4., 4.])
        """
        stream = _as_losses(losses, self.dim)
        return _core.call_as_change(self._twin, lambda: self._run(stream, actions, regret))

    def _run(self, stream: list[Loss | Array], keeps_actions: bool, keeps_regret: bool) -> Trace:
        losses, regret, bound = np.empty((3, len(stream)))
        actions = np.empty((len(stream), self.dim))
        for t, loss in enumerate(stream):
            actions[t] = self._action
            losses[t], _ = self._step(loss)
            if keeps_regret:
                best = self._comparator(None)
                regret[t], bound[t] = self._regret(best), self._bound(best)
        curves = (regret, bound) if keeps_regret else (None, None)
        return Trace(losses, None, actions if keeps_actions else None, *curves)

    def _step(self, loss: Loss | Array) -> tuple[float, Array]:
        """The loss suffered, and the next action. Nothing changes until nothing can fail."""
        if (clock := copy.copy(self._clock)) is not None:
            clock.step(0.0)
        total = self._to_minimise([*self._losses, loss])
        suffered, start = self._suffer(loss, total, self._action)
        leader, eta = self._leader_of_round(self.rounds + 2), self._eta_at(clock)
        action = leader.lead(total, eta, start)
        if self._leaders_loss is not None:
            growth = 0.0
            if isinstance(self._regularizer, Varying) and np.isfinite(eta):
                growth = leader.psi(action) / eta - self._leader.psi(action) / self.eta
            self._leaders_loss += _total([loss])(action)[0] + growth
        self._action, self._clock, self._leader = action, clock, leader
        self._losses.append(loss)
        self._cumulative_loss += suffered
        return suffered, self.action

    def _to_minimise(self, losses: list[Loss | Array]) -> Function:
        """Their total. On a simplex, a slope that all entries share would drown the others."""
        if not isinstance(self.domain, Simplex):
            return _total(losses, is_trial=True)
        losses = [loss if callable(loss) else loss - loss.min() for loss in losses]
        slopes = _total(losses, is_trial=True)(self._action)[1]
        shift = slopes.min() if abs(slopes.min()) > 1e3 * np.ptp(slopes) else 0.0
        return _total([*losses, np.full(self.dim, -shift)], is_trial=True)

    def _suffer(self, loss: Loss | Array, total: Function, x: Array) -> tuple[float, Array]:
        """The loss at x, and a point from which to minimise the total."""
        value = pair_from(loss, x, "a loss")[0] if callable(loss) else 0.0
        # A logarithm is infinite on the edge, as for a portfolio that holds none of the winner.
        if np.all(_core.as_floats(value, "the value of a loss") == np.inf):
            for target in (self._leader.first, middle_of(self.domain, self.dim)):
                if np.isfinite(total(inside := x + 1e-3 * (target - x))[0]):
                    return np.inf, inside
        return _total([loss])(x)[0], x

    def best_action(self) -> Array:
        """The minimiser of f_1 + ... + f_t; of several, the one with the least regulariser.

        Raises ValueError if the losses fall without limit. Where they only flatten out, as logistic
        losses do on separable classes, it is a point on the flat.

        >>> learner = ftrl.ExactFTRL(1, eta=1.0)
        >>> _ = learner.run([lambda x, z=z: (abs(x[0] - z), np.sign(x - z)) for z in (5, 2)])
        >>> learner.best_action().round(4)
        array([2.])
        """
        best = _core.call_as_query(self._twin, lambda: self._comparator(None))
        if best is None:
            raise ValueError(
                "there is no best fixed action: the loss falls without limit in this domain. Give "
                "regret a comparator, or use a bounded domain"
            )
        return best

    def regret(self, comparator: ArrayLike | None = None) -> float:
        """The true regret, sum_t f_t(x_t) - f_t(u).

        u is `comparator`, or else the best fixed action; where there is none the result is inf.
        """
        return _core.call_as_query(self._twin, lambda: self._regret(self._comparator(comparator)))

    def regret_bound(self, comparator: ArrayLike | None = None) -> float:
        """The be-the-leader bound on `regret(comparator)`, up to the solver's error:

            psi(u) / eta_{T+1} + sum_t f_t(x_t) - f_t(x_{t+1}),   psi(u) = R(u) - R(x_1).

        eta_{T+1} is `eta`, which produced `action`. Under a falling rate, eta_T would be false.
        Under `Varying`, psi is that of round T + 1, and each term of the sum is less by what
        psi / eta gained at x_{t+1} in that round.

        >>> learner = ftrl.ExactFTRL(1, ftrl.Box(-1, 1), eta=0.5)
        >>> _ = learner.run([0.5, -1, 1])
        >>> round(learner.regret(), 6), round(learner.regret_bound(), 6)
        (1.0, 2.125)
        """
        return _core.call_as_query(self._twin, lambda: self._bound(self._comparator(comparator)))

    def _comparator(self, given: ArrayLike | None) -> Array | None:
        if given is not None:
            self._twin.regret(given)
            u = _core.finite_vector(given, self.dim, "comparator")
            return u if self.domain.contains(u, 0.0) else self.domain.project(u)
        try:
            total = self._to_minimise(self._losses)
            return self._leader.lead(total, np.inf, self._action).copy()
        except UnboundedError:
            return None

    def _regret(self, u: Array | None) -> float:
        return np.inf if u is None else self._cumulative_loss - _total(self._losses)(u)[0]

    def _bound(self, u: Array | None) -> float:
        if u is None:
            return np.inf
        if self._leaders_loss is None:
            self._leaders_loss = self._replay_leaders()
        penalty = self._leader.psi(u) / self.eta if np.isfinite(self.eta) else 0.0
        return penalty + self._cumulative_loss - self._leaders_loss

    def _replay_leaders(self) -> float:
        """For a pickle that lacks their loss. The bound holds however they broke their ties."""
        again = ExactFTRL(**self._arguments())
        again.run(self._losses)
        return float(again._leaders_loss or 0)
