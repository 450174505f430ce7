"""What every learner, model and snapshot has."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from ftrl import _core
from ftrl._copying import Copyable
from ftrl._parts import from_core, show


class Model(Copyable):
    @property
    def rounds(self) -> int:
        """The rounds completed, or the rows learned. An outcome that a delay holds back counts."""
        return _core.rounds(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this model whole, atomically, for `ftrl.load` or for C++.

        One whose settings hold a Python callable is refused: pickle it instead.

        >>> ftrl.FTRL(3).save("learner.ftrl")
        """
        _core.save(self, path)


class HasSettings:
    def _arguments(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def settings(self) -> Mapping[str, Any]:
        """The constructor's arguments by name, as a read-only mapping.

        >>> model = ftrl.FTRLProximal(3, alpha=0.5)
        >>> model.settings["alpha"], ftrl.FTRLProximal(**model.settings).dim
        (0.5, 3)
        """
        return MappingProxyType(self._arguments())

    def __repr__(self: Any) -> str:
        shown = ", ".join(f"{name}={show(value)}" for name, value in self._arguments().items())
        return f"<{type(self).__name__}({shown}), rounds={self.rounds}>"

    if not TYPE_CHECKING:  # a type checker would take it to allow any attribute

        def __setattr__(self, name: str, value: object) -> None:
            public = next(base for base in type(self).__mro__ if base.__module__ == "ftrl")
            if name in _parameters(public):
                refuse_assignment(self, name)
            super().__setattr__(name, value)


class Trainable(HasSettings, Model):
    def reset(self) -> None:
        """Go back to round 0, with the same settings. All that was learned is forgotten."""
        _core.reset(self)


class LearnerSettings(Trainable):
    """A learner that `_core.initialise` constructs. One that serves only tables needs no more."""

    def _arguments(self) -> dict[str, Any]:
        return {name: from_core(value) for name, value in _core.settings(self).items()}

    @property
    def dim(self) -> int:
        """The number of coordinates."""
        return _core.dim(self)


def refuse_assignment(model: object, name: str) -> NoReturn:
    raise AttributeError(
        f"{name} is a setting of this {type(model).__name__}, and is fixed; construct a new one"
    )


@cache
def _parameters(kind: type) -> frozenset[str]:
    return frozenset(inspect.signature(kind).parameters)
