"""Opening checkpoints."""

from __future__ import annotations

import os
from typing import Any

import ftrl
from ftrl import _core, _snapshots


def load(path: str | os.PathLike[str]) -> Any:
    """The learner, model or snapshot that `save` wrote, in Python or C++. Runs no code from it.

    On the instruction set that saved it, the run continues bit for bit. A truncated, altered,
    foreign or newer file raises ValueError, which says which.

    >>> learner = ftrl.FTL(2, ftrl.Simplex())
    >>> learner.update([3, 1])
    >>> learner.save("leader.ftrl")
    >>> ftrl.load("leader.ftrl")
    <FTL(dim=2, domain=Simplex(), start=None), rounds=1>
    """
    return _core.load(path)


def class_named(name: str) -> Any:
    """For the core, which makes objects of the public classes."""
    return getattr(ftrl, name, None) or getattr(_snapshots, name)
