"""One call of SciPy's SLSQP over a domain, in units that suit the place where it starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ftrl._domains import Ball, Domain, L1Ball, Simplex
from ftrl._extras import require
from ftrl._hindsight.squares import ends_of
from ftrl._types import Array

Function = Callable[[Array], tuple[float, Array]]


def _linear(kind: str, matrix: Array, offset: Any) -> dict[str, Any]:
    return {"type": kind, "fun": lambda v: matrix @ v + offset, "jac": lambda v: matrix}


def _constraints(domain: Domain, x: Array, unit: float, size: int) -> list[dict[str, Any]]:
    """Over `size` variables: the move, then an L1 ball's u >= |move - center|, then any others."""
    dim = len(x)
    move, u = np.eye(dim, size), np.eye(dim, size, dim)
    if isinstance(domain, Simplex):
        return [_linear("eq", move.sum(0), 0.0)]
    if not isinstance(domain, Ball | L1Ball):
        return []
    center, radius = _center_from(domain, x, unit), domain.radius / unit
    if isinstance(domain, L1Ball):
        matrix = np.vstack([u - move, u + move, -u.sum(0)])
        return [_linear("ineq", matrix, np.r_[center, -center, radius])]
    return [
        {
            "type": "ineq",
            "fun": lambda v: radius * (1 - np.sum(((v[:dim] - center) / radius) ** 2)),
            "jac": lambda v: -2 * (v[:dim] - center) @ move / radius,
        }
    ]


def _center_from(ball: Ball | L1Ball, x: Array, unit: float) -> Array:
    return np.asarray(((0.0 if ball.center is None else ball.center) - x) / unit)


def slsqp(
    smooth: Function,
    domain: Domain,
    x: Array,
    unit: float,
    reach: float,
    cuts: Array | None = None,
    walls: Array | None = None,
) -> Array:
    """The point x + unit * v that minimises smooth(v) + the highest cut, for |v| <= reach.

    A cut is (slope, value at v = 0). So is a wall, which must not rise above 0. SLSQP's own status
    is not trusted, so the caller must judge.
    """
    dim = len(x)
    lower, upper = (np.clip((end - x) / unit, -reach, reach) for end in ends_of(domain))
    sizes = np.abs(_center_from(domain, x, unit)) if isinstance(domain, L1Ball) else np.empty(0)
    first = np.r_[np.zeros(dim), sizes, 0.0 if cuts is None else cuts[:, -1].max()]
    size = len(first)
    move, height = np.eye(dim, size), np.eye(size)[-1] * (cuts is not None)
    constraints = _constraints(domain, x, unit, size)
    if cuts is not None:
        constraints.append(_linear("ineq", height - cuts[:, :-1] @ move, -cuts[:, -1]))
    if walls is not None:
        constraints.append(_linear("ineq", -walls[:, :-1] @ move, -walls[:, -1]))

    def objective(v: Array) -> tuple[float, Array]:
        value, gradient = smooth(v[:dim])
        return value + float(height @ v), gradient @ move + height

    result = require("scipy.optimize", "scipy").minimize(
        objective,
        first,
        jac=True,
        method="SLSQP",
        bounds=[*zip(lower, upper, strict=True), *[(None, None)] * (size - dim)],
        constraints=constraints,
        options={"ftol": 1e-16 if walls is None else 1e-14, "maxiter": 100 + 10 * dim},
    )
    return domain.project(x + unit * result.x[:dim]) if np.isfinite(result.x).all() else x
