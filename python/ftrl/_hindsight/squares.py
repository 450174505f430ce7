"""Least squares on each domain, by an exact method."""

from __future__ import annotations

from typing import Any

import numpy as np

from ftrl._domains import Ball, Box, Domain, L1Ball, Simplex
from ftrl._extras import require
from ftrl._types import Array


def optimize() -> Any:
    return require("scipy.optimize", "scipy")


def failure(reason: object) -> RuntimeError:
    return RuntimeError(f"the solver failed: {reason}")


def column_sizes(matrix: Array) -> Array:
    sizes = np.abs(matrix).max(axis=0)
    return np.where(sizes > 0, sizes, 1.0)


def typical_sizes(matrix: Array) -> Array:
    """Of each column's entries that are not 0. An outlier would make the others look like 0."""
    medians = [
        np.quantile(c[c > 0], 0.5, method="lower") if c.any() else 1 for c in np.abs(matrix.T)
    ]
    return np.asarray(np.maximum(medians, 1e-9 * column_sizes(matrix)))


def center_of(ball: Ball | L1Ball, dim: int) -> Array:
    return np.zeros(dim) + (0.0 if ball.center is None else ball.center)


def ends_of(domain: Domain) -> tuple[Any, Any]:
    """The walls of each coordinate. Only a box and a simplex have any."""
    if isinstance(domain, Box):
        return domain.lower, domain.upper
    if isinstance(domain, Simplex):
        return 0.0, np.inf if domain.upper is None or domain.upper >= 1 else domain.upper
    return -np.inf, np.inf


def least_squares(rows: Array, residuals: Array, domain: Domain, x: Array) -> Array:
    """The u in the domain that minimises |rows (u - x) - residuals|. x is in the domain too."""
    if not (np.isfinite(rows).all() and np.isfinite(residuals).all()):
        raise failure("the losses overflow")
    # The same problem, in at most dim + 1 rows.
    reduced = np.asarray(np.linalg.qr(np.column_stack([rows, residuals]), mode="r"))[: len(x)]
    reduced /= np.abs(reduced[:, :-1]).max() or 1
    matrix, target = reduced[:, :-1], reduced[:, -1]
    if isinstance(domain, Simplex):
        return _nearest_capped_blend(matrix - (matrix @ x + target)[:, None], domain, x)
    sizes = column_sizes(matrix)
    free: Array = x + np.linalg.lstsq(matrix / sizes, target, rcond=1e-14)[0] / sizes
    if isinstance(domain, Box):
        return free if domain.contains(free, 0.0) else _in_box(matrix, target, domain, x)
    if not isinstance(domain, Ball | L1Ball) or domain.contains(free, 0.0):
        return free
    center = center_of(domain, len(x))
    matrix, target = domain.radius * matrix, target + matrix @ (x - center)
    if isinstance(domain, Ball):
        return domain.project(center + domain.radius * _in_unit_ball(matrix, target))
    up, down = _nearest_blend(np.hstack([matrix, -matrix]) - target[:, None]).reshape(2, -1)
    return domain.project(center + domain.radius * (up - down))


def _nearest_blend(points: Array) -> Array:
    """The blend of the columns that is nearest to 0.

    With v >= 0, |points v|^2 + (sum(v) - 1)^2 is least at a multiple of it.
    """
    lengths = np.abs(points).max(axis=0)
    if lengths.min() == 0:
        return np.eye(1, len(lengths), int(lengths.argmin())).ravel()
    system = np.vstack([points / lengths, lengths.min() / lengths])
    wanted = np.eye(1, len(system), len(system) - 1)[0]
    blend = optimize().nnls(system, wanted, maxiter=100 * len(lengths))[0] / lengths
    return np.asarray(blend / blend.sum())


