"""Minimises a convex function over a domain with SciPy, and checks that it did."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ftrl._domains import Ball, Box, Domain, L1Ball, Simplex
from ftrl._extras import require
from ftrl._types import Array

Function = Callable[[Array], tuple[float, Array]]
_MOST_CUTS = 400
_FAR = 1e12


class UnboundedError(RuntimeError):
    """The function falls without limit."""


def _constraints(domain: Domain, dim: int, size: int) -> list[dict[str, Any]]:
    """Over `size` variables: x, then an L1 ball's u >= |x - center|, then any others."""
    x, u = np.eye(dim, size), np.eye(dim, size, dim)
    if isinstance(domain, Simplex):
        return [{"type": "eq", "fun": lambda v: v[:dim].sum() - 1, "jac": lambda v: x.sum(0)}]
    if not isinstance(domain, Ball | L1Ball):
        return []
    center, radius = np.full(dim, 0.0 if domain.center is None else domain.center), domain.radius
    if isinstance(domain, Ball):
        return [
            {
                "type": "ineq",
                "fun": lambda v: (radius**2 - np.sum((v[:dim] - center) ** 2)) / radius,
                "jac": lambda v: -2 * (v[:dim] - center) @ x / radius,
            }
        ]
    return [_linear(np.vstack([u - x, u + x, -u.sum(0)]), np.r_[center, -center, radius])]


def _linear(matrix: Array, offset: Array) -> dict[str, Any]:
    return {"type": "ineq", "fun": lambda v: matrix @ v + offset, "jac": lambda v: matrix}


def _slsqp(smooth: Function, domain: Domain, x: Array, cuts: Array | None, reach: float) -> Array:
    """Minimises smooth(y) + the highest cut within `reach` of x. A cut is (slope, value at x)."""
    dim = len(x)
    lower, upper = x - reach, x + reach
    if isinstance(domain, Box):
        lower, upper = np.maximum(lower, domain.lower), np.minimum(upper, domain.upper)
    elif isinstance(domain, Simplex):
        lower = np.maximum(lower, 0)
    first = x
    if isinstance(domain, L1Ball):
        first = np.r_[x, np.abs(x - (0.0 if domain.center is None else domain.center))]
    first = np.r_[first, 0.0 if cuts is None else cuts[:, -1].max()]
    size = len(first)
    height = np.eye(size)[-1] * (cuts is not None)
    constraints = _constraints(domain, dim, size)
    if cuts is not None:
        slopes = cuts[:, :-1]
        constraints.append(_linear(height - slopes @ np.eye(dim, size), slopes @ x - cuts[:, -1]))

    def objective(v: Array) -> tuple[float, Array]:
        value, gradient = smooth(v[:dim])
        return value + float(height @ v), np.pad(gradient, (0, size - dim)) + height

    result = require("scipy.optimize", "scipy").minimize(
        objective,
        first,
        jac=True,
        method="SLSQP",
        bounds=[*zip(lower, upper, strict=True), *[(None, None)] * (size - dim)],
        constraints=constraints,
        options={"ftol": 1e-16, "maxiter": 100 + 10 * dim},
    )
    if not np.isfinite(result.x).all():
        raise RuntimeError(f"the solver failed: {result.message}")
    return domain.project(result.x[:dim])


def minimise(loss: Function, domain: Domain, center: Array, eta: float, x: Array) -> Array:
    """The minimiser of loss + |. - center|^2 / (2 eta), starting from the feasible point x.

    SLSQP's own status is not trusted. Its answer stands if the projected gradient vanishes there.
    Otherwise, as at a kink, cutting planes take over until their lower bound meets the value.
    """
    level, slope = loss(x)
    scale = float(np.linalg.norm(slope) + np.linalg.norm(x - center) / eta) or 1.0
    far = _FAR * (1 + np.abs(x).max())

    def regulariser(y: Array) -> tuple[float, Array]:
        return float((y - center) @ (y - center)) / (2 * eta * scale), (y - center) / (eta * scale)

    def scaled_loss(y: Array) -> tuple[float, Array]:
        value, gradient = loss(y)
        return (value - level) / scale, gradient / scale

    def whole(y: Array) -> tuple[float, Array]:
        (a, da), (b, db) = scaled_loss(y), regulariser(y)
        return a + b, da + db

    def settled(y: Array) -> bool:
        return bool(np.abs(domain.project(y - whole(y)[1]) - y).max() <= 1e-8)

    while not settled(x):
        reach = 100 * (1 + np.abs(x).max())
        previous, x = x, min(x, _slsqp(whole, domain, x, None, reach), key=lambda y: whole(y)[0])
        if np.isinf(eta) and np.abs(x).max() > far:
            raise UnboundedError("the losses fall without limit, so there is no minimiser")
        if np.abs(x - previous).max() < reach / 2:
            break
    if settled(x):
        return x

    points, evaluated, best = [x], [scaled_loss(x)], whole(x)[0]
    for _ in range(_MOST_CUTS):
        cuts = np.array(
            [[*g, f + g @ (x - p)] for p, (f, g) in zip(points, evaluated, strict=True)]
        )
        y = _slsqp(regulariser, domain, x, cuts, 1 + np.abs(x).max())
        lower_bound = (cuts[:, :-1] @ (y - x) + cuts[:, -1]).max() + regulariser(y)[0]
        tolerance = 1e-11 * (1 + abs(best) + abs(level) / scale)
        points.append(y)
        evaluated.append(scaled_loss(y))
        value = evaluated[-1][0] + regulariser(y)[0]
        if min(value, best) < lower_bound - 1e3 * tolerance:
            raise RuntimeError("the solver failed: a loss is not convex, or its gradient is wrong")
        if value < best:
            x, best = y, value
        if best - lower_bound <= tolerance:
            return x
    raise RuntimeError(f"the solver failed: it did not converge in {_MOST_CUTS} cutting planes")
