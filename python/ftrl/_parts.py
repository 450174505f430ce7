"""What domains, regularisers, rates, losses and rules share: they are immutable values."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn

import numpy as np

from ftrl import _core
from ftrl._types import Spec


class Part:
    """A part names its constructor's arguments in `fields`, and they become attributes."""

    _classes: ClassVar[dict[str, type[Part]]] = {}
    _kind: ClassVar[str]
    _fields: ClassVar[tuple[str, ...]] = ()
    _spec: Spec

    def __init_subclass__(cls, fields: tuple[str, ...] | None = None) -> None:
        if fields is not None:
            cls._kind, cls._fields = cls.__name__, fields
            Part._classes[cls._kind] = cls

    def __init__(self, *arguments: object) -> None:
        spec = _core.clean_part((self._kind, *arguments))
        for value in spec:
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(zip(self._fields, spec[1:], strict=True), _spec=spec)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{self._kind} is immutable; make a new one")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{self._kind} is immutable; make a new one")

    def _key(self) -> Spec:
        return tuple(tuple(v.tolist()) if isinstance(v, np.ndarray) else v for v in self._spec)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Part) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def _take_arguments(self, arguments: Spec) -> None:
        Part.__init__(self, *arguments)

    def __reduce__(self) -> Any:
        require_no_subclass(self)
        return Part._classes[self._kind], self._spec[1:]

    def __repr__(self) -> str:
        pairs = zip(self._fields, self._spec[1:], strict=True)
        shown = ", ".join(f"{name}={show(value)}" for name, value in pairs if value is not None)
        return f"{self._kind}({shown})"


def rebuilt(kind: Any, arguments: Spec, own: dict[str, Any], slots: dict[str, Any]) -> Any:
    """Older pickles of a user's subclass name this, so it stays where it is."""
    part = object.__new__(kind)
    part._take_arguments(arguments)
    vars(part).update(own, _was_pickled=True)  # so that a model which holds it can learn on
    for name, value in slots.items():
        object.__setattr__(part, name, value)
    return part


def require_no_subclass(part: object) -> None:
    """The core takes a part's arguments alone, so it would ignore a subclass's methods."""
    base = next(base for base in type(part).__mro__ if base.__module__.split(".")[0] == "ftrl")
    if type(part) is not base and "_was_pickled" not in vars(part):
        raise TypeError(
            f"{type(part).__name__} is a subclass of {base.__name__}, which is final; write a "
            f"function that returns a {base.__name__} instead"
        )


class Loss(Part):
    pass


class Rule(Part):
    pass


def show(value: object) -> str:
    """An argument for a repr, with long arrays cut short."""
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value))}{',' * (len(value) == 1)})"
    if not isinstance(value, np.ndarray):
        return repr(value)
    if len(value) <= 16:
        return repr(value.tolist())
    return f"{repr(value[:3].tolist())[:-1]}, ..., {repr(value[-3:].tolist())[1:]}"


def from_core(value: Any) -> Any:
    """A learner's argument as the user would pass it. The core gives a part as its spec."""
    if not (isinstance(value, tuple) and isinstance(value[0], str)):
        return value
    return value[1] if value[0] == "float" else Part._classes[value[0]](*value[1:])