def _nearest_capped_blend(points: Array, simplex: Simplex, x: Array) -> Array:
    """By an active set, from x: the full columns stay at the cap, and the others blend the rest."""
    if np.isinf(cap := ends_of(simplex)[1]):
        return _nearest_blend(points)
    is_full, least = x >= cap, np.inf
    is_full[x.argmax()] = False  # so that there is a rest to blend
    for _ in range(100 * len(x)):
        aim, rest = cap * is_full, 1 - cap * is_full.sum()
        aim[~is_full] = rest * _nearest_blend(rest * points[:, ~is_full] + (points @ aim)[:, None])
        if len(over := np.flatnonzero(aim > cap + 1e-14)):
            shares = (cap - x[over]) / (aim - x)[over]
            x = np.minimum(x + shares.min() * (aim - x), cap)
            is_full[over[shares.argmin()]] = True
            continue
        x = np.minimum(aim, cap)
        slopes, distance = (points @ x) @ points, np.hypot.reduce(np.abs(points @ x))
        worst = np.where(is_full, slopes, -np.inf).argmax()
        if distance >= least or not is_full[worst] or slopes[worst] <= slopes[~is_full].min():
            return np.asarray(x)
        is_full[worst], least = False, float(distance)
    raise failure("the weights at the cap did not settle")


def _in_box(matrix: Array, target: Array, box: Box, x: Array) -> Array:
    """By an active set, from x: some coordinates are held at their walls, and the others solved."""
    lower, upper = box.lower + 0 * x, box.upper + 0 * x
    sizes, u = column_sizes(matrix), x
    matrix = matrix / sizes
    is_held = (x <= lower) | (x >= upper)
    releases = np.where(lower == upper, np.inf, 0)  # rounding could free one again and again
    for _ in range(100 * len(x)):
        rest = target - matrix @ ((u - x) * sizes)
        # Also the part of each column that the free ones cannot stand in for. Where columns share a
        # large offset, a slope along the whole of one would be lost in rounding.
        wanted = np.c_[rest, matrix]
        blends = np.linalg.lstsq(matrix[:, ~is_held], wanted, rcond=1e-14)[0]
        left = wanted - matrix[:, ~is_held] @ blends
        aim = u.copy()
        aim[~is_held] += blends[:, 0] / sizes[~is_held]
        if len(over := np.flatnonzero((aim < lower) | (aim > upper))):
            walls = np.clip(aim, lower, upper)
            shares = (walls - u)[over] / (aim - u)[over]
            first = over[shares.argmin()]
            u = np.clip(u + shares.min() * (aim - u), lower, upper)
            u[first], is_held[first] = walls[first], True
            continue
        lengths = np.linalg.norm(left[:, 1:], axis=0)
        gains = np.where(aim <= lower, 1, -1) * (left[:, 0] @ left[:, 1:]) / lengths
        gains[~is_held | (releases > 9) | (lengths <= 1e-14)] = 0
        if gains.max() <= 1e-14 * np.linalg.norm(target):
            return aim
        u, best = aim, gains.argmax()
        releases[best], is_held[best] = releases[best] + 1, False
    raise failure("the coordinates at the walls did not settle")


def _in_unit_ball(matrix: Array, target: Array) -> Array:
    """Ridge regression, with the least penalty that brings it inside."""
    # With the largest columns first, the small singular values keep their digits.
    order = np.argsort(-column_sizes(matrix), kind="stable")
    turn, triangle = np.linalg.qr(matrix[:, order])
    left, singular, right = require("scipy.linalg", "scipy").svd(
        triangle, full_matrices=False, lapack_driver="gesvd"
    )
    left, right = turn @ left, right[:, np.argsort(order)]
    pull = singular * (left.T @ target)
    most = float(np.abs(pull).sum())
    if most == 0:
        return np.zeros(matrix.shape[1])

    def ridge(log_share: float) -> Array:
        return np.asarray(pull / most / (singular**2 / most + np.exp(log_share)))

    def excess(log_share: float) -> float:
        return float(np.log(np.linalg.norm(ridge(log_share))))

    share = -200.0 if excess(-200) <= 0 else optimize().brentq(excess, -200, 1, xtol=1e-15)
    return np.asarray(ridge(share) @ right)
