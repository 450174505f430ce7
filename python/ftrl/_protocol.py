"""The members that learners share. A class has only those of the bases that it names."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ftrl import _core
from ftrl._batches import as_rows, play
from ftrl._domains import Domain, Reals
from ftrl._indexes import require_label_apart, require_same_order
from ftrl._model import LearnerSettings
from ftrl._parts import Loss, Part
from ftrl._snapshots import Snapshot
from ftrl._trace import Trace
from ftrl._types import Array


class Learner(LearnerSettings):
    """What every learner has. Each other class here adds one capability."""

    @property
    def domain(self) -> Domain:
        """The set in which the actions lie."""
        domain: Domain = self._arguments().get("domain", Reals())
        return domain

    @property
    def action(self) -> Array:
        """The action to play now, as a new array."""
        return _core.action(self)

    @property
    def cumulative_loss(self) -> float:
        """The sum of every loss suffered so far."""
        return _core.cumulative_loss(self)

    def _core_state(self) -> tuple[bytes, dict[str, Any]]:
        """The bytes of `save`; and the parts that hold callables, with their first results."""
        parts: dict[str, Any] = {
            name: part
            for name, part in self._arguments().items()
            if isinstance(part, Part) and any(map(callable, part._spec))
        }
        if parts:
            parts["first_results"] = _core.first_results(self)
        return _core.to_bytes(self), parts


class Certified(Learner):
    """It has a proven bound on its regret."""

    def regret(self, comparator: ArrayLike | None = None) -> float:
        """The exact regret, sum_t <g_t, x_t - u>, unless the class names another.

        u is `comparator`, which must lie in the domain, or else the best fixed action; where there
        is none the result is inf. For convex losses this bounds the true regret.

        >>> learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5)
        >>> _ = learner.run([0.5, -1, 1])
        >>> learner.regret(), learner.regret(0.0)
        (1.0, 0.5)
        """
        return _core.regret(self, comparator)

    def regret_bound(self, comparator: ArrayLike | None = None) -> float:
        """A proven bound on `regret(comparator)`, up to rounding. The learner's class states it.

        >>> learner = ftrl.FTRL(1, ftrl.Box(-1, 1), eta=0.5)
        >>> _ = learner.run([0.5, -1, 1])
        >>> learner.regret_bound()
        1.5625
        """
        return _core.regret_bound(self, comparator)

    def best_action(self) -> Array:
        """The best fixed action in hindsight; of several, the one nearest the start.

        Raises ValueError where there is none. So it does after `learn`, since the learner then
        holds only the tangents of its losses: use `ftrl.hindsight`. `OnlineRidge` holds them whole.

        >>> learner = ftrl.FTRL(3, ftrl.Box(-1, 1))
        >>> learner.update([2, -3, 0])
        >>> learner.best_action()
        array([-1.,  1.,  0.])
        """
        return _core.best_action(self)


class Player(Learner, _core.Player):
    """It plays rounds on bare gradients: `step`, `update` and `run`."""

    def _as_rows(self, gradients: Any, next_hints: Any) -> tuple[Any, Any]:
        """`run` calls this unless it has a plain array and no hints."""
        if next_hints is not None:
            require_same_order(gradients=gradients, next_hints=next_hints)
        return as_rows(gradients, "gradients", self), as_rows(next_hints, "next_hints", self)


class GradientSums(Player):
    @property
    def gradient_sum(self) -> Array:
        """G, the sum of the gradients so far."""
        return _core.gradient_sum(self)

    @property
    def squared_gradient_sum(self) -> float:
        """S, the sum of their squared norms."""
        return _core.squared_gradient_sum(self)


class Predictor(Learner, _core.Predictor):
    """It learns from labelled rows."""

    def learn(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        loss: str | Loss,
        sample_weight: ArrayLike | None = None,
        actions: bool = False,
        regret: bool = False,
        comparator: ArrayLike | None = None,
        progress: bool = False,
    ) -> Trace:
        """For each row: predict p = <action, row>, suffer weight * loss(p, y), and learn from it.

        The round's gradient is weight * loss'(p, y) * row, unless the class names another.
        Regret is then that of the linearised losses, which bounds the true one.

        Args:
            X: (T, dim), dense or SciPy sparse.
            y: (T,) labels; none for the log-wealth loss.
            loss: one of `ftrl.losses`, or its name.
            sample_weight: (T,) weights of 0 or more, or one for all. 0 makes a zero gradient.
            actions: keep the action of each round.
            regret: keep the regret and its bound after each round.
            comparator: what those curves are measured against; by default the best fixed action.
            progress: show a tqdm bar.

        >>> ftrl.FTRL(1, eta=0.5).learn([1, 1, 1], [4, 4, 4], loss="squared").predictions
        array([0., 2., 3.])
        """
        require_same_order(X=X, y=y, sample_weight=sample_weight)
        require_label_apart(X, y)
        common = self, as_rows(X, "X", self), bool(actions), bool(regret), comparator
        return play(lambda report: _core.learn(*common, report, y, loss, sample_weight), progress)

    def predict(self, X: Any) -> Array:
        """The raw margin <action, row> of each row, plus any intercept. Changes nothing.

        >>> ftrl.FTRL(2, ftrl.Simplex()).predict([[1, 3], [0, 1]])
        array([2. , 0.5])
        """
        return _core.predict(self, as_rows(X, "X", self))


class WithIntercept(Predictor):
    @property
    def intercept(self) -> float:
        """What `predict` adds to <action, row>; 0 without `fit_intercept`."""
        return _core.intercept(self)


class SparseModel(WithIntercept):
    """A predictor with many columns, of which few may matter."""

    def nonzero(self) -> tuple[NDArray[np.int64], Array]:
        """The indices of the non-zero weights, ascending, and those weights.

        >>> model = ftrl.FTRLProximal(2**20, alpha=1.0, l1=1.0)
        >>> model.update([3, 0.5], indices=[7, 9])
        >>> model.nonzero()
        (array([7]), array([-0.5]))
        """
        return _core.nonzero(self)

    def snapshot(self) -> Snapshot:
        """An immutable predictor with this learner's bits, and only its non-zero weights.

        It has `predict`, `predict_one` and `save`. Any number of threads may use it while the
        learner learns on.

        >>> model = ftrl.FTRLProximal(2**20, alpha=1.0)
        >>> model.update([-1.0], indices=[7])
        >>> model.snapshot().predict_one([2.0], indices=[7])
        1.0
        """
        return _core.snapshot(self)


class Rated(Learner):
    @property
    def eta(self) -> Any:
        """The rate that produced `action`: a float, or a vector under `AdaGrad`.

        It is inf while an adaptive rate has seen only zeros.
        """
        return _core.eta(self)
