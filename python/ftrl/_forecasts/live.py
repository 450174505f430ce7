"""What a mixture and a tracker share: forecasts that wait for their outcomes."""

from __future__ import annotations

from ftrl import _core
from ftrl._model import Trainable
from ftrl._types import Key


class Live(Trainable):
    @property
    def cumulative_loss(self) -> float:
        """The sum of the losses of its `rounds`, less those that are NaN."""
        return _core.live_loss(self)

    @property
    def waiting(self) -> list[Key]:
        """The keys that were issued, and neither resolved nor cancelled, in ascending order."""
        return _core.waiting(self)

    def cancel(self, key: Key) -> None:
        """Forget what was issued under `key`, whose outcome will never come.

        >>> mix = ftrl.Mixture(2)
        >>> _ = mix.issue(7, [0.0, 4.0])
        >>> mix.cancel(7)
        >>> mix.waiting
        []
        """
        _core.cancel(self, key)
