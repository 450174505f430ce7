"""Optional dependencies are imported on use."""

from __future__ import annotations

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        message = f"this needs {module}, which comes with ftrl's extra [{extra}]: ftrl[{extra}]"
        raise ImportError(message) from error
