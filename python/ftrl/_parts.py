"""What domains, regularisers, rates, losses and rules share: they are immutable values."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn

import numpy as np

from ftrl import _core
from ftrl._copying import slots_of
from ftrl._types import Spec
from ftrl._warnings import warn


class Part:
    """A subclass names its constructor's arguments in `fields`; they become attributes."""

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
        vars(self)["_spec"] = spec
        for name, value in zip(self._fields, spec[1:], strict=True):
            # A subclass that is older than an optional argument may use its name.
            if value is not None or not hasattr(self, name):
                vars(self)[name] = value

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
        if type(self) is Part._classes[self._kind]:
            return type(self), self._spec[1:]
        return self._reduce_subclass()

    def _reduce_subclass(self) -> Any:
        """Its constructor may take other arguments, and may have set attributes of its own."""
        given = dict(zip(self._fields, self._spec[1:], strict=True), _spec=self._spec)
        own = {k: v for k, v in vars(self).items() if k not in given or v is not given[k]}
        return rebuilt, (type(self), self._spec[1:], own, slots_of(self))

    def __repr__(self) -> str:
        pairs = zip(self._fields, self._spec[1:], strict=True)
        shown = ", ".join(f"{name}={show(value)}" for name, value in pairs if value is not None)
        return f"{self._kind}({shown})"


def rebuilt(kind: type[Part], arguments: Spec, own: dict[str, Any], slots: dict[str, Any]) -> Part:
    """Pickles name this, so it stays where it is."""
    part = object.__new__(kind)
    part._take_arguments(arguments)
    vars(part).update(own)
    for name, value in slots.items():
        object.__setattr__(part, name, value)
    return part


def warn_of_overrides(part: Part) -> None:
    """The core takes a part's arguments alone, and never calls its methods."""
    kind, base = type(part), Part._classes[part._kind]
    methods = [] if kind is base else [name for name in dir(base) if not name.startswith("_")]
    if ignored := [name for name in methods if getattr(kind, name) is not getattr(base, name)]:
        warn(
            f"{kind.__name__} overrides {' and '.join(ignored)}, which is ignored: a learner takes "
            f"it for a plain {base.__name__}"
        )


class Loss(Part):
    pass


class Rule(Part):
    pass


def show(value: object) -> str:
    """An argument for a repr, with long arrays cut short."""
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value))})"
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
