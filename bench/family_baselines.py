"""One fused Numba loop for each learner with a closed form. The box is [-1, 1]^d.

Each returns the loss of every round and the sum of squared gradients. None keeps a certificate or
checks its input, as ftrl does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Array
from l2_baselines import TINY, Function, fused

Result = tuple[Array, float]
Loop = Callable[[Array], Result]
ETA, L1, L2, MU, SCALE = 0.01, 0.01, 0.1, 2.0, 0.7


def inline(function: Function) -> Function:
    return fused(function, inline="always")


@inline
def clip(x: float) -> float:
    return min(max(x, -1.0), 1.0)


def coordinatewise(per_round: Any, per_entry: Any) -> Loop:
    """A learner with two numbers a and b for each coordinate, played in a single pass.

    per_round(t) gives the round's constants; per_entry(constants, g, a, b) gives the entry's part
    of the loss, and the next a and b. Both are inlined.
    """
    constants_of, entry = inline(per_round), inline(per_entry)

    def loop(gradients: Array) -> Result:
        rounds, dim = gradients.shape
        a, b, losses, squares = np.zeros(dim), np.zeros(dim), np.empty(rounds), 0.0
        for t in range(rounds):
            constants, loss = constants_of(t + 1), 0.0
            for i in range(dim):
                g = gradients[t, i]
                part, a[i], b[i] = entry(constants, g, a[i], b[i])
                loss += part
                squares += g * g
            losses[t] = loss
        return losses, squares

    return fused(loop)


def _lazy(eta: float, g: float, total: float, unused: float) -> tuple[float, float, float]:
    return g * clip(-eta * total), total + g, unused


def _leader(_: float, g: float, total: float, unused: float) -> tuple[float, float, float]:
    return g * (-1.0 if total > 0 else (1.0 if total < 0 else 0.0)), total + g, unused


def _greedy(eta: float, g: float, x: float, unused: float) -> tuple[float, float, float]:
    return g * x, clip(x - eta * g), unused


def _adagrad(scale: float, g: float, total: float, squares: float) -> tuple[float, float, float]:
    return g * clip(-scale * total / np.sqrt(squares + TINY)), total + g, squares + g * g


def elastic_constants(t: int) -> tuple[float, float]:
    return (t - 1) * L1, 1 / (1 / ETA + (t - 1) * L2)


@inline
def elastic_entry(constants: tuple[float, ...], total: float) -> float:
    threshold, step = constants
    return clip((min(max(total, -threshold), threshold) - total) * step)


def _elastic(c: tuple[float, float], g: float, total: float, unused: float) -> tuple[float, ...]:
    return g * elastic_entry(c, total), total + g, unused


def _quadratic(share: float, z: float, mean: float, unused: float) -> tuple[float, float, float]:
    return 0.5 * (clip(mean) - z) ** 2, mean + (z - mean) * share, unused


def _strongly(share: float, g: float, mean: float, unused: float) -> tuple[float, float, float]:
    return g * clip(mean), mean + (clip(mean) - g / MU - mean) * share, unused


def _doubling(c: tuple[float, float], g: float, total: float, unused: float) -> tuple[float, ...]:
    return g * clip(-c[0] * total), (total + g) * c[1], unused


@inline
def _epoch(t: int) -> tuple[float, float]:
    last = t  # becomes the last round of t's epoch
    for shift in (1, 2, 4, 8, 16):
        last |= last >> shift
    return ETA / np.sqrt((last + 1) >> 1), 0.0 if t == last else 1.0


@fused
def hinted(gradients: Array, hints: Array) -> Result:
    rounds, dim = gradients.shape
    total, hint, losses, squares = np.zeros(dim), np.zeros(dim), np.empty(rounds), 0.0
    for t in range(rounds):
        loss = 0.0
        for i in range(dim):
            g = gradients[t, i]
            loss += g * clip(-ETA * (total[i] + hint[i]))
            squares += g * g
            total[i] += g
            hint[i] = hints[t, i]
        losses[t] = loss
    return losses, squares


@fused
def leader_on_ball(gradients: Array) -> Result:
    rounds, dim = gradients.shape
    total, losses, squares, norm = np.zeros(dim), np.empty(rounds), 0.0, 0.0
    for t in range(rounds):
        step = 1 / np.sqrt(norm + TINY)
        inner = norm = 0.0
        for i in range(dim):
            g = gradients[t, i]
            inner += g * total[i]
            squares += g * g
            total[i] += g
            norm += total[i] * total[i]
        losses[t] = -step * inner
    return losses, squares


@fused
def greedy_on_ball(gradients: Array) -> Result:
    rounds, dim = gradients.shape
    y, losses, squares, shrink = np.zeros(dim), np.empty(rounds), 0.0, 1.0
    for t in range(rounds):
        loss = norm = 0.0
        for i in range(dim):
            g, x = gradients[t, i], shrink * y[i]
            loss += g * x
            squares += g * g
            y[i] = x - ETA * g
            norm += y[i] * y[i]
        shrink = 1 / np.sqrt(norm) if norm > 1 else 1.0
        losses[t] = loss
    return losses, squares


@fused
def hedge(gradients: Array) -> Result:
    rounds, dim = gradients.shape
    total, losses, squares, least = np.zeros(dim), np.empty(rounds), 0.0, 0.0
    for t in range(rounds):
        loss = mass = 0.0
        lowest = 1e300
        for i in range(dim):
            g, weight = gradients[t, i], np.exp(-ETA * (total[i] - least))
            loss += g * weight
            mass += weight
            squares += g * g
            total[i] += g
            lowest = min(lowest, total[i])
        least, losses[t] = lowest, loss / mass
    return losses, squares


@fused
def adahedge(gradients: Array) -> Result:
    rounds, dim = gradients.shape
    total, losses, squares, least, gaps = np.zeros(dim), np.empty(rounds), 0.0, 0.0, 0.0
    for t in range(rounds):
        eta = np.log(dim) / (gaps + TINY)
        lowest = 1e300
        for i in range(dim):
            lowest = min(lowest, total[i] + gradients[t, i])
        loss = mass = next_mass = 0.0
        for i in range(dim):
            g, weight = gradients[t, i], np.exp(-eta * (total[i] - least))
            loss += g * weight
            mass += weight
            squares += g * g
            total[i] += g
            next_mass += np.exp(-eta * (total[i] - lowest))
        losses[t] = loss / mass
        gaps += losses[t] - (lowest - least) + np.log(next_mass / mass) / eta
        least = lowest
    return losses, squares


TABLE = ETA / np.arange(1.0, 1001.0)
LOOPS: dict[str, Loop] = {
    "InverseSqrt": coordinatewise(lambda t: ETA / np.sqrt(t), _lazy),
    "Rates": coordinatewise(lambda t: TABLE[min(t, len(TABLE)) - 1], _lazy),
    "Doubling": coordinatewise(lambda t: _epoch(t), _doubling),
    "hints": lambda gradients: hinted(gradients, gradients),
    "AdaGrad": coordinatewise(lambda t: SCALE, _adagrad),
    "ElasticNet": coordinatewise(elastic_constants, _elastic),
    "FTL, box": coordinatewise(lambda t: 0.0, _leader),
    "FTL, ball": leader_on_ball,
    "OGD, box": coordinatewise(lambda t: ETA, _greedy),
    "OGD, ball": greedy_on_ball,
    "QuadraticFTL": coordinatewise(lambda t: 1 / t, _quadratic),
    "StronglyConvexFTL": coordinatewise(lambda t: 1 / t, _strongly),
    "Entropy": hedge,
    "Entropy, AdaHedge": adahedge,
}


def sorted_simplex(x: Array) -> Array:
    ordered = np.sort(x)[::-1]
    level = np.max((np.cumsum(ordered) - 1) / np.arange(1, len(x) + 1))
    projected: Array = np.maximum(x - level, 0)
    return projected


def sorted_l1_ball(x: Array) -> Array:
    size = np.abs(x)
    return x if size.sum() <= 1 else np.copysign(sorted_simplex(size), x)


def sorted_capped_simplex(x: Array, cap: float) -> Array:
    """The sum of clip(x - level, 0, cap) is linear between the knots x_i and x_i - cap."""
    ordered = np.sort(x)
    knots = np.concatenate([ordered - cap, ordered])
    order = np.argsort(knots, kind="stable")[::-1]  # which merges the two sorted runs
    knots, slopes = knots[order], np.cumsum(np.where(order < len(x), -1.0, 1.0))
    masses = np.cumsum(slopes[:-1] * (knots[:-1] - knots[1:]))
    k = masses.searchsorted(1.0)
    return np.asarray(np.clip(x - (knots[k + 1] + (masses[k] - 1) / slopes[k]), 0, cap))
