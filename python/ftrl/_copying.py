"""Pickling and copying what has its state in the core, by Python's conventions for subclasses.

Pickles name `blank`, so it stays where it is.
"""

from __future__ import annotations

import copyreg
from functools import partial
from typing import Any

from ftrl import _core


class Copyable(_core.Model):
    """The core's state always travels. `__getstate__` and `__setstate__` are for the attributes."""

    def _core_state(self) -> tuple[Any, ...]:
        """Its first item is a checkpoint's bytes."""
        return (_core.to_bytes(self),)

    def _take_core_state(self, checkpoint: bytes, parts: dict[str, Any] | None = None) -> None:
        _core.from_bytes(self, checkpoint, parts or {})

    def __getstate__(self) -> Any:
        slots = slots_of(self)
        return (dict(vars(self)), slots) if slots else dict(vars(self))

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple) and isinstance(state[0], bytes):  # a pickle without `blank`
            *core, state = state
            self._take_core_state(*core)
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        vars(self).update(attributes or {})
        for name, value in (slots or {}).items():
            object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        kind, state = type(self), (*self._core_state(), self.__getstate__())
        arguments, keywords = (), {}
        if hasattr(kind, "__getnewargs_ex__"):
            arguments, keywords = kind.__getnewargs_ex__(self)
        elif hasattr(kind, "__getnewargs__"):
            arguments = kind.__getnewargs__(self)
        return blank, (kind, arguments, keywords), state


def slots_of(instance: object) -> dict[str, Any]:
    names = copyreg._slotnames(type(instance))  # type: ignore[attr-defined]
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def blank(kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A new object that restores its core before its class's own `__setstate__` runs.

    The core cannot be restored here, because its callbacks may refer to the object.
    """
    made = kind.__new__(kind, *arguments, **keywords)
    vars(made)["__setstate__"] = partial(_restore, made)
    return made


def _restore(made: Copyable, state: tuple[Any, ...]) -> None:
    del vars(made)["__setstate__"]
    made._take_core_state(*state[:-1])
    if state[-1] is not None:
        made.__setstate__(state[-1])
